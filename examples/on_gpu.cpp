// Every job on the GPU: on the caller's stream, into the caller's memory, with one wait at the end.

#include <cuda_runtime_api.h>

#include <cstdio>
#include <numeric>
#include <tensorprep/image.hpp>
#include <tensorprep/masks.hpp>
#include <tensorprep/voxelize.hpp>
#include <vector>

namespace {

using namespace tensorprep;

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

/// It lasts until the program ends.
template <class T>
std::span<T> on_device(std::size_t count) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, count * sizeof(T)));
  return {static_cast<T*>(memory), count};
}

template <class T>
std::vector<T> to_host(std::span<T> values) {
  std::vector<T> copy(values.size());
  check(cudaMemcpy(copy.data(), values.data(), values.size_bytes(), cudaMemcpyDeviceToHost));
  return copy;
}

std::span<float> image(const char* preset, int side, Scratch& scratch, cudaStream_t stream) {
  const std::vector<std::uint8_t> pixels(std::size_t{1280} * 720 * 3, 200);
  const ImageView frame{pixels.data(), pixels.size(), {1280, 720}, PixelFormat::bgr};
  const auto input = on_device<float>(std::size_t{3} * side * side);
  preprocess_images({&frame, 1}, image_preset(preset),
                    {input.data(), input.size_bytes(), DType::f32, {1, 3, side, side}}, scratch, stream);
  return input;
}

VoxelBuffers pillars(Scratch& scratch, cudaStream_t stream) {
  const std::vector<float> points{10, 0.1F, 0, 0.5F, 10.01F, 0.1F, -1, 0.5F, 60, 30, 0, 0.5F};
  const PointsView cloud{points};
  const VoxelSettings settings = voxel_preset("kitti-pillars");
  const VoxelCapacity room = voxel_capacity({&cloud, 1}, settings);
  const VoxelBuffers out{on_device<std::byte>(room.voxels), on_device<std::int32_t>(room.coords),
                         on_device<std::int32_t>(room.num_points), on_device<VoxelCounts>(room.counts)};
  voxelize({&cloud, 1}, settings, out, scratch, stream);
  return out;
}

std::span<float> target(Scratch& scratch, cudaStream_t stream) {
  const std::vector<double> square{0, 0, 50, 0, 50, 50, 0, 50};
  const std::vector<std::uint32_t> ring_starts{0, 4};
  const std::vector<std::uint32_t> object_starts{0, 1};
  const std::vector<float> box{0, 0, 100, 100};
  const auto cells = on_device<float>(std::size_t{28} * 28);
  draw_targets({square, ring_starts, object_starts}, {box}, {}, cells, scratch, stream);
  return cells;
}

}  // namespace

int main() try {
  cudaStream_t stream = nullptr;
  check(cudaStreamCreate(&stream));
  Scratch scratch;  // Keep it between frames.
  const auto boxed = image("ultralytics", 640, scratch, stream);
  const auto cropped = image("torchvision", 224, scratch, stream);
  const VoxelBuffers voxels = pillars(scratch, stream);
  const auto cells = target(scratch, stream);
  check(cudaStreamSynchronize(stream));

  const std::vector<float> inside = to_host(cells);
  std::printf("padding %.3f, red %.4f, %d pillars, %g cells\n", to_host(boxed)[0], to_host(cropped)[0],
              to_host(voxels.counts)[0].voxels, std::accumulate(inside.begin(), inside.end(), 0.0));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
