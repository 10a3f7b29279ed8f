#include "lib/batch/destination.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "lib/batch/ledger_files.hpp"
#include "lib/files/read_file.hpp"
#include "lib/sinks/tensor_writer.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

std::string_view file_name_of(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string format_extension(Format format) { return fmt::format(".{}", name_of(format_names(), format)); }

void refuse_likely_glob(const RunOptions& options) {
  if (!options.output_is_positional || options.inputs.empty()) return;
  const std::string& output = *options.output;
  const bool alike = lower_case(extension_of(output)) == lower_case(extension_of(options.inputs.front()));
  require<SettingError>(!alike || !status_of(output) || is_folder(output) || status_of(output + ".jsonl"),
                        "{} exists and looks like a second input; name the output with -o", output);
}

Format format_of_file(const std::string& path, const RunOptions& options) {
  const std::string extension = path == kStandardOutput ? "bin" : lower_case(extension_of(path).substr(1));
  for (const auto& [name, format] : format_names()) {
    if (name != extension || format == Format::png) continue;
    require<SettingError>(options.format.value_or(format) == format,
                          "`format` is for folders; {} is typed by its extension", path);
    return format;
  }
  fail<SettingError>("the output {} is not .bin, .npy, .npz or .safetensors; for a folder, end it with /",
                     path);
}

Destination name_destination(const RunOptions& options, const OutputDefaults& defaults, bool one_input) {
  const Format format = options.format.value_or(defaults.format);
  std::string path = options.output.value_or(defaults.folder);
  require<SettingError>(!options.output || !path.empty(), "the output's name is empty");
  if (!path.empty()) {
    if (path == kStandardOutput ||
        (!path.ends_with('/') && !extension_of(path).empty() && !is_folder(path))) {
      return {path, format_of_file(path, options), false, !one_input};
    }
    if (!path.ends_with('/')) path.push_back('/');
    if (!defaults.one_file) return {path, format, true};
  }
  require<SettingError>(one_input, "name an OUTPUT {}for these inputs", defaults.one_file ? "file " : "");
  const std::string_view name = file_name_of(options.inputs.front());
  return {fmt::format("{}{}.{}", path, options.keep_extension ? name : without_extension(name),
                      name_of(format_names(), format)),
          format};
}

void refuse_collisions(const Job& job, const std::vector<std::string>& suffixes, const std::string& folder) {
  std::vector<const Item*> sorted;
  for (const Item& item : job.items) {
    if (!item.name.empty()) sorted.push_back(&item);
  }
  const auto by_name = [](const Item* a, const Item* b) { return a->name < b->name; };
  if (!std::is_sorted(sorted.begin(), sorted.end(), by_name))
    std::stable_sort(sorted.begin(), sorted.end(), by_name);
  const auto refuse = [&](const Item& first, const Item& second) {
    std::string advice = job.naming_advice(&first - job.items.data(), &second - job.items.data());
    if (advice.empty() && extension_of(first.label()) != extension_of(second.label()))
      advice = message("; `keep-extension` tells them apart");
    fail<SettingError>("{} and {} would both be written to {}{}{}{}", first.label(), second.label(), folder,
                       second.name, suffixes.front(), advice);
  };
  const auto first_from = [&](const std::string& name) {
    const auto found = std::partition_point(sorted.begin(), sorted.end(),
                                            [&](const Item* item) { return item->name < name; });
    return found == sorted.end() ? nullptr : *found;
  };
  for (std::size_t index = 0; index + 1 < sorted.size(); ++index) {
    const Item& item = *sorted[index];
    if (!sorted[index + 1]->name.starts_with(item.name)) continue;
    if (sorted[index + 1]->name == item.name) refuse(item, *sorted[index + 1]);
    for (const std::string& suffix : suffixes) {
      const std::string stem = item.name + std::string(without_extension(suffix));
      const Item* other = suffix == suffixes.front() ? nullptr : first_from(stem);
      if (other != nullptr && other->name == stem) refuse(item, *other);
      other = first_from(item.name + suffix + '/');
      if (other != nullptr && other->name.starts_with(item.name + suffix + '/')) {
        fail<SettingError>("{}{}{} would be both the file of {} and the folder of {}", folder, item.name,
                           suffix, item.label(), other->label());
      }
    }
  }
}

/// A data set may have a file of its own under a name such as `classes.json`. Ours are known by their first
/// lines, which give the format's version.
void refuse_foreign_file(const std::string& path, std::string_view ours) {
  constexpr std::size_t kTellingBytes = 24;
  const std::optional<FileStatus> status = status_of(path);
  if (!status || status->size == 0) return;
  const MappedFile file = explained(path, [&] { return MappedFile(path); });
  require<SettingError>(
      file.text().starts_with(ours.substr(0, kTellingBytes)) || file.text().starts_with('\0'),
      "{} was not written by tensorprep; choose another folder, or give `overwrite`", path);
}

/// The inputs that an output could replace, by identity, so that links and other spellings count.
class InputGuard {
 public:
  InputGuard(const Job& job, const Destination& destination, const RunOptions& options) {
    const std::string extension = format_extension(destination.format);
    for (const std::string& path : options.side_inputs) add(path);
    for (const std::string& path : options.inputs) add(path);
    for (const Item& item : job.items) {
      if (lower_case(extension_of(item.input)) == extension || file_name_of(item.input) == kLegendName)
        add(item.input);
    }
  }

  [[nodiscard]] bool empty() const { return inputs_.empty(); }

  void check(const std::string& output) const {
    const std::optional<FileStatus> status = status_of(output);
    const auto input = status ? inputs_.find(status->identity) : inputs_.end();
    if (input != inputs_.end())
      fail<SettingError>("writing {} would replace the input {}", output, input->second);
  }

 private:
  void add(const std::string& path) {
    const std::optional<FileStatus> status = status_of(path);
    if (status && !status->is_folder) inputs_.emplace(status->identity, path);
  }

  std::map<FileIdentity, std::string_view> inputs_;
};

}  // namespace

std::string_view extension_of(std::string_view path) {
  const std::string_view name = file_name_of(path);
  const std::size_t dot = name.rfind('.');
  return dot == std::string_view::npos || dot == 0 || name == ".." ? "" : name.substr(dot);
}

Destination resolve_destination(const RunOptions& options, const OutputDefaults& defaults) {
  require<SettingError>(!options.inputs.empty() || options.list, "name an INPUT, or give `list`");
  refuse_likely_glob(options);
  const bool one_input = !options.list && options.inputs.size() == 1 && !is_folder(options.inputs.front());
  Destination destination = name_destination(options, defaults, one_input);
  require<SettingError>(destination.format != Format::png || defaults.format == Format::png,
                        "only masks are written as png");
  require<SettingError>(destination.is_folder || (!options.resume && !options.shard),
                        "`resume` and `shard` need a folder with a result for each input, and {} is one file",
                        destination.path);
  std::error_code absent;
  require<SettingError>(!std::filesystem::is_other(destination.path, absent),
                        "{} is a pipe or device, which cannot be replaced whole; - writes to standard output",
                        destination.path);
  require<SettingError>(!options.shard || !options.no_manifest,
                        "`shard` needs the manifest, by which merge knows that it is done");
  require<SettingError>(destination.path != kStandardOutput || !options.json,
                        "`json` and the output - would both use standard output");
  return destination;
}

std::vector<std::string> output_suffixes(const Job::Traits& traits, Format format) {
  if (format == Format::png) return {traits.numbers_files ? numbered_suffix(1) : ".png"};
  const std::string extension = format_extension(format);
  std::vector<std::string> suffixes{extension};
  for (std::size_t index = 1; !holds_many(format) && index < traits.arrays.size(); ++index) {
    suffixes.push_back(fmt::format(".{}{}", traits.arrays[index], extension));
  }
  return suffixes;
}

std::vector<std::string> output_files(const Job::Traits& traits, const Destination& destination) {
  if (destination.path == kStandardOutput) return {destination.path};
  std::vector<std::string> files = output_suffixes(traits, destination.format);
  for (std::string& file : files) file.insert(0, without_extension(destination.path));
  files.front() = destination.path;
  return files;
}

void check_output_names(const Job& job, const Destination& destination, const RunOptions& options) {
  const InputGuard guard(job, destination, options);
  if (!destination.is_folder) {
    for (const std::string& file : output_files(job.traits, destination)) guard.check(file);
    return guard.check(destination.path + ".jsonl");
  }
  const std::vector<std::string> suffixes = output_suffixes(job.traits, destination.format);
  refuse_collisions(job, suffixes, destination.path);
  guard.check(manifest_path(destination.path, kWholeScope));
  for (const auto& [name, text] : job.traits.folder_files) {
    const std::string path = destination.path + name;
    if (!would_change(path, text)) continue;
    guard.check(path);
    if (!options.overwrite) refuse_foreign_file(path, text);
  }
  if (guard.empty()) return;
  for (const Item& item : job.items) {
    for (const std::string& suffix : suffixes) guard.check(destination.path + item.name + suffix);
  }
}

}  // namespace tensorprep
