#pragma once

// The readers of the formats that name their own fields.

#include "lib/codecs/cloud/cloud_file.hpp"

namespace tensorprep {

/// What the header says. `file` may be only the start of one.
std::size_t pcd_point_count(const Bytes& file);
std::size_t ply_point_count(const Bytes& file);

Cloud read_pcd(const Bytes& file, const CloudReading& reading, Warnings& warnings);
Cloud read_ply(const Bytes& file, const CloudReading& reading, Warnings& warnings);

/// LAS or LAZ. It is read a block at a time, from its first byte to its last.
Cloud read_las(const FileView& file, const CloudReading& reading, Warnings& warnings);

}  // namespace tensorprep
