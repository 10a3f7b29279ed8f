#include "lib/jobs/annotation_job.hpp"

#include "lib/batch/inputs.hpp"
#include "lib/common/parallel.hpp"
#include "lib/io/coco/segmentation.hpp"
#include "lib/io/file/read_file.hpp"

namespace tensorprep {
namespace {

constexpr std::array<std::string_view, 1> kExtensions{".json"};

Item item_of(const std::string& input, const CocoImage& image, bool keep_extension) {
  Item item{input, safe_relative_path(image.file_name.empty() ? image.id : image.file_name),
            image.file_name.empty() ? "image " + image.id : image.file_name};
  if (!keep_extension && !image.file_name.empty()) item.name.resize(without_extension(item.name).size());
  if (item.name.empty()) item.fault = "it has no usable file_name";
  return item;
}

}  // namespace

AnnotationJob::AnnotationJob(MaskSettings mask_settings, const RunOptions& options,
                             const Destination& destination)
    : settings(std::move(mask_settings)) {
  traits.noun = "image";
  std::optional<CocoFile> dataset;
  if (const auto& path = settings.annotations) {
    dataset_stamp_ = "+" + file_stamp(*path);
    dataset = explained(*path, [&] { return read_coco(read_file(*path, kMostJsonBytes)); });
    require(dataset->has_image_table, "{}: it lists no images", *path);
  }
  RunOptions unnamed = options;  // Masks are named after their images, not after these files.
  unnamed.root.reset();
  std::vector<Item> files = find_inputs(unnamed, kExtensions, destination);
  sources.resize(files.size());
  for_each_index(files.size(), [&](std::size_t index) {
    try {
      if (files[index].fault.empty())
        sources[index] = read_annotation_source(files[index].input, dataset ? &*dataset : nullptr);
    } catch (const Error& error) {
      files[index].fault = error.what();
    }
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
      items.push_back(item_of(files[index].input, coco.images[image], options.keep_extension));
      places.push_back({&*sources[index], image});
      // An image that fails before it is read would take the file's warnings with it.
      std::size_t& warned = sources[index]->warned_image;
      if (warned == image && (!items.back().fault.empty() ||
                              input_fault_of([&] { std::ignore = image_size(items.size() - 1); })))
        ++warned;
    }
  }
  classes.emplace(readable, settings);
}

Size AnnotationJob::image_size(std::size_t index) const {
  const CocoFile& coco = places[index].source->coco;
  const CocoImage& image = coco.images[places[index].image];
  require(
      image.width > 0 && image.height > 0, "it has no width and height{}",
      coco.has_image_table || settings.annotations ? "" : "; give the data set's file with --annotations");
  check_pixel_limit(image.width, image.height, settings.most_pixels);
  return {static_cast<int>(image.width), static_cast<int>(image.height)};
}

const MaskClass* AnnotationJob::class_to_draw(const CocoAnnotation& annotation, Warnings& warnings) const {
  const MaskClass* mask_class = classes->find(annotation.category);
  require(mask_class != nullptr, "its category_id, {}, is not among the categories",
          annotation.category.empty() ? "none" : annotation.category);
  if (annotation.is_crowd && settings.crowd == Crowd::skip) return nullptr;
  if (settings.min_score && !annotation.has_score)
    warn(warnings, "annotation {} has no score, so --min-score keeps it", annotation.id);
  if (settings.min_score && annotation.has_score && annotation.score < *settings.min_score) return nullptr;
  if (mask_class->is_unmapped)
    warn(warnings, "class '{}' is not in {}, so annotation {} is not drawn", mask_class->name,
         settings.classes, annotation.id);
  require(settings.overlap != Overlap::score || annotation.has_score || mask_class->value == 0,
          "it has no score, which --overlap score needs");
  return mask_class->value == 0 ? nullptr : mask_class;
}

ImageObjects AnnotationJob::read_objects(std::size_t index, Result& result) const {
  const auto [source, image] = places[index];
  const Size size = image_size(index);
  Warnings& warnings = result.warnings;
  if (image == source->warned_image) warnings = source->warnings;
  ImageObjects found;
  bool all_within_unit_square = true;
  for (const std::uint32_t position : source->by_image[image]) {
    const CocoAnnotation& annotation = source->coco.annotations[position];
    if (source->repeats_an_id[position])
      warn(warnings, "annotation id {} is used more than once", annotation.id);
    try {
      const MaskClass* mask_class = class_to_draw(annotation, warnings);
      const SegmentationNotes notes = mask_class == nullptr
                                          ? SegmentationNotes{}
                                          : add_segmentation(annotation.segmentation, size, found.shapes);
      if (notes.short_rings != 0)
        warn(warnings, "annotation {} has a ring of fewer than three points, which is left out",
             annotation.id);
      if (notes.drawn) found.objects.push_back({&annotation, mask_class});
      all_within_unit_square &= !notes.drawn || notes.within_unit_square;
    } catch (const Error& error) {
      fail("annotation {}: {}", annotation.id, error.what());
    }
  }
  if (!found.objects.empty() && all_within_unit_square && std::max(size.width, size.height) > 1) {
    warn(warnings, "all its coordinates lie within 0..1, so they look normalised; COCO's are in pixels");
  }
  found.skipped = source->by_image[image].size() - found.objects.size();
  result.facts.add("image_id", id_json(source->coco.images[image].id))
      .add("source_size", std::array{size.width, size.height});
  result.facts.add("objects", found.objects.size()).add("skipped", found.skipped);
  result.tally = {std::ssize(found.objects), static_cast<std::int64_t>(found.skipped)};
  return found;
}

}  // namespace tensorprep
