// How the engine drives a GPU: what it moves, and what it does when the GPU is full, faulty or the second
// one.

#include <gtest/gtest.h>

#include <future>
#include <set>

#include "kernels/runtime/device.hpp"
#include "lib/engine/device_picker.hpp"
#include "lib/recipes/array_part.hpp"
#include "tests/engine/samples.hpp"
#include "tests/host_device/host_device.hpp"
#include "tests/support/jpeg_files.hpp"

namespace tensorprep::test {
namespace {

const ImageSettings kSmall{.size = Size{16, 12}};

class Orchestration : public testing::Test {
 protected:
  void SetUp() override { device.uploaded_bytes = device.downloaded_bytes = device.decoded_jpegs = 0; }

  void TearDown() override {
    device.capacity = device.launches_before_fault = HostDevice::kUnlimited;
    EXPECT_EQ(device.allocated_bytes, 0) << "device memory has leaked";
  }

  static Engine engine_for(std::vector<Sample> samples, int index = 0) {
    return {list_source(std::move(samples)),
            make_recipe(kSmall),
            {.device = {Memory::device, index}, .threads = 3}};
  }

  HostDevice& device = host_device();
};

TEST_F(Orchestration, ASourceIsDecodedAndUploadedOnceAndNoRowComesBack) {
  Random random(1);
  std::vector<Region> tiles;
  for (const int left : {0, 1, 2, 3}) tiles.push_back({.crop = Rect{left, 0, 2, 1}});
  Engine engine = engine_for({sample_of("ppm", random_ppm(random, {100, 50}), tiles),
                              sample_of("jpeg", random_jpeg(random), tiles)});
  EXPECT_EQ(batches_of(engine).at(0).tensors.at(0).shape[0], 8);
  EXPECT_EQ(device.decoded_jpegs, 1);
  EXPECT_EQ(device.uploaded_bytes, 100 * 50 * 3);
  EXPECT_EQ(device.downloaded_bytes, sizeof(std::uint32_t));  // Whether the JPEG was declined.
}

TEST_F(Orchestration, ATensorsMemoryIsUsedAgainOnlyAfterAWaitForItsHoldersKernels) {
  Engine engine = engine_for(numbered_pictures(3 * 32));
  device.device_waits = 0;
  std::optional<Batch> first = engine.next();
  const std::optional<Batch> second = engine.next();
  const void* const of_first = first->tensors[0].data.get();
  EXPECT_NE(second->tensors[0].data.get(), of_first);
  EXPECT_EQ(device.device_waits, 0);
  first.reset();
  EXPECT_EQ(engine.next()->tensors[0].data.get(), of_first);
  EXPECT_EQ(device.device_waits, 1);
}

TEST_F(Orchestration, SmallTensorsShareTheirWaits) {
  constexpr int kBatches = 20;
  Engine engine(list_source(numbered_pictures(kBatches)), make_recipe(kSmall),
                {.device = {Memory::device}, .batch_size = 1});
  device.device_waits = 0;
  std::set<const void*> dropped_since_wait;
  std::int64_t waits = 0;
  while (const std::optional<Batch> batch = engine.next()) {
    if (std::exchange(waits, device.device_waits) != device.device_waits) dropped_since_wait.clear();
    EXPECT_TRUE(dropped_since_wait.insert(batch->tensors[0].data.get()).second);
  }
  EXPECT_EQ(waits, 2);  // The pool keeps eight spare blocks.
}

TEST_F(Orchestration, AnArrayOnTheGpuIsWaitedForAndStaysThere) {
  use_device(0);
  const std::shared_ptr<void> planes = allocate_on_device(std::size_t{3} * 12 * 16);
  std::memset(planes.get(), 51, std::size_t{3} * 12 * 16);
  device.default_stream_waits = 0;
  const auto array = std::make_shared<ArrayPart>(planes.get(), ArrayInfo{"", Element::u8, {12, 16, 3}},
                                                 Shape{16, 1, 12 * 16L}, Device{Memory::device}, true);
  Engine engine = engine_for({{"planar", array}});
  const std::vector<Batch> batches = batches_of(engine);
  EXPECT_EQ(device.default_stream_waits, 1);
  EXPECT_EQ(device.uploaded_bytes + device.downloaded_bytes, 0);
  EXPECT_EQ(*static_cast<const float*>(batches.at(0).tensors.at(0).data.get()), 51);
}

TEST_F(Orchestration, ANearlyFullGpuGetsSmallerLaunchesOrTheCpusRows) {
  const std::vector<Sample> samples = numbered_pictures(32);
  constexpr std::int64_t kTensorBytes = std::int64_t{32} * 3 * 16 * 12 * 4;
  // There is room for the largest picture, for some pictures, and for none.
  for (const int spare_bytes : {60 * 60 * 3, 2000, 0}) {
    device.capacity = kTensorBytes + spare_bytes;
    Engine engine = engine_for(samples);
    EXPECT_EQ(joined_rows(batches_of(engine)), plain_rows(samples, kSmall)) << spare_bytes;
  }
}

TEST_F(Orchestration, NoSampleIsBlamedOrLostWhenTheGpuFails) {
  const std::vector<Sample> samples = numbered_pictures(20);
  Engine engine = engine_for(samples);
  device.capacity = 0;
  EXPECT_THROW(engine.next(), DeviceMemoryError);
  device.capacity = HostDevice::kUnlimited;
  device.launches_before_fault = 1;
  EXPECT_THROW(engine.next(), DeviceError);
  device.launches_before_fault = HostDevice::kUnlimited;
  EXPECT_EQ(joined_rows(batches_of(engine)), plain_rows(samples, kSmall));
}

TEST_F(Orchestration, EnginesWorkOnTwoGpusAtOnceAndLeaveTheCallersCurrent) {
  std::vector<Sample> samples = numbered_pictures(80);
  const Values want = plain_rows(samples, kSmall);
  samples.insert(samples.begin(), sample_of("cut", "P6 9 9 255\nshort"));  // Its gap is closed on the GPU.
  const auto run_on = [&](int index) {
    Engine engine = engine_for(samples, index);
    return joined_rows(batches_of(engine));
  };
  std::future<Values> on_first = std::async(std::launch::async, run_on, 0);
  EXPECT_EQ(run_on(1), want);
  EXPECT_EQ(on_first.get(), want);
  EXPECT_EQ(current_host_device(), 0);
}

/// 200 images took 4 ms each, of which a GPU would spare 3.
constexpr WorkDone kImagesOnCpu{200, 0.8, 0.6};

void start_for_a_long_run(DevicePicker& picker) {
  picker.note(Route::cpu, kImagesOnCpu, 100000, 1);
  picker.start_gpu_if_wanted();
}

TEST_F(Orchestration, ThePickerTakesUpTheGpuOnlyForALongRun) {
  DevicePicker picker({}, false);
  picker.note(Route::cpu, kImagesOnCpu, 10, 1);
  picker.start_gpu_if_wanted();
  EXPECT_EQ(picker.gpu(), nullptr);
  start_for_a_long_run(picker);
  EXPECT_NE(picker.gpu(), nullptr);

  DevicePicker of_dry_run({}, true);
  start_for_a_long_run(of_dry_run);
  EXPECT_EQ(of_dry_run.gpu(), nullptr);
}

TEST_F(Orchestration, ThePickerLeavesAGpuThatIsSlowerOnceItIsWarm) {
  DevicePicker picker({}, false);
  start_for_a_long_run(picker);
  picker.note(Route::gpu, {10, 0.5}, 1000, 1);
  picker.note(Route::gpu, {500, 0.5}, 1000, 1);
  EXPECT_NE(picker.gpu(), nullptr);
  picker.note(Route::gpu, {100, 5}, 1000, 1);
  EXPECT_EQ(picker.gpu(), nullptr);
  EXPECT_EQ(picker.describe(), "cuda:0 (host device) for 610 and cpu for 200 (the GPU proved slower)");
}

TEST_F(Orchestration, ThePickerStaysOnTheCpuIfTheGpuCannotStart) {
  device.capacity = 0;
  DevicePicker picker({}, false);
  start_for_a_long_run(picker);
  EXPECT_EQ(picker.gpu(), nullptr);
  EXPECT_EQ(picker.describe(), "cpu (GPU error while allocating memory: out of memory)");
}

TEST_F(Orchestration, ThePickerNeverLeavesAGpuThatWasAskedFor) {
  DevicePicker picker({DeviceChoice::Kind::cuda, 1}, false);
  picker.wait_for_gpu();
  EXPECT_FALSE(picker.leave_gpu("it is full"));
  EXPECT_NE(picker.gpu(), nullptr);
  EXPECT_THROW(DevicePicker({DeviceChoice::Kind::cuda, kHostDevices}, false).wait_for_gpu(), DeviceError);
}

}  // namespace
}  // namespace tensorprep::test
