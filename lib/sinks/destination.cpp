#include "lib/sinks/destination.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "lib/files/paths.hpp"
#include "lib/files/read_file.hpp"
#include "lib/sinks/ledger_files.hpp"
#include "lib/sinks/output_names.hpp"
#include "lib/sinks/tensor_writer.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

void refuse_likely_glob(const OutputOptions& options) {
  if (!options.output_is_positional || options.inputs.empty()) return;
  const std::string& output = *options.output;
  const std::string extension = lower_case(extension_of(output));
  const bool is_usual_input = extension == ".png" || extension == ".tar";
  const bool alike = is_usual_input || extension == lower_case(extension_of(options.inputs.front()));
  if (!alike || !status_of(output) || is_folder(output)) return;
  // Data sets keep their own `.jsonl` files beside pictures and shards.
  const bool has_manifest =
      is_usual_input ? !recorded_stack_files(output).empty() : status_of(output + ".jsonl").has_value();
  require<SettingError>(has_manifest, "{} exists and looks like a second input; name the output with -o",
                        output);
}

Format format_of_file(const std::string& path, const OutputOptions& options, const OutputDefaults& defaults) {
  const std::string extension = path == kStandardOutput ? "bin" : lower_case(extension_of(path).substr(1));
  for (const auto& [name, format] : format_names()) {
    if (name != extension || (format == Format::png && !defaults.makes_pictures)) continue;
    require<SettingError>(options.format.value_or(format) == format,
                          "`format` is for folders; {} is typed by its extension", path);
    return format;
  }
  fail<SettingError>("the output {} is not .bin, .npy, .npz{}{} or .safetensors; for a folder, end it with /",
                     path, defaults.makes_pictures ? ", .png" : "", defaults.one_file ? "" : ", .tar");
}

Destination name_destination(const OutputOptions& options, const OutputDefaults& defaults, bool one_input) {
  const Format format = options.format.value_or(defaults.format);
  std::string path = options.output.value_or(defaults.folder);
  require<SettingError>(!options.output || !path.empty(), "the output's name is empty");
  // WebDataset gives each array a member of its own.
  const Format of_members = options.format.value_or(holds_many(format) ? Format::npy : format);
  if (!path.empty()) {
    if (path == kStandardOutput ||
        (!path.ends_with('/') && !extension_of(path).empty() && !is_folder(path))) {
      if (lower_case(extension_of(path)) == ".tar" && !defaults.one_file)
        return {.path = path, .format = of_members, .is_archive = true};
      return {path, format_of_file(path, options, defaults), false, !one_input};
    }
    path = with_slash(path);
    if (!defaults.one_file)
      return {path, options.pack != 0 ? of_members : format, true, false, options.pack != 0};
  }
  require<SettingError>(one_input, "name an OUTPUT {}for these inputs", defaults.one_file ? "file " : "");
  const std::string_view name =
      options.standard_input ? kStandardInputStem : file_name_of(options.inputs.front());
  return {fmt::format("{}{}.{}", path, options.keep_extension ? name : without_archive_extension(name),
                      name_of(format_names(), format)),
          format};
}

}  // namespace

std::set<FileIdentity> earlier_outputs(const Destination& destination) {
  std::set<FileIdentity> files;
  const auto add = [&](const std::string& path) {
    if (const std::optional<FileStatus> status = status_of(path)) files.insert(status->identity);
  };
  const std::string& folder = destination.path;
  if (!destination.is_folder) {
    for (const std::string& path : recorded_stack_files(destination.path)) add(path);
    return files;
  }
  const Descriptor lock = lock_folder_to_read(folder);
  for (const LedgerFile& ledger : list_ledger_files(folder)) {
    add(folder + kLegendName);
    ledger.for_each_line([&](std::string_view line) {
      const RecordSummary record = LedgerLine(line).summary().value_or(RecordSummary{});
      for (const std::string& path : record.held_paths()) add(folder + path);
    });
  }
  return files;
}

Destination resolve_destination(const OutputOptions& options, const OutputDefaults& defaults) {
  require<SettingError>(!options.inputs.empty() || options.list, "name an INPUT, or give `list`");
  refuse_likely_glob(options);
  const bool one_input = !options.list && options.inputs.size() == 1 && !is_folder(options.inputs.front());
  Destination destination = name_destination(options, defaults, one_input);
  require<SettingError>(
      destination.format != Format::png || defaults.format == Format::png || defaults.makes_pictures,
      "only masks and images are written as png");
  require<SettingError>(options.pack == 0 || destination.is_folder,
                        "`pack` fills a folder with archives, and {} is one file", destination.path);
  require<SettingError>(
      !options.standard_input || (!options.resume && !options.shard && !options.dry_run),
      "`resume`, `shard` and `dry-run` need inputs that can be read twice, which standard input cannot");
  require<SettingError>(!options.standard_input || options.list != "-",
                        "standard input cannot be both an input and the `list`");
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

}  // namespace tensorprep
