#pragma once

// A tensor file as the bytes around its arrays' values, so that one writer serves every format.

#include "lib/codecs/tensor/array.hpp"
#include "lib/common/named.hpp"

namespace tensorprep {

enum class Format { bin, npy, npz, safetensors, png };

const Names<Format>& format_names();

/// Whether a file of this format holds all of a result's arrays, or only one.
inline bool holds_many(Format format) { return format == Format::npz || format == Format::safetensors; }

struct Container {
  struct Member {
    std::size_t array;
    std::string before;
  };
  /// Their order, and the length of the first one's `before`, do not depend on any array's first axis.
  std::vector<Member> members;
  std::string after;
};

/// `crcs` are those of each array's values; only npz uses them.
Container container_for(Format format, std::span<const ArrayInfo> arrays,
                        std::span<const std::uint32_t> crcs);

Container npz_container(std::span<const ArrayInfo> arrays, std::span<const std::uint32_t> crcs);
Container safetensors_container(std::span<const ArrayInfo> arrays);

/// Appends `value` as `bytes` little-endian bytes.
inline void append_little_endian(std::string& text, std::uint64_t value, int bytes) {
  for (int byte = 0; byte < bytes; ++byte) text.push_back(static_cast<char>(value >> 8 * byte));
}

}  // namespace tensorprep
