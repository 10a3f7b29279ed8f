#include "kernels/common/float_bits.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace tensorprep {
namespace {

TEST(FloatBits, HalvesHaveTheirDefinedValuesAndRoundToNearestEven) {
  for (std::uint16_t half = 0; half < 0x7c00; ++half) {
    const auto value_of = [](int bits) {
      const int exponent = bits >> 10;
      return std::ldexp(static_cast<float>((bits & 1023) + (exponent == 0 ? 0 : 1024)),
                        std::max(exponent, 1) - 25);
    };
    const float value = value_of(half);
    const float midway = (value + value_of(half + 1)) / 2;
    ASSERT_EQ(from_f16(half), value);
    ASSERT_EQ(to_f16(-value), half | 0x8000);
    ASSERT_EQ(to_f16(std::nextafter(midway, 0.0F)), half);
    ASSERT_EQ(to_f16(midway), half + half % 2);
    ASSERT_EQ(to_f16(std::nextafter(midway, INFINITY)), half + 1);
  }
  EXPECT_EQ(to_f16(1e30F), 0x7c00);
  EXPECT_EQ(from_f16(0xfc00), -INFINITY);
}

TEST(FloatBits, BfloatsRoundToNearestEven) {
  EXPECT_EQ(to_bf16(float_from(0x3f808000)), 0x3f80);
  EXPECT_EQ(to_bf16(float_from(0x3f808001)), 0x3f81);
  EXPECT_EQ(to_bf16(float_from(0xbf818000)), 0xbf82);
  EXPECT_EQ(to_bf16(float_from(0x7f7fffff)), 0x7f80);
}

TEST(FloatBits, EveryNanIsWrittenAlike) {
  for (const std::uint32_t nan : {0x7f800001U, 0xffc00000U, 0x7fffffffU}) {
    EXPECT_EQ(encode(float_from(nan), DType::f32), 0x7fc00000U);
    EXPECT_EQ(encode(float_from(nan), DType::f16), 0x7e00U);
    EXPECT_EQ(encode(float_from(nan), DType::bf16), 0x7fc0U);
  }
}

}  // namespace
}  // namespace tensorprep
