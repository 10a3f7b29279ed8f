// The laz module is a program, because laz-perf trusts its input: a damaged chunk can make it read out of
// bounds or recurse without end. That then ends only this process. interface.hpp has the protocol.

#include <sys/resource.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <lazperf/lazperf.hpp>
#include <stdexcept>
#include <string_view>

#include "lib/modules/interface.hpp"

namespace {

void check(bool is_sound) {
  if (!is_sound) throw std::runtime_error("damaged");
}

void take(std::string_view& bytes, void* out, std::size_t count) {
  check(count <= bytes.size());
  std::memcpy(out, bytes.data(), count);
  bytes.remove_prefix(count);
}

template <class Plain>
Plain take(std::string_view& bytes) {
  Plain value;
  take(bytes, &value, sizeof value);
  return value;
}

lazperf::InputCb reader_of(std::string_view& bytes) {
  // The arithmetic decoder asks for one byte at a time, which should not cost a call of memcpy.
  return [&bytes](unsigned char* out, std::size_t count) {
    count == 1 ? take(bytes, out, 1) : take(bytes, out, count);
  };
}

void put(const void* bytes, std::size_t count) { check(::fwrite_unlocked(bytes, 1, count, stdout) == count); }

/// Ends the process if it works far longer than `bytes` of sound output could take.
void allow_time_for(std::uint64_t bytes) {
  constexpr std::uint64_t kSlowestBytesPerSecond = 1 << 19;
  rusage usage{};
  rlimit limit{};
  ::getrusage(RUSAGE_SELF, &usage);
  ::getrlimit(RLIMIT_CPU, &limit);
  limit.rlim_cur = usage.ru_utime.tv_sec + usage.ru_stime.tv_sec + 5 + bytes / kSlowestBytesPerSecond;
  ::setrlimit(RLIMIT_CPU, &limit);
}

void decompress_table(std::string_view bytes, const TensorprepLazRequest& request) {
  allow_time_for(request.table_entries * sizeof(TensorprepLazChunk));
  for (const lazperf::chunk& entry : lazperf::decompress_chunk_table(reader_of(bytes), request.table_entries,
                                                                     request.table_has_points != 0)) {
    const TensorprepLazChunk chunk{static_cast<std::uint32_t>(entry.count),
                                   static_cast<std::uint32_t>(entry.offset)};
    put(&chunk, sizeof chunk);
  }
}

/// From point format 6 on, a chunk's first point is followed by its count and the sizes of its layers.
/// laz-perf ignores the count, and allocates whatever the sizes say.
void check_layers(std::string_view bytes, std::uint32_t points, const TensorprepLazRequest& request) {
  // Format 6 has nine layers. Colour adds one, as do infrared and each extra byte.
  const std::uint32_t layers = 9 + (request.point_format - 6) + request.extra_bytes;
  bytes = bytes.substr(request.record_bytes);
  check(take<std::uint32_t>(bytes) == points);
  std::uint64_t total = 0;
  for (std::uint32_t layer = 0; layer < layers; ++layer) total += take<std::uint32_t>(bytes);
  check(total == bytes.size());
}

void decompress_chunk(std::string_view bytes, std::uint32_t points, const TensorprepLazRequest& request) {
  allow_time_for(std::uint64_t{points} * request.record_bytes);
  if (request.point_format >= 6) check_layers(bytes, points, request);
  const lazperf::las_decompressor::ptr decompressor = lazperf::build_las_decompressor(
      reader_of(bytes), static_cast<int>(request.point_format), request.extra_bytes);
  std::vector<char> record(request.record_bytes);
  for (std::uint32_t point = 1; point <= points; ++point) {
    decompressor->decompress(record.data());
    // A sound chunk ends exactly with its last point.
    check(point < points || bytes.empty());
    put(record.data(), record.size());
  }
}

}  // namespace

int main() try {
  const rlimit no_core_files{};
  ::setrlimit(RLIMIT_CORE, &no_core_files);
  static std::array<char, 1 << 16> buffer;
  std::string input;
  while (const std::size_t count = std::fread(buffer.data(), 1, buffer.size(), stdin))
    input.append(buffer.data(), count);
  check(std::setvbuf(stdout, buffer.data(), _IOFBF, buffer.size()) == 0);

  std::string_view rest = input;
  const auto request = take<TensorprepLazRequest>(rest);
  if (request.table_entries != 0) {
    decompress_table(rest, request);
    return 0;
  }
  while (!rest.empty()) {
    const auto chunk = take<TensorprepLazChunk>(rest);
    if (chunk.points != 0) decompress_chunk(rest.substr(0, chunk.bytes), chunk.points, request);
    rest = rest.substr(chunk.bytes);
  }
  return 0;
} catch (...) {
  return 1;
}
