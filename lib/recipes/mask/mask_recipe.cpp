#include "lib/recipes/mask/mask_recipe.hpp"

#include "kernels/mask/masks.hpp"
#include "lib/codecs/image/png_writer.hpp"
#include "lib/recipes/image/geometry.hpp"
#include "lib/recipes/mask/letterbox_mask.hpp"
#include "lib/recipes/mask/object_files.hpp"
#include "lib/recipes/mask/scene_painter.hpp"

namespace tensorprep {
namespace {

constexpr int kClassesFormat = 1;
constexpr std::uint16_t kForeground = 255;

class MaskRecipe : public Recipe {
 public:
  MaskRecipe(ObjectPicker object_picker, bool as_png)
      : picker(std::move(object_picker)), encodes_png(as_png) {
    const bool many_classes = settings.mode == MaskMode::semantic && picker.classes.highest_value() > 254;
    require<SettingError>(!settings.palette || !many_classes,
                          "`palette` holds class values up to 254, and these reach {}",
                          picker.classes.highest_value());
    require<SettingError>(encodes_png || (!settings.palette && settings.mode != MaskMode::objects),
                          "`palette` and `mode` objects need a folder of PNG files");
    paint.pixel_bytes = many_classes || (settings.mode == MaskMode::instance && !settings.palette) ? 2 : 1;
    paint.contested_value = ignore_value();
    paint.stacking =
        settings.overlap == Overlap::smallest ? Stacking::smallest_on_top : Stacking::last_on_top;
    if (settings.overlap == Overlap::ignore) paint.stacking = Stacking::contested;
    require<SettingError>(settings.pad_value <= ignore_value(),
                          "`pad-value` {} does not fit this run's 8-bit masks", settings.pad_value);

    layout.arrays = {"mask"};
    layout.has_many_files = settings.mode == MaskMode::objects;
    layout.stacking_advice = message("give `letterbox`");
    layout.legend = classes_json();
  }

  [[nodiscard]] std::unique_ptr<Task> plan(const Sample& sample, const Planning& planning) const override;

  [[nodiscard]] std::uint16_t ignore_value() const { return paint.pixel_bytes == 1 ? 0xff : 0xffff; }
  [[nodiscard]] std::size_t canvas_bytes(Size size) const { return pixel_count(size) * paint.pixel_bytes; }

  ObjectPicker picker;
  const MaskSettings& settings = picker.settings;
  bool encodes_png;
  PaintPlan paint;

 private:
  [[nodiscard]] std::string classes_json() const {
    const bool has_ignore = settings.mode == MaskMode::semantic || settings.mode == MaskMode::instance;
    std::string lines;
    for (const Json& entry : picker.classes.describe())
      lines.append(lines.empty() ? "\n    " : ",\n    ").append(entry.text);
    const char* numbered = settings.mode == MaskMode::instance ? "instance" : "foreground";
    return fmt::format(
        "{{\n  \"format\": {},\n  \"pixels\": \"{}\",\n  \"bits\": {},\n  \"background\": 0,\n  \"ignore\": "
        "{},\n  \"classes\": [{}\n  ]\n}}\n",
        kClassesFormat, settings.mode == MaskMode::semantic ? "class" : numbered, 8 * paint.pixel_bytes,
        has_ignore ? std::to_string(ignore_value()) : "null", lines);
  }
};

/// An image's layers, which make one mask, or under `objects` a file each.
class MaskTask : public Task {
 public:
  MaskTask(const MaskRecipe& recipe, const Sample& sample)
      : recipe_(recipe), settings_(recipe.settings), labels_(sample.labels), size_(labels_->size) {
    if (settings_.letterbox) {
      placement_ = place_image(*settings_.letterbox, size_);
      check_pixel_limit(placement_->canvas.width, placement_->canvas.height, settings_.max_pixels);
    }
    if (recipe.encodes_png) return;
    result.arrays = {{mask_info()}};
    Shape& shape = result.arrays[0].info.shape;
    shape.insert(shape.begin(), 1);
  }

  [[nodiscard]] std::uint64_t memory() const override {
    return labels_->memory +
           3 * (recipe_.canvas_bytes(size_) + (placement_ ? recipe_.canvas_bytes(placement_->canvas) : 0));
  }

  void load() override {
    drawn_ = recipe_.picker.pick(*labels_, result.warnings);
    result.report = MaskReport{.image_id = labels_->image_id,
                               .size = size_,
                               .objects = drawn_.objects.size(),
                               .skipped = drawn_.skipped,
                               .placement = placement_};
    add_layers();
    if (settings_.overlap == Overlap::score)
      std::ranges::stable_sort(
          layers_, {}, [&](const Layer& layer) { return drawn_.objects[layer.object].object->score; });
  }

  void run() override {
    if (settings_.mode == MaskMode::objects) {
      for (std::string& file :
           encode_each_object(drawn_.shapes, size_, placement_, settings_.pad_value, png_pixels()))
        result.files.push_back({mask_info(), std::move(file)});
      return;
    }
    const Bytes canvas(recipe_.canvas_bytes(size_));
    const Scene scene{size_, {0, static_cast<std::uint32_t>(layers_.size())}, canvas.data()};
    std::vector<LayerResult> painted(layers_.size());
    paint_scene_cpu(drawn_.shapes.view(), layers_, scene, recipe_.paint, painted);
    take_scene(canvas);
    count_hidden(painted);
  }

  void join(GpuBatch& batch) override {
    // The CPU makes an object's file in less time than a whole canvas takes to come back from the GPU.
    needs_cpu = settings_.mode == MaskMode::objects;
    if (!needs_cpu) batch.add(*this);
  }

  static void run_on_gpu(std::span<MaskTask* const> tasks, const GpuBatch& batch) {
    const MaskRecipe& recipe = tasks.front()->recipe_;
    std::vector<LayeredImage> images;
    images.reserve(tasks.size());
    for (const MaskTask* task : tasks) images.push_back({task->drawn_.shapes, task->layers_, task->size_});
    const std::vector<LayerResult> painted =
        paint_on_gpu(images, recipe.paint, batch, [&](std::size_t image, std::span<const std::byte> pixels) {
          // A PNG is encoded at once, but an array must outlast the buffer that its pixels came back in.
          tasks[image]->take_scene(recipe.encodes_png ? Bytes::borrowed(pixels) : Bytes::copy_of(pixels));
        });
    std::span<const LayerResult> rest = painted;
    for (MaskTask* task : tasks) {
      task->count_hidden(rest.first(task->layers_.size()));
      rest = rest.subspan(task->layers_.size());
    }
  }

 private:
  MaskReport& report() { return std::get<MaskReport>(result.report); }

  [[nodiscard]] Size final_size() const { return placement_ ? placement_->canvas : size_; }

  [[nodiscard]] ArrayInfo mask_info() const {
    return {"mask",
            recipe_.paint.pixel_bytes == 1 ? Element::u8 : Element::u16,
            {final_size().height, final_size().width}};
  }

  [[nodiscard]] PngPixels png_pixels() const {
    if (settings_.palette) return PngPixels::indexed8;
    return recipe_.paint.pixel_bytes == 1 ? PngPixels::gray8 : PngPixels::gray16;
  }

  void add_layers() {
    const bool is_numbered = settings_.mode == MaskMode::instance || settings_.mode == MaskMode::objects;
    std::vector<Instance> instances;
    for (const DrawnObject& drawn : drawn_.objects) {
      const bool ignored = drawn.object->is_crowd && settings_.crowd == Crowd::ignore;
      if (is_numbered && !ignored)
        instances.push_back({drawn.object->id, drawn.object->category, drawn.mask_class});
      std::uint16_t value =
          settings_.mode == MaskMode::semantic && !ignored ? drawn.mask_class->value : kForeground;
      if (settings_.mode == MaskMode::instance) value = instances.size();
      layers_.push_back(
          {static_cast<std::uint32_t>(layers_.size()), ignored ? recipe_.ignore_value() : value, ignored});
    }
    require(settings_.mode != MaskMode::instance || instances.size() < recipe_.ignore_value(),
            "its {} objects do not fit a mask of {} bits", instances.size(), 8 * recipe_.paint.pixel_bytes);
    if (is_numbered) report().instances = std::move(instances);
  }

  /// Turns the painted pixels into an array or a file.
  void take_scene(const Bytes& canvas) {
    const int pixel_bytes = recipe_.paint.pixel_bytes;
    const Bytes pixels =
        placement_ ? letterbox_mask(canvas.data(), pixel_bytes, *placement_, settings_.pad_value) : canvas;
    if (!recipe_.encodes_png) {
      result.arrays[0].data = pixels;
      return;
    }
    result.files.push_back({mask_info(), encode_mask_png(pixels.data(), final_size(), png_pixels())});
  }

  void count_hidden(std::span<const LayerResult> painted) {
    report().hidden = std::ranges::count_if(
        painted, [](const LayerResult& layer) { return layer.area != 0 && layer.visible == 0; });
  }

  const MaskRecipe& recipe_;
  const MaskSettings& settings_;
  std::shared_ptr<const Labels> labels_;
  Size size_;
  std::optional<Placement> placement_;
  DrawnObjects drawn_;
  std::vector<Layer> layers_;
};

std::unique_ptr<Task> MaskRecipe::plan(const Sample& sample, const Planning& /*planning*/) const {
  return std::make_unique<MaskTask>(*this, sample);
}

}  // namespace

std::shared_ptr<const Recipe> make_mask_recipe(ObjectPicker picker, bool encodes_png) {
  return std::make_shared<MaskRecipe>(std::move(picker), encodes_png);
}

}  // namespace tensorprep
