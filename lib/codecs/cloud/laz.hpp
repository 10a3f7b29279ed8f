#pragma once

// LAZ is LAS whose points are compressed in chunks, each of which stands alone. The laz module decompresses
// them.

#include "lib/codecs/cloud/file_pass.hpp"
#include "lib/codecs/cloud/las_header.hpp"
#include "lib/modules/interface.hpp"

namespace tensorprep {

using LazChunk = TensorprepLazChunk;

/// Takes whole point records, in the file's order.
using RecordSink = std::function<void(std::string_view records)>;

/// The chunks hold the header's points, and lie within the file.
/// @throws Error if the module is missing or does not know the compression, or the file is cut or damaged.
std::vector<LazChunk> read_laz_chunks(const FileView& file, const LasHeader& header, const LasRecord& record);

/// @throws Error if a chunk is damaged.
void decompress_laz(FilePass& pass, const LasHeader& header, const LasRecord& record,
                    std::span<const LazChunk> chunks, const RecordSink& take);

}  // namespace tensorprep
