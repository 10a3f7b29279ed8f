// Rows follow the annotations or the boxes file, and records follow the images. So the items are the
// images, which only report, and then blocks of rows, which only draw.

#include <cmath>

#include "kernels/mask/masks.hpp"
#include "lib/codecs/labels/segmentation.hpp"
#include "lib/common/parallel.hpp"
#include "lib/files/read_file.hpp"
#include "lib/jobs/annotation_job.hpp"
#include "lib/recipes/mask/targets.hpp"
#include "lib/text/json_document.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

constexpr std::size_t kBlockBytes = std::size_t{4} << 20;

using Box = std::array<float, 4>;

struct TargetRow {
  const CocoAnnotation* annotation = nullptr;  // Null for one that is not drawn.
  std::int32_t annotation_index = 0;
  std::size_t item = 0;
  Box box{};
};

/// The tight box of an object that came without one.
Box box_around(const ShapesView& shapes, std::size_t object) {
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

std::pair<CocoId, Box> read_box_entry(const nlohmann::json& entry) {
  require(entry.contains("annotation_id") && entry.contains("box") && entry["box"].is_array() &&
              entry["box"].size() == 4,
          R"(it is not like {{"annotation_id": 1, "box": [x0, y0, x1, y1]}})");
  const auto text = [](const nlohmann::json& value) {
    return value.is_string() ? value.get<std::string>() : value.dump();
  };
  Box box{};
  for (std::size_t corner = 0; corner < box.size(); ++corner) {
    const double number = parse_real<double>(text(entry["box"][corner])).value_or(NAN);
    require(std::abs(number) <= kMaxCoordinate, "its box has {} for a coordinate",
            excerpt(entry["box"][corner].dump()));
    box[corner] = static_cast<float>(number);
  }
  return {normalised_id(text(entry["annotation_id"])), box};
}

class TargetJob : public AnnotationJob {
 public:
  TargetJob(const MaskSettings& mask_settings, const RunOptions& options, const Destination& destination)
      : AnnotationJob(mask_settings, options, destination),
        plan(plan_targets(settings.target)),
        rows(rows_of_annotations(options.strict)) {
    traits.arrays = {"targets", "boxes", "annotation_index"};
    const bool any_readable =
        std::any_of(sources.begin(), sources.end(), [](const auto& source) { return source.has_value(); });
    if (!any_readable) return;
    if (settings.boxes) rows = explained(*settings.boxes, [&] { return rows_of_boxes(*settings.boxes); });
    std::erase_if(rows, [](const TargetRow& row) { return row.annotation == nullptr; });
    rows_per_image.resize(items.size());
    for (const TargetRow& row : rows) ++rows_per_image[row.item];
    rows_per_block = std::max<std::size_t>(1, kBlockBytes / (sizeof(float) * plan.size * plan.size));
    items.resize(items.size() + std::max<std::size_t>(1, ceil_div(rows.size(), rows_per_block)),
                 {items.front().input});
  }

  [[nodiscard]] std::unique_ptr<Task> open(std::size_t index) const override;
  void run_on_gpu(const GpuBatch& batch) const override;

  [[nodiscard]] std::vector<ArrayInfo> arrays(std::int64_t count) const {
    return {{"targets", Element::f32, {count, plan.size, plan.size}},
            {"boxes", Element::f32, {count, 4}},
            {"annotation_index", Element::i32, {count}}};
  }

  TargetPlan plan;
  std::vector<TargetRow> rows;
  std::vector<std::int64_t> rows_per_image;
  std::size_t rows_per_block = 1;

 private:
  /// A row for each annotation of each file, in order. Those of an image that fails are not drawn.
  [[nodiscard]] std::vector<TargetRow> rows_of_annotations(bool strict) const {
    std::unordered_map<const AnnotationSource*, std::size_t> firsts;
    std::size_t total = 0;
    for (const auto& source : sources) {
      if (source) firsts[&*source] = std::exchange(total, total + source->coco.annotations.size());
    }
    std::vector<TargetRow> all(total);
    for_each_index(items.size(), [&](std::size_t item) {
      try {
        Result result;
        const ImageObjects found = items[item].fault.empty() ? read_objects(item, result) : ImageObjects{};
        for (std::size_t object = 0;
             object < found.objects.size() && (!strict || first_warning(result.warnings) == nullptr);
             ++object) {
          const CocoAnnotation* annotation = found.objects[object].annotation;
          const std::size_t index =
              firsts.at(places[item].source) + (annotation - places[item].source->coco.annotations.data());
          all[index] = {annotation, static_cast<std::int32_t>(index), item,
                        annotation->box ? *annotation->box : box_around(found.shapes.view(), object)};
        }
      } catch (const Error&) {
        // It fails again, and is reported, in its turn.
      }
    });
    return all;
  }

  [[nodiscard]] std::vector<TargetRow> rows_of_boxes(const std::string& path) const {
    const nlohmann::json list = parse_json_document(read_file(path, kMaxJsonBytes).text());
    require(list.is_array(), "it is not a JSON list of boxes");
    constexpr std::size_t kRepeated = SIZE_MAX;
    std::unordered_map<std::string_view, std::size_t> by_id;
    std::size_t index = 0;
    for (const auto& source : sources) {
      if (!source) continue;
      for (const CocoAnnotation& annotation : source->coco.annotations) {
        if (!by_id.emplace(annotation.id, index++).second) by_id[annotation.id] = kRepeated;
      }
    }
    std::vector<TargetRow> chosen;
    for (const nlohmann::json& entry : list) {
      explained(fmt::format("entry {}", chosen.size()), [&] {
        const std::pair<CocoId, Box> wanted = read_box_entry(entry);
        const auto found = by_id.find(wanted.first);
        require(found != by_id.end(), "there is no annotation {}", wanted.first);
        require(found->second != kRepeated, "more than one annotation has the id {}", wanted.first);
        chosen.emplace_back(rows[found->second]).box = wanted.second;
      });
    }
    return chosen;
  }
};

class TargetTask : public Task {
 public:
  TargetTask(const TargetJob& job, std::size_t index) : job_(job), index_(index) {
    result.part = index < job.places.size() ? Result::Part::record_only : Result::Part::rows_only;
    if (result.part == Result::Part::record_only) return;
    const std::size_t first = (index - job.places.size()) * job.rows_per_block;
    rows_ = std::span(job.rows).subspan(first, std::min(job.rows_per_block, job.rows.size() - first));
  }

  [[nodiscard]] std::uint64_t memory() const override { return job_.arrays(std::ssize(rows_))[0].bytes(); }

  void load() override {
    if (result.part == Result::Part::record_only) {
      job_.read_objects(index_, result);
      result.facts.add("hidden", 0);
      result.tally[0] = job_.rows_per_image[index_];  // Given boxes, not one for each object.
      for (ArrayInfo& info : job_.arrays(job_.rows_per_image[index_]))
        result.arrays.push_back({std::move(info), {}});
      return;
    }
    for (ArrayInfo& info : job_.arrays(std::ssize(rows_)))
      result.arrays.push_back(allocate_array(std::move(info)));
    for (std::size_t at = 0; at < rows_.size(); ++at) {
      const TargetRow& row = rows_[at];
      add_segmentation(row.annotation->segmentation, job_.image_size(row.item), shapes_);
      result.arrays[1].data.as<Box>()[at] = row.box;
      result.arrays[2].data.as<std::int32_t>()[at] = row.annotation_index;
    }
  }

  void run() override {
    if (rows_.empty()) return;
    draw_targets_cpu(shapes_.view(), boxes(), {0, shapes_.object_count()}, job_.plan,
                     result.arrays[0].data.as<float>().data());
  }

  void enqueue(Workspace& workspace) {
    if (rows_.empty()) return;
    const Bytes& targets = result.arrays[0].data;
    auto* out = workspace.allocate<float>(targets.size() / sizeof(float));
    draw_targets_cuda(on_device(shapes_.view(), workspace), on_device(boxes(), workspace), job_.plan, out,
                      workspace);
    device_arrays = {{reinterpret_cast<const std::byte*>(out), targets.size()}};
  }

 private:
  [[nodiscard]] BoxesView boxes() const { return {result.arrays[1].data.as<const float>()}; }

  const TargetJob& job_;
  std::size_t index_;
  std::span<const TargetRow> rows_;
  Shapes shapes_;
};

std::unique_ptr<Task> TargetJob::open(std::size_t index) const {
  return std::make_unique<TargetTask>(*this, index);
}

void TargetJob::run_on_gpu(const GpuBatch& batch) const {
  for (Task* task : batch.tasks) static_cast<TargetTask*>(task)->enqueue(batch.workspace);
}

}  // namespace

std::unique_ptr<AnnotationJob> make_target_job(const MaskSettings& settings, const RunOptions& options,
                                               const Destination& destination) {
  return std::make_unique<TargetJob>(settings, options, destination);
}

}  // namespace tensorprep
