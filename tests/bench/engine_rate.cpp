// The public engine's time for each picture, which python_package.py sets the Python package beside.
// Usage: tensorprep_engine_bench cpu|cuda BATCH THREADS files|memory SECONDS SETTING=VALUE... -- FILE...

#include <algorithm>
#include <chrono>
#include <fstream>
#include <iostream>
#include <iterator>

#include "tensorprep/engine.hpp"

namespace {

using Clock = std::chrono::steady_clock;

/// Gives the same files again and again.
class Cycle : public tensorprep::Source {
 public:
  Cycle(std::vector<std::string> paths, bool in_memory) : paths_(std::move(paths)) {
    for (const std::string& path : in_memory ? paths_ : std::vector<std::string>()) {
      std::ifstream file(path, std::ios::binary);
      contents_.emplace_back(std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>());
    }
  }

  std::optional<tensorprep::Sample> next() override {
    const std::size_t at = next_++ % paths_.size();
    return tensorprep::Sample{
        paths_[at], contents_.empty() ? tensorprep::file_part(paths_[at])
                                      : tensorprep::memory_part(std::as_bytes(std::span(contents_[at])))};
  }

 private:
  std::vector<std::string> paths_;
  std::vector<std::string> contents_;
  std::size_t next_ = 0;
};

/// The mean seconds of a sample, over at least this long a time.
double seconds_each(tensorprep::Engine& engine, double seconds) {
  const Clock::time_point start = Clock::now();
  const auto elapsed = [&] { return std::chrono::duration<double>(Clock::now() - start).count(); };
  std::size_t samples = 0;
  while (elapsed() < seconds) {
    const tensorprep::Batch batch = engine.next().value();
    if (!batch.samples.front().error.empty()) throw std::runtime_error(batch.samples.front().error);
    samples += batch.samples.size();
  }
  return elapsed() / static_cast<double>(samples);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words(argv + 1, argv + argc);
  const double seconds = std::stod(words.at(4));
  const auto divider = std::find(words.begin(), words.end(), "--");
  std::map<std::string, std::string> settings;
  for (const std::string& pair : std::span(words.begin() + 5, divider))
    settings[pair.substr(0, pair.find('='))] = pair.substr(pair.find('=') + 1);
  tensorprep::Engine engine(
      std::make_unique<Cycle>(std::vector(divider + 1, words.end()), words[3] == "memory"),
      tensorprep::make_recipe("normalize", settings),
      {.device = {words[0] == "cuda" ? tensorprep::Memory::device : tensorprep::Memory::host},
       .batch_size = std::stoul(words[1]),
       .threads = std::stoi(words[2])});
  seconds_each(engine, seconds / 4);  // Threads and streams start, and memory is touched.
  std::cout << seconds_each(engine, seconds) << '\n';
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
