#include "lib/engine/device_picker.hpp"

#include <gtest/gtest.h>

namespace tensorprep::test {
namespace {

// 200 images took 4 ms each, of which a GPU would spare 3.
constexpr WorkDone kImages{200, 0.8, 0.6};

TEST(DevicePicker, StartsAGpuOnlyIfTheRestOfTheRunPaysForIt) {
  EXPECT_FALSE(gpu_pays(kImages, 1000, 16));  // 0.25 s are left: less than the start.
  EXPECT_TRUE(gpu_pays(kImages, 10000, 16));
  EXPECT_TRUE(gpu_pays(kImages, 1000, 1));
}

TEST(DevicePicker, StartsNoneOnFirstImpressionsOrForNoGain) {
  EXPECT_FALSE(gpu_pays({2, 0.008, 0.006}, 1000000, 16));
  EXPECT_FALSE(gpu_pays({16, 0.064, 0.048}, 4000, 16));
  EXPECT_TRUE(gpu_pays({16, 0.064, 0.048}, 10000, 16));  // Unless the gain is beyond doubt.
  EXPECT_FALSE(gpu_pays({200, 0.8, -0.02}, 1000000, 16));
  EXPECT_FALSE(gpu_pays({200, 0.8, -0.8}, 1, 1));
}

}  // namespace
}  // namespace tensorprep::test
