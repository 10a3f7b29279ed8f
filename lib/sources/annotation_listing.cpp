#include "lib/sources/annotation_listing.hpp"

#include <utility>

#include "lib/files/paths.hpp"
#include "lib/sources/file_part.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

Item item_of(Item item, const LabelledImage& image, bool names_by_id, bool keep_extension) {
  const bool by_id = names_by_id || image.file_name.empty();
  item.name = safe_relative_path(by_id ? image.id : image.file_name);
  item.within.image = image.file_name.empty() ? "image " + image.id : image.file_name;
  if (!keep_extension && !by_id) item.name.resize(without_extension(item.name).size());
  if (item.name.empty()) item.fault = names_by_id ? "it has no usable id" : "it has no usable file_name";
  return item;
}

}  // namespace

std::vector<ListedPicture> list_pictures(const std::string& folder,
                                         std::span<const std::string_view> extensions,
                                         const OutputPlace& output, Warnings& remarks) {
  require<SettingError>(is_folder(folder), "`images` {} is not a folder", folder);
  std::vector<ListedPicture> pictures;
  for (Item& item :
       find_inputs({.inputs = {folder}, .keep_extension = true}, {extensions}, output, remarks)) {
    require<SettingError>(item.fault.empty(), "`images` {}: {}", item.input, item.fault);
    pictures.push_back({std::move(item.input), {std::move(item.name)}});
  }
  return pictures;
}

const AnnotationFile& OpenLabelFile::get() {
  const std::scoped_lock lock(mutex_);
  if (!content_) content_ = survey_.read_again(file_);
  return *content_;
}

AnnotationListing::AnnotationListing(const InputOptions& inputs, AnnotationOptions options,
                                     const OutputPlace& output)
    : survey_(inputs, options.survey, output, remarks),
      names_by_id_(options.names_by_id),
      results_depend_on_position_(options.results_depend_on_position),
      max_pixels_(options.survey.max_pixels),
      open_files_(survey_.files.size()) {
  has_containers = survey_.has_archives;
  for (std::size_t file = 0; file < files().size(); ++file) {
    add_images(file, inputs.keep_extension);
    if (!files()[file].segment_png.empty()) side_files.push_back(files()[file].segment_png);
    if (files()[file].source.item.fault.empty()) continue;
    items.emplace_back(files()[file].source.item).name.clear();
    places_.push_back({file});
  }
  if (options.pictures) pair_with(*options.pictures, inputs);
  choose_tellers();
}

void AnnotationListing::add_images(std::size_t file, bool keep_extension) {
  LabelFile& summary = survey_.files[file];
  if (summary.images.size() > 1 && !summary.source.companions.empty()) {
    hint(remarks, "{}: left behind its {}, since it describes more than one image",
         summary.source.item.label(), std::exchange(summary.source.companions, {}).front().suffix);
  }
  for (std::size_t image = 0; image < summary.images.size(); ++image) {
    items.push_back(has_file_for_each_image()
                        ? summary.source.item
                        : item_of(summary.source.item, summary.images[image], names_by_id_, keep_extension));
    places_.push_back({file, image});
  }
}

PairingName AnnotationListing::pairing_name(std::size_t item) const {
  const LabelFile& file = files()[places_[item].file.value()];
  if (has_file_for_each_image()) {
    if (!file.relative_name.empty()) return {file.relative_name};
    return {items[item].within.member.empty() ? items[item].input : items[item].within.member,
            NameOrigin::user};
  }
  if (file.images.empty()) return {};
  const LabelledImage& image = file.images[places_[item].image];
  return {safe_relative_path(image.file_name.empty() ? image.id : image.file_name), NameOrigin::file};
}

/// Its input is the file that would hold its labels. So a mask's record keeps its input when labels are added
/// later, and a resumed run may replace it.
Item AnnotationListing::unlabelled_item(const ListedPicture& picture, const InputOptions& inputs) const {
  Item item{.input = files().front().source.item.input};
  if (has_file_for_each_image() && !files().front().relative_name.empty() && inputs.inputs.size() == 1) {
    item.input = fmt::format("{}{}{}", with_slash(inputs.inputs.front()),
                             without_extension(picture.name.path), traits_of(survey_.format).extension);
  }
  return item;
}

/// A picture that seems to have no labels must not pass for background if they may just not have been found.
std::string AnnotationListing::fault_of_unlabelled() const {
  const std::array extensions{traits_of(survey_.format).extension};
  for (const LabelFile& file : files()) {
    const std::string label = file.source.item.label();
    if (file.images.empty() && (!has_file_for_each_image() || !has_extension(label, extensions)))
      return fmt::format("its labels may be in {}, which cannot be read", label);
  }
  return {};
}

void AnnotationListing::pair_with(std::span<const ListedPicture> pictures, const InputOptions& inputs) {
  std::vector<PairingName> label_names;
  label_names.reserve(items.size());
  for (std::size_t item = 0; item < items.size(); ++item) label_names.push_back(pairing_name(item));
  const std::vector<PairedLabels> pairs = pair_with_pictures(pictures, label_names);
  const std::string unlabelled_fault = fault_of_unlabelled();
  const auto is_unlabelled = [](const PairedLabels& pair) { return pair.labels.empty(); };
  // One line says it better than a failure for each picture.
  if (!pictures.empty() && std::ranges::all_of(pairs, is_unlabelled)) {
    require(!censuses().empty(), "{}: {}", items.front().label(), items.front().fault);
    require(!unlabelled_fault.empty(),
            "no labels pair with any picture: the first labels are named {} and the first picture {}; "
            "give two folders with the same names below them, such as labels/train and images/train",
            label_names.front().path, pictures.front().name.path);
  }
  const std::vector<Item> labelled = std::exchange(items, {});
  const std::vector<Place> label_places = std::exchange(places_, {});
  std::vector<bool> is_paired(labelled.size());
  for (std::size_t index = 0; index < pictures.size(); ++index) {
    const ListedPicture& picture = pictures[index];
    const std::vector<std::size_t>& found = pairs[index].labels;
    for (const std::size_t label : found) is_paired[label] = true;
    Item& item =
        items.emplace_back(found.empty() ? unlabelled_item(picture, inputs) : labelled[found.front()]);
    places_.emplace_back(found.empty() ? Place{} : label_places[found.front()]).picture = picture.path;
    side_files.push_back(picture.path);
    if (item.within.image.empty()) item.within.image = picture.name.path;
    if (!names_by_id_ || found.empty())
      item.name = inputs.keep_extension ? picture.name.path : without_extension(picture.name.path);
    if (found.empty()) item.fault = unlabelled_fault;
    if (found.size() > 1)
      item.fault = fmt::format("its picture {} also pairs with {}", picture.path, labelled[found[1]].label());
    if (pairs[index].is_contested)
      item.fault = fmt::format("it fits another picture as well as it fits {}", picture.path);
  }
  for (std::size_t index = 0; index < labelled.size(); ++index) {
    if (is_paired[index]) continue;
    Item& item = items.emplace_back(labelled[index]);
    places_.push_back(label_places[index]);
    item.name.clear();
    if (item.fault.empty())
      item.fault = fmt::format("no picture has the name {}", without_extension(label_names[index].path));
  }
}

/// An image that fails before it is read would take the file's warnings with it.
void AnnotationListing::choose_tellers() {
  std::vector<bool> has_teller(files().size());
  for (std::size_t item = 0; item < items.size(); ++item) {
    Place& place = places_[item];
    if (!place.file || has_teller[*place.file] || !items[item].fault.empty()) continue;
    place.tells_of_file = has_teller[*place.file] =
        !input_fault_of([&] { std::ignore = checked_image_size(place); });
  }
}

Size AnnotationListing::checked_image_size(const Place& place) const {
  const LabelFile& file = files()[place.file.value()];
  const LabelledImage& image = file.images[place.image];
  if (image.width <= 0 || image.height <= 0) {
    // A panoptic image's size is checked against its PNG's, which knows nothing of the picture.
    if (!place.picture.empty() && !file.panoptic_file) return {};
    if (has_file_for_each_image())
      fail("it does not state its image's size; give the pictures with `images`");
    fail("it has no width and height{}", file.lacks_image_table && !survey_.dataset_stamp
                                             ? message("; give the data set's file with `annotations`")
                                             : "");
  }
  check_pixel_limit(image.width, image.height, max_pixels_);
  return {static_cast<int>(image.width), static_cast<int>(image.height)};
}

std::shared_ptr<OpenLabelFile> AnnotationListing::open_file(std::size_t file) {
  std::shared_ptr<OpenLabelFile> handle = open_files_[file].lock();
  if (!handle) open_files_[file] = handle = std::make_shared<OpenLabelFile>(survey_, files()[file]);
  return latest_ = handle;
}

void AnnotationListing::open(Entry& entry) {
  const Place& place = places_[entry.place];
  entry.sample = sample_of(entry.place);
  entry.sample.key = place.picture;
  if (!place.picture.empty()) entry.sample.content = file_part(place.picture);
  if (place.file) entry.companions = files()[*place.file].source.companions;
}

Sample AnnotationListing::sample_of(std::size_t item) {
  const Place& place = places_[item];
  if (!place.file) {
    const auto read_nothing = [is_usual = survey_.format == LabelFormat::yolo](Warnings& warnings) {
      if (!is_usual) warn(warnings, "this picture has no labels, so its mask is all background");
      return std::vector<ObjectInImage>();
    };
    return {.labels = std::make_shared<Labels>(Labels{
                .image_id = LabelId(without_extension(file_name_of(place.picture))), .read = read_nothing})};
  }
  const LabelFile& summary = files()[*place.file];
  Size size;
  if (const auto fault = input_fault_of([&] { size = checked_image_size(place); })) return {.error = *fault};
  const auto read_objects = [file = open_file(*place.file), &summary, &place, size](Warnings& warnings) {
    const AnnotationFile& content = summary.kept ? *summary.kept : file->get();
    if (place.tells_of_file)
      warnings.insert(warnings.end(), content.warnings.begin(), content.warnings.end());
    std::vector<ObjectInImage> objects;
    objects.reserve(content.by_image[place.image].size());
    for (const std::uint32_t position : content.by_image[place.image]) {
      const LabelledObject& annotation = content.labels.annotations[position];
      objects.push_back({&annotation, size, static_cast<std::int32_t>(summary.first_object + position),
                         annotation.box ? std::optional(in_f32(*annotation.box)) : std::nullopt});
    }
    return objects;
  };
  const std::uint64_t share_of_memory = summary.kept ? 0 : summary.memory / summary.images.size();
  const LabelId id = has_file_for_each_image()
                         ? LabelId(without_extension(file_name_of(pairing_name(item).path)))
                         : summary.images[place.image].id;
  return {.labels = std::make_shared<Labels>(Labels{id, size, share_of_memory, read_objects})};
}

InputStamp AnnotationListing::stamp(std::size_t item) const {
  const Place& place = places_[item];
  const LabelFile no_file{.stamp = {"none"}};
  const LabelFile& file = place.file ? files()[*place.file] : no_file;
  InputStamp stamp{file.stamp.size_and_time, "", checksum(item)};
  if (stamp.size_and_time.empty()) return stamp;
  if (survey_.dataset_stamp) stamp.size_and_time += '+' + survey_.dataset_stamp->size_and_time;
  if (results_depend_on_position_) stamp.size_and_time += fmt::format("+{}", item);
  // These are not read in full for a checksum, so only the very same file counts as unchanged.
  for (const std::string* path : {&place.picture, &file.segment_png}) {
    if (path->empty()) continue;
    const InputStamp side = InputStamp::of_file(*path);
    stamp.size_and_time += fmt::format("+{}+{}", side.size_and_time, side.inode);
  }
  return stamp;
}

std::string AnnotationListing::checksum(std::size_t item) const {
  const std::optional<std::size_t> file = places_[item].file;
  if (!file) return {};
  return files()[*file].stamp.checksum + files()[*file].companions_checksum +
         survey_.dataset_stamp.value_or(InputStamp{}).checksum;
}

std::string AnnotationListing::naming_advice(std::size_t first, std::size_t second) const {
  const bool extensions_differ =
      extension_of(items[first].within.image) != extension_of(items[second].within.image);
  const std::optional<std::size_t> first_file = places_[first].file;
  const std::optional<std::size_t> second_file = places_[second].file;
  if (has_file_for_each_image() || !first_file || !second_file)
    return extensions_differ ? message("; `keep-extension` tells them apart") : "";
  const LabelId& first_id = files()[*first_file].images[places_[first].image].id;
  const LabelId& second_id = files()[*second_file].images[places_[second].image].id;
  if (names_by_id_ || first_id == second_id) {
    const bool needs_folders = first_file != second_file && (names_by_id_ || !extensions_differ);
    return needs_folders ? "; give each annotation file an output folder of its own" : "";
  }
  return message("; they are the images of ids {} and {}, which {}`name-by` id tells apart", first_id,
                 second_id, extensions_differ ? message("`keep-extension` or ") : "");
}

}  // namespace tensorprep
