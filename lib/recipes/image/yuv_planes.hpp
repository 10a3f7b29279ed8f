#pragma once

#include "kernels/image/yuv.hpp"

namespace tensorprep {

/// The planes of a 4:2:0 view, and its matrix. @throws InputError if a plane does not hold its rows.
YuvRows yuv_rows_of(const ImageView& view);

}  // namespace tensorprep
