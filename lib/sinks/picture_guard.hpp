#pragma once

// The mask or the resized copy of a PNG image has that image's own name, so a run into the wrong folder could
// replace a user's pictures.

#include "lib/sinks/known_records.hpp"

namespace tensorprep {

/// Whether the user has put a picture of their own in the place of file `index` of an earlier line. For a
/// mask, that is a PNG in colour or one of many times the recorded size, and not a mask that was damaged or
/// compressed anew. For a result that is a picture itself, it is any whole PNG of another size than the
/// recorded one.
bool is_users_picture(const std::string& path, const LedgerLine& earlier, std::size_t index, bool was_mask);

/// @throws SettingError if the first file of an item is there, and is not known to be an earlier result.
void refuse_to_replace_pictures(const RunClaim& run, const KnownRecords& known);

}  // namespace tensorprep
