#include "lib/codecs/cloud/formats.hpp"
#include "lib/codecs/cloud/laz.hpp"
#include "lib/codecs/cloud/point_rows.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

void read_plain_records(FilePass& pass, const LasHeader& header, const RecordSink& take, Warnings& warnings) {
  const std::uint64_t block_bytes = FilePass::kBlockBytes / header.record_bytes * header.record_bytes;
  const std::uint64_t bytes = header.points * header.record_bytes;
  pass.skip_to(header.points_start);
  for (std::uint64_t at = 0; at < bytes; at += block_bytes)
    take(pass.take(std::min(block_bytes, bytes - at)));
  // A writer that is stopped leaves the count as it was at the start.
  if (const std::uint64_t rest = header.points_end - header.points_start - bytes;
      rest >= header.record_bytes) {
    warn(warnings, "its header counts {}, and the {} bytes that follow them are not read",
         counted(header.points, "point"), rest);
  }
}

/// LAZ has no checksum, but damage soon sends the coordinates astray.
std::size_t count_strays(std::string_view records, const LasHeader& header) {
  std::size_t strays = 0;
  for (std::size_t at = 0; at < records.size(); at += header.record_bytes) {
    bool is_outside = false;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const Decoding& decoding = header.axes[axis];
      const double value = load<std::int32_t>(&records[at + 4 * axis]) * decoding.scale + decoding.offset;
      const double step = std::abs(decoding.scale);
      is_outside |= value < header.bounds[axis].min - step || value > header.bounds[axis].max + step;
    }
    strays += is_outside ? 1 : 0;
  }
  return strays;
}

}  // namespace

Cloud read_las(const FileView& file, const CloudReading& reading, Warnings& warnings) {
  const LasHeader header = read_las_header(file);
  const LasRecord record(header);
  const Picks picks = pick_fields(record.fields, reading, warnings);
  // The chunks confirm the count of points before room is made for them.
  const std::vector<LazChunk> chunks =
      header.is_compressed ? read_laz_chunks(file, header, record) : std::vector<LazChunk>();
  PointRows rows(header.points, picks, reading, warnings);
  std::vector<StoredColumn> columns(record.fields.size());
  std::size_t strays = 0;
  const RecordSink take = [&](std::string_view records) {
    for (std::size_t index = 0; index < columns.size(); ++index) {
      const Field& field = record.fields[index];
      columns[index] = {reinterpret_cast<const std::uint8_t*>(records.data()) + record.offsets[index],
                        header.record_bytes, field.element, field.count != 0, field.decoding};
    }
    rows.append(columns, records.size() / header.record_bytes);
    if (header.is_compressed) strays += count_strays(records, header);
  };
  FilePass pass(file);
  if (header.is_compressed) {
    decompress_laz(pass, header, record, chunks, take);
  } else {
    read_plain_records(pass, header, take, warnings);
  }
  pass.skip_to(file.size());
  if (strays != 0) {
    warn(warnings, "it has {} outside the bounds in its header, so its compressed points may be damaged",
         counted(strays, "point"));
  }
  return std::move(rows).finish();
}

}  // namespace tensorprep
