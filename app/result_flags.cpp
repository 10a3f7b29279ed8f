#include "app/result_flags.hpp"

#include "app/signals.hpp"
#include "app/warning_printer.hpp"
#include "lib/codecs/image/png_writer.hpp"
#include "lib/files/atomic_file.hpp"
#include "lib/files/paths.hpp"
#include "lib/files/read_file.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

/// The path itself, or the result files of a folder or an archive. @throws Error if that has none.
std::vector<std::string> files_at(const std::string& path, Warnings& warnings) {
  if (!holds_files(path)) return {path};
  std::vector<std::string> files = ResultReader({}).list(path, true, warnings);
  require(!files.empty(), "{}: it holds no tensor or PNG files", path);
  for (std::string& file : files) file = path_below(path, file);
  return files;
}

}  // namespace

SettingGroup raw_flags(RawLayout& raw) {
  const auto set_shape = [&raw](std::string_view text) {
    std::string lengths = lower_case(text);
    std::replace(lengths.begin(), lengths.end(), 'x', ',');
    raw.shape.emplace();
    for (const std::string& length : comma_list(lengths))
      raw.shape->push_back(whole_number(length, 0, INT64_MAX / 2));
  };
  return {"A .bin without a manifest",
          {named_setting("dtype", "Its type (default f32)", element_names(),
                         [&raw](Element element) { raw.element = element; }),
           {"shape", "AxBx...", "Its shape, such as 1x3x640x640", set_shape}}};
}

Setting array_flag(std::optional<std::string>& name) {
  return unrecorded(path_setting("array", "NAME", "Only this array of a file that holds several", name));
}

Setting index_flag(std::optional<std::int64_t>& index, std::string help) {
  return {"index", "N", std::move(help),
          [&index](std::string_view text) { index = whole_number(text, 0, INT32_MAX); }};
}

Setting json_flag(bool& json) { return unrecorded(switch_setting("json", "Print JSON", json)); }

bool succeeds_for_each_file(std::span<const std::string> operands,
                            const std::function<void(const std::string&)>& step) {
  bool all_succeed = true;
  for (const std::string& operand : operands) {
    std::vector<std::string> files;
    Warnings warnings;
    all_succeed &= succeeds([&] { files = files_at(operand, warnings); });
    print_warnings(warnings);
    for (const std::string& path : files) all_succeed &= succeeds([&] { step(path); });
  }
  return all_succeed;
}

std::string place_text(const Difference::Place& place, Element got, const ResultArray& want) {
  std::string text;
  for (const auto& [axis, index] : place_of(want, place.index))
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", axis, index);
  return fmt::format("{}: {}, not {}", text.empty() ? "its one value" : text, value_text(place.got, got),
                     value_text(place.want, want.info.element));
}

void check_picture_path(const std::string& path, std::span<const std::string> inputs) {
  require<SettingError>(lower_case(extension_of(path)) == ".png", "the picture {} must be a .png", path);
  const std::optional<FileStatus> existing = status_of(path);
  for (const std::string& input : existing ? inputs : std::span<const std::string>()) {
    Warnings told_later;
    for (const std::string& file : files_at(input, told_later))
      require<SettingError>(status_of(file) != existing, "writing {} would replace the input {}", path, file);
  }
  // A pattern such as masks/*.png puts a result in the picture's place.
  require<SettingError>(!existing || ManifestIndex().find(path) == nullptr,
                        "writing {} would replace a result that a manifest lists", path);
}

void write_picture(const std::string& path, const Picture& picture) {
  const std::string png = encode_picture_png(picture.pixels.data(), picture.size, picture.format);
  catch_stop_signals();  // So that no temporary file is left behind.
  write_file(path, png);
  end_if_stopped();
}

}  // namespace tensorprep
