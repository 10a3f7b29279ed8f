#pragma once

// A tensor's values back to 8-bit pixels.

#include "kernels/common/float_bits.hpp"
#include "tensorprep/stream.hpp"
#include "tensorprep/views.hpp"

namespace tensorprep {

struct RestorePlan {
  const void* tensor = nullptr;
  DType dtype = DType::f32;
  Size size;
  std::size_t rows = 0;  ///< Of all the images.
  std::size_t image_values = 0;
  std::size_t pixel_stride = 1;
  /// For each colour of an output pixel: where its channel starts within an image, and its constants.
  std::array<std::size_t, 3> channel_start{};
  std::array<float, 3> std_dev{};
  std::array<float, 3> mean{};
  float scale = 1;
  std::uint8_t* pixels = nullptr;
  std::size_t pitch = 0;
  int pixel_bytes = 3;

  /// Where a row's first pixel lies in the tensor.
  [[nodiscard]] TENSORPREP_HOST_DEVICE std::size_t row_start(std::size_t row) const {
    return row / size.height * image_values + row % size.height * size.width * pixel_stride;
  }

  [[nodiscard]] TENSORPREP_HOST_DEVICE float value(std::size_t index) const {
    if (dtype == DType::f32) return static_cast<const float*>(tensor)[index];
    if (dtype == DType::u8) return static_cast<const std::uint8_t*>(tensor)[index];
    const std::uint16_t bits = static_cast<const std::uint16_t*>(tensor)[index];
    return dtype == DType::f16 ? from_f16(bits) : from_bf16(bits);
  }

  /// The first colour in the lowest byte, and an opaque alpha in the highest.
  [[nodiscard]] TENSORPREP_HOST_DEVICE std::uint32_t pixel(std::size_t start, std::size_t x) const {
    std::uint32_t colours = 0xff000000;
    for (int colour = 0; colour < 3; ++colour) {
      const float level =
          (value(start + channel_start[colour] + x * pixel_stride) * std_dev[colour] + mean[colour]) * scale;
      const float positive = level > 0 ? level : 0;  // A NaN is not.
      // Adding 2^23 rounds to the nearest even whole number, and leaves it in the lowest bits.
      colours |= (bits_of((positive < 255 ? positive : 255) + 0x1p23F) & 255) << 8 * colour;
    }
    return colours;
  }
};

void restore_rows_cpu(const RestorePlan& plan, std::size_t first_row, std::size_t end_row);

/// Enqueues the batch and returns without waiting.
void restore_cuda(const RestorePlan& plan, Stream stream);

}  // namespace tensorprep
