#pragma once

#include "kernels/image/yuv.hpp"
#include "kernels/runtime/workspace.hpp"

namespace tensorprep {

/// The planes of a 4:2:0 view, and its matrix. @throws InputError if a plane does not hold its rows.
YuvRows yuv_rows_of(const ImageView& view);

/// Copies the colour planes of a view in host memory to the device.
ChromaView uploaded_chroma(const ImageView& view, Workspace& workspace);

}  // namespace tensorprep
