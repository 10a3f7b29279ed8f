#pragma once

// Arrays that stay in their files until they are read, so that no file is too large to look at.

#include "lib/codecs/tensor/array.hpp"

namespace tensorprep {

/// Each call fills `out` with the next bytes. @throws Error if the file is damaged.
using ByteReader = std::function<void(std::span<std::uint8_t> out)>;

struct StoredArray {
  ArrayInfo info;
  /// Reads whole values, little-endian and the last axis fastest, from this many bytes on.
  std::function<ByteReader(std::uint64_t offset)> open;

  /// @throws Error past the limit for one result.
  [[nodiscard]] Array load() const;

  /// `count` entries of the first axis.
  [[nodiscard]] StoredArray slice(std::int64_t first, std::int64_t count) const;

  void for_each_block(const std::function<void(std::span<const std::uint8_t>)>& take) const;
};

constexpr std::size_t kBlockValuesRead = std::size_t{1} << 16;

StoredArray held_in_memory(const Array& array);

/// Each of these throws Error, without the path, if the file is not what it claims.
StoredArray open_npy(const std::string& path);
/// Members other than `wanted`, if that is given, are left out when they are no arrays of numbers.
std::vector<StoredArray> open_npz(const std::string& path, const std::optional<std::string>& wanted = {});
std::vector<StoredArray> open_safetensors(const std::string& path);

/// For the formats above: `bytes` is a u8 array that holds an npy file.
StoredArray open_npy_within(const StoredArray& bytes);
/// Of a file, or of a member of an archive.
StoredArray bytes_of_file(const std::string& path);

}  // namespace tensorprep
