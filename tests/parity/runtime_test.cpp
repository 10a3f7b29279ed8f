// What the GPU calls promise besides their bytes: no waiting, no leaks, and no failure for a batch that
// merely does not fit.

#include <cuda_runtime_api.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "lib/engine/gpu_lanes.hpp"
#include "tensorprep/image.hpp"
#include "tensorprep/masks.hpp"
#include "tensorprep/voxelize.hpp"
#include "tests/support/backend.hpp"
#include "tests/support/random.hpp"

namespace tensorprep::test {
namespace {

using Runtime = BackendTest;

std::size_t free_device_bytes() {
  std::size_t free = 0;
  std::size_t total = 0;
  EXPECT_EQ(cudaMemGetInfo(&free, &total), cudaSuccess);
  return free;
}

/// Holds a stream until it is opened, or gives up after a while so that a call that waits fails and does not
/// hang.
struct Gate {
  std::atomic<bool> open = false;
  std::atomic<bool> passed = false;

  static void hold(void* self) {
    Gate& gate = *static_cast<Gate*>(self);
    for (int waited = 0; !gate.open && waited < 5000; ++waited)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    gate.passed = true;
  }
};

TEST_P(Runtime, CallsReturnWhileTheStreamIsHeld) {
  const std::vector<std::uint8_t> pixels(std::size_t{90} * 60 * 3, 9);
  const ImageView image{pixels.data(), pixels.size(), {90, 60}};
  const ImageSettings image_settings = image_preset("clip");
  const std::size_t tensor_values = std::size_t{3} * 224 * 224;
  const TensorView tensor{
      workspace().allocate<float>(tensor_values), tensor_values * 4, DType::f32, {1, 3, 224, 224}};
  const std::vector<float> points(40000, 0.5F);
  const PointsView cloud{points};
  const VoxelSettings voxel_settings = voxel_preset("kitti-pillars");
  const VoxelCapacity room = voxel_capacity({&cloud, 1}, voxel_settings);
  const VoxelBuffers voxels{{workspace().allocate<std::byte>(room.voxels), room.voxels},
                            {workspace().allocate<std::int32_t>(room.coords), room.coords},
                            {workspace().allocate<std::int32_t>(room.num_points), room.num_points},
                            {workspace().allocate<VoxelCounts>(1), 1}};
  const std::vector<double> triangle{0, 0, 9, 0, 0, 9};
  const std::vector<std::uint32_t> ring_starts{0, 3};
  const std::vector<std::uint32_t> object_starts{0, 1};
  const std::vector<float> box{0, 0, 9, 9};
  const std::span target(workspace().allocate<float>(784), 784);
  const auto call_all = [&] {
    preprocess_images({&image, 1}, image_settings, tensor, scratch(), stream());
    voxelize({&cloud, 1}, voxel_settings, voxels, scratch(), stream());
    draw_targets({triangle, ring_starts, object_starts}, {box}, {}, target, scratch(), stream());
  };
  call_all();  // CUDA loads a kernel on its first launch, which does wait.
  synchronize(stream());

  Gate gate;
  ASSERT_EQ(cudaLaunchHostFunc(stream(), Gate::hold, &gate), cudaSuccess);
  call_all();
  EXPECT_FALSE(gate.passed);
  gate.open = true;
  synchronize(stream());
}

TEST_P(Runtime, SmallUploadsDoNotWaitAfterLargeOnesHaveFilledTheirStages) {
  Scratch own;
  const auto upload_while_held = [&](const std::vector<std::byte>& bytes, int times) {
    Gate gate;
    Workspace space(own, stream());
    ASSERT_EQ(cudaLaunchHostFunc(stream(), Gate::hold, &gate), cudaSuccess);
    for (int time = 0; time < times; ++time) space.upload(bytes);
    EXPECT_FALSE(gate.passed) << bytes.size() << " bytes";
    gate.open = true;
    synchronize(stream());
  };
  const std::vector<std::byte> small(64);
  Workspace(own, stream()).upload(small);  // Loads the kernel that copies.
  synchronize(stream());
  upload_while_held(std::vector<std::byte>(std::size_t{2} << 20), 128);
  upload_while_held(small, 5);
}

TEST_P(Runtime, FramesOfChangingSizeLeakNothing) {
  const std::size_t before = free_device_bytes();
  const std::vector<std::uint8_t> pixels(std::size_t{2000} * 1200 * 3, 9);
  const ImageSettings settings = image_preset("clip");
  const std::size_t values = std::size_t{3} * 224 * 224;
  const TensorView tensor{workspace().allocate<float>(values), values * 4, DType::f32, {1, 3, 224, 224}};
  const auto run = [&](Scratch& with, Size size) {
    const ImageView image{pixels.data(), pixels.size(), size};
    preprocess_images({&image, 1}, settings, tensor, with, stream());
    synchronize(stream());
  };
  run(scratch(), {2000, 1200});
  const std::size_t warm = free_device_bytes();
  ASSERT_LE(warm, before);
  Random random(1);
  {
    Scratch own;
    run(own, {2000, 1200});
    const std::size_t grown = free_device_bytes();
    EXPECT_LT(grown, warm);
    for (int frame = 0; frame < 300; ++frame)
      run(own, {random.between(224, 2000), random.between(224, 1200)});
    EXPECT_EQ(free_device_bytes(), grown);
  }
  EXPECT_EQ(free_device_bytes(), warm);
}

TEST_P(Runtime, ScratchGivesBackWhatRecentCallsHaveNotNeeded) {
  constexpr std::size_t kLarge = std::size_t{1} << 30;
  Scratch own;
  const auto call = [&](std::size_t bytes) {
    Workspace(own, stream()).allocate<std::byte>(bytes);
    synchronize(stream());
  };
  call(kLarge);
  const std::size_t while_held = free_device_bytes();
  for (int small = 0; small < 130; ++small) call(1000);
  EXPECT_GT(free_device_bytes(), while_held + kLarge / 2);
}

/// It needs `bytes` of the GPU's memory, and notes the size of each launch that got them.
class GreedyTask : public Task {
 public:
  GreedyTask(const std::size_t& bytes, std::vector<std::size_t>& launches)
      : bytes_(bytes), launches_(launches) {}

  [[nodiscard]] std::uint64_t memory() const override { return 0; }
  void load() override {}
  void run() override {}
  void join(GpuBatch& batch) override { batch.add(*this); }

  static void run_on_gpu(std::span<GreedyTask* const> tasks, const GpuBatch& batch) {
    for (GreedyTask* task : tasks) task->result.files.emplace_back();
    batch.workspace.allocate<std::byte>(tasks.front()->bytes_ * tasks.size());
    tasks.front()->launches_.push_back(tasks.size());
  }

 private:
  const std::size_t& bytes_;
  std::vector<std::size_t>& launches_;
};

TEST_P(Runtime, ABatchThatDoesNotFitIsSplit) {
  std::size_t task_bytes = free_device_bytes() / 10 * 3;
  std::vector<std::size_t> launches;
  std::vector<GreedyTask> owned(5, GreedyTask(task_bytes, launches));
  std::vector<Task*> tasks;
  tasks.reserve(owned.size());
  for (GreedyTask& task : owned) tasks.push_back(&task);
  GpuLanes lanes(0);
  int taken = 0;
  const auto take = [&](Task& /*task*/, Workspace& /*workspace*/) { ++taken; };
  lanes.run(tasks, take);
  EXPECT_EQ(launches, (std::vector<std::size_t>{2, 2, 1}));
  task_bytes *= 5;
  EXPECT_THROW(lanes.run(tasks, take), DeviceMemoryError);
  EXPECT_EQ(taken, 5);
  for (const GreedyTask& task : owned) EXPECT_EQ(task.result.files.size(), 1) << "a failed try left its mark";
}

TEST_P(Runtime, PartsOfAnySizeComeBackAsTheyWent) {
  Random random(2);
  DownloadRing ring;
  for (int round = 0; round < 6; ++round) {
    next_case();
    std::vector<std::vector<std::byte>> sent(24);
    std::vector<std::span<const std::byte>> parts;
    for (std::vector<std::byte>& part : sent) {
      part.resize(random.one_in(40) ? 35 << 20 : random.pick({0, 1, 256, 1000, 1 << 20, 2 << 20, 3000001}));
      for (std::size_t at = 0; at < part.size(); at += 61)
        part[at] = static_cast<std::byte>(random.between(1, 255));
      parts.emplace_back(part);
    }
    const std::vector<std::byte*> starts = workspace().upload_each(parts);
    std::vector<DownloadRing::Parts> items(sent.size() / 2);
    for (std::size_t part = 0; part < sent.size(); ++part)
      items[part / 2].emplace_back(starts[part], sent[part].size());
    std::size_t next = 0;
    ring.fetch(items, stream(), [&](std::size_t item, const DownloadRing::Parts& host) {
      EXPECT_EQ(item, next / 2);
      for (const auto part : host) EXPECT_TRUE(std::ranges::equal(part, sent[next++]));
    });
    EXPECT_EQ(next, sent.size());
  }
}

INSTANTIATE_TEST_SUITE_P(Parity, Runtime, testing::Values(kCuda), backend_name);

}  // namespace
}  // namespace tensorprep::test
