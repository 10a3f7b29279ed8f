#pragma once

#include <cstddef>

#include "tensorprep/stream.hpp"

namespace tensorprep {

constexpr std::size_t kSmallCopyAlignment = 16;

/// Copies pinned memory with a kernel. For a few kilobytes between kernels, handing the stream to the
/// copy engine and back takes longer than the copy. Both addresses are aligned.
void copy_small_to_device(void* device, const void* pinned, std::size_t bytes, Stream stream);

}  // namespace tensorprep
