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

constexpr int kThreads = 16;

/// A made-up run, in which the threads report chunks of 32 samples.
struct RaceRun {
  /// Goes on for `seconds` with these seconds for a sample, and returns its share of the better route's rate.
  double go_on(double seconds, double on_cpu, double on_gpu) {
    double spent = 0;
    double least = 0;
    while (spent < seconds * kThreads) {
      // Each thread has taken its chunk by the time that the first one reports.
      const Route route = race.route();
      const WorkDone chunk{32, 32 * (route == Route::gpu ? on_gpu : on_cpu)};
      for (int thread = 0; thread < kThreads; ++thread) race.note(route, chunk, kThreads);
      spent += kThreads * chunk.seconds;
      least += kThreads * 32 * std::min(on_cpu, on_gpu);
    }
    return least / spent;
  }

  RouteRace race{0.002};
};

TEST(RouteRace, AFastGpuKeepsAShortRunAndNearlyAllOfALongOne) {
  RaceRun run;
  run.race.note(Route::gpu, {16, 7}, kThreads);  // Setting up the lanes does not count against it.
  EXPECT_DOUBLE_EQ(run.go_on(20, 0.002, 0.0005), 1);
  EXPECT_GT(run.go_on(600, 0.002, 0.0005), 0.98);
  EXPECT_FALSE(run.race.gpu_is_slower());
}

TEST(RouteRace, ASlowGpuIsLeftAndItsRetriesCostLittle) {
  for (const double on_gpu : {0.003, 0.02}) {
    RaceRun run;
    run.go_on(1.5, 0.002, on_gpu);
    EXPECT_EQ(run.race.route(), Route::cpu);
    EXPECT_TRUE(run.race.gpu_is_slower());
    EXPECT_GT(run.go_on(600, 0.002, on_gpu), 0.97);
  }
}

TEST(RouteRace, AGpuIsLeftWhileItIsBusyAndTakenUpAfterwards) {
  RaceRun run;
  run.go_on(3600, 0.002, 0.0005);
  EXPECT_GT(run.go_on(60, 0.002, 0.01), 0.93);
  run.go_on(60, 0.002, 0.0005);
  EXPECT_GT(run.go_on(60, 0.002, 0.0005), 0.97);
}

TEST(RouteRace, OneBadRoundCostsAFastGpuOnlySeconds) {
  RaceRun run;
  run.go_on(5, 0.002, 0.0005);
  run.go_on(0.5, 0.002, 0.01);
  EXPECT_EQ(run.race.route(), Route::cpu);
  run.go_on(4, 0.002, 0.0005);
  EXPECT_DOUBLE_EQ(run.go_on(10, 0.002, 0.0005), 1);
}

TEST(RouteRace, LargerInputsAreNotBlamedOnTheGpu) {
  RaceRun run;
  run.go_on(5, 0.002, 0.0005);
  EXPECT_GT(run.go_on(20, 0.02, 0.005), 0.95);
}

TEST(RouteRace, ACpuThatWasTimedColdGetsAnotherRound) {
  RaceRun run;
  run.go_on(60, 0.0005, 0.001);
  EXPECT_GT(run.go_on(60, 0.0005, 0.001), 0.97);
}

}  // namespace
}  // namespace tensorprep::test
