// Times one library call on one core, with its input in memory, and prints microseconds.
// Usage: tensorprep_cpu_bench image|voxels|read PRESET FILE

#include <cstdio>

#include "lib/codecs/cloud/cloud_file.hpp"
#include "lib/codecs/image/image_file.hpp"
#include "lib/files/read_file.hpp"
#include "lib/recipes/voxel/presets.hpp"
#include "tests/bench/timing.hpp"

namespace tensorprep::test {
namespace {

double time_image(const ImageSettings& settings, const Bytes& file) {
  Warnings warnings;
  const Picture picture = decode_image(file, read_image_header(file, {}), {}, warnings);
  const ImageView view = picture.view();
  const Size canvas = place_image(settings, view.size).canvas;
  std::vector<float> tensor(std::size_t{3} * canvas.width * canvas.height);
  const TensorView out{tensor.data(), tensor.size() * sizeof(float), DType::f32,
                       tensor_shape(settings, canvas, 1)};
  return median_microseconds([&] { preprocess_images({&view, 1}, settings, out); });
}

double time_voxels(const VoxelSettings& settings, const Bytes& points) {
  const PointsView cloud{points.as<const float>()};
  const VoxelCapacity room = voxel_capacity({&cloud, 1}, settings);
  std::vector<std::byte> voxels(room.voxels);
  std::vector<std::int32_t> coords(room.coords);
  std::vector<std::int32_t> num_points(room.num_points);
  VoxelCounts counts;
  return median_microseconds([&] {
    voxelize({&cloud, 1}, settings, {voxels, coords, num_points, {&counts, 1}});
  });
}

double time_case(std::string_view kind, std::string_view preset, const std::string& path) {
  if (kind == "image") return time_image(image_preset(preset), read_file(path));
  const VoxelPreset& grid = value_named(voxel_presets(), preset);
  const auto read = [&] {
    Warnings warnings;
    return read_cloud(read_file(path), path, {grid.fields}, warnings).values;
  };
  return kind == "read" ? median_microseconds(read) : time_voxels(grid.settings, read());
}

}  // namespace
}  // namespace tensorprep::test

int main(int argc, char** argv) try {
  tensorprep::require(argc == 4, "usage: tensorprep_cpu_bench image|voxels|read PRESET FILE");
  std::printf("%.1f\n", tensorprep::test::time_case(argv[1], argv[2], argv[3]));
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
