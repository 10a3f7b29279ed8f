// The least that a job could do: the same reading and writing, and no work between but libjpeg-turbo's if
// asked. Usage: tensorprep_ceiling write|read|decode INPUT_FOLDER OUTPUT_FOLDER BYTES THREADS

#include <fcntl.h>

#include <atomic>
#include <filesystem>
#include <thread>

#include "lib/codecs/image/jpeg_decoder.hpp"
#include "lib/common/require.hpp"
#include "lib/files/descriptor.hpp"
#include "lib/text/text.hpp"

namespace tensorprep::test {
namespace {

void decode(std::span<const std::uint8_t> file, std::vector<std::uint8_t>& pixels) {
  jpeg_decompress_struct state{};
  jpeg_error_mgr errors{};
  state.err = jpeg_std_error(&errors);
  jpeg_create_decompress(&state);
  jpeg_mem_src(&state, file.data(), file.size());
  jpeg_read_header(&state, TRUE);
  jpeg_start_decompress(&state);
  const std::size_t row_bytes = std::size_t{state.output_width} * state.output_components;
  pixels.resize(std::max(pixels.size(), row_bytes * state.output_height));
  std::vector<JSAMPROW> rows(state.output_height);
  for (std::size_t y = 0; y < rows.size(); ++y) rows[y] = &pixels[y * row_bytes];
  while (state.output_scanline < state.output_height)
    jpeg_read_scanlines(&state, &rows[state.output_scanline], state.output_height - state.output_scanline);
  jpeg_finish_decompress(&state);
  jpeg_destroy_decompress(&state);
}

void run(std::string_view work, const std::string& from, const std::string& to, std::size_t bytes,
         std::size_t threads) {
  const std::vector<std::filesystem::path> inputs(std::filesystem::directory_iterator(from), {});
  std::filesystem::create_directory(to);
  std::atomic<std::size_t> next = 0;
  const auto serve = [&] {
    const std::string result(bytes, 'x');
    std::vector<std::uint8_t> file(work == "write" ? 0 : 4 << 20);
    std::vector<std::uint8_t> pixels;
    for (std::size_t index = next++; index < inputs.size(); index = next++) {
      if (work != "write") {
        const ssize_t size =
            ::read(Descriptor(::open(inputs[index].c_str(), O_RDONLY)).get(), file.data(), file.size());
        require(size > 0 && size < std::ssize(file), "cannot read {}", inputs[index].string());
        if (work == "decode") decode(std::span(file).first(size), pixels);
      }
      const std::string path = fmt::format("{}/{}", to, index);
      write_all(Descriptor(::open(path.c_str(), O_WRONLY | O_CREAT, 0666)).get(), result, path);
    }
  };
  std::vector<std::jthread> pool(threads);
  for (std::jthread& thread : pool) thread = std::jthread(serve);
}

}  // namespace
}  // namespace tensorprep::test

int main(int argc, char** argv) try {
  using namespace tensorprep;
  require(argc == 6, "usage: tensorprep_ceiling write|read|decode INPUT_FOLDER OUTPUT_FOLDER BYTES THREADS");
  test::run(argv[1], argv[2], argv[3], parse_integer(argv[4]).value(), parse_integer(argv[5]).value());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
