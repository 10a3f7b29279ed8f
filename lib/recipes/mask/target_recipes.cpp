#include "lib/recipes/mask/target_recipes.hpp"

#include <cmath>

#include "kernels/mask/masks.hpp"
#include "lib/recipes/mask/targets.hpp"

namespace tensorprep {
namespace {

/// The tight box of an object that came without one.
BoxCorners box_around(const ShapesView& shapes, std::size_t object) {
  std::array<double, 4> box{INFINITY, INFINITY, -INFINITY, -INFINITY};
  const auto include = [&](double x, double y) {
    box = {std::min(box[0], x), std::min(box[1], y), std::max(box[2], x), std::max(box[3], y)};
  };
  for (std::uint32_t ring = shapes.rings(object).begin; ring < shapes.rings(object).end; ++ring) {
    for (std::size_t vertex = shapes.vertices(ring).begin; vertex < shapes.vertices(ring).end; ++vertex) {
      include(shapes.polygons.coordinates[2 * vertex], shapes.polygons.coordinates[2 * vertex + 1]);
    }
  }
  const auto toggles = shapes.toggles_of(object);
  const std::uint32_t height = shapes.image_sizes[object].height;
  for (std::size_t run = 0; run < toggles.size(); run += 2) {
    const std::uint32_t left = toggles[run] / height;
    const std::uint32_t right = (toggles[run + 1] - 1) / height;
    include(left, left == right ? toggles[run] % height : 0);
    include(right + 1, left == right ? (toggles[run + 1] - 1) % height + 1 : height);
  }
  if (box[0] > box[2]) return {};
  return {static_cast<float>(box[0]), static_cast<float>(box[1]), static_cast<float>(box[2]),
          static_cast<float>(box[3])};
}

class SurveyTask : public Task {
 public:
  SurveyTask(const ObjectPicker& picker, const Sample& sample) : picker_(picker), labels_(sample.labels) {}

  [[nodiscard]] std::uint64_t memory() const override { return labels_->memory; }

  void load() override {
    const DrawnObjects drawn = picker_.pick(*labels_, result.warnings);
    std::vector<TargetRow> rows;
    rows.reserve(drawn.objects.size());
    for (const DrawnObject& object : drawn.objects)
      rows.push_back({object.number, object.image,
                      object.box ? *object.box : box_around(drawn.shapes.view(), rows.size())});
    result.report = MaskReport{.image_id = labels_->image_id,
                               .size = labels_->size,
                               .objects = drawn.objects.size(),
                               .skipped = drawn.skipped,
                               .targets = std::move(rows)};
  }

  // Reading the objects is all that this pass does, so neither device has any work.
  void run() override {}
  void join(GpuBatch& /*batch*/) override {}

 private:
  const ObjectPicker& picker_;
  std::shared_ptr<const Labels> labels_;
};

class TargetSurvey : public Recipe {
 public:
  explicit TargetSurvey(ObjectPicker picker) : picker_(std::move(picker)) {
    for (const Array& array : target_arrays(picker_.settings.target, 0))
      layout.arrays.push_back(array.info.name);
  }

  [[nodiscard]] std::unique_ptr<Task> plan(const Sample& sample,
                                           const Planning& /*planning*/) const override {
    return std::make_unique<SurveyTask>(picker_, sample);
  }

 private:
  ObjectPicker picker_;
};

class TargetTask : public Task {
 public:
  TargetTask(const TargetSettings& settings, const Sample& sample)
      : settings_(settings), plan_(plan_targets(settings)), labels_(sample.labels) {}

  [[nodiscard]] std::uint64_t memory() const override { return labels_->memory; }

  void load() override {
    const std::vector<ObjectInImage> rows = labels_->read(result.warnings);
    for (const Array& array : target_arrays(settings_, rows.size()))
      result.arrays.push_back(allocate_array(array.info));
    for (std::size_t row = 0; row < rows.size(); ++row) {
      rows[row].object->outline.add_to(shapes_, rows[row].image);
      result.arrays[1].data.as<BoxCorners>()[row] = *rows[row].box;
      result.arrays[2].data.as<std::int32_t>()[row] = rows[row].number;
    }
  }

  void run() override {
    draw_targets_cpu(shapes_.view(), boxes(), {0, shapes_.object_count()}, plan_,
                     result.arrays[0].data.as<float>().data());
  }

  /// A block is large enough for a launch of its own.
  void join(GpuBatch& batch) override {
    Workspace& workspace = batch.workspace;
    const std::size_t bytes = result.arrays[0].data.size();
    auto* out = workspace.allocate<float>(bytes / sizeof(float));
    draw_targets_cuda(on_device(shapes_.view(), workspace), on_device(boxes(), workspace), plan_, out,
                      workspace);
    device_arrays = {{reinterpret_cast<const std::byte*>(out), bytes}};
  }

 private:
  [[nodiscard]] BoxesView boxes() const { return {result.arrays[1].data.as<const float>()}; }

  const TargetSettings& settings_;
  TargetPlan plan_;
  std::shared_ptr<const Labels> labels_;
  Shapes shapes_;
};

class TargetRecipe : public Recipe {
 public:
  explicit TargetRecipe(const TargetSettings& settings) : settings_(settings) {}

  [[nodiscard]] std::unique_ptr<Task> plan(const Sample& sample,
                                           const Planning& /*planning*/) const override {
    return std::make_unique<TargetTask>(settings_, sample);
  }

 private:
  TargetSettings settings_;
};

}  // namespace

std::shared_ptr<const Recipe> make_target_survey(ObjectPicker picker) {
  return std::make_shared<TargetSurvey>(std::move(picker));
}

std::shared_ptr<const Recipe> make_target_recipe(const TargetSettings& settings) {
  return std::make_shared<TargetRecipe>(settings);
}

std::vector<Array> target_arrays(const TargetSettings& settings, std::size_t rows) {
  const auto count = static_cast<std::int64_t>(rows);
  return {{{"targets", Element::f32, {count, settings.size, settings.size}}},
          {{"boxes", Element::f32, {count, 4}}},
          {{"annotation_index", Element::i32, {count}}}};
}

}  // namespace tensorprep
