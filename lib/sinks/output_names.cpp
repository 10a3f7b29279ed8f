#include "lib/sinks/output_names.hpp"

#include "lib/files/paths.hpp"
#include "lib/sinks/tensor_writer.hpp"

namespace tensorprep {

std::vector<std::string> output_suffixes(const ResultLayout& layout, Format format) {
  if (format == Format::png) return {layout.has_many_files ? numbered_suffix(1) : ".png"};
  const std::string extension = format_extension(format);
  std::vector<std::string> suffixes{extension};
  for (std::size_t index = 1; !holds_many(format) && index < layout.arrays.size(); ++index) {
    suffixes.push_back(fmt::format(".{}{}", layout.arrays[index], extension));
  }
  return suffixes;
}

std::vector<std::string> output_files(const ResultLayout& layout, const Destination& destination) {
  if (destination.path == kStandardOutput) return {destination.path};
  std::vector<std::string> files = output_suffixes(layout, destination.format);
  for (std::string& file : files) file.insert(0, without_extension(destination.path));
  files.front() = destination.path;
  return files;
}

}  // namespace tensorprep
