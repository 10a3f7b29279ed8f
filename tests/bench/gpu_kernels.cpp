// Times the library's calls with their data on the GPU. Prints a line for each case:
// name, microseconds an item, and the bytes that an item must move (0 where bandwidth is not the bound).
// Usage: tensorprep_gpu_bench DATA_FOLDER [--once] [NAME_PART]

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <ranges>
#include <thread>

#include "kernels/jpeg/decode.hpp"
#include "kernels/mask/masks.hpp"
#include "kernels/runtime/cuda_check.hpp"
#include "kernels/runtime/device.hpp"
#include "lib/codecs/cloud/cloud_file.hpp"
#include "lib/codecs/image/jpeg_plan.hpp"
#include "lib/codecs/labels/coco_file.hpp"
#include "lib/codecs/labels/segmentation.hpp"
#include "lib/files/read_file.hpp"
#include "lib/recipes/image/filters.hpp"
#include "lib/recipes/image/plan_renderer.hpp"
#include "lib/recipes/image/slices.hpp"
#include "lib/recipes/voxel/presets.hpp"
#include "tensorprep/engine.hpp"
#include "tensorprep/image.hpp"
#include "tensorprep/masks.hpp"
#include "tensorprep/prepared.hpp"
#include "tests/support/plain_scans.hpp"

namespace tensorprep {
namespace {

struct PlannedJpeg {
  PlannedJpeg(const Bytes& file, const ImageRecipeSettings& settings)
      : header(read_image_header(file, {})),
        plan(plan_jpeg(file, header)),
        rows(plan_rows(settings, header.size(), header.format, regions_of(settings, header.size(), {}))),
        tensor(plan_tensor(settings, rows, 0)) {}

  ImageHeader header;
  std::unique_ptr<JpegPlan> plan;
  RowPlan rows;
  TensorPlan tensor;
};

VoxelBuffers voxel_buffers(const VoxelCapacity& room, Workspace& memory) {
  return {{memory.allocate<std::byte>(room.voxels), room.voxels},
          {memory.allocate<std::int32_t>(room.coords), room.coords},
          {memory.allocate<std::int32_t>(room.num_points), room.num_points},
          {memory.allocate<VoxelCounts>(room.counts), room.counts}};
}

class Bench {
 public:
  Bench(std::string data, bool once, std::string wanted)
      : data_(std::move(data)), once_(once), wanted_(std::move(wanted)) {
    check_cuda(cudaEventCreate(&start_), "creating an event");
    check_cuda(cudaEventCreate(&stop_), "creating an event");
  }

  void copy() {
    constexpr std::size_t kBytes = std::size_t{1} << 30;
    Workspace memory(scratch_, stream());
    auto* from = random_bytes(memory, kBytes);
    auto* to = memory.allocate<std::uint8_t>(kBytes);
    report("copy 1 GiB", 1, 2 * kBytes, 5, [&] {
      check_cuda(cudaMemcpyAsync(to, from, kBytes, cudaMemcpyDeviceToDevice, stream()), "copying");
    });
  }

  /// `source_bytes` are those with a weight in the result.
  void images(const std::string& name, ImageSettings settings, DType dtype, Size size, std::size_t batch,
              std::size_t source_bytes, PixelFormat format = PixelFormat::rgb) {
    if (!wants(name)) return;
    Workspace memory(scratch_, stream());
    settings.dtype = dtype;
    const std::size_t frame_bytes = RawFrame{size, format}.bytes();
    const std::uint8_t* frames = random_bytes(memory, frame_bytes * batch);
    std::vector<ImageView> views;
    views.reserve(batch);
    for (std::size_t index = 0; index < batch; ++index)
      views.push_back({frames + index * frame_bytes, frame_bytes, size, format, 0, Memory::device});
    const Size canvas = place_image(settings, size).canvas;
    const std::size_t tensor_bytes = 3 * size_of(dtype) * canvas.width * canvas.height;
    const TensorView out{memory.allocate<std::byte>(tensor_bytes * batch), tensor_bytes * batch, dtype,
                         tensor_shape(settings, canvas, batch)};
    report(name, batch, tensor_bytes + source_bytes, 10,
           [&] { preprocess_images(views, settings, out, scratch_, stream()); });
  }

  /// One picture that exceeds the cache, cut into slices as `--tile` does it.
  void slices(const std::string& name, Size size, Size slice) {
    if (!wants(name)) return;
    Workspace memory(scratch_, stream());
    ImageRecipeSettings settings{.image = image_preset("ultralytics"), .tile = slice};
    settings.image.dtype = DType::f16;
    const std::size_t bytes = RawFrame{size, PixelFormat::rgb}.bytes();
    const ImageView picture{random_bytes(memory, bytes), bytes, size, PixelFormat::rgb, 0, Memory::device};
    const auto plan = [&] {
      return plan_rows(settings, size, picture.format, regions_of(settings, size, {}));
    };
    const std::size_t tensor_bytes =
        ArrayInfo{"", Element::f16, plan_tensor(settings, plan(), 0).shape}.bytes();
    auto* const out = memory.allocate<std::byte>(tensor_bytes);
    const PlanRenderer renderer(settings);
    report(name, 1, bytes + tensor_bytes, 10, [&] {
      const RowPlan rows = plan();
      const TensorPlan tensor = plan_tensor(settings, rows, 0);
      const PlanRequest request{picture, rows, tensor, out};
      Workspace call(scratch_, stream());
      renderer.render({&request, 1}, call);
    });
  }

  [[nodiscard]] std::vector<float> cloud(const std::string& file, const char* preset, Element element) const {
    Warnings warnings;
    const Bytes values = read_cloud(read_file(data_ + "/clouds/" + file), file,
                                    {value_named(voxel_presets(), preset).fields, false, element}, warnings)
                             .values;
    return {values.as<float>().begin(), values.as<float>().end()};
  }

  /// A single cloud is timed from an idle GPU, taking turns among copies that together exceed the cache.
  void voxels(const std::string& name, const std::vector<float>& points, const VoxelSettings& settings,
              std::size_t batch) {
    if (!wants(name)) return;
    Workspace memory(scratch_, stream());
    std::vector<PointsView> clouds(64);
    for (PointsView& view : clouds) view = {memory.upload(points), Memory::device};
    const VoxelBuffers out = voxel_buffers(voxel_capacity(std::span(clouds).first(batch), settings), memory);
    std::size_t turn = 0;
    report(name, batch, 0, batch == 1 ? 1 : 10, [&] {
      voxelize(std::span(clouds).subspan(turn++ * batch % clouds.size(), batch), settings, out, scratch_,
               stream());
    });
  }

  /// Ten copies of a raw nuScenes sweep from a moving car, and the cloud that merging them gives.
  void sweeps(const std::string& name, const std::vector<float>& points, const VoxelSettings& settings) {
    if (!wants(name)) return;
    test::Random random(1);
    std::vector<Sweep> on_host(10);
    for (int age = 0; Sweep & sweep : on_host) sweep = {{points}, test::random_pose(random), 0.05 * age++};
    voxels(name + ", merged before", test::plain_merge(on_host, {}, settings.point_values), settings, 1);

    Workspace memory(scratch_, stream());
    std::vector copies(64, on_host);
    for (Sweep& sweep : copies | std::views::join) sweep.points = {memory.upload(points), Memory::device};
    const VoxelBuffers out = voxel_buffers(sweep_capacity(on_host, {}, settings), memory);
    std::size_t turn = 0;
    report(name + ", merged in the call", 1, 0, 1,
           [&] { voxelize_sweeps(copies[turn++ % copies.size()], {}, settings, out, scratch_, stream()); });
  }

  void pictures(const std::string& name, std::size_t batch) {
    if (!wants(name)) return;
    Workspace memory(scratch_, stream());
    const ImageSettings settings = image_preset("ultralytics");
    constexpr std::size_t kPixels = std::size_t{640} * 640;
    const TensorView tensor{random_bytes(memory, 12 * kPixels * batch), 12 * kPixels * batch, DType::f32,
                            tensor_shape(settings, {640, 640}, batch)};
    const PictureBuffer out{memory.allocate<std::uint32_t>(kPixels * batch), 4 * kPixels * batch,
                            PixelFormat::bgra};
    report(name, batch, 16 * kPixels, 10, [&] { restore_pictures(tensor, settings, out, stream()); });
  }

  /// From scans in host memory to `torchvision` tensors, divided among streams as the engine divides a batch.
  /// The GPU is held back until all of it has been enqueued, so the time is the GPU's own, with its uploads.
  void jpegs(const std::string& name, std::size_t batch, std::size_t lane_count) {
    if (!wants(name)) return;
    ImageRecipeSettings settings{.image = image_preset("torchvision")};
    settings.image.dtype = DType::f16;
    const PlanRenderer renderer(settings);
    std::vector<PlannedJpeg> planned;
    for (const Bytes& file : photographs()) planned.emplace_back(file, settings);
    constexpr std::size_t kTensorBytes = std::size_t{3} * 224 * 224 * 2;
    Workspace memory(scratch_, stream());
    auto* const out = memory.allocate<std::byte>(batch * kTensorBytes);
    std::vector<std::pair<OwnedStream, Scratch>> lanes(lane_count);
    const auto enqueue = [&](std::size_t first, std::size_t count, Workspace& call) {
      std::vector<JpegWork> work;
      for (std::size_t index = first; index < first + count; ++index) {
        const PlannedJpeg& jpeg = planned[index % planned.size()];
        work.push_back({jpeg.plan.get(), jpeg.rows.source_window()});
      }
      std::vector<PlanRequest> requests;
      for (const ImageView& picture : decode_jpegs_cuda(work, call).pictures) {
        const std::size_t index = first + requests.size();
        const PlannedJpeg& jpeg = planned[index % planned.size()];
        requests.push_back({picture, jpeg.rows, jpeg.tensor, out + index * kTensorBytes});
      }
      renderer.render(requests, call);
    };
    report(name, batch, 0, 1, [&] {
      const auto hold_back = [](void* /*unused*/) {
        std::this_thread::sleep_for(std::chrono::milliseconds(50));
      };
      check_cuda(cudaLaunchHostFunc(stream(), hold_back, nullptr), "holding the GPU back");
      check_cuda(cudaEventRecord(start_, stream()), "recording an event");
      for (std::size_t lane = 0; lane < lane_count; ++lane) {
        auto& [own, scratch] = lanes[lane];
        check_cuda(cudaStreamWaitEvent(own.get(), start_), "waiting for an event");
        Workspace call(scratch, own.get());
        enqueue(lane * batch / lane_count, batch / lane_count, call);
      }
      for (const auto& [own, scratch] : lanes) {
        check_cuda(cudaEventRecord(stop_, own.get()), "recording an event");
        check_cuda(cudaStreamWaitEvent(stream(), stop_), "waiting for an event");
      }
    });
    synchronize(stream());
  }

  /// From JPEG files in host memory to tensors on the GPU, on all cores.
  void engine(const std::string& name, std::size_t batch) {
    if (!wants(name)) return;
    constexpr int kCalls = 4;
    const std::vector<Bytes> files = photographs();
    std::vector<Sample> samples(batch * kCalls * (kWarmRounds + kRounds));
    for (std::size_t index = 0; index < samples.size(); ++index)
      samples[index].content = memory_part(files[index % files.size()].as<const std::byte>());
    // One tensor is reused, as a framework's caching allocator would.
    const std::shared_ptr<void> tensor = allocate_on_device(batch * 3 * 224 * 224 * 2);
    EngineOptions options{.device = {Memory::device}, .batch_size = batch};
    options.allocator = [&](const Tensor& /*wanted*/) { return std::shared_ptr(tensor); };
    Engine pulled(list_source(std::move(samples)),
                  make_recipe("normalize", {{"preset", "torchvision"}, {"dtype", "f16"}}), options);
    report(name, batch, 0, kCalls, [&] { pulled.next(); });
  }

  /// One frame from an idle GPU, by a plain call and by a prepared one.
  void single_frame(const std::string& name) {
    if (!wants(name)) return;
    Workspace memory(scratch_, stream());
    const ImageSettings settings = image_preset("ultralytics");
    constexpr std::size_t kFrameBytes = std::size_t{3} * 1920 * 1080;
    constexpr std::size_t kValues = std::size_t{3} * 640 * 640;
    const ImageView frame{
        random_bytes(memory, kFrameBytes), kFrameBytes, {1920, 1080}, PixelFormat::rgb, 0, Memory::device};
    const TensorView out{memory.allocate<float>(kValues), 4 * kValues, DType::f32, {1, 3, 640, 640}};
    report(name + ", plain", 1, 0, 1, [&] {
      preprocess_images({&frame, 1}, settings, out, scratch_, stream());
    });
    const PreparedImages prepared({&frame, 1}, settings, out);
    report(name + ", prepared", 1, 0, 1, [&] { prepared.enqueue(stream()); });
    synchronize(stream());
  }

  void targets(const std::string& name, std::size_t count) {
    if (!wants(name)) return;
    const LabelSet coco = annotations();
    Shapes shapes;
    std::vector<float> corners;
    for (std::size_t index = 0; shapes.object_count() < count; ++index) {
      const LabelledObject& annotation = coco.annotations[index % coco.annotations.size()];
      if (annotation.is_crowd || !annotation.box) continue;
      add_segmentation(annotation.outline.text, {}, shapes);
      corners.insert(corners.end(), annotation.box->begin(), annotation.box->end());
    }
    Workspace memory(scratch_, stream());
    const PolygonsView polygons = on_device(shapes.view(), memory).polygons;
    const BoxesView boxes = on_device(BoxesView{corners}, memory);
    const std::span out(memory.allocate<float>(count * 28 * 28), count * 28 * 28);
    report(name, count, 0, 10, [&] { draw_targets(polygons, boxes, {}, out, scratch_, stream()); });
  }

  void semantic_masks(const std::string& name, std::size_t count, Fill fill) {
    if (!wants(name)) return;
    const LabelSet coco = annotations();
    Workspace memory(scratch_, stream());
    Shapes shapes;
    std::vector<Layer> layers;
    std::vector<Scene> scenes;
    while (scenes.size() < count) {
      const LabelledImage& image = coco.images[scenes.size() % coco.images.size()];
      const Size size{static_cast<int>(image.width), static_cast<int>(image.height)};
      const std::uint32_t first = shapes.object_count();
      for (const LabelledObject& annotation : coco.annotations) {
        if (annotation.image != image.id || !add_segmentation(annotation.outline.text, size, shapes).drawn)
          continue;
        layers.push_back(
            {shapes.object_count() - 1, static_cast<std::uint16_t>(std::stoi(annotation.category))});
      }
      scenes.push_back(
          {size, {first, shapes.object_count()}, memory.allocate<std::uint8_t>(image.width * image.height)});
    }
    const ShapesView placed = on_device(shapes.view(), memory);
    auto* results = memory.allocate<LayerResult>(layers.size());
    report(name, count, 0, 10, [&] {
      Workspace call(scratch_, stream());
      paint_scenes_cuda(placed, layers, scenes, {.fill = fill}, results, call);
    });
  }

 private:
  static constexpr int kWarmRounds = 3;
  static constexpr int kRounds = 21;

  [[nodiscard]] std::vector<Bytes> photographs() const {
    std::vector<Bytes> files;
    const char* const named = std::getenv("TENSORPREP_PHOTOS");
    for (const auto& entry :
         std::filesystem::directory_iterator(named != nullptr ? named : data_ + "/images/photos")) {
      if (entry.path().filename().string().starts_with('0')) files.push_back(read_file(entry.path()));
    }
    return files;
  }

  [[nodiscard]] Stream stream() const { return stream_.get(); }
  [[nodiscard]] bool wants(const std::string& name) const { return name.find(wanted_) != std::string::npos; }
  [[nodiscard]] LabelSet annotations() const {
    return read_coco(read_file(data_ + "/coco/coco_val2014_100.json"));
  }

  static std::uint8_t* random_bytes(Workspace& memory, std::size_t count) {
    test::Random random(1);
    std::vector<std::uint8_t> noise((std::size_t{8} << 20) + 1);
    for (std::uint8_t& byte : noise) byte = random.between(0, 255);
    auto* bytes = memory.allocate<std::uint8_t>(count);
    for (std::size_t at = 0; at < count; at += noise.size())
      memory.copy_to_device(bytes + at, noise.data(), std::min(noise.size(), count - at));
    return bytes;
  }

  /// The median of rounds of `calls` calls in a row, between two events.
  void report(const std::string& name, std::size_t items, std::size_t bytes, int calls,
              const std::function<void()>& call) {
    if (once_) return call();
    std::vector<float> milliseconds(kWarmRounds + kRounds);
    for (float& elapsed : milliseconds) {
      synchronize(stream());
      check_cuda(cudaEventRecord(start_, stream()), "recording an event");
      for (int index = 0; index < calls; ++index) call();
      check_cuda(cudaEventRecord(stop_, stream()), "recording an event");
      synchronize(stream());
      check_cuda(cudaEventElapsedTime(&elapsed, start_, stop_), "reading an event");
    }
    std::sort(milliseconds.begin() + kWarmRounds, milliseconds.end());
    fmt::print("{}\t{:.5g}\t{}\n", name,
               1000.0 * milliseconds[kWarmRounds + kRounds / 2] / calls / static_cast<double>(items), bytes);
  }

  std::string data_;
  bool once_;
  std::string wanted_;
  OwnedStream stream_;
  Scratch scratch_;
  cudaEvent_t start_ = nullptr;
  cudaEvent_t stop_ = nullptr;
};

void run_image_cases(Bench& bench) {
  constexpr std::size_t kRgb = 3;
  const ImageSettings letterbox = image_preset("ultralytics");
  bench.images("normalize 576x576 to f16, batch 256", image_preset("imagenet"), DType::f16, {576, 576}, 256,
               kRgb * 576 * 576);
  bench.images("normalize 576x576 to f32 NHWC, batch 256", image_preset("mmdeploy"), DType::f32, {576, 576},
               256, kRgb * 576 * 576);
  // At a third of the size only every third row has a weight; at 1/2.5, two rows for each output row.
  bench.images("letterbox 1920x1080 to 640 f32, batch 64", letterbox, DType::f32, {1920, 1080}, 64,
               kRgb * 1920 * 360);
  bench.images("letterbox 1600x900 to 640 f32, batch 64", letterbox, DType::f32, {1600, 900}, 64,
               kRgb * 1600 * 720);
  bench.images("letterbox 1920x1080 to 640 f16, batch 64", letterbox, DType::f16, {1920, 1080}, 64,
               kRgb * 1920 * 360);
  bench.images("clip 1920x1080 to 224 f32, batch 96", image_preset("clip"), DType::f32, {1920, 1080}, 96,
               kRgb * 1096 * 1080);
  // A row of luma needs a row of chroma, which is as long. At 1/2.5, every row of chroma has a weight.
  bench.images("letterbox 1920x1080 NV12 to 640 f16, batch 64", letterbox, DType::f16, {1920, 1080}, 64,
               std::size_t{1920} * (360 + 360), PixelFormat::nv12);
  bench.images("letterbox 1600x900 NV12 to 640 f16, batch 64", letterbox, DType::f16, {1600, 900}, 64,
               std::size_t{1600} * (720 + 450), PixelFormat::nv12);
  bench.images("stretch 1920x1080 NV12 to 640 f16, batch 64",
               {.size = Size{640, 640}, .filter = Filter::cv_linear}, DType::f16, {1920, 1080}, 64,
               std::size_t{1920} * (1080 + 540), PixelFormat::nv12);
  bench.images("clip 1920x1080 NV12 to 224 f32, batch 96", image_preset("clip"), DType::f32, {1920, 1080}, 96,
               std::size_t{1096} * (1080 + 540), PixelFormat::nv12);
  bench.slices("slices of 640x640 from 7680x4320, to f16", {7680, 4320}, {640, 640});
}

/// Each filter on the same pictures, shrinking much, shrinking a little and enlarging.
void run_filter_cases(Bench& bench) {
  for (const auto& [source, side] :
       {std::pair(Size{1920, 1080}, 224), {Size{640, 480}, 336}, {Size{640, 480}, 672}}) {
    for (const FilterTraits& filter : all_filters()) {
      ImageSettings settings = image_preset("vit");
      settings.size = Size{side, side};
      settings.filter = filter.filter;
      for (const bool antialias : {false, true}) {
        settings.antialias = antialias;
        if (antialias && !filter.resizes_floats) continue;
        bench.images(fmt::format("{}{}, {}x{} to {}", filter.name, antialias ? " antialiased" : "",
                                 source.width, source.height, side),
                     settings, DType::f32, source, 96, 0);
      }
    }
  }
}

void run_voxel_cases(Bench& bench) {
  const std::vector<float> kitti = bench.cloud("kitti_000000.bin", "kitti-pillars", Element::f32);
  VoxelSettings pillars = voxel_preset("kitti-pillars");
  bench.voxels("voxelize KITTI pillars, batch 64", kitti, pillars, 64);
  pillars.features = VoxelFeatures::pillar;
  bench.voxels("voxelize KITTI pillar features, batch 64", kitti, pillars, 64);
  std::vector<float> sweeps = bench.cloud("nuscenes_10sweeps_f16.bin", "nuscenes-centerpoint", Element::f16);
  bench.voxels("voxelize nuScenes 10 sweeps, alone", sweeps, voxel_preset("nuscenes-centerpoint"), 1);
  bench.sweeps("voxelize ten raw sweeps, alone",
               bench.cloud("nuscenes_lidar_top.pcd.bin", "nuscenes-centerpoint", Element::f32),
               voxel_preset("nuscenes-centerpoint"));
  std::fill(sweeps.begin(), sweeps.end(), 0.5F);
  bench.voxels("voxelize as many points in one cell, alone", sweeps, voxel_preset("nuscenes-centerpoint"), 1);
}

}  // namespace
}  // namespace tensorprep

int main(int argc, char** argv) try {
  using namespace tensorprep;
  std::vector<std::string> arguments(argv + 1, argv + argc);
  const bool once = std::erase(arguments, "--once") != 0;
  require(!arguments.empty(), "usage: tensorprep_gpu_bench DATA_FOLDER [--once] [NAME_PART]");
  use_device(0);
  Bench bench(arguments[0], once, arguments.size() > 1 ? arguments[1] : "");
  bench.copy();
  run_image_cases(bench);
  run_filter_cases(bench);
  bench.pictures("640x640 f32 back to BGRA, batch 64", 64);
  bench.single_frame("letterbox one 1920x1080 frame");
  if (status_of(arguments[0] + "/images")) {
    bench.jpegs("COCO JPEG to 224 f16, batch 256 on 8 streams", 256, 8);
    bench.jpegs("COCO JPEG to 224 f16, batch 256 on 1 stream", 256, 1);
    bench.engine("engine, COCO JPEG to 224 f16, batch 256", 256);
  }
  if (status_of(arguments[0] + "/clouds")) run_voxel_cases(bench);
  if (status_of(arguments[0] + "/coco")) {
    bench.targets("targets 28x28, batch 100,000", 100000);
    bench.semantic_masks("semantic masks of COCO, batch 1,000", 1000, Fill::pycocotools);
    bench.semantic_masks("semantic masks, Pillow's fill", 1000, Fill::pillow);
    bench.semantic_masks("semantic masks, OpenCV's fill", 1000, Fill::opencv);
  }
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
