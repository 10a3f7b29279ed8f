// An annotation file's faults are what `masks` would say of it, so they are found by reading it as that job
// does.

#include <atomic>

#include "lib/common/parallel.hpp"
#include "lib/inspect/describe.hpp"
#include "lib/jobs/annotation_job.hpp"

namespace tensorprep {
namespace {

constexpr std::size_t kLinesOfAKind = 3;

void add_classes(const AnnotationJob& job, const CocoFile& coco, Description& description) {
  std::unordered_map<const MaskClass*, std::size_t> objects;
  for (const CocoAnnotation& annotation : coco.annotations) ++objects[job.classes->find(annotation.category)];
  description.facts.add(
      "classes", to_json(job.classes->all(), [&](const MaskClass& entry) {
        description.lines.push_back(fmt::format("class {}, id {}, '{}': {} annotations", entry.value,
                                                entry.id, entry.name, objects[&entry]));
        return JsonObject()
            .add("value", entry.value)
            .add("id", id_json(entry.id))
            .add("name", entry.name)
            .add("annotations", objects[&entry])
            .json();
      }));
}

void add_faults(const AnnotationJob& job, Description& description) {
  std::vector<std::string> errors(job.items.size());
  std::vector<Warnings> warnings(job.items.size());
  std::atomic<std::size_t> skipped = 0;
  std::atomic<std::size_t> outside = 0;
  for_each_index(job.items.size(), [&](std::size_t index) {
    Result result;
    try {
      require(job.items[index].fault.empty(), "{}", job.items[index].fault);
      const ImageObjects found = job.read_objects(index, result);
      skipped += found.skipped;
      outside += found.outside;
    } catch (const Error& error) {
      errors[index] = error.what();
    }
    warnings[index] = std::move(result.warnings);
  });
  std::vector<Json> faults;
  std::map<std::string_view, std::size_t> of_kind;
  const auto add = [&](std::size_t index, const char* level, std::string_view kind, const std::string& text) {
    faults.push_back(
        JsonObject().add("image", job.items[index].image).add("level", level).add("message", text).json());
    if (++of_kind[kind] <= kLinesOfAKind)
      description.lines.push_back(fmt::format("{}: {}: {}", level, job.items[index].image, text));
  };
  for (std::size_t index = 0; index < errors.size(); ++index) {
    if (!errors[index].empty()) add(index, "error", "", errors[index]);
    for (const Warning& warning : warnings[index]) add(index, warning.level(), warning.kind, warning.text);
  }
  description.has_faults = of_kind.contains("");
  description.facts.add("without_shape", skipped.load()).add("outside", outside.load()).add("faults", faults);
  for (const Warning& remark : job.remarks)
    description.lines.push_back(fmt::format("{}: {}", remark.level(), remark.text));
  description.lines.push_back(fmt::format(
      "{} annotations have no shape, and {} lie outside their image; {} faults{}", skipped.load(),
      outside.load(), faults.size(), faults.empty() ? "" : message(", all of which `json` lists")));
}

}  // namespace

Description describe_annotations(const std::string& path) {
  const std::unique_ptr<AnnotationJob> masks =
      make_mask_job({}, {.inputs = {path}}, {.path = "", .format = Format::png});
  const AnnotationJob& job = *masks;
  require(job.sources.front().has_value(), "{}", job.items.front().fault);
  const CocoFile& coco = job.sources.front()->coco;
  const auto crowds = std::count_if(coco.annotations.begin(), coco.annotations.end(),
                                    [](const CocoAnnotation& entry) { return entry.is_crowd; });
  Description description{.lines = {fmt::format("{} images and {} annotations, {} of them crowds",
                                                coco.images.size(), coco.annotations.size(), crowds)}};
  description.facts.add("kind", "annotations")
      .add("images", coco.images.size())
      .add("annotations", coco.annotations.size())
      .add("crowds", crowds);
  add_classes(job, coco, description);
  add_faults(job, description);
  return description;
}

}  // namespace tensorprep
