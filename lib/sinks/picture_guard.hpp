#pragma once

// The mask of a PNG image has that image's own name, so a run into the wrong folder could replace a user's
// pictures.

#include "lib/sinks/known_records.hpp"

namespace tensorprep {

/// Whether a file that is on record as a mask has since been replaced by a picture: a PNG in colour, or one
/// of many times the recorded size. A mask that was damaged, or compressed anew, is neither.
bool has_become_a_picture(const std::string& path, std::uint64_t size,
                          std::optional<std::uint64_t> recorded_size);

/// @throws SettingError if the first file of an item is there, and is not known to be an earlier result.
void refuse_to_replace_pictures(const RunClaim& run, const KnownRecords& known);

}  // namespace tensorprep
