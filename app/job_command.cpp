#include "app/job_command.hpp"

#include <malloc.h>

#include "app/console.hpp"
#include "app/reporter.hpp"
#include "lib/batch/manifest.hpp"
#include "lib/batch/signals.hpp"
#include "lib/common/parallel.hpp"
#include "lib/recipes/image/geometry.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

constexpr int kMaxThreads = 1024;
constexpr std::int64_t kMaxShards = 1 << 24;

DeviceChoice device_value(std::string_view text) {
  using Kind = DeviceChoice::Kind;
  if (text.starts_with("cuda:")) return {Kind::cuda, static_cast<int>(whole_number(text.substr(5), 0, 1023))};
  return {
      value_named(Names<Kind>{{"auto", Kind::automatic}, {"cpu", Kind::cpu}, {"cuda", Kind::cuda}}, text)};
}

Shard shard_value(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, '/');
  require(parts.size() == 2, "'{}' is not a share such as 0/8", text);
  const std::int64_t count = whole_number(parts[1], 1, kMaxShards);
  return {static_cast<std::size_t>(whole_number(parts[0], 0, count - 1)), static_cast<std::size_t>(count)};
}

/// Bytes, or a number before K, M, G or T, which are powers of 1024.
std::uint64_t byte_size_value(std::string_view text) {
  std::string digits = lower_case(text);
  for (const char optional_letter : {'b', 'i'}) {
    if (digits.ends_with(optional_letter)) digits.pop_back();
  }
  const std::size_t unit = digits.empty() ? std::string::npos : std::string_view("kmgt").find(digits.back());
  if (unit != std::string::npos) digits.pop_back();
  const double bytes =
      std::ldexp(parse_real<double>(trimmed(digits)).value_or(0), 10 * static_cast<int>(unit + 1));
  require(bytes >= 1 && bytes < 0x1p62, "'{}' is not a size such as 512M or 2G", text);
  return static_cast<std::uint64_t>(bytes);
}

/// Each item allocates and frees megabytes, and handing those back to the kernel costs more than filling
/// them. So each thread keeps some, in proportion to its share of the budget.
void keep_freed_memory(std::uint64_t budget) {
  const auto largest =
      static_cast<int>(std::clamp<std::uint64_t>(budget / thread_count() / 4, 128 << 10, 32 << 20));
  mallopt(M_MMAP_THRESHOLD, largest);
  mallopt(M_TRIM_THRESHOLD, 2 * largest);
}

Flag option_switch(std::string name, std::string help, bool& target, char letter = 0) {
  return for_the_run(switch_flag(std::move(name), std::move(help), target), letter);
}

std::vector<Flag> input_output_flags(RunOptions& options) {
  return {
      for_the_run(
          path_flag("output", "OUTPUT", "A folder; a .bin, .npy, .npz or .safetensors file; or - for stdout",
                    options.output),
          'o'),
      for_the_run(path_flag("list", "FILE", "Read inputs from FILE, one a line; - for stdin", options.list)),
      option_switch("null", "The list's names end with NUL", options.null_separated, '0'),
      for_the_run(
          path_flag("root", "FOLDER", "Name outputs by their input's path below FOLDER", options.root)),
      named_flag("format", "Of a folder's files", format_names(),
                 [&options](Format format) { options.format = format; }),
      option_switch("keep-extension", "Name outputs a.jpg.npy, not a.npy", options.keep_extension),
      option_switch("skip-failed", "Stack the inputs that worked even if others failed", options.skip_failed),
      option_switch("overwrite", "Replace a folder's results of other settings or other inputs",
                    options.overwrite),
      option_switch("no-manifest", "Write no manifest", options.no_manifest),
      option_switch("json", "Print this run's manifest to stdout", options.json)};
}

}  // namespace

Flag max_pixels_flag(std::int64_t& target) {
  return for_the_run(
      whole_flag("max-pixels", "Refuse images with more pixels (default 2^28)", target, 1, kMaxImagePixels));
}

void JobCommand::add_run_flags() {
  usages = {"INPUT [OUTPUT] [FLAGS]", "INPUT... -o OUTPUT [FLAGS]"};
  groups.push_back({"Inputs and outputs", input_output_flags(options_)});
  groups.push_back(
      {"Running",
       {{"device", "NAME", "auto (default), cpu, cuda or cuda:N",
         [this](std::string_view text) { options_.device = device_value(text); }, nullptr, 0, false,
         "auto cpu cuda"},
        for_the_run(
            whole_flag("jobs", "Threads (default: the cores this process may use)", threads, 1, kMaxThreads),
            'j'),
        {"memory", "SIZE", "Budget for data in flight (default 2G)",
         [this](std::string_view text) { options_.memory = byte_size_value(text); }},
        {"config", "FILE", "Read flags from a TOML file",
         [this](std::string_view path) { options_.side_inputs.emplace_back(path); }},
        option_switch("print-config", "Print the resolved settings as TOML, and stop", print_config_),
        option_switch("resume",
                      "Redo only outputs that are missing, of the wrong size, or whose input changed",
                      options_.resume),
        {"shard", "I/N", "Do share I, from 0, of N; then see tensorprep merge",
         [this](std::string_view text) { options_.shard = shard_value(text); }},
        option_switch("fail-fast", "Stop at the first failed input", options_.fail_fast),
        option_switch("strict", "Treat warnings as failures", options_.strict),
        option_switch("dry-run", "List what would be written, with sizes in bytes", options_.dry_run),
        option_switch("quiet", "Print only errors", quiet_, 'q'),
        option_switch("stats", "Print the device and the time of each stage", stats_)}});
}

void JobCommand::take_operands(const std::vector<std::string>& operands) {
  options_.inputs = operands;
  if (options_.list) options_.side_inputs.push_back(*options_.list);
  if (options_.output) return;
  const std::size_t max_inputs = options_.list ? 0 : 1;
  require<SettingError>(operands.size() <= max_inputs + 1, "with several inputs, name the output with -o");
  if (operands.size() <= max_inputs) return;
  options_.output = operands.back();
  options_.output_is_positional = true;
  options_.inputs.pop_back();
}

Warnings JobCommand::hints_of_idle_flags(const Destination& destination) const {
  const bool names_outputs = destination.is_folder || options_.output.value_or("") != destination.path;
  std::vector<IdleFlags> table{
      {"null", !options_.list, "without --list"},
      {"root", !destination.is_folder, "unless the output is a folder"},
      {"keep-extension", !names_outputs, "when OUTPUT names the file"},
      {"skip-failed", destination.is_folder, "in a folder, where the other inputs always go on"}};
  for (const IdleFlags& row : idle_flags(destination)) table.push_back(row);
  Warnings hints;
  for (const IdleFlags& row : table) {
    for (const std::string_view flag : split_words(row.names)) {
      if (row.are_idle && typed_flags.contains(flag)) hint(hints, "--{} has no effect {}", flag, row.reason);
    }
  }
  return hints;
}

int JobCommand::run(const std::vector<std::string>& operands) {
  blamed_as<SettingError>([this] { settle(); });
  Reporter reporter(options_, quiet_);
  for (const Warning& warning : warnings_) reporter.remark(warning);
  if (print_config_) {
    // These JSON values are TOML values too.
    for (const auto& [key, value] : settings_of(groups))
      print_output(fmt::format("{} = {}\n", key, value.text));
    return kDone;
  }
  take_operands(operands);
  keep_freed_memory(options_.memory);
  const Destination destination = resolve_destination(options_, output_defaults());
  for (const Warning& idle : hints_of_idle_flags(destination)) reporter.remark(idle);
  DevicePicker devices(options_);
  const std::unique_ptr<Job> job = make_job(destination);
  JsonObject recorded;
  for (const auto& [key, value] : settings_of(groups)) recorded.add(key, value);
  recorded.add("format", name_of(format_names(), destination.format)).add_all(job->traits.derived_settings);

  const RunSummary summary =
      run_job(*job, options_, destination, manifest_header(name, recorded), devices, reporter);
  reporter.summarise(*job, destination, summary);
  if (stats_) reporter.print_stats(*job, devices.describe(), summary);
  flush_output();
  end_if_stopped();
  // Every file is in place. Freeing a million items and the GPU's memory piece by piece would only take time.
  std::quick_exit(summary.failed == 0 ? kDone : kInputFailed);
}

}  // namespace tensorprep
