// The least that a job could do: the same reading and writing, and no work between but libjpeg-turbo's if
// asked. `stack` and `mapped` write all results into one file, by pwrite and through a mapping. READS is how
// many inputs each result takes. Usage: tensorprep_ceiling write|read|decode|stack|mapped INPUT_FOLDER
// OUTPUT_FOLDER BYTES THREADS [READS]

#include <fcntl.h>
#include <sys/mman.h>

#include <atomic>
#include <cstring>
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

/// Faults a piece in by one call, and unmaps it on this thread, so that neither cost is left to a single
/// core.
void write_mapped(int file, std::string_view bytes, off_t offset) {
  void* pages = ::mmap(nullptr, bytes.size(), PROT_READ | PROT_WRITE, MAP_SHARED, file, offset);
  require(pages != MAP_FAILED, "cannot map the file: {}", last_error());
  ::madvise(pages, bytes.size(), MADV_POPULATE_WRITE);
  std::memcpy(pages, bytes.data(), bytes.size());
  ::munmap(pages, bytes.size());
}

void write_one_file(bool is_mapped, const std::string& path, std::size_t size, std::size_t threads) {
  constexpr std::size_t piece_bytes = 1 << 20;
  const Descriptor file(::open(path.c_str(), O_RDWR | O_CREAT, 0666));
  if (!file || ::ftruncate(file.get(), static_cast<off_t>(size)) != 0) fail_writing(path);
  const std::string piece(piece_bytes, 'x');
  std::atomic<std::size_t> next = 0;
  const auto serve = [&] {
    for (std::size_t at = next.fetch_add(piece_bytes); at < size; at = next.fetch_add(piece_bytes)) {
      const std::string_view bytes = std::string_view(piece).substr(0, size - at);
      if (is_mapped)
        write_mapped(file.get(), bytes, static_cast<off_t>(at));
      else if (::pwrite(file.get(), bytes.data(), bytes.size(), static_cast<off_t>(at)) != std::ssize(bytes))
        fail_writing(path);
    }
  };
  std::vector<std::jthread> pool(threads);
  for (std::jthread& thread : pool) thread = std::jthread(serve);
}

void run(std::string_view work, const std::string& from, const std::string& to, std::size_t bytes,
         std::size_t threads, std::size_t reads) {
  const std::vector<std::filesystem::path> inputs(std::filesystem::directory_iterator(from), {});
  std::filesystem::create_directory(to);
  if (work == "stack" || work == "mapped") {
    write_one_file(work == "mapped", to + "/stack", inputs.size() * bytes, threads);
    return;
  }
  std::atomic<std::size_t> next = 0;
  const auto serve = [&] {
    const std::string result(bytes, 'x');
    std::vector<std::uint8_t> file(work == "write" ? 0 : 4 << 20);
    std::vector<std::uint8_t> pixels;
    for (std::size_t index = next++; index < inputs.size() / reads; index = next++) {
      for (const auto& input : std::span(inputs).subspan(index * reads, work == "write" ? 0 : reads)) {
        const ssize_t size =
            ::read(Descriptor(::open(input.c_str(), O_RDONLY)).get(), file.data(), file.size());
        require(size > 0 && size < std::ssize(file), "cannot read {}", input.string());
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
  require(argc == 6 || argc == 7,
          "usage: tensorprep_ceiling write|read|decode|stack|mapped INPUT_FOLDER OUTPUT_FOLDER BYTES THREADS "
          "[READS]");
  test::run(argv[1], argv[2], argv[3], parse_integer(argv[4]).value(), parse_integer(argv[5]).value(),
            argc == 7 ? parse_integer(argv[6]).value() : 1);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
