#pragma once

#include <libdeflate.h>

#include <optional>

#include "lib/common/bytes.hpp"

namespace tensorprep {

/// Decompresses a zlib stream into the start of `room`, and returns its length. None if the stream is damaged
/// or does not fit.
inline std::optional<std::size_t> inflate_into(std::string_view packed, const Bytes& room) {
  const std::unique_ptr<libdeflate_decompressor, decltype(&libdeflate_free_decompressor)> inflater(
      libdeflate_alloc_decompressor(), libdeflate_free_decompressor);
  if (inflater == nullptr) throw std::bad_alloc();
  std::size_t size = 0;
  const libdeflate_result result = libdeflate_zlib_decompress(inflater.get(), packed.data(), packed.size(),
                                                              room.data(), room.size(), &size);
  return result == LIBDEFLATE_SUCCESS ? std::optional(size) : std::nullopt;
}

}  // namespace tensorprep
