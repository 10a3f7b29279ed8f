#pragma once

// The header of an ASPRS LAS file, with what its variable-length records (VLRs) say about the points.

#include "lib/codecs/cloud/columns.hpp"

namespace tensorprep {

struct LasHeader {
  int minor_version = 0;
  int point_format = 0;
  bool is_compressed = false;
  std::uint64_t points = 0;
  std::size_t record_bytes = 0;
  std::uint64_t points_start = 0;
  std::uint64_t points_end = 0;  ///< Where waveforms or extended VLRs begin, or else the file ends.
  std::array<Decoding, 3> axes;
  std::array<ValueRange, 3> bounds;
  std::string extra_bytes_vlr;
  std::string laszip_vlr;
};

/// @throws Error if the header is cut short or damaged, or if a plain LAS is too short for its points.
LasHeader read_las_header(const FileView& file);

/// The fields of a point record, under laspy's names. Several may share a byte.
struct LasRecord {
  std::vector<Field> fields;
  std::vector<std::size_t> offsets;
  std::size_t standard_bytes = 0;  ///< The extra bytes follow these.

  /// @throws Error if the fields do not fit the header's record.
  explicit LasRecord(const LasHeader& header);
};

}  // namespace tensorprep
