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

/// Runs for this many seconds. Prints the mean time of a sample, and then the mean of each file's least time,
/// which other programs on the machine disturb far less. A batch counts for the file that it begins with.
void measure(tensorprep::Engine& engine, double seconds) {
  const Clock::time_point start = Clock::now();
  const auto elapsed = [&] { return std::chrono::duration<double>(Clock::now() - start).count(); };
  std::size_t samples = 0;
  std::map<std::string, double> least;
  while (elapsed() < seconds) {
    const double before = elapsed();
    const tensorprep::Batch batch = engine.next().value();
    const double taken = elapsed() - before;
    const tensorprep::SampleResult& first = batch.samples.front();
    if (!first.error.empty()) throw std::runtime_error(first.error);
    double& known = least.try_emplace(first.key, taken).first->second;
    known = std::min(known, taken);
    samples += batch.samples.size();
  }
  double sum = 0;
  for (const auto& [file, taken] : least) sum += taken;
  std::cout << elapsed() / static_cast<double>(samples) << ' ' << sum / static_cast<double>(least.size())
            << '\n';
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
  // Threads and streams start, and memory is touched.
  for (int batch = 0; batch < 3; ++batch) engine.next();
  measure(engine, seconds);
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
