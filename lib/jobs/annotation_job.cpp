#include "lib/jobs/annotation_job.hpp"

#include "lib/batch/inputs.hpp"
#include "lib/codecs/labels/segmentation.hpp"
#include "lib/common/parallel.hpp"
#include "lib/files/read_file.hpp"
#include "lib/jobs/polygon_extent.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

constexpr std::array<std::string_view, 1> kExtensions{".json"};

Item item_of(const std::string& input, const CocoImage& image, MaskNaming naming, bool keep_extension) {
  const bool by_id = naming == MaskNaming::id || image.file_name.empty();
  Item item{input, safe_relative_path(by_id ? image.id : image.file_name),
            image.file_name.empty() ? "image " + image.id : image.file_name};
  if (!keep_extension && !by_id) item.name.resize(without_extension(item.name).size());
  if (item.name.empty())
    item.fault = naming == MaskNaming::id ? "it has no usable id" : "it has no usable file_name";
  return item;
}

}  // namespace

AnnotationJob::AnnotationJob(MaskSettings mask_settings, const RunOptions& options,
                             const Destination& destination)
    : settings(std::move(mask_settings)) {
  traits.noun = "image";
  std::optional<CocoFile> dataset;
  if (const auto& path = settings.annotations) {
    dataset_stamp_ = InputStamp::of_file(*path);
    dataset = explained(*path, [&] { return read_coco(read_file(*path, kMaxJsonBytes)); });
    dataset_stamp_.checksum = checksum_of(dataset->text.text());
    require(dataset->has_image_table, "{}: it lists no images", *path);
  }
  RunOptions unnamed = options;  // Masks are named after their images, not after these files.
  unnamed.root.reset();
  std::vector<Item> files = find_inputs(unnamed, {kExtensions}, destination, remarks);
  sources.resize(files.size());
  for_each_index(files.size(), [&](std::size_t index) {
    const auto read = [&] {
      sources[index] = read_annotation_source(files[index].input, dataset ? &*dataset : nullptr);
    };
    if (files[index].fault.empty()) files[index].fault = input_fault_of(read).value_or("");
  });

  std::vector<const CocoFile*> readable;
  for (std::size_t index = 0; index < files.size(); ++index) {
    if (!sources[index]) {
      items.push_back({.input = files[index].input, .fault = files[index].fault});
      places.emplace_back();
      continue;
    }
    const CocoFile& coco = *readable.emplace_back(&sources[index]->coco);
    for (std::size_t image = 0; image < coco.images.size(); ++image) {
      items.push_back(
          item_of(files[index].input, coco.images[image], settings.naming, options.keep_extension));
      places.push_back({&*sources[index], image});
      // An image that fails before it is read would take the file's warnings with it.
      std::size_t& warned = sources[index]->warned_image;
      if (warned == image && (!items.back().fault.empty() ||
                              input_fault_of([&] { std::ignore = image_size(items.size() - 1); })))
        ++warned;
    }
  }
  classes.emplace(readable, settings, remarks);
}

InputStamp AnnotationJob::stamp(std::size_t index) const {
  const InputStamp& own = places[index].source->stamp;
  if (!settings.annotations) return {own.size_and_time, "", own.checksum};
  return {own.size_and_time + '+' + dataset_stamp_.size_and_time, "", own.checksum + dataset_stamp_.checksum};
}

std::string AnnotationJob::naming_advice(std::size_t first, std::size_t second) const {
  const CocoId& first_id = image_of(first).id;
  const CocoId& second_id = image_of(second).id;
  if (settings.naming == MaskNaming::id || first_id == second_id) return {};
  const bool extensions_differ = extension_of(items[first].image) != extension_of(items[second].image);
  return message("; they are the images of ids {} and {}, which {}`name-by` id tells apart", first_id,
                 second_id, extensions_differ ? message("`keep-extension` or ") : "");
}

Size AnnotationJob::image_size(std::size_t index) const {
  const CocoFile& coco = places[index].source->coco;
  const CocoImage& image = image_of(index);
  require(image.width > 0 && image.height > 0, "it has no width and height{}",
          coco.has_image_table || settings.annotations
              ? ""
              : message("; give the data set's file with `annotations`"));
  check_pixel_limit(image.width, image.height, settings.max_pixels);
  return {static_cast<int>(image.width), static_cast<int>(image.height)};
}

bool AnnotationJob::passes_filters(const CocoAnnotation& annotation, const MaskClass* mask_class,
                                   Warnings& warnings) const {
  if (annotation.is_crowd && settings.crowd == Crowd::skip) return false;
  if (settings.min_score && !annotation.has_score)
    warn(warnings, "annotation {} has no score, so `min-score` keeps it", annotation.id);
  if (settings.min_score && annotation.has_score && annotation.score < *settings.min_score) return false;
  if (mask_class == nullptr) return settings.only_classes.empty();
  if (mask_class->is_unmapped) {
    warn(warnings, "class '{}' is not in {}, so annotation {} is not drawn", mask_class->name,
         settings.classes, annotation.id)
        .subject = mask_class->name;
  }
  return mask_class->value != 0;
}

/// Asked only of an object that has a shape, since any other is skipped whatever else it lacks.
void AnnotationJob::check_drawable(const CocoAnnotation& annotation, const MaskClass* mask_class) const {
  const bool is_ignored = annotation.is_crowd && settings.crowd == Crowd::ignore;
  const bool draws_class = settings.mode == MaskMode::semantic && !is_ignored;
  require(mask_class != nullptr || !draws_class, "its category_id, {}, is not among the categories",
          annotation.category.empty() ? "none" : annotation.category);
  require(settings.overlap != Overlap::score || annotation.has_score,
          "it has no score, which `overlap` score needs");
}

ImageObjects AnnotationJob::read_objects(std::size_t index, Result& result) const {
  const auto [source, image] = places[index];
  const Size size = image_size(index);
  Warnings& warnings = result.warnings;
  if (image == source->warned_image) warnings = source->warnings;
  ImageObjects found;
  PolygonExtent extent(size);
  for (const std::uint32_t position : source->by_image[image]) {
    const CocoAnnotation& annotation = source->coco.annotations[position];
    if (source->repeats_an_id[position])
      warn(warnings, "annotation id {} is used more than once", annotation.id);
    try {
      const MaskClass* mask_class = classes->find(annotation.category);
      if (!passes_filters(annotation, mask_class, warnings)) continue;
      const SegmentationNotes notes = add_segmentation(annotation.segmentation, size, found.shapes);
      if (notes.short_rings != 0)
        warn(warnings, "annotation {} has a ring of fewer than three points, which is left out",
             annotation.id);
      if (!notes.drawn) continue;
      check_drawable(annotation, mask_class);
      found.objects.push_back({&annotation, mask_class});
      extent.add(found.shapes, annotation.id);
    } catch (const Error& error) {
      fail("annotation {}: {}", annotation.id, error.what());
    }
  }
  extent.add_warnings(warnings);
  found.outside = extent.outside();
  found.skipped = source->by_image[image].size() - found.objects.size();
  result.facts.add("image_id", id_json(source->coco.images[image].id))
      .add("source_size", std::array{size.width, size.height});
  result.facts.add("objects", found.objects.size()).add("skipped", found.skipped);
  result.tally = {std::ssize(found.objects), static_cast<std::int64_t>(found.skipped)};
  return found;
}

}  // namespace tensorprep
