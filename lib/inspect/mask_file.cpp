#include "lib/inspect/mask_file.hpp"

#include "lib/files/paths.hpp"
#include "lib/inspect/difference.hpp"
#include "lib/sinks/output_names.hpp"
#include "lib/text/json_document.hpp"

namespace tensorprep {
namespace {

/// Null if the document is another program's.
std::shared_ptr<const MaskLegend> parse_legend(const nlohmann::json& document) try {
  if (!document.contains("format") || !document.contains("pixels")) return nullptr;
  MaskLegend legend{document.at("pixels") == "class", document.at("pixels") == "foreground",
                    document.at("background").get<std::int64_t>()};
  if (document.value("ignore", nlohmann::json()).is_number_integer()) legend.ignore = document.at("ignore");
  for (const nlohmann::json& entry : document.at("classes")) {
    if (!entry.at("value").is_number_integer()) continue;
    std::string& names = legend.names[entry.at("value").get<std::int64_t>()];
    names += (names.empty() ? "" : ", ") + entry.at("name").get<std::string>();
  }
  return std::make_shared<const MaskLegend>(std::move(legend));
} catch (const nlohmann::json::exception&) {
  fail("its list of classes is damaged");
}

/// What a run's mode implies, for masks whose legend was not kept.
std::shared_ptr<const MaskLegend> legend_of_mode(const ResultArray& array) {
  const std::string mode = array.setting("mode");
  MaskLegend legend{mode == "semantic", mode == "binary" || mode == "objects"};
  if (array.settings && array.settings->contains("background") &&
      array.settings->at("background").is_number_integer())
    legend.background = array.settings->at("background");
  if (!legend.is_binary) legend.ignore = array.info.element == Element::u8 ? UINT8_MAX : UINT16_MAX;
  return std::make_shared<const MaskLegend>(std::move(legend));
}

PixelClass class_of_instance(const nlohmann::json& instances, std::size_t index) try {
  const nlohmann::json& instance = instances.at(index);
  PixelClass found{.name = instance.at("class").is_null() ? "unknown class"
                                                          : instance.at("class").get<std::string>()};
  if (instance.at("value").is_number_integer()) found.value = instance.at("value");
  return found;
} catch (const nlohmann::json::exception&) {
  fail("its record does not describe object {}", index + 1);
}

}  // namespace

std::int64_t Mask::value_of(const std::uint8_t* pixel) const {
  const long double value = exact_value_at(pixel, values.info.element);
  return static_cast<std::int64_t>(std::min<long double>(value, INT64_MAX));
}

PixelClass Mask::class_of(std::int64_t value) const {
  using Role = PixelClass::Role;
  if (value == (legend ? legend->background : 0)) return {Role::background, value, "background"};
  if (!legend) return {Role::undeclared, value};
  if (value == legend->ignore) return {Role::ignore, value, "ignore"};
  if (legend->holds_classes)
    return {Role::object, value, legend->names.contains(value) ? legend->names.at(value) : ""};
  if (!record || !record->fields->contains("instances"))
    return {Role::object, value, legend->is_binary ? "foreground" : ""};
  // Where each object has a mask of its own, the mask's place in the record tells which one it is.
  return class_of_instance(record->fields->at("instances"), legend->is_binary ? record->object : value - 1);
}

std::optional<ImageAxes> mask_axes_of(const ResultArray& array) {
  if (array.is_untyped || is_real(array.info.element) || !array.setting("channels").empty())
    return std::nullopt;
  ArrayInfo info = array.info;
  // A last axis of up to four values holds a picture's channels. Any other array of three axes is a stack.
  const bool has_channels = info.shape.size() == 3 && info.shape[2] <= 4 && info.name != "mask";
  if (has_channels && info.shape[2] != 1) return std::nullopt;
  if (!has_channels && (info.name.empty() || array.format == Format::png)) info.name = "mask";
  const std::optional<ImageAxes> axes = image_axes_of(info);
  return axes && axes->channels == 1 ? axes : std::nullopt;
}

Mask MaskReader::mask_at(const ResultArray& array, const ImageAxes& axes, std::int64_t row) {
  const Recorded* recorded = manifests_.find(array.path);
  // Another program may have written the file since.
  if (recorded != nullptr && (recorded->rows.empty() || recorded->arrays.front().shape != array.info.shape))
    recorded = nullptr;
  Mask mask{image_of(array, axes, row), axes.size, legend_of(array, recorded)};
  if (recorded != nullptr) mask.record = manifests_.record_of(*recorded, row);
  return mask;
}

std::shared_ptr<const MaskLegend> MaskReader::legend_of(const ResultArray& array, const Recorded* recorded) {
  const std::string& owner = recorded == nullptr ? array.path : recorded->manifest->path;
  const std::string folder = owner.substr(0, owner.size() - file_name_of(owner).size());
  const std::string& key = recorded == nullptr ? folder : owner;
  if (legends_.contains(key)) return legends_[key];
  // The manifest and the legend of a single output, such as an archive, are named after it.
  const std::string output(without_extension(owner));
  const bool is_single = recorded != nullptr && status_of(output);
  const std::string file = (is_single ? output + '.' : folder) + kLegendName;
  std::shared_ptr<const MaskLegend> legend;
  if (recorded != nullptr && recorded->manifest->fields.contains("classes")) {
    legend = explained(owner, [&] { return parse_legend(recorded->manifest->fields.at("classes")); });
  } else if (status_of(file)) {
    const auto fault =
        input_fault_of([&] { legend = parse_legend(parse_json_document(read_file(file).text())); });
    // Beside another program's masks, a file of this name may be anything.
    require(!fault || recorded == nullptr, "{}: {}", file, fault.value_or(""));
  }
  return legends_[key] = legend || recorded == nullptr ? legend : legend_of_mode(array);
}

}  // namespace tensorprep
