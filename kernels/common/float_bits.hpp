#pragma once

// Floats as stored bits. Done in integers, since processors disagree on the bits of a NaN.

#include <cstdint>
#include <cstring>

#include "kernels/common/host_device.hpp"
#include "tensorprep/dtype.hpp"

namespace tensorprep {

constexpr std::uint32_t kQuietNan = 0x7fc00000U;

TENSORPREP_HOST_DEVICE inline std::uint32_t bits_of(float value) {
  std::uint32_t bits = 0;
  std::memcpy(&bits, &value, sizeof bits);
  return bits;
}

TENSORPREP_HOST_DEVICE inline float float_from(std::uint32_t bits) {
  float value = 0;
  std::memcpy(&value, &bits, sizeof value);
  return value;
}

TENSORPREP_HOST_DEVICE inline bool is_nan(float value) {
  return (bits_of(value) & 0x7fffffffU) > 0x7f800000U;
}

TENSORPREP_HOST_DEVICE inline bool is_finite(float value) {
  return (bits_of(value) & 0x7fffffffU) < 0x7f800000U;
}

TENSORPREP_HOST_DEVICE inline float with_quiet_nan(float value) {
  return is_nan(value) ? float_from(kQuietNan) : value;
}

TENSORPREP_HOST_DEVICE inline std::uint32_t shift_to_nearest_even(std::uint32_t bits, int shift) {
  return (bits + (1U << (shift - 1)) - 1 + ((bits >> shift) & 1U)) >> shift;
}

TENSORPREP_HOST_DEVICE inline std::uint16_t to_f16(float value) {
  if (is_nan(value)) return 0x7e00;
  const std::uint32_t sign = (bits_of(value) >> 16) & 0x8000U;
  const std::uint32_t magnitude = bits_of(value) & 0x7fffffffU;
  std::uint32_t half = 0;
  if (magnitude >= 0x47800000U) {
    half = 0x7c00;
  } else if (magnitude >= 0x38800000U) {
    half = shift_to_nearest_even(magnitude - 0x38000000U, 13);
  } else if (magnitude >= 0x33000000U) {
    half =
        shift_to_nearest_even((magnitude & 0x7fffffU) | 0x800000U, 126 - static_cast<int>(magnitude >> 23));
  }
  return static_cast<std::uint16_t>(sign | half);
}

TENSORPREP_HOST_DEVICE inline float from_f16(std::uint16_t half) {
  const std::uint32_t sign = (half & 0x8000U) << 16;
  const std::uint32_t magnitude = half & 0x7fffU;
  if (magnitude >= 0x7c00) return float_from(sign | 0x7f800000U | (magnitude << 13));
  if (magnitude >= 0x0400) return float_from(sign | ((magnitude << 13) + 0x38000000U));
  return float_from(sign | bits_of(static_cast<float>(magnitude) * 0x1p-24F));
}

TENSORPREP_HOST_DEVICE inline std::uint16_t to_bf16(float value) {
  return static_cast<std::uint16_t>(shift_to_nearest_even(bits_of(with_quiet_nan(value)), 16));
}

TENSORPREP_HOST_DEVICE inline float from_bf16(std::uint16_t bits) {
  return float_from(static_cast<std::uint32_t>(bits) << 16);
}

/// The stored bits of a computed value. For `u8` it must be a whole number from 0 to 255.
TENSORPREP_HOST_DEVICE inline std::uint32_t encode(float value, DType dtype) {
  if (dtype == DType::f32) return bits_of(with_quiet_nan(value));
  if (dtype == DType::f16) return to_f16(value);
  return dtype == DType::bf16 ? to_bf16(value) : static_cast<std::uint32_t>(value);
}

/// Calls `visit` with a zero of the unsigned type that is as wide as `dtype`.
template <class Visit>
void with_element_type(DType dtype, const Visit& visit) {
  if (dtype == DType::f32) return visit(std::uint32_t{});
  if (dtype == DType::u8) return visit(std::uint8_t{});
  return visit(std::uint16_t{});
}

}  // namespace tensorprep
