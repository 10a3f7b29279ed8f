#include "lib/recipes/mask/target_recipes.hpp"

#include <cmath>

#include "kernels/mask/masks.hpp"
#include "lib/recipes/mask/paired_picture.hpp"
#include "lib/recipes/mask/targets.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

/// The tight box of an object. It is all zeros for an RLE without pixels.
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

/// Tools round their boxes, so those of the smallest objects may lie up to a pixel beside them.
bool misses(const BoxCorners& box, const BoxCorners& tight) {
  return tight != BoxCorners{} &&
         (box[0] > tight[2] + 1 || box[1] > tight[3] + 1 || box[2] < tight[0] - 1 || box[3] < tight[1] - 1);
}

class SurveyTask : public Task {
 public:
  SurveyTask(const ObjectPicker& picker, const BoxesByObject& given_boxes, const Sample& sample)
      : picker_(picker), given_boxes_(given_boxes), labels_(sample.labels) {
    result.report = report_of_image(sample, picker.settings, result.warnings);
  }

  [[nodiscard]] std::uint64_t memory() const override { return labels_->memory; }

  void load() override {
    auto& report = std::get<MaskReport>(result.report);
    const DrawnObjects drawn = picker_.pick(*labels_, report.size, result.warnings);
    std::vector<TargetRow> rows;
    rows.reserve(drawn.objects.size());
    std::vector<std::string> missed;
    for (const DrawnObject& object : drawn.objects) {
      const BoxCorners tight = box_around(drawn.shapes.view(), rows.size());
      rows.push_back({object.number, report.size, object.box.value_or(tight)});
      if (is_missed(rows.back(), tight)) missed.push_back(object.object->id);
    }
    tell_of_missed(missed, rows);
    report.objects = drawn.objects.size();
    report.skipped = drawn.skipped;
    report.instances = measured_instances(drawn, report.size, picker_.settings.fill_rule());
    report.targets = std::move(rows);
  }

  // Reading the objects is all that this pass does, so neither device has any work.
  void run() override {}
  void join(GpuBatch& /*batch*/) override {}

 private:
  [[nodiscard]] bool is_missed(const TargetRow& row, const BoxCorners& tight) const {
    if (!picker_.settings.boxes) return misses(row.box, tight);
    const auto [first, last] = given_boxes_.equal_range(row.number);
    return std::any_of(first, last, [&](const auto& given) { return misses(given.second, tight); });
  }

  /// A detector's proposal may miss its object, and so do a few of LVIS's own boxes. But if every box of an
  /// image lies in its first pixel, none is what it should be.
  void tell_of_missed(const std::vector<std::string>& ids, std::span<const TargetRow> rows) {
    if (ids.empty()) return;
    constexpr float kFirstPixel = 1.05F;  // Normalised boxes run a little over the edge, as others do.
    const auto is_in_first_pixel = [](const TargetRow& row) {
      return std::ranges::max(row.box) <= kFirstPixel;
    };
    if (!picker_.settings.boxes && std::ranges::all_of(rows, is_in_first_pixel)) {
      warn(result.warnings,
           "each bbox lies within 0..1, so they look normalised or unset, and their targets are blank");
    } else {
      hint(result.warnings, "a box misses its object, so its target is blank: annotation {}",
           first_few(ids, 3));
    }
  }

  const ObjectPicker& picker_;
  const BoxesByObject& given_boxes_;
  std::shared_ptr<const Labels> labels_;
};

class TargetSurvey : public Recipe {
 public:
  TargetSurvey(ObjectPicker picker, BoxesByObject given_boxes)
      : picker_(std::move(picker)), given_boxes_(std::move(given_boxes)) {
    for (const Array& array : target_arrays(picker_.settings.target, 0))
      layout.arrays.push_back(array.info.name);
  }

  [[nodiscard]] std::unique_ptr<Task> plan(const Sample& sample,
                                           const Planning& /*planning*/) const override {
    return std::make_unique<SurveyTask>(picker_, given_boxes_, sample);
  }

 private:
  ObjectPicker picker_;
  BoxesByObject given_boxes_;
};

class TargetTask : public Task {
 public:
  TargetTask(const TargetSettings& settings, Fill fill, const Sample& sample)
      : plan_(plan_targets(settings)), fill_(fill), labels_(sample.labels) {
    result.arrays = target_arrays(settings, labels_->block_rows);
  }

  [[nodiscard]] std::uint64_t memory() const override { return labels_->memory; }

  void load() override {
    const std::vector<ObjectInImage> rows = labels_->read(result.warnings);
    for (Array& array : result.arrays) array = allocate_array(array.info);
    for (std::size_t row = 0; row < rows.size(); ++row) {
      add_whole_object(*rows[row].object, rows[row].image, fill_, shapes_);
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

  TargetPlan plan_;
  Fill fill_;
  std::shared_ptr<const Labels> labels_;
  Shapes shapes_;
};

class TargetRecipe : public Recipe {
 public:
  TargetRecipe(const TargetSettings& settings, Fill fill) : settings_(settings), fill_(fill) {}

  [[nodiscard]] std::unique_ptr<Task> plan(const Sample& sample,
                                           const Planning& /*planning*/) const override {
    return std::make_unique<TargetTask>(settings_, fill_, sample);
  }

 private:
  TargetSettings settings_;
  Fill fill_;
};

}  // namespace

std::shared_ptr<const Recipe> make_target_survey(ObjectPicker picker, BoxesByObject given_boxes) {
  return std::make_shared<TargetSurvey>(std::move(picker), std::move(given_boxes));
}

std::shared_ptr<const Recipe> make_target_recipe(const TargetSettings& settings, Fill fill) {
  return std::make_shared<TargetRecipe>(settings, fill);
}

std::vector<Array> target_arrays(const TargetSettings& settings, std::size_t rows) {
  const auto count = static_cast<std::int64_t>(rows);
  return {{{"targets", Element::f32, {count, settings.size, settings.size}}},
          {{"boxes", Element::f32, {count, 4}}},
          {{"annotation_index", Element::i32, {count}}}};
}

}  // namespace tensorprep
