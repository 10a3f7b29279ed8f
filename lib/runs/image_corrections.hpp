#pragma once

#include "lib/codecs/image/image_file.hpp"

namespace tensorprep {

/// Whether a revision of the arithmetic after `revision` may read this file differently. `record` is the
/// manifest's for the older result. Only the file's header is read.
bool image_was_corrected(const std::string& path, const ImageReading& reading, int revision,
                         std::string_view record);

}  // namespace tensorprep
