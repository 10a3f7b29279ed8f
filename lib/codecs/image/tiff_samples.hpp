#pragma once

// Pillow's way with a TIFF: it takes the stored samples from libtiff, and converts them itself.

#include "lib/codecs/image/tiff_decoder.hpp"

namespace tensorprep {

bool pillow_converts_samples(const TiffLayout& layout);
bool pillow_reads_alpha(const TiffLayout& layout);

/// RGB in the stored orientation, as `convert("RGB")` gives it, except that 16-bit grey gives its high byte.
/// Unless `alpha` is `drop`, the band that follows the colours is alpha, which `pillow_reads_alpha` must
/// confirm.
Bytes read_tiff_samples(const TiffDecoder& decoder, Warnings& warnings, Alpha alpha = Alpha::drop);

}  // namespace tensorprep
