#pragma once

#include <cstddef>

namespace tensorprep {

/// Element type of a tensor. `f16` and `bf16` hold the `f32` result rounded to nearest even.
enum class DType { f32, f16, bf16, u8 };

constexpr std::size_t size_of(DType dtype) {
  if (dtype == DType::f32) return 4;
  return dtype == DType::u8 ? 1 : 2;
}

}  // namespace tensorprep
