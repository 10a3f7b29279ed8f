// An image's objects as layers, which either device paints into one mask.

#include "kernels/mask/masks.hpp"
#include "lib/recipes/mask/mask_task.hpp"
#include "lib/recipes/mask/scene_painter.hpp"

namespace tensorprep {
namespace {

class SceneTask : public MaskTask {
 public:
  using MaskTask::MaskTask;

  void load() override {
    pick_objects();
    for (std::uint32_t index = 0; index < drawn_.objects.size(); ++index) add_layers_of(index);
    const auto sort_by = [&](const auto& key) { std::ranges::stable_sort(owned_layers_, {}, key); };
    if (settings_.overlap_rule() == Overlap::score)
      sort_by([&](const OwnedLayer& layer) { return drawn_.objects[layer.owner].object->score; });
    if (has_split_objects()) sort_by(&OwnedLayer::place_in_file);
    for (const OwnedLayer& owned : owned_layers_) layers_.push_back(owned.layer);
    const bool fits = numbered_.size() < recipe_.ignore_value() &&
                      (settings_.background == 0 || std::ssize(numbered_) < settings_.background);
    require(fits, "its {} objects do not fit a mask of {} bits{}", numbered_.size(),
            8 * recipe_.paint.pixel_bytes, settings_.background == 0 ? "" : message(" below `background`"));
  }

  void run() override {
    const Bytes canvas(bytes_of(size_));
    const Scene scene{size_, {0, static_cast<std::uint32_t>(layers_.size())}, canvas.data()};
    std::vector<LayerResult> painted(layers_.size());
    paint_scene_cpu(drawn_.shapes.view(), layers_, scene, recipe_.paint, painted);
    take_rows(placed(canvas));
    report_objects(painted);
  }

  void join(GpuBatch& batch) override {
    // Under Pillow's rule, the GPU's time for a ring grows with the square of its vertices, and the CPU's
    // does not.
    constexpr std::size_t kMaxGpuCoordinates = 1 << 17;
    needs_cpu = recipe_.paint.fill == Fill::pillow && drawn_.shapes.coordinates.size() > kMaxGpuCoordinates;
    if (!needs_cpu) batch.add(*this);
  }

  static void run_on_gpu(std::span<SceneTask* const> tasks, const GpuBatch& batch) {
    const MaskRecipe& recipe = tasks.front()->recipe_;
    std::vector<LayeredImage> images;
    images.reserve(tasks.size());
    for (const SceneTask* task : tasks) images.push_back({task->drawn_.shapes, task->layers_, task->size_});
    const std::vector<LayerResult> painted =
        paint_on_gpu(images, recipe.paint, batch, [&](std::size_t image, std::span<const std::byte> pixels) {
          SceneTask& task = *tasks[image];
          // An array of the very pixels must outlast the buffer that they came back in.
          const bool is_kept = !recipe.encodes_png && !task.rows_;
          task.take_rows(task.placed(is_kept ? Bytes::copy_of(pixels) : Bytes::borrowed(pixels)));
        });
    std::span<const LayerResult> rest = painted;
    for (SceneTask* task : tasks) {
      task->report_objects(rest.first(task->layers_.size()));
      rest = rest.subspan(task->layers_.size());
    }
  }

 private:
  struct OwnedLayer {
    Layer layer;
    std::uint32_t owner;  // Its object among `drawn_.objects`.
    const char* place_in_file;
  };

  [[nodiscard]] bool has_split_objects() const { return owned_layers_.size() > drawn_.objects.size(); }

  [[nodiscard]] std::uint16_t value_of(const DrawnObject& drawn) const {
    constexpr std::uint16_t kForeground = 255;
    if (drawn.use() == ClassUse::ignore && settings_.has_ignore()) return recipe_.ignore_value();
    if (drawn.use() != ClassUse::object) return recipe_.paint.background;
    if (settings_.mode == MaskMode::instance) return numbered_.size();
    return settings_.mode == MaskMode::semantic ? drawn.mask_class->value : kForeground;
  }

  void add_layers_of(std::uint32_t index) {
    const DrawnObject& drawn = drawn_.objects[index];
    const LabelledObject& object = *drawn.object;
    const bool is_ignored_crowd = object.is_crowd && settings_.crowd == Crowd::ignore;
    // As in labelme, a shape that means background or ignore takes a number too, though no pixel shows it.
    if (settings_.mode == MaskMode::instance && !is_ignored_crowd) numbered_.push_back(index);
    const Layer whole{index, is_ignored_crowd ? recipe_.ignore_value() : value_of(drawn), is_ignored_crowd};
    if (object.later_outlines.empty() || settings_.overlap_rule() != Overlap::last) {
      owned_layers_.push_back({whole, index, object.outline.text.data()});
      return;
    }
    // In file order, another object may lie between two shapes of this one, so each is a layer of its own.
    const auto add_part = [&](const Outline& outline) {
      outline.add_to(drawn_.shapes, size_);
      owned_layers_.push_back({{drawn_.shapes.object_count() - 1, whole.value}, index, outline.text.data()});
    };
    add_part(object.outline);
    std::ranges::for_each(object.later_outlines, add_part);
  }

  void report_objects(std::span<const LayerResult> painted) {
    std::vector<LayerResult> of_objects(drawn_.objects.size());
    for (std::size_t layer = 0; layer < painted.size(); ++layer) {
      LayerResult& whole = of_objects[owned_layers_[layer].owner];
      whole = {std::max(whole.area, painted[layer].area), whole.visible | painted[layer].visible,
               painted[layer].box};
    }
    report().hidden = std::ranges::count_if(
        of_objects, [](const LayerResult& object) { return object.area != 0 && object.visible == 0; });
    if (settings_.mode != MaskMode::instance) return;
    // The layers of a split object may overlap, so their areas do not give its own.
    const std::vector<Instance> measured =
        has_split_objects() ? measured_instances(drawn_, size_, recipe_.paint.fill) : std::vector<Instance>();
    std::vector<Instance>& instances = report().instances.emplace();
    for (const std::uint32_t index : numbered_)
      instances.push_back(measured.empty() ? drawn_.objects[index].instance(of_objects[index])
                                           : measured[index]);
  }

  std::vector<OwnedLayer> owned_layers_;
  std::vector<Layer> layers_;
  std::vector<std::uint32_t> numbered_;  // The objects of an instance mask, from number 1 on.
};

}  // namespace

std::unique_ptr<Task> plan_scene(const MaskRecipe& recipe, const Sample& sample, const Planning& planning) {
  return std::make_unique<SceneTask>(recipe, sample, planning);
}

}  // namespace tensorprep
