#include "lib/inspect/describe.hpp"

#include "lib/codecs/file_kind.hpp"
#include "lib/codecs/image/image_file.hpp"
#include "lib/files/paths.hpp"
#include "lib/files/read_file.hpp"
#include "lib/inspect/difference.hpp"
#include "lib/inspect/statistics.hpp"
#include "lib/sources/file_part.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

Json describe_array(const ResultArray& array, std::vector<std::string>& lines) {
  const ArrayInfo& info = array.info;
  const Statistics found = statistics_of(array);
  const std::uint64_t finite = info.count() - found.nans - found.infinities;
  const auto mean = static_cast<double>(found.sum / finite);
  const auto number = [&](long double value) {
    return Json{finite == 0 ? "null" : value_text(value, info.element)};
  };
  std::string line = fmt::format("{}{}{} {}", info.name, info.name.empty() ? "" : ": ",
                                 info_of(info.element).name, shape_text(info.shape));
  if (finite != 0)
    line += fmt::format(", from {} to {}, mean {:.6g}", number(found.min).text, number(found.max).text, mean);
  if (finite != info.count()) line += fmt::format(", {} NaN, {} infinite", found.nans, found.infinities);
  lines.push_back(line);
  JsonObject facts;
  facts.add("name", info.name).add("dtype", info_of(info.element).name).add("shape", info.shape);
  return facts.add("min", number(found.min))
      .add("max", number(found.max))
      .add("mean", mean)
      .add("nan", found.nans)
      .add("infinite", found.infinities)
      .json();
}

void add_arrays(const std::vector<ResultArray>& arrays, MaskReader& masks, Description& description) {
  description.facts.add("arrays", to_json(arrays, [&](const ResultArray& array) {
                          return describe_array(array, description.lines);
                        }));
  // The file itself is sound, so a damaged record or legend does not fail it.
  if (const auto fault = input_fault_of([&] { description.classes = count_classes(arrays, masks); })) {
    description.facts.add("classes_error", *fault);
    description.lines.push_back("hint: its classes are not counted: " + *fault);
  }
}

Description describe_image(const std::string& path) {
  const FilePart part(path);
  const ImageReading reading{.loader = Loader::opencv, .apply_exif = true};
  const ImageHeader header = read_image_header(FileView(part), reading);
  const Bytes file = read_whole(part);
  Warnings warnings;
  warn_of_further_pictures(file, reading, warnings);
  decode_image(file, header, reading, warnings);
  const std::string_view known = recognise(file.text()).description;
  const std::string_view format = known.empty() ? "TGA" : split(known, ' ')[1];
  const Size stored = header.stored;
  const Size upright = header.size();
  Description description;
  description.facts.add("kind", "image")
      .add("format", format)
      .add("size", std::array{stored.width, stored.height});
  description.facts.add("orientation", header.orientation)
      .add("upright_size", std::array{upright.width, upright.height});
  description.lines = {fmt::format("{} image of {}x{}, orientation {}", format, stored.width, stored.height,
                                   header.orientation)};
  if (header.orientation != 1)
    description.lines[0] += fmt::format(": {}x{} when upright", upright.width, upright.height);
  description.add_warnings(warnings);
  return description;
}

}  // namespace

void Description::add_warnings(const Warnings& warnings) {
  facts.add("warnings", warning_texts(warnings));
  for (const Warning& warning : warnings)
    lines.push_back(fmt::format("{}: {}", warning.level(), warning.text));
}

Description describe_file(const std::string& path, const InspectSettings& settings, ResultReader& reader,
                          MaskReader& masks) {
  const FileKind kind = explained(path, [&] { return recognise_file(path).kind; });
  const std::string extension = lower_case(extension_of(path));
  const bool is_tensor =
      extension == ".safetensors" || extension == ".npz" || kind == FileKind::zip || kind == FileKind::npy ||
      (extension == ".bin" ? reader.is_described(path) : settings.raw.element || settings.raw.shape);
  Description description;
  if ((is_tensor && !settings.is_cloud) || member_path(path)) {
    description.facts.add("kind", "tensor");
    add_arrays(reader.open(path), masks, description);
    return description;
  }
  const bool is_guess = extension == ".bin" && !settings.is_cloud;
  const std::string guess = message("taken for a point cloud; for a tensor, give `dtype` and `shape`");
  description = explained(is_guess ? fmt::format("{} ({})", path, guess) : path, [&] {
    if (extension == ".bin" || extension == ".pcd" || settings.is_cloud || kind == FileKind::pcd ||
        kind == FileKind::ply || kind == FileKind::las || kind == FileKind::unread_cloud)
      return describe_cloud(path, settings.cloud);
    return kind == FileKind::json || extension == ".json" ? describe_annotations(path) : describe_image(path);
  });
  if (is_guess) description.lines.push_back(guess);
  if (kind == FileKind::png) add_arrays(reader.open(path), masks, description);
  return description;
}

}  // namespace tensorprep
