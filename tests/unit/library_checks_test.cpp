// The public calls refuse what does not fit, before they write anything.

#include <gmock/gmock.h>

#include <cmath>
#include <functional>

#include "tensorprep/image.hpp"
#include "tensorprep/masks.hpp"
#include "tensorprep/voxelize.hpp"

namespace tensorprep {
namespace {

template <class Call>
struct Fault {
  const char* cause;
  std::function<void(Call&)> make;
};

/// The unchanged call must work, or its faults would prove nothing.
template <class Call>
void expect_refusals(const std::vector<Fault<Call>>& faults) {
  Call sound;
  sound();
  EXPECT_TRUE(sound.wrote());
  for (const Fault<Call>& fault : faults) {
    Call call;
    fault.make(call);
    EXPECT_THAT([&] { call(); }, testing::ThrowsMessage<Error>(testing::HasSubstr(fault.cause)));
    EXPECT_FALSE(call.wrote()) << fault.cause;
  }
}

struct ImageCall {
  std::vector<std::uint8_t> pixels = std::vector<std::uint8_t>(64);
  std::vector<float> tensor = std::vector<float>(72, -9);
  std::array<ImageView, 2> images{
      {{pixels.data(), 36, {4, 3}}, {pixels.data(), 56, {4, 3}, PixelFormat::bgra, 20}}};
  ImageSettings settings = image_preset("imagenet");
  TensorView out{tensor.data(), 288, DType::f32, {2, 3, 3, 4}};

  void operator()() const { preprocess_images(images, settings, out); }
  [[nodiscard]] bool wrote() const { return tensor[0] != -9; }
};

TEST(LibraryChecks, Images) {
  expect_refusals<ImageCall>(
      {{"image 1: its pitch of 15", [](auto& call) { call.images[1].pitch = 15; }},
       {"image 1: 55 bytes do not hold", [](auto& call) { call.images[1].bytes = 55; }},
       {"do not hold", [](auto& call) { call.images[1].pitch = SIZE_MAX / 2 + 1; }},
       {"image 1: its data is null", [](auto& call) { call.images[1].data = nullptr; }},
       {"0x3 is not a usable", [](auto& call) { call.images[1].size.width = 0; }},
       {"it gives 4x2, and the tensor is 4x3", [](auto& call) { call.images[1].size.height = 2; }},
       {"device memory", [](auto& call) { call.images[1].memory = Memory::device; }},
       {"device memory", [](auto& call) { call.out.memory = Memory::device; }},
       {"needs 288 bytes and has 287", [](auto& call) { call.out.bytes = 287; }},
       {"dtype", [](auto& call) { call.out.dtype = DType::f16; }},
       {"not 2 images", [](auto& call) { call.out.shape[0] = 1; }},
       {"in the settings' layout", [](auto& call) { call.settings.layout = Layout::nhwc; }},
       {"not aligned", [](auto& call) { call.out.data = static_cast<char*>(call.out.data) + 1; }},
       {"std must be", [](auto& call) { call.settings.std[2] = 0; }}});
}

struct VoxelCall {
  std::vector<float> points{1, 0, 0, 9, 2, 0, 0, 9};
  PointsView cloud{points};
  VoxelSettings settings = voxel_preset("kitti-pillars");
  std::vector<std::byte> voxels = std::vector<std::byte>(1024);
  std::vector<std::int32_t> coords = std::vector<std::int32_t>(6);
  std::vector<std::int32_t> num_points = std::vector<std::int32_t>(2);
  std::vector<VoxelCounts> counts = std::vector<VoxelCounts>(1);

  void operator()() { voxelize({&cloud, 1}, settings, {voxels, coords, num_points, counts}); }
  [[nodiscard]] bool wrote() const { return num_points[0] != 0; }
};

TEST(LibraryChecks, Voxels) {
  expect_refusals<VoxelCall>(
      {{"voxels buffer needs 1024", [](auto& call) { call.voxels.pop_back(); }},
       {"coords buffer needs 8", [](auto& call) { call.settings.rows = VoxelRows::indexed; }},
       {"num_points buffer", [](auto& call) { call.num_points.pop_back(); }},
       {"counts buffer", [](auto& call) { call.counts.clear(); }},
       {"whole number of 3-value", [](auto& call) { call.settings.point_values = 3; }},
       {"device memory", [](auto& call) { call.cloud.memory = Memory::device; }},
       {"f32 or f16", [](auto& call) { call.settings.dtype = DType::u8; }},
       {"the limit is 2^48", [](auto& call) {
          call.settings.voxel_size = {1e-4F, 1e-4F, 1e-4F};
        }}});
}

struct TargetCall {
  std::vector<double> coordinates{0, 0, 9, 0, 0, 9};
  std::vector<std::uint32_t> ring_starts{0, 3};
  std::vector<std::uint32_t> object_starts{0, 1};
  std::vector<float> corners{0, 0, 9, 9};
  std::vector<std::uint32_t> objects;
  TargetSettings settings;
  std::vector<float> out = std::vector<float>(784, -1);

  void operator()() {
    draw_targets({coordinates, ring_starts, object_starts}, {corners, objects}, settings, out);
  }
  [[nodiscard]] bool wrote() const { return out[0] != -1; }
};

TEST(LibraryChecks, Targets) {
  expect_refusals<TargetCall>(
      {{"needs 784 values", [](auto& call) { call.out.pop_back(); }},
       {"pairs", [](auto& call) { call.coordinates.pop_back(); }},
       {"ring_starts ends at 4", [](auto& call) { call.ring_starts[1] = 4; }},
       {"must not decrease",
        [](auto& call) {
          call.object_starts = {1, 0};
        }},
       {"1 boxes for 2 objects",
        [](auto& call) {
          call.object_starts = {0, 1, 1};
        }},
       {"names object 1 of 1", [](auto& call) { call.objects = {1}; }},
       {"coordinates must be finite", [](auto& call) { call.coordinates[2] = INFINITY; }},
       {"corners must be finite", [](auto& call) { call.corners[2] = NAN; }},
       {"mask-size", [](auto& call) { call.settings.size = 0; }}});
}

}  // namespace
}  // namespace tensorprep
