#include <fmt/format.h>
#include <libdeflate.h>

#include "kernels/mask/masks.hpp"
#include "lib/codecs/image/png_writer.hpp"
#include "lib/jobs/annotation_job.hpp"
#include "lib/recipes/image/geometry.hpp"
#include "lib/recipes/mask/letterbox_mask.hpp"

namespace tensorprep {
namespace {

constexpr int kClassesFormat = 1;
constexpr std::uint16_t kForeground = 255;
constexpr std::size_t kGpuRoundBytes = std::size_t{64} << 20;

class MaskJob : public AnnotationJob {
 public:
  MaskJob(const MaskSettings& mask_settings, const RunOptions& options, const Destination& destination)
      : AnnotationJob(mask_settings, options, destination), writes_png(destination.format == Format::png) {
    const bool many_classes = settings.mode == MaskMode::semantic && classes->highest_value() > 254;
    require<SettingError>(!settings.palette || !many_classes,
                          "`palette` holds class values up to 254, and these reach {}",
                          classes->highest_value());
    require<SettingError>(writes_png || (!settings.palette && settings.mode != MaskMode::objects),
                          "`palette` and `mode` objects need a folder of PNG files");
    plan.pixel_bytes = many_classes || (settings.mode == MaskMode::instance && !settings.palette) ? 2 : 1;
    plan.contested_value = ignore_value();
    plan.stacking = settings.overlap == Overlap::smallest ? Stacking::smallest_on_top : Stacking::last_on_top;
    if (settings.overlap == Overlap::ignore) plan.stacking = Stacking::contested;
    require<SettingError>(settings.pad_value <= ignore_value(),
                          "`pad-value` {} does not fit this run's 8-bit masks", settings.pad_value);

    traits.arrays = {"mask"};
    traits.numbers_files = settings.mode == MaskMode::objects;
    traits.stacking_advice = message("give `letterbox`");
    const std::string legend = classes_json();
    traits.derived_settings.add("classes_crc32", libdeflate_crc32(0, legend.data(), legend.size()));
    traits.folder_files.emplace_back(kLegendName, legend);
    if (!writes_png && !destination.is_folder) hint_if_out_of_name_order();
  }

  [[nodiscard]] std::unique_ptr<Task> open(std::size_t index) const override;
  void run_on_gpu(const GpuBatch& batch) const override;

  [[nodiscard]] std::uint16_t ignore_value() const { return plan.pixel_bytes == 1 ? 0xff : 0xffff; }
  [[nodiscard]] std::size_t canvas_bytes(Size size) const { return pixel_count(size) * plan.pixel_bytes; }

  bool writes_png;
  PaintPlan plan;

 private:
  /// The image commands stack a folder in the order of its paths, so only then would the rows of the two
  /// stacks pair.
  void hint_if_out_of_name_order() {
    std::string previous;
    for (const Item& item : items) {
      if (!item.fault.empty()) continue;
      std::string path = safe_relative_path(item.image);
      if (path < previous) {
        return hint(remarks,
                    "the rows follow the annotations, where {} comes before {}, but a stacked folder of "
                    "images follows its names; to pair the rows, give letterbox or normalize a `list` in the "
                    "annotations' order of images",
                    previous, path);
      }
      previous = std::move(path);
    }
  }

  [[nodiscard]] std::string classes_json() const {
    const bool has_ignore = settings.mode == MaskMode::semantic || settings.mode == MaskMode::instance;
    std::string lines;
    for (const Json& entry : classes->describe())
      lines.append(lines.empty() ? "\n    " : ",\n    ").append(entry.text);
    const char* numbered = settings.mode == MaskMode::instance ? "instance" : "foreground";
    return fmt::format(
        "{{\n  \"format\": {},\n  \"pixels\": \"{}\",\n  \"bits\": {},\n  \"background\": 0,\n  \"ignore\": "
        "{},\n  \"classes\": [{}\n  ]\n}}\n",
        kClassesFormat, settings.mode == MaskMode::semantic ? "class" : numbered, 8 * plan.pixel_bytes,
        has_ignore ? std::to_string(ignore_value()) : "null", lines);
  }
};

/// An image's layers, and the scenes that they make: one, or under `objects` one each.
class MaskTask : public Task {
 public:
  MaskTask(const MaskJob& job, std::size_t index)
      : job_(job), settings_(job.settings), index_(index), size_(job.image_size(index)) {
    if (!settings_.letterbox) return;
    placement_ = place_image(*settings_.letterbox, size_);
    check_pixel_limit(placement_->canvas.width, placement_->canvas.height, settings_.max_pixels);
  }

  [[nodiscard]] std::uint64_t memory() const override {
    return 3 * (job_.canvas_bytes(size_) + (placement_ ? job_.canvas_bytes(placement_->canvas) : 0));
  }

  void load() override {
    found = job_.read_objects(index_, result);
    int number = 0;
    for (const DrawnObject& object : found.objects) {
      const bool ignored = object.annotation->is_crowd && settings_.crowd == Crowd::ignore;
      std::uint16_t value =
          settings_.mode == MaskMode::semantic && !ignored ? object.mask_class->value : kForeground;
      if (!ignored) number_object(object, ++number);
      if (settings_.mode == MaskMode::instance) value = number;
      layers.push_back(
          {static_cast<std::uint32_t>(layers.size()), ignored ? job_.ignore_value() : value, ignored});
    }
    require(settings_.mode != MaskMode::instance || number < job_.ignore_value(),
            "its {} objects do not fit a mask of {} bits", number, 8 * job_.plan.pixel_bytes);
    const auto count = static_cast<std::uint32_t>(layers.size());
    if (settings_.mode == MaskMode::objects) {
      for (std::uint32_t layer = 0; layer < count; ++layer) scenes.push_back({size_, {layer, layer + 1}});
      return;
    }
    if (settings_.overlap == Overlap::score) {
      const auto score = [&](const Layer& layer) { return found.objects[layer.object].annotation->score; };
      std::stable_sort(layers.begin(), layers.end(),
                       [&](const Layer& a, const Layer& b) { return score(a) < score(b); });
    }
    scenes.push_back({size_, {0, count}});
  }

  void run() override {
    const Bytes canvas(job_.canvas_bytes(size_));
    std::vector<LayerResult> painted(layers.size());
    for (Scene scene : scenes) {
      scene.out = canvas.data();
      paint_scene_cpu(found.shapes.view(), layers, scene, job_.plan, painted);
      take_scene(canvas);
    }
    describe(painted);
  }

  /// Turns the next scene's pixels into an output.
  void take_scene(const Bytes& canvas) {
    const int pixel_bytes = job_.plan.pixel_bytes;
    const Bytes pixels =
        placement_ ? letterbox_mask(canvas.data(), pixel_bytes, *placement_, settings_.pad_value) : canvas;
    const Size size = placement_ ? placement_->canvas : size_;
    const Element element = pixel_bytes == 1 ? Element::u8 : Element::u16;
    if (!job_.writes_png)
      return result.arrays.push_back({{"mask", element, {1, size.height, size.width}}, pixels});
    const PngPixels gray = pixel_bytes == 1 ? PngPixels::gray8 : PngPixels::gray16;
    EncodedFile& file = result.files.emplace_back();
    file.suffix = settings_.mode == MaskMode::objects ? numbered_suffix(result.files.size()) : ".png";
    file.info = {"mask", element, {size.height, size.width}};
    file.bytes = encode_mask_png(pixels.data(), size, settings_.palette ? PngPixels::indexed8 : gray);
  }

  void describe(std::span<const LayerResult> painted) {
    result.facts.add("hidden", std::count_if(painted.begin(), painted.end(), [](const LayerResult& layer) {
                       return layer.area != 0 && layer.visible == 0;
                     }));
    if (placement_) {
      result.facts.add("resized", std::array{placement_->resized.width, placement_->resized.height});
      result.facts.add("offset", std::array{placement_->left, placement_->top})
          .add("to_source", placement_->to_source);
    }
    if (is_numbered()) result.facts.add("instances", instances_);
  }

  ImageObjects found;
  std::vector<Layer> layers;
  std::vector<Scene> scenes;

 private:
  [[nodiscard]] bool is_numbered() const {
    return settings_.mode == MaskMode::instance || settings_.mode == MaskMode::objects;
  }

  void number_object(const DrawnObject& object, int number) {
    if (!is_numbered()) return;
    JsonObject entry;
    entry.add("number", number).add("annotation_id", id_json(object.annotation->id));
    if (const MaskClass* known = object.mask_class) {
      entry.add("category_id", id_json(known->id)).add("class", known->name).add("value", known->value);
    } else {
      const CocoId& category = object.annotation->category;
      const Json null{"null"};
      entry.add("category_id", category.empty() ? null : id_json(category))
          .add("class", null)
          .add("value", null);
    }
    instances_.push_back(entry.json());
  }

  const MaskJob& job_;
  const MaskSettings& settings_;
  std::size_t index_;
  Size size_;
  std::optional<Placement> placement_;
  std::vector<Json> instances_;
};

std::unique_ptr<Task> MaskJob::open(std::size_t index) const {
  return std::make_unique<MaskTask>(*this, index);
}

/// All the tasks' scenes, painted a bounded number of bytes at a time.
class GpuPainter {
 public:
  GpuPainter(const MaskJob& job, const GpuBatch& batch) : job_(job), batch_(batch) {
    Workspace& workspace = batch.workspace;
    Shapes shapes;
    std::size_t largest = kGpuRoundBytes;
    std::size_t total = 0;
    for (Task* task : batch.tasks) {
      auto& image = static_cast<MaskTask&>(*task);
      const std::uint32_t first_object = shapes.append(image.found.shapes);
      for (const Scene& scene : image.scenes) {
        pending_.push_back({&image, scene, first_object});
        largest = std::max(largest, room_for(scene));
        total += room_for(scene);
      }
    }
    shapes_ = on_device(shapes.view(), workspace);
    room_ = std::min(largest, total);
    canvases_ = workspace.allocate<std::uint8_t>(room_);
  }

  /// Returns the results of all layers, task after task.
  std::vector<LayerResult> paint() {
    for (std::span<const Pending> rest = pending_; !rest.empty();) {
      std::size_t count = 0;
      for (std::size_t bytes = 0; count < rest.size() && (bytes += room_for(rest[count].scene)) <= room_;)
        ++count;
      paint_round(rest.first(count));
      rest = rest.subspan(count);
    }
    return std::move(painted_);
  }

 private:
  struct Pending {
    MaskTask* task;
    Scene scene;
    std::uint32_t first_object;
  };

  [[nodiscard]] std::size_t room_for(const Scene& scene) const {
    return round_up(job_.canvas_bytes(scene.size), Workspace::kAlignment);
  }

  void paint_round(std::span<const Pending> round) {
    std::vector<Layer> layers;
    std::vector<Scene> scenes;
    std::uint8_t* next = canvases_;
    for (const auto& [task, scene, first_object] : round) {
      const auto first_layer = static_cast<std::uint32_t>(layers.size());
      for (std::uint32_t layer = scene.layers.begin; layer < scene.layers.end; ++layer)
        layers.emplace_back(task->layers[layer]).object += first_object;
      scenes.push_back({scene.size, {first_layer, static_cast<std::uint32_t>(layers.size())}, next});
      next += room_for(scene);
    }
    auto* results = batch_.workspace.allocate<LayerResult>(layers.size());
    paint_scenes_cuda(shapes_, layers, scenes, job_.plan, results, batch_.workspace);
    const std::vector<LayerResult> painted = batch_.download<LayerResult>({results, layers.size()});
    painted_.insert(painted_.end(), painted.begin(), painted.end());
    std::vector<DownloadRing::Parts> canvases;
    canvases.reserve(scenes.size());
    for (const Scene& scene : scenes)
      canvases.push_back({{static_cast<const std::byte*>(scene.out), job_.canvas_bytes(scene.size)}});
    batch_.ring.fetch(
        canvases, batch_.workspace.stream(), [&](std::size_t index, const DownloadRing::Parts& host) {
          round[index].task->take_scene(job_.writes_png ? Bytes::borrowed(host[0]) : Bytes::copy_of(host[0]));
        });
  }

  const MaskJob& job_;
  const GpuBatch& batch_;
  ShapesView shapes_;
  std::vector<Pending> pending_;
  std::size_t room_ = 0;
  std::uint8_t* canvases_ = nullptr;
  std::vector<LayerResult> painted_;
};

void MaskJob::run_on_gpu(const GpuBatch& batch) const {
  const std::vector<LayerResult> painted = GpuPainter(*this, batch).paint();
  std::span<const LayerResult> rest = painted;
  for (Task* task : batch.tasks) {
    auto& image = static_cast<MaskTask&>(*task);
    image.describe(rest.first(image.layers.size()));
    rest = rest.subspan(image.layers.size());
  }
}

}  // namespace

std::unique_ptr<AnnotationJob> make_mask_job(const MaskSettings& settings, const RunOptions& options,
                                             const Destination& destination) {
  return std::make_unique<MaskJob>(settings, options, destination);
}

}  // namespace tensorprep
