#include "lib/codecs/cloud/laz.hpp"

#include <unistd.h>

#include "lib/common/parallel.hpp"
#include "lib/files/module.hpp"

namespace tensorprep {
namespace {

constexpr std::size_t kTableOffsetBytes = 8;  // The place of the chunk table comes before the first chunk.
constexpr std::uint32_t kVariableChunks = UINT32_MAX;
constexpr std::string_view kWayOut = "decompress it first, as with: pdal translate IN.laz OUT.las";

/// One part of a point, with the version of its compression.
struct Item {
  std::uint16_t type;
  std::uint16_t bytes;
  std::uint16_t version;
};

template <class Plain>
std::string_view text_of(const Plain& value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

/// The items that laz-perf takes a point format to have, as the LASzip VLR lists them.
std::string known_items(const LasHeader& header, std::size_t extra_bytes) {
  constexpr Item kPoint10{6, 20, 2};
  constexpr Item kTime11{7, 8, 2};
  constexpr Item kRgb12{8, 6, 2};
  constexpr Item kPoint14{10, 30, 3};
  static const std::map<int, std::vector<Item>> formats{{0, {kPoint10}},
                                                        {1, {kPoint10, kTime11}},
                                                        {2, {kPoint10, kRgb12}},
                                                        {3, {kPoint10, kTime11, kRgb12}},
                                                        {6, {kPoint14}},
                                                        {7, {kPoint14, {11, 6, 3}}},
                                                        {8, {kPoint14, {12, 8, 3}}}};
  const auto format = formats.find(header.point_format);
  require(format != formats.end(),
          "it is a LAZ of point format {}, whose waveform packets the laz module cannot decompress; {}",
          header.point_format, kWayOut);
  std::string items;
  for (const Item& item : format->second) items += text_of(item);
  const auto extra = static_cast<std::uint16_t>(extra_bytes);
  if (extra != 0) items += text_of(header.point_format < 6 ? Item{0, extra, 2} : Item{14, extra, 3});
  return items;
}

/// Returns the number of points in a chunk.
std::uint32_t check_compression(const LasHeader& header, const LasRecord& record) {
  constexpr std::size_t kItemsStart = 34;
  const std::string_view vlr = header.laszip_vlr;
  require(vlr.size() >= kItemsStart, "its points are marked as compressed, but it has no LASzip record");
  const std::string items = known_items(header, header.record_bytes - record.standard_bytes);
  const int chunked_compressor = header.point_format < 6 ? 2 : 3;
  require(load<std::uint32_t>(vlr.data()) == static_cast<std::uint32_t>(chunked_compressor) &&
              vlr.substr(kItemsStart).starts_with(items),
          "its LASzip record is damaged, or is of a version that the laz module cannot decompress; {}",
          kWayOut);
  return load<std::uint32_t>(&vlr[12]);
}

std::string module_program() {
  const std::string path = module_path("laz");
  require(::access(path.c_str(), F_OK) == 0,
          "reading a LAZ file needs the laz module, which this tensorprep lacks ({}); build it again with "
          "laz-perf from conda-forge, as docs/point-clouds.md says, or {}",
          path, kWayOut);
  return path;
}

/// Consecutive chunks that one process decompresses.
struct Batch {
  std::string request;
  std::uint64_t first_point = 0;
  std::uint64_t points = 0;
  Bytes records;
  bool is_sound = false;
};

}  // namespace

std::vector<LazChunk> read_laz_chunks(const FileView& file, const LasHeader& header,
                                      const LasRecord& record) {
  const std::uint32_t chunk_points = check_compression(header, record);
  const std::string program = module_program();
  const std::uint64_t start = header.points_start + kTableOffsetBytes;
  if (header.points == 0 && file.size() < start + 8) return {};
  require(start + 8 <= file.size(), "it is cut short before its compressed points");
  auto table = load<std::uint64_t>(file.substr(header.points_start, 8).data());
  // A writer that cannot seek puts the table's place at the end of the file.
  if (table == UINT64_MAX) table = load<std::uint64_t>(file.substr(file.size() - 8, 8).data());
  require(table >= start, "it has no table of chunks, so its writer did not finish it");
  require(table <= file.size() - 8, "it is cut short: it has {} bytes, and its table of chunks is at byte {}",
          file.size(), table);
  const auto count = load<std::uint32_t>(file.substr(table + 4, 4).data());
  const char* const damaged = "its table of chunks is cut short or damaged";
  // Each chunk begins with one point that is not compressed. The last may be empty.
  require(count <= 1 + (table - start) / header.record_bytes, "{}", damaged);
  if (header.points == 0 && count <= 1) return {};

  constexpr std::uint64_t kMaxEntryBytes = 16;
  const TensorprepLazRequest request{.table_entries = count,
                                     .table_has_points = chunk_points == kVariableChunks ? 1U : 0U};
  std::vector<LazChunk> chunks(count);
  require(count != 0 &&
              run_module_program(
                  program,
                  std::string(text_of(request)).append(file.substr(table + 8, (count + 1) * kMaxEntryBytes)),
                  std::as_writable_bytes(std::span(chunks))),
          "{}", damaged);
  constexpr std::uint64_t kMaxPointsPerByte = 2048;  // Even identical points take more room than that.
  std::uint64_t points = 0;
  std::uint64_t bytes = 0;
  for (LazChunk& chunk : chunks) {
    if (chunk_points != kVariableChunks)
      chunk.points = std::min<std::uint64_t>(chunk_points, header.points - points);
    require(chunk.points <= kMaxPointsPerByte * chunk.bytes &&
                (chunk.points != 0 || chunk.bytes < header.record_bytes),
            "it is damaged: a chunk of {} bytes is said to hold {} points", chunk.bytes, chunk.points);
    points += chunk.points;
    bytes += chunk.bytes;
  }
  require(bytes <= table - start, "{}", damaged);
  require(points == header.points, "it is damaged: its header counts {} points, and its chunks hold {}",
          header.points, points);
  return chunks;
}

void decompress_laz(FilePass& pass, const LasHeader& header, const LasRecord& record,
                    std::span<const LazChunk> chunks, const RecordSink& take) {
  // Starting a process then costs a few hundredths of its work, and a round holds some 200 MB of records.
  constexpr std::uint64_t kBatchBytes = std::uint64_t{6} << 20;
  constexpr std::size_t kBatchesInRound = 32;
  if (chunks.empty()) return;
  const std::string program = module_program();
  const TensorprepLazRequest request{
      .point_format = static_cast<std::uint32_t>(header.point_format),
      .record_bytes = static_cast<std::uint32_t>(header.record_bytes),
      .extra_bytes = static_cast<std::uint32_t>(header.record_bytes - record.standard_bytes)};
  pass.skip_to(header.points_start + kTableOffsetBytes);
  for (std::uint64_t point = 0; !chunks.empty();) {
    std::vector<Batch> round;
    for (std::uint64_t held = 0; !chunks.empty() && held < kBatchesInRound * kBatchBytes;) {
      Batch& batch = round.emplace_back(Batch{std::string(text_of(request)), point});
      for (; !chunks.empty() && batch.points * header.record_bytes < kBatchBytes;
           chunks = chunks.subspan(1)) {
        batch.request.append(text_of(chunks.front())).append(pass.take(chunks.front().bytes));
        batch.points += chunks.front().points;
      }
      check_result_limit(static_cast<double>(batch.points * header.record_bytes));
      batch.records = Bytes(batch.points * header.record_bytes);
      point += batch.points;
      held += batch.records.size();
    }
    for_each_index(round.size(), [&](std::size_t index) {
      Batch& batch = round[index];
      batch.is_sound = run_module_program(program, batch.request, batch.records.as<std::byte>());
    });
    for (const Batch& batch : round) {
      require(batch.is_sound, "its compressed points are damaged, among the {} from point {} on",
              batch.points, batch.first_point);
      if (batch.points != 0) take(batch.records.text());
    }
  }
}

}  // namespace tensorprep
