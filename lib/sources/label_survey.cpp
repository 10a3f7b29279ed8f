#include "lib/sources/label_survey.hpp"

#include <atomic>
#include <unordered_map>
#include <utility>

#include "lib/codecs/file_view.hpp"
#include "lib/codecs/labels/yolo_file.hpp"
#include "lib/common/parallel.hpp"
#include "lib/files/paths.hpp"
#include "lib/sources/archive_members.hpp"
#include "lib/sources/file_part.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

/// A loaded file takes its text, the parser's index of that, and its tables.
constexpr std::uint64_t kMemoryPerFileByte = 3;

/// Besides the first file and any pipes, files are kept from the start until they take this much. If they are
/// to be read in any order, each might be parsed many times, so then they may take half of the budget.
constexpr std::uint64_t kMaxKeptBytes = std::uint64_t{16} << 20;

/// What decoding a PNG of labels takes. An impossible size fails before that. Runs take little, unless the
/// file is large for its pixels, as a photograph's is.
std::uint64_t memory_of_pixels(const LabelledImage& image, std::int64_t max_pixels,
                               std::uint64_t file_bytes = 0) {
  constexpr std::uint64_t kBytesPerPixel = 4;
  constexpr std::uint64_t kBytesPerRun = 36;
  const double stated = static_cast<double>(image.width) * static_cast<double>(image.height);
  const auto pixels =
      static_cast<std::uint64_t>(std::clamp<double>(stated, 0, static_cast<double>(max_pixels)));
  return kBytesPerPixel * pixels + kBytesPerRun * std::min(pixels, 2 * file_bytes);
}

std::string name_below_folders(const std::string& path, std::span<const std::string> folders) {
  for (const std::string& folder : folders) {
    if (path.starts_with(folder)) return path.substr(folder.size());
  }
  return {};
}

}  // namespace

LabelSurvey::LabelSurvey(InputOptions inputs, SurveyOptions options, const OutputPlace& output,
                         Warnings& remarks)
    : format(options.format.value_or(LabelFormat::coco)), options_(std::move(options)) {
  if (const auto& path = options_.dataset) {
    dataset_stamp = InputStamp::of_file(*path);
    dataset_ = explained(*path, [&] { return read_label_set(*path); });
    dataset_stamp->checksum = checksum_of(dataset_->text.text());
    require(dataset_->has_image_table && !traits_of(dataset_->format).has_file_for_each_image,
            "{}: it lists no images", *path);
  }
  inputs.root.reset();  // Masks are named after their images, and not after these files.
  find_files(inputs, output, remarks);
  set_aside_names_files();
  read_all();
  settle_format();
  std::erase_if(censuses, [](const CategoryCensus& census) { return census.path.empty(); });
  if (dataset_ && !censuses.empty() && std::ranges::none_of(files, &LabelFile::lacks_image_table))
    hint(remarks, "`annotations` has no effect on files that list their own images");
  if (format == LabelFormat::panoptic) split_panoptic_files();
  std::size_t objects = 0;
  for (LabelFile& file : files)
    file.first_object = std::exchange(objects, objects + file.objects.value_or(0));
}

void LabelSurvey::find_files(const InputOptions& inputs, const OutputPlace& output, Warnings& remarks) {
  const std::array extensions{traits_of(format).extension};
  std::vector<std::string> folders;
  for (const std::string& input : inputs.inputs) {
    if (!has_extension(input, extensions) || is_folder(input)) folders.push_back(with_slash(input));
  }
  for (Item& input : find_inputs(inputs, {extensions}, output, remarks)) {
    if (input.holds == Holds::members) {
      has_archives = true;
      const std::unique_ptr<Unpacker> members =
          unpack_archive(input, {{extensions}, inputs.keep_extension, output.is_archive}, remarks);
      while (std::optional<Entry> member = members->next()) files.push_back({std::move(*member)});
      continue;
    }
    if (!options_.format && input.fault.starts_with("it holds no"))
      input.fault += message("; for YOLO's labels give `from` yolo, and for label PNGs `from` png");
    if (input.fault.empty() && has_extension(input.input, std::array<std::string_view, 2>{".yaml", ".yml"}))
      input.fault = message(
          "it is YAML; give it as `names`, with a folder of labels as the input, `from` yolo and `images`");
    LabelFile& file = files.emplace_back(LabelFile{{std::move(input)}});
    Entry& source = file.source;
    file.relative_name = name_below_folders(source.item.input, folders);
    if (source.item.is_standard_input)
      source.item.fault =
          input_fault_of([&] { source.sample.content = held_part(read_standard_input()); }).value_or("");
  }
}

/// LabelImg and Label Studio save the names of the classes beside the labels.
void LabelSurvey::set_aside_names_files() {
  const auto holds_names = [&](const LabelFile& file) {
    const Item& item = file.source.item;
    const std::string& path = item.within.member.empty() ? item.input : item.within.member;
    if (lower_case(file_name_of(path)) != "classes.txt") return false;
    bool is_names = true;  // One that is empty or cannot be read has no labels either.
    std::ignore = input_fault_of([&] {
      const std::shared_ptr<const Part>& content = file.source.sample.content;
      const Bytes text = content ? read_whole(*content, kMaxNamesBytes) : read_file(path, kMaxNamesBytes);
      is_names = !looks_like_yolo(text.text());
      if (is_names) names_files.emplace(item.label(), text.text());
    });
    return is_names;
  };
  if (files.empty()) return;
  Item first = files.front().source.item;
  std::erase_if(files, holds_names);
  first.fault = "it has the names of classes, and there are no labels beside it";
  if (files.empty()) files.push_back({{first}});
}

/// Fills `files` and `censuses`, and gives a fault to each file that cannot be read.
void LabelSurvey::read_all() {
  censuses.resize(files.size());
  std::atomic<std::uint64_t> kept_bytes = 0;
  const std::uint64_t max_kept = options_.is_read_in_order ? kMaxKeptBytes : options_.memory / 2;
  const LabelReading reading{options_.format, options_.max_pixels, !options_.counts_objects};
  const auto summarise = [&](std::size_t index) {
    LabelFile& file = files[index];
    const auto content = std::make_shared<const AnnotationFile>(
        read_annotation_file(file.source, reading, dataset_ ? &*dataset_ : nullptr));
    const LabelSet& labels = content->labels;
    file.format = labels.format;
    file.stamp = content->stamp;
    file.companions_checksum = checksum_of_all(file.source.companions);
    file.images = labels.images;
    file.lacks_image_table = !labels.has_image_table;
    censuses[index] = {file.source.item.label(), labels.categories, content->used_categories,
                       labels.stored_bits};
    if (labels.format == LabelFormat::png) {
      file.memory +=
          memory_of_pixels(labels.images.front(), options_.max_pixels, file.memory / kMemoryPerFileByte);
      if (labels.annotations.empty()) return;  // Its pixels were skipped.
    }
    file.objects = labels.annotations.size();
    const bool is_pipe = file.stamp.size_and_time.empty();
    const bool fits = kept_bytes.fetch_add(file.memory) + file.memory <= max_kept;
    if (index == 0 || is_pipe || fits || labels.format == LabelFormat::panoptic) file.kept = content;
  };
  // Files are read side by side, in groups that fit the budget.
  for (std::size_t first = 0, end = 0; first < files.size(); first = end) {
    for (std::uint64_t bytes = 0; end < files.size(); ++end) {
      const Entry& source = files[end].source;
      const std::shared_ptr<const Part>& content = source.sample.content;
      files[end].memory =
          kMemoryPerFileByte *
          (content ? content->size() : status_of(source.item.input).value_or(FileStatus{}).size);
      bytes += files[end].memory;
      if (end > first && bytes > options_.memory) break;
    }
    for_each_index(end - first, [&](std::size_t at) {
      std::string& fault = files[first + at].source.item.fault;
      if (fault.empty()) fault = input_fault_of([&] { summarise(first + at); }).value_or("");
    });
  }
}

/// Among several formats the one that comes first in their table wins, so that a COCO export in a folder of
/// labelme's files gives what it gave when only COCO was read.
void LabelSurvey::settle_format() {
  std::optional<LabelFormat> first;
  for (const LabelFile& file : files) {
    if (!file.images.empty()) first = std::min(first.value_or(file.format), file.format);
  }
  format = first.value_or(format);
  for (std::size_t index = 0; index < files.size(); ++index) {
    LabelFile& file = files[index];
    if (file.images.empty() || file.format == format) continue;
    file.source.item.fault = message("it is {}, and another input is {}; `from` chooses between them",
                                     traits_of(file.format).description, traits_of(format).description);
    file = {file.source, file.relative_name};
    censuses[index] = {};
  }
}

void LabelSurvey::split_panoptic_files() {
  for (LabelFile& file : std::exchange(files, {})) {
    const Item& item = file.source.item;
    if (file.kept && file.source.sample.content && !options_.panoptic_folder) {
      file = {file.source};
      file.source.item.fault =
          message("it is not a file of its own, so `panoptic-dir` must say where its PNGs are");
    }
    if (!file.kept) {
      files.push_back(std::move(file));
      continue;
    }
    const std::string folder =
        with_slash(options_.panoptic_folder.value_or(std::string(without_extension(item.input))));
    const LabelSet& labels = file.kept->labels;
    const std::unordered_map<std::string_view, std::string_view> png_names(labels.segment_files.begin(),
                                                                           labels.segment_files.end());
    for (std::size_t image = 0; image < labels.images.size(); ++image) {
      LabelFile& part =
          files.emplace_back(LabelFile{.source = {item},
                                       .format = file.format,
                                       .stamp = file.stamp,
                                       .memory = memory_of_pixels(labels.images[image], options_.max_pixels),
                                       .images = {labels.images[image]},
                                       .lacks_image_table = file.lacks_image_table,
                                       .objects = file.kept->by_image[image].size(),
                                       .panoptic_file = file.kept,
                                       .panoptic_image = image});
      const auto named = png_names.find(labels.images[image].id);
      if (named == png_names.end()) continue;
      const std::string after_picture =
          fmt::format("{}.png", without_extension(labels.images[image].file_name));
      part.segment_png = folder + safe_relative_path(named->second.empty() ? after_picture : named->second);
    }
  }
}

std::shared_ptr<const AnnotationFile> LabelSurvey::read_again(const LabelFile& file) const {
  if (file.kept) return file.kept;
  if (file.panoptic_file) {
    return std::make_shared<AnnotationFile>(
        read_panoptic_image(*file.panoptic_file, file.panoptic_image, file.segment_png, options_.max_pixels));
  }
  const auto content = std::make_shared<AnnotationFile>(
      read_annotation_file(file.source, {format, options_.max_pixels}, dataset_ ? &*dataset_ : nullptr));
  const std::size_t objects = content->labels.annotations.size();
  require(content->stamp.checksum == file.stamp.checksum && content->labels.images == file.images &&
              objects == file.objects.value_or(objects),
          "it changed during the run");
  return content;
}

}  // namespace tensorprep
