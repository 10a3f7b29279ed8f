#pragma once

// The mask or the resized copy of a PNG image has that image's own name, so a run into the wrong folder could
// replace a user's pictures.

#include "lib/sinks/known_records.hpp"

namespace tensorprep {

/// Whether a file that is on record as a mask has since been replaced by a picture: a PNG in colour, or one
/// of many times the recorded size. A mask that was damaged, or compressed anew, is neither. Where the
/// results are pictures themselves, and not masks, it is any whole PNG of another size than the recorded one.
bool has_become_a_picture(const std::string& path, std::uint64_t size,
                          std::optional<std::uint64_t> recorded_size, bool was_mask);

/// @throws SettingError if the first file of an item is there, and is not known to be an earlier result.
void refuse_to_replace_pictures(const RunClaim& run, const KnownRecords& known);

}  // namespace tensorprep
