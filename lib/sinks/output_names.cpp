#include "lib/sinks/output_names.hpp"

#include "lib/files/paths.hpp"
#include "lib/sinks/tensor_writer.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {

std::string member_key(std::string name) {
  std::replace(name.end() - std::ssize(file_name_of(name)), name.end(), '.', '_');
  return name;
}

bool is_frame_name(std::string_view stem) {
  const std::int64_t number = parse_integer(stem).value_or(-1);
  return number >= 0 && stem == fmt::format("{:06}", number);
}

std::optional<std::size_t> pack_number(std::string_view name) {
  const std::string_view stem = without_extension(name);
  return name.ends_with(".tar") && is_frame_name(stem) ? parse_integer(stem) : std::nullopt;
}

std::vector<std::string> output_suffixes(const ResultLayout& layout, const Destination& destination) {
  const Format format = destination.format;
  if (format == Format::png)
    return {layout.has_many_files ? numbered_suffix(layout, destination, 0) : ".png"};
  const std::string extension = format_extension(format);
  std::vector<std::string> suffixes{extension};
  for (std::size_t index = 1; !holds_many(format) && index < layout.arrays.size(); ++index) {
    suffixes.push_back(fmt::format(".{}{}", layout.arrays[index], extension));
  }
  return suffixes;
}

std::vector<std::string> output_files(const ResultLayout& layout, const Destination& destination) {
  if (destination.path == kStandardOutput || destination.is_archive) return {destination.path};
  std::vector<std::string> files = output_suffixes(layout, destination);
  for (std::string& file : files) file.insert(0, without_extension(destination.path));
  files.front() = destination.path;
  return files;
}

}  // namespace tensorprep
