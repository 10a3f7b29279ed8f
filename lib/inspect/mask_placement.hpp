#pragma once

// Where a mask lies on its picture.

#include "lib/inspect/mask_painter.hpp"
#include "lib/inspect/picture_set.hpp"

namespace tensorprep {

/// Samples a mask for a picture that is shown at the size `shown`. A mask lies pixel on pixel over a tensor
/// of its own size, as a model would get the two. Otherwise their records lead from one to the other.
/// @throws InputError, without a path, if their sizes do not fit or a record is damaged.
MaskLookup mask_lookup_for(const Mask& mask, const LoadedPicture& loaded, Size shown);

/// Whether the two have one size, though their records put the source picture in different places.
bool are_misaligned(const Mask& mask, const LoadedPicture& loaded);

}  // namespace tensorprep
