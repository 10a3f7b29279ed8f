#pragma once

#include "kernels/common/strided.hpp"
#include "lib/codecs/tensor/array.hpp"
#include "tensorprep/sample.hpp"

namespace tensorprep {

/// A caller's array, on the host or a GPU, which reads as the `.npy` file that would hold it. So each recipe
/// treats it as it treats such a file. On a GPU, whatever still writes it must be ahead in the default
/// stream.
class ArrayPart : public Part {
 public:
  /// `byte_strides` has one entry for each axis. Without `has_header`, only the elements are read, as those
  /// of a raw frame are. @throws InputError if the array has more than three axes.
  ArrayPart(const void* data, ArrayInfo array_info, const Shape& byte_strides, Device array_device,
            bool has_header);

  [[nodiscard]] std::uint64_t size() const override { return header_.size() + info.bytes(); }
  void read(std::uint64_t offset, std::span<std::byte> out) const override;

  [[nodiscard]] bool has_header() const { return !header_.empty(); }

  /// A copy of the elements on the host, with the last axis fastest.
  [[nodiscard]] Bytes packed() const;

  ArrayInfo info;
  StridedArray layout;
  Device device;

 private:
  void pack(std::uint8_t* out) const;

  std::string header_;
};

}  // namespace tensorprep
