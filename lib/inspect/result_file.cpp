#include "lib/inspect/result_file.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "lib/codecs/image/png.hpp"
#include "lib/files/paths.hpp"
#include "lib/files/read_file.hpp"
#include "lib/files/walk_folder.hpp"
#include "lib/sinks/ledger_files.hpp"
#include "lib/sinks/output_names.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

/// The arrays that follow a result's first.
constexpr auto kLaterArrays = std::to_array<std::string_view>(
    {"annotation_index", "boxes", "coords", "num_points", "num_voxels", "pixel_mask",
     // These are the names that Hugging Face's processors give.
     "batch_num_images", "grids", "image_grid_thw", "image_merge_sizes", "image_position_ids", "image_sizes",
     "num_crops", "num_patches", "num_soft_tokens_per_image", "original_sizes", "pixel_attention_mask",
     "reshaped_input_sizes", "spatial_shapes", "target_sizes"});

bool is_later_array(std::string_view name) {
  return std::find(kLaterArrays.begin(), kLaterArrays.end(), name) != kLaterArrays.end();
}

std::optional<Format> format_by_name(std::string_view path) {
  const std::string extension = lower_case(extension_of(path));
  if (extension == ".raw" || extension == ".dat") return Format::bin;
  for (const auto& [name, format] : format_names()) {
    if (!extension.empty() && extension.substr(1) == name) return format;
  }
  return std::nullopt;
}

Format format_of(const std::string& path) {
  const std::optional<Format> named = format_by_name(path);
  const auto [kind, description, is_certain] = recognise_file(path);
  if (kind == FileKind::npy) return Format::npy;
  if (kind == FileKind::png) return Format::png;
  require(!description.starts_with("a Git LFS"), "it is {}", description);
  if (named) return *named;
  if (kind == FileKind::zip) return Format::npz;
  require(description.empty(), "it is {}, not a tensor or a PNG mask", description);
  return Format::bin;
}

std::vector<StoredArray> open_as(Format format, const std::string& path,
                                 const std::optional<std::string>& wanted) {
  if (format == Format::npz) return open_npz(path, wanted);
  if (format == Format::safetensors) return open_safetensors(path);
  if (format == Format::png) return {held_in_memory(read_png_values(bytes_of_file(path).load().data))};
  return {format == Format::npy ? open_npy(path) : bytes_of_file(path)};
}

/// So that damage found while reading names its file too.
StoredArray naming_errors(const StoredArray& array, const std::string& path) {
  return {array.info, [open = array.open, path](std::uint64_t offset) -> ByteReader {
            return [read = explained(path, [&] { return open(offset); }), path](std::span<std::uint8_t> out) {
              explained(path, [&] { read(out); });
            };
          }};
}

std::string_view sibling_name(std::string_view path) {
  const std::string_view inner = extension_of(without_extension(path));
  return !inner.empty() && is_later_array(inner.substr(1)) ? inner.substr(1) : "";
}

std::string first_file_of(std::string_view sibling) {
  return fmt::format("{}{}", without_extension(without_extension(sibling)), extension_of(sibling));
}

bool has_voxel_counts(std::string_view first) {
  return size_at(fmt::format("{}.num_points{}", without_extension(first), extension_of(first))).has_value();
}

/// The later array that a file without a manifest holds, by its name; none if it holds a result of its own,
/// which shows in its having the type and rank of the first file's array, as no later array does.
std::string_view later_array_in(const std::string& path) {
  const std::string_view name = sibling_name(path);
  bool is_alike = false;
  if (!name.empty() && format_by_name(path) == Format::npy) {
    input_fault_of([&] {
      const ArrayInfo own = open_npy(path).info;
      const ArrayInfo first = open_npy(first_file_of(path)).info;
      is_alike = own.element == first.element && own.shape.size() == first.shape.size();
    });
  }
  if (!name.empty() && format_by_name(path) == Format::bin) {
    // A raw file shows only its size. Voxels of three values can be as long as their coordinates, but have
    // counts beside them too.
    const std::string first = first_file_of(path);
    const std::uint64_t size = size_at(path).value_or(0);
    is_alike = size != 0 && size == size_at(first) && !has_voxel_counts(first);
  }
  return is_alike ? "" : name;
}

void apply_type(const RawLayout& raw, const ArrayInfo* model, ResultArray& array) {
  if (!array.is_untyped) return;
  require(model != nullptr || raw.element || raw.shape,
          "{} has no header and no manifest; say what it holds with `dtype` and `shape`", array.path);
  const std::uint64_t bytes = array.info.bytes();
  ArrayInfo info{array.info.name, raw.element.value_or(model == nullptr ? Element::f32 : model->element)};
  info.shape = raw.shape.value_or(model == nullptr
                                      ? Shape{static_cast<std::int64_t>(bytes / info_of(info.element).bytes)}
                                      : model->shape);
  require(exact_bytes(info) == bytes,
          "{}: it has {} bytes, which is not {} of {}; `dtype` and `shape` say what it holds", array.path,
          bytes, shape_text(info.shape), info_of(info.element).name);
  array.info = std::move(info);
  array.is_untyped = false;
}

}  // namespace

Recognised recognise_file(const std::string& path) {
  const StoredArray file = bytes_of_file(path);
  return recognise(file.slice(0, std::min<std::int64_t>(file.info.shape[0], 512)).load().data.text());
}

std::string ResultArray::setting(const char* name) const {
  return settings && settings->contains(name) && settings->at(name).is_string()
             ? settings->at(name).get<std::string>()
             : "";
}

std::vector<ResultArray> ResultReader::open_loosely(const std::string& path, const RawLayout& raw) {
  const Format format = explained(path, [&] { return format_of(path); });
  const Recorded* recorded = manifests_.find(path);
  std::vector<ResultArray> arrays;
  for (const StoredArray& stored : explained(path, [&] { return open_as(format, path, wanted_); })) {
    ResultArray& array =
        arrays.emplace_back(ResultArray{naming_errors(stored, path), path, format, format == Format::bin,
                                        recorded == nullptr ? nullptr : recorded->settings});
    ArrayInfo& info = array.info;
    if (!holds_many(format))
      info.name = recorded == nullptr ? later_array_in(path) : recorded->arrays.front().name;
    const ArrayInfo* listed = nullptr;
    for (const ArrayInfo& entry : recorded == nullptr ? std::span<const ArrayInfo>() : recorded->arrays) {
      if (entry.name == info.name) listed = &entry;
    }
    if (array.is_untyped && (listed != nullptr || raw.shape)) apply_type(raw, listed, array);
    // Another program may have written the file since.
    if (listed != nullptr && format != Format::png && listed->shape != info.shape && !raw.shape)
      array.settings = nullptr;
    // NumPy has no bf16.
    const bool is_bf16 = listed != nullptr ? listed->element == Element::bf16 : raw.element == Element::bf16;
    if (is_bf16 && info.element == Element::u16 && format != Format::bin && format != Format::png)
      info.element = Element::bf16;
  }
  require(!arrays.empty(), "{}: it holds no arrays", path);
  std::stable_sort(arrays.begin(), arrays.end(),
                   [](const ResultArray& a, const ResultArray& b) { return a.info.name < b.info.name; });
  return arrays;
}

void ResultReader::give_type(ResultArray& array, const ArrayInfo* model) const {
  apply_type(raw_, model, array);
}

std::vector<ResultArray> ResultReader::open(const std::string& path) {
  std::vector<ResultArray> arrays = open_loosely(path);
  give_type(arrays.front(), nullptr);
  return arrays;
}

std::vector<ResultArray> ResultReader::open_with_siblings(const std::string& path) {
  std::vector<ResultArray> arrays = open_loosely(path);
  if (holds_many(arrays.front().format) || arrays.front().format == Format::png) return arrays;
  const bool is_recorded = arrays.front().settings != nullptr;
  for (const std::string_view name : kLaterArrays) {
    const std::string sibling = fmt::format("{}.{}{}", without_extension(path), name, extension_of(path));
    // One that the manifest leaves out is from an older result.
    if (size_at(sibling) && is_sibling(sibling) && (!is_recorded || manifests_.find(sibling) != nullptr))
      arrays.push_back(open_loosely(sibling, {}).front());
  }
  return arrays;
}

void give_usual_type(ResultArray& later, std::int64_t rows) {
  if (!later.is_untyped) return;
  ArrayInfo info{later.info.name, Element::i32};
  if (info.name == "boxes") info.element = Element::f32;
  if (info.name == "pixel_mask") info.element = Element::i64;
  const auto count = static_cast<std::int64_t>(later.info.bytes() / info_of(info.element).bytes);
  info.shape = rows != 0 && count % rows == 0 ? Shape{rows, count / rows} : Shape{count};
  apply_type({}, &info, later);
}

bool ResultReader::is_sibling(const std::string& path) {
  const std::optional<Format> format = format_by_name(path);
  if ((format != Format::bin && format != Format::npy) || sibling_name(path).empty() ||
      !size_at(first_file_of(path)))
    return false;
  const Recorded* recorded = manifests_.find(path);
  return recorded == nullptr ? !later_array_in(path).empty() : !recorded->is_first;
}

std::vector<std::string> ResultReader::list(const std::string& folder, bool siblings, Warnings& warnings) {
  std::vector<std::string> paths;
  const std::size_t prefix = path_below(folder, "").size();
  const auto add = [&](const std::string& path) {
    if (siblings || !is_sibling(path)) paths.push_back(path.substr(prefix));
  };
  const auto add_members = [&](const std::string& archive) {
    for (const std::string& name : explained(archive, [&] { return member_names(archive); })) {
      if (format_by_name(name) && !file_name_of(name).starts_with('.')) add(path_below(archive, name));
    }
  };
  if (is_archive(folder)) {
    add_members(folder);
    return paths;
  }
  // Of a folder's archives, only those that a run has packed are results.
  const auto found = [&](const std::string& path) {
    if (!pack_number(file_name_of(path))) return add(path);
    const std::string_view name = file_name_of(path);
    if (status_of(archive_mark_path(path.substr(0, path.size() - name.size()), name)) ||
        manifests_.lists_archive(path))
      return add_members(path);
    hint(warnings, "passed over {}, which no run has on record; name it to look inside", path);
  };
  walk_folder(
      folder,
      {.wants = [](std::string_view name) { return format_by_name(name) || pack_number(name); },
       .found = found,
       .unreadable = [](const std::string& path, const std::string& cause) { fail("{}: {}", path, cause); }},
      warnings);
  return paths;
}

const ResultArray* find_array(std::span<const ResultArray> arrays, std::string_view name) {
  const auto found = std::find_if(arrays.begin(), arrays.end(),
                                  [&](const ResultArray& array) { return array.info.name == name; });
  return found == arrays.end() ? nullptr : &*found;
}

const ResultArray& main_array(std::span<const ResultArray> arrays, const std::optional<std::string>& name) {
  if (const ResultArray* named = name ? find_array(arrays, *name) : nullptr) return *named;
  if (arrays.size() == 1 && arrays.front().info.name.empty()) return arrays.front();
  if (const ResultArray* pixels = name ? nullptr : find_array(arrays, "pixel_values")) return *pixels;
  std::vector<std::string_view> names;
  std::vector<const ResultArray*> leading;
  for (const ResultArray& array : arrays) {
    names.emplace_back(array.info.name);
    if (arrays.size() == 1 || !is_later_array(array.info.name)) leading.push_back(&array);
  }
  require<SettingError>(!name && leading.size() == 1, "{} holds {}; choose one with `array`",
                        arrays.front().path, fmt::join(names, ", "));
  return *leading.front();
}

}  // namespace tensorprep
