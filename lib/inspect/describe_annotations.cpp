// An annotation file's faults are what `masks` would say of it, so they are found by reading it as that job
// does.

#include <atomic>

#include "lib/common/parallel.hpp"
#include "lib/inspect/describe.hpp"
#include "lib/recipes/mask/object_picker.hpp"
#include "lib/sources/annotation_listing.hpp"

namespace tensorprep {
namespace {

constexpr std::size_t kLinesOfAKind = 3;

void add_classes(const ClassTable& classes, const LabelSet& labels, Description& description) {
  std::unordered_map<const MaskClass*, std::size_t> objects;
  for (const LabelledObject& annotation : labels.annotations) ++objects[classes.find(annotation.category)];
  description.facts.add("classes", to_json(classes.all(), [&](const MaskClass& entry) {
                          description.lines.push_back(fmt::format("class {}, id {}, '{}': {} annotations",
                                                                  value_json(entry).text, entry.id,
                                                                  entry.name, objects[&entry]));
                          return JsonObject()
                              .add("value", value_json(entry))
                              .add("id", id_json(entry.id))
                              .add("name", entry.name)
                              .add("annotations", objects[&entry])
                              .json();
                        }));
}

void add_faults(AnnotationListing& listing, const ObjectPicker& picker, Description& description) {
  std::vector<std::string> errors(listing.items.size());
  std::vector<Warnings> warnings(listing.items.size());
  std::atomic<std::size_t> skipped = 0;
  std::atomic<std::size_t> outside = 0;
  std::vector<Sample> samples;
  samples.reserve(listing.items.size());
  for (std::size_t index = 0; index < listing.items.size(); ++index)
    samples.push_back(listing.entry(index).sample);
  for_each_index(samples.size(), [&](std::size_t index) {
    errors[index] = input_fault_of([&] {
                      require(samples[index].error.empty(), "{}", samples[index].error);
                      const DrawnObjects drawn =
                          picker.pick(*samples[index].labels, samples[index].labels->size, warnings[index]);
                      skipped += drawn.skipped;
                      outside += drawn.outside;
                    }).value_or("");
  });
  std::vector<Json> faults;
  std::map<std::string_view, std::size_t> of_kind;
  const auto add = [&](std::size_t index, const char* level, std::string_view kind, const std::string& text) {
    faults.push_back(JsonObject()
                         .add("image", listing.items[index].within.image)
                         .add("level", level)
                         .add("message", text)
                         .json());
    if (++of_kind[kind] <= kLinesOfAKind)
      description.lines.push_back(fmt::format("{}: {}: {}", level, listing.items[index].within.image, text));
  };
  for (std::size_t index = 0; index < errors.size(); ++index) {
    if (!errors[index].empty()) add(index, "error", "", errors[index]);
    for (const Warning& warning : warnings[index]) add(index, warning.level(), warning.kind, warning.text);
  }
  description.has_faults = of_kind.contains("");
  description.facts.add("without_shape", skipped.load()).add("outside", outside.load()).add("faults", faults);
  for (const Warning& remark : listing.remarks)
    description.lines.push_back(fmt::format("{}: {}", remark.level(), remark.text));
  description.lines.push_back(fmt::format(
      "{} annotations have no shape, and {} lie outside their image; {} faults{}", skipped.load(),
      outside.load(), faults.size(), faults.empty() ? "" : message(", all of which `json` lists")));
}

}  // namespace

Description describe_annotations(const std::string& path) {
  AnnotationListing listing({.inputs = {path}}, {}, {});
  const MaskSettings settings{.format = listing.survey().format};
  const ObjectPicker picker(
      settings,
      std::make_shared<ClassTable>(listing.censuses(), settings, std::span<std::string>(), listing.remarks));
  require(!listing.censuses().empty(), "{}", listing.items.front().fault);
  const LabelFile& file = listing.files().front();
  const LabelSet& labels = (file.panoptic_file ? file.panoptic_file : file.kept)->labels;
  const auto crowds = std::count_if(labels.annotations.begin(), labels.annotations.end(),
                                    [](const LabelledObject& entry) { return entry.is_crowd; });
  Description description{.lines = {fmt::format("{} images and {} annotations, {} of them crowds",
                                                labels.images.size(), labels.annotations.size(), crowds)}};
  description.facts.add("kind", "annotations")
      .add("images", labels.images.size())
      .add("annotations", labels.annotations.size())
      .add("crowds", crowds);
  add_classes(*picker.classes, labels, description);
  add_faults(listing, picker, description);
  return description;
}

}  // namespace tensorprep
