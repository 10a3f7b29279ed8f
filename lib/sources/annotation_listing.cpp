#include "lib/sources/annotation_listing.hpp"

#include <atomic>
#include <utility>

#include "lib/common/parallel.hpp"
#include "lib/files/paths.hpp"
#include "lib/sources/archive_members.hpp"
#include "lib/sources/file_part.hpp"

namespace tensorprep {
namespace {

constexpr std::array<std::string_view, 1> kExtensions{".json"};

/// A loaded file takes its text, the parser's index of that, and its tables.
constexpr std::uint64_t kMemoryPerFileByte = 3;

/// Besides the first file and any pipes, files are kept from the start until they take this much. If they are
/// to be read in any order, each might be parsed many times, so then they may take half of the budget.
constexpr std::uint64_t kMaxKeptBytes = std::uint64_t{16} << 20;

Item item_of(Item item, const LabelledImage& image, bool names_by_id, bool keep_extension) {
  const bool by_id = names_by_id || image.file_name.empty();
  item.name = safe_relative_path(by_id ? image.id : image.file_name);
  item.within.image = image.file_name.empty() ? "image " + image.id : image.file_name;
  if (!keep_extension && !by_id) item.name.resize(without_extension(item.name).size());
  if (item.name.empty()) item.fault = names_by_id ? "it has no usable id" : "it has no usable file_name";
  return item;
}

}  // namespace

const AnnotationFile& AnnotationListing::OpenFile::get() {
  const std::scoped_lock lock(mutex_);
  if (!content_) content_ = read_();
  return *content_;
}

AnnotationListing::AnnotationListing(InputOptions inputs, AnnotationOptions options,
                                     const OutputPlace& output)
    : options_(std::move(options)) {
  if (const auto& path = options_.dataset) {
    dataset_stamp_ = InputStamp::of_file(*path);
    dataset_ = explained(*path, [&] { return read_label_set(*path); });
    dataset_stamp_.checksum = checksum_of(dataset_->text.text());
    require(dataset_->has_image_table, "{}: it lists no images", *path);
  }
  inputs.root.reset();  // Masks are named after their images, and not after these files.
  for (Item& input : find_inputs(inputs, {kExtensions}, output, remarks))
    add_input(std::move(input), output.is_archive);
  survey();
  if (dataset_ && !censuses_.empty() && std::ranges::none_of(files_, &FileSummary::lacks_image_table))
    hint(remarks, "`annotations` has no effect on files that list their own images");
  open_files_.resize(files_.size());
  for (std::size_t file = 0, objects = 0; file < files_.size(); ++file) {
    files_[file].first_object = std::exchange(objects, objects + files_[file].objects);
    add_images(file, inputs.keep_extension);
    if (files_[file].source.item.fault.empty()) continue;
    items.emplace_back(files_[file].source.item).name.clear();
    places_.push_back({file});
  }
}

void AnnotationListing::add_input(Item input, bool wants_companions) {
  if (input.holds == Holds::members) {
    has_containers = true;
    const std::unique_ptr<Unpacker> members =
        unpack_archive(input, {{kExtensions}, false, wants_companions}, remarks);
    while (std::optional<Entry> member = members->next()) files_.push_back({std::move(*member)});
    return;
  }
  Entry& source = files_.emplace_back(FileSummary{{std::move(input)}}).source;
  if (source.item.is_standard_input)
    source.item.fault =
        input_fault_of([&] { source.sample.content = held_part(read_standard_input()); }).value_or("");
}

std::shared_ptr<const AnnotationFile> AnnotationListing::read(const Entry& source) const {
  return std::make_shared<AnnotationFile>(read_annotation_file(source, dataset_ ? &*dataset_ : nullptr));
}

/// Fills `files_` and `censuses_`, and gives a fault to each file that cannot be read.
void AnnotationListing::survey() {
  censuses_.resize(files_.size());
  std::atomic<std::uint64_t> kept_bytes = 0;
  const std::uint64_t max_kept = options_.is_read_in_order ? kMaxKeptBytes : options_.memory / 2;
  const auto summarise = [&](std::size_t index) {
    FileSummary& file = files_[index];
    const std::shared_ptr<const AnnotationFile> content = read(file.source);
    const LabelSet& labels = content->labels;
    file.stamp = content->stamp;
    file.companions_checksum = checksum_of_all(file.source.companions);
    file.images = labels.images;
    file.lacks_image_table = !labels.has_image_table;
    file.objects = labels.annotations.size();
    censuses_[index] = {file.source.item.label(), labels.categories, content->used_categories};
    const bool is_pipe = file.stamp.size_and_time.empty();
    const bool fits = kept_bytes.fetch_add(file.memory) + file.memory <= max_kept;
    if (index == 0 || is_pipe || fits) file.kept = content;
  };
  // Files are read side by side, in groups that fit the budget.
  for (std::size_t first = 0, end = 0; first < files_.size(); first = end) {
    for (std::uint64_t bytes = 0; end < files_.size(); ++end) {
      const Entry& source = files_[end].source;
      const std::shared_ptr<const Part>& content = source.sample.content;
      files_[end].memory =
          kMemoryPerFileByte *
          (content ? content->size() : status_of(source.item.input).value_or(FileStatus{}).size);
      bytes += files_[end].memory;
      if (end > first && bytes > options_.memory) break;
    }
    for_each_index(end - first, [&](std::size_t at) {
      std::string& fault = files_[first + at].source.item.fault;
      if (fault.empty()) fault = input_fault_of([&] { summarise(first + at); }).value_or("");
    });
  }
  std::erase_if(censuses_, [](const CategoryCensus& census) { return census.path.empty(); });
}

void AnnotationListing::add_images(std::size_t file, bool keep_extension) {
  FileSummary& summary = files_[file];
  if (summary.images.size() > 1 && !summary.source.companions.empty()) {
    hint(remarks, "{}: left behind its {}, since it describes more than one image",
         summary.source.item.label(), std::exchange(summary.source.companions, {}).front().suffix);
  }
  for (std::size_t image = 0; image < summary.images.size(); ++image) {
    items.push_back(
        item_of(summary.source.item, summary.images[image], options_.names_by_id, keep_extension));
    places_.push_back({file, image});
    // An image that fails before it is read would take the file's warnings with it.
    if (summary.warned_image == image && (!items.back().fault.empty() || input_fault_of([&] {
          std::ignore = checked_image_size(places_.back());
        })))
      ++summary.warned_image;
  }
}

Size AnnotationListing::checked_image_size(const Place& place) const {
  const FileSummary& file = files_[place.file];
  const LabelledImage& image = file.images[place.image];
  if (image.width <= 0 || image.height <= 0) {
    fail("it has no width and height{}",
         file.lacks_image_table && !dataset_ ? message("; give the data set's file with `annotations`") : "");
  }
  check_pixel_limit(image.width, image.height, options_.max_pixels);
  return {static_cast<int>(image.width), static_cast<int>(image.height)};
}

std::shared_ptr<AnnotationListing::OpenFile> AnnotationListing::open_file(std::size_t file) {
  std::shared_ptr<OpenFile> handle = open_files_[file].lock();
  if (!handle) {
    open_files_[file] = handle = std::make_shared<OpenFile>([this, &summary = files_[file]] {
      if (summary.kept) return summary.kept;
      std::shared_ptr<const AnnotationFile> content = read(summary.source);
      require(content->stamp.checksum == summary.stamp.checksum && content->labels.images == summary.images &&
                  content->labels.annotations.size() == summary.objects,
              "it changed during the run");
      return content;
    });
  }
  return latest_ = handle;
}

void AnnotationListing::open(Entry& entry) {
  entry.sample = sample_of(entry.place);
  entry.companions = files_[places_[entry.place].file].source.companions;
}

Sample AnnotationListing::sample_of(std::size_t item) {
  const Place place = places_[item];
  const FileSummary& summary = files_[place.file];
  Size size;
  if (const auto fault = input_fault_of([&] { size = checked_image_size(place); })) return {.error = *fault};
  const auto read_objects = [file = open_file(place.file), &summary, image = place.image,
                             size](Warnings& warnings) {
    const AnnotationFile& content = summary.kept ? *summary.kept : file->get();
    if (image == summary.warned_image) warnings = content.warnings;
    std::vector<ObjectInImage> objects;
    objects.reserve(content.by_image[image].size());
    for (const std::uint32_t position : content.by_image[image]) {
      const LabelledObject& annotation = content.labels.annotations[position];
      objects.push_back({&annotation, size, static_cast<std::int32_t>(summary.first_object + position),
                         annotation.box ? std::optional(in_f32(*annotation.box)) : std::nullopt});
    }
    return objects;
  };
  const std::uint64_t share_of_memory = summary.kept ? 0 : summary.memory / summary.images.size();
  return {.labels = std::make_shared<Labels>(
              Labels{summary.images[place.image].id, size, share_of_memory, read_objects})};
}

InputStamp AnnotationListing::stamp(std::size_t item) const {
  const FileSummary& file = files_[places_[item].file];
  const std::string checksum = file.stamp.checksum + file.companions_checksum;
  if (!dataset_) return {file.stamp.size_and_time, "", checksum};
  return {file.stamp.size_and_time + '+' + dataset_stamp_.size_and_time, "",
          checksum + dataset_stamp_.checksum};
}

std::string AnnotationListing::naming_advice(std::size_t first, std::size_t second) const {
  const auto id_of = [&](std::size_t item) {
    return files_[places_[item].file].images[places_[item].image].id;
  };
  const bool extensions_differ =
      extension_of(items[first].within.image) != extension_of(items[second].within.image);
  if (options_.names_by_id || id_of(first) == id_of(second)) {
    const bool needs_folders =
        places_[first].file != places_[second].file && (options_.names_by_id || !extensions_differ);
    return needs_folders ? "; give each annotation file an output folder of its own" : "";
  }
  return message("; they are the images of ids {} and {}, which {}`name-by` id tells apart", id_of(first),
                 id_of(second), extensions_differ ? message("`keep-extension` or ") : "");
}

}  // namespace tensorprep
