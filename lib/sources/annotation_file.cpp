#include "lib/sources/annotation_file.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <unordered_map>
#include <unordered_set>

#include "lib/codecs/file_view.hpp"
#include "lib/codecs/labels/segment_picture.hpp"
#include "lib/codecs/labels/segmentation.hpp"
#include "lib/common/limits.hpp"
#include "lib/common/parallel.hpp"
#include "lib/files/paths.hpp"
#include "lib/files/read_file.hpp"
#include "lib/sources/file_part.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

/// An RLE states its image's size, so a results list of those can stand alone.
void images_from_results(LabelSet& labels) {
  std::unordered_map<std::string_view, std::size_t> seen;
  for (const LabelledObject& annotation : labels.annotations) {
    require(!annotation.image.empty(), "it is not a COCO results list: entry {} has no image_id",
            annotation.id);
    const auto [entry, is_new] = seen.emplace(annotation.image, labels.images.size());
    if (is_new) labels.images.push_back({annotation.image});
    LabelledImage& image = labels.images[entry->second];
    try {
      const Size size = image.width != 0 ? Size{} : size_of_rle(annotation.outline.text).value_or(Size{});
      if (size.width != 0) image = {image.id, "", size.width, size.height};
    } catch (const Error&) {
      // It fails again, and is reported, with its image.
    }
  }
}

/// Merged files often list an image twice. Entries that agree in all that is read of them count once.
void drop_repeated_images(LabelSet& labels, Warnings& warnings) {
  std::unordered_map<std::string_view, const LabelledImage*> firsts(labels.images.size());
  std::vector<bool> is_repeat;
  std::vector<std::string> repeated_ids;
  for (const LabelledImage& image : labels.images) {
    const auto [first, is_new] = firsts.emplace(image.id, &image);
    require(*first->second == image, "image id {} is used twice, with different names or sizes",
            image.id.empty() ? "(none)" : image.id);
    is_repeat.push_back(!is_new);
    if (!is_new) repeated_ids.push_back(image.id);
  }
  if (repeated_ids.empty()) return;
  warn(warnings, "this file lists the same image more than once, and it counts once: id {}",
       first_few(repeated_ids, 3));
  std::erase_if(labels.images,
                [&](const LabelledImage& image) { return is_repeat[&image - labels.images.data()]; });
}

void sort_to_images(AnnotationFile& file) {
  const LabelSet& labels = file.labels;
  std::unordered_map<std::string_view, std::size_t> images(labels.images.size());
  for (const LabelledImage& image : labels.images) images.emplace(image.id, images.size());
  file.by_image.resize(labels.images.size());
  const LabelledObject* first_stray = nullptr;
  std::size_t strays = 0;
  for (std::uint32_t index = 0; index < labels.annotations.size(); ++index) {
    const auto image = images.find(labels.annotations[index].image);
    if (image != images.end()) {
      file.by_image[image->second].push_back(index);
    } else if (strays++ == 0) {
      first_stray = &labels.annotations[index];
    }
  }
  if (first_stray == nullptr) return;
  require(!labels.images.empty(), "it has annotations and no images");
  warn(file.warnings,
       "{} annotations of this file name an image that it does not list, and are not drawn; the first is "
       "annotation {}, of image {}",
       strays, first_stray->id, first_stray->image);
}

void check_categories(const LabelSet& labels) {
  std::unordered_map<std::string_view, std::string_view> names;
  for (const Category& category : labels.categories) {
    const std::string_view known = names.emplace(category.id, category.name).first->second;
    require(known == category.name, "category id {} is both '{}' and '{}'", category.id, known,
            category.name);
  }
}

/// There may be millions of ids, and nothing can start until this is done. So it probes one flat table, which
/// is several times as quick as a sort or a standard set.
void mark_repeated_ids(AnnotationFile& file) {
  std::vector<LabelledObject>& annotations = file.labels.annotations;
  struct Slot {
    std::uint32_t hash = 0;
    std::uint32_t number = 0;  // Of the first annotation with this id, from 1. It is 0 in a free slot.
  };
  std::vector<Slot> slots(std::bit_ceil(2 * annotations.size() + 1));
  for (std::uint32_t index = 0; index < annotations.size(); ++index) {
    const LabelId& id = annotations[index].id;
    const auto hash = static_cast<std::uint32_t>(std::hash<LabelId>()(id));
    std::size_t at = hash & (slots.size() - 1);
    while (slots[at].number != 0 && (slots[at].hash != hash || annotations[slots[at].number - 1].id != id))
      at = (at + 1) & (slots.size() - 1);
    if (slots[at].number == 0) {
      slots[at] = {hash, index + 1};
    } else {
      annotations[index].repeats_an_id = true;
    }
  }
}

void find_used_categories(AnnotationFile& file) {
  std::unordered_set<std::string_view> used;
  for (const LabelledObject& annotation : file.labels.annotations) used.insert(annotation.category);
  for (const std::string_view id : used) file.used_categories.emplace(id);
}

void warn_if_boxes_only(AnnotationFile& file) {
  constexpr std::size_t kLongestEmpty = 6;  // As in "[[ ]]" or "null".
  const auto has_shape = [](const LabelledObject& annotation) {
    return annotation.outline.text.size() > kLongestEmpty;
  };
  const std::vector<LabelledObject>& annotations = file.labels.annotations;
  if (annotations.empty() || std::ranges::any_of(annotations, has_shape)) return;
  warn(file.warnings,
       "no annotation of this file has a segmentation, so every mask is blank; it may be an export of "
       "boxes only");
}

/// Checks a file that lists images, and finds the objects of each.
void index_images(AnnotationFile& file, const LabelSet* dataset) {
  LabelSet& labels = file.labels;
  if (!labels.has_image_table && dataset != nullptr) {
    labels.images = dataset->images;
    if (labels.categories.empty()) labels.categories = dataset->categories;
  } else if (!labels.has_image_table) {
    images_from_results(labels);
  }
  check_categories(labels);
  drop_repeated_images(labels, file.warnings);
  const auto take_checksum = [](AnnotationFile& read) {
    read.stamp.checksum = checksum_of(read.labels.text.text());
  };
  std::vector<void (*)(AnnotationFile&)> independent_steps{sort_to_images, find_used_categories,
                                                           take_checksum};
  // A panoptic segment's id is its colour, which other images use again.
  if (labels.format == LabelFormat::coco) independent_steps.push_back(mark_repeated_ids);
  for_each_index(independent_steps.size(), [&](std::size_t step) { independent_steps[step](file); });
  require(!labels.images.empty(), "it lists no images");
  if (labels.format == LabelFormat::coco) warn_if_boxes_only(file);
}

void index_only_image(AnnotationFile& file) {
  file.warnings.insert(file.warnings.end(), file.labels.warnings.begin(), file.labels.warnings.end());
  std::vector<std::uint32_t>& objects = file.by_image.emplace_back(file.labels.annotations.size());
  std::iota(objects.begin(), objects.end(), 0);
  find_used_categories(file);
}

Bytes read_label_bytes(const std::string& path, std::uint64_t size, const LabelReading& reading) {
  // A large file of another kind, such as the data set's archive, is refused before it is read.
  constexpr std::uint64_t kLargeBytes = std::uint64_t{16} << 20;
  if (size > kLargeBytes && size <= kMaxJsonBytes)
    check_start_of_labels(FileView(FilePart(path)).start().text(), reading);
  return read_file(path, kMaxJsonBytes);
}

}  // namespace

LabelSet read_label_set(const std::string& path) {
  return read_labels(read_label_bytes(path, status_of(path).value_or(FileStatus{}).size, {}), {});
}

AnnotationFile read_annotation_file(const Entry& input, LabelReading reading, const LabelSet* dataset) {
  const Item& item = input.item;
  const std::shared_ptr<const Part>& content = input.sample.content;
  const std::optional<FileStatus> status = item.is_standard_input ? std::nullopt : status_of(item.input);
  AnnotationFile file{.stamp = InputStamp::of_status(status)};
  const std::uint64_t size = content ? content->size() : status.value_or(FileStatus{}).size;
  const bool is_pipe = !content && file.stamp.size_and_time.empty();
  if (is_pipe) reading.skips_pixels = false;  // There will be no second reading.

  // YOLO's file for a picture without objects is empty or blank, and so has no content to be recognised by.
  const std::string& name = item.within.member.empty() ? item.input : item.within.member;
  const bool may_be_blank =
      reading.format ? reading.format == LabelFormat::yolo : lower_case(extension_of(name)) == ".txt";
  Bytes bytes;
  if (!may_be_blank || size != 0 || is_pipe)
    bytes = content ? read_whole(*content, kMaxJsonBytes) : read_label_bytes(item.input, size, reading);
  if (may_be_blank && trimmed(without_bom(bytes.text())).empty()) reading.format = LabelFormat::yolo;

  file.labels = read_labels(bytes, reading);
  if (traits_of(file.labels.format).has_file_for_each_image) {
    file.stamp.checksum = checksum_of(bytes.text());
    index_only_image(file);
  } else {
    index_images(file, dataset);
  }
  return file;
}

AnnotationFile read_panoptic_image(const AnnotationFile& whole, std::size_t image,
                                   const std::string& png_path, std::int64_t max_pixels) {
  std::vector<LabelledObject> segments;
  segments.reserve(whole.by_image[image].size());
  for (const std::uint32_t position : whole.by_image[image])
    segments.push_back(whole.labels.annotations[position]);
  AnnotationFile file{.stamp = whole.stamp, .warnings = image == 0 ? whole.warnings : Warnings()};
  const LabelledImage& stated = whole.labels.images[image];
  if (!png_path.empty()) {
    explained(png_path, [&] {
      file.labels = read_panoptic_png(read_file(png_path), max_pixels, std::move(segments));
      const LabelledImage& stored = file.labels.images.front();
      require(stored.width == stated.width && stored.height == stated.height,
              "it is {}x{}, and its image is {}x{}", stored.width, stored.height, stated.width,
              stated.height);
    });
  }
  file.labels.images = {stated};
  index_only_image(file);
  return file;
}

}  // namespace tensorprep
