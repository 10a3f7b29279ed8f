// The four jobs' commands: their operands, and the flags of a run. What a job does is in the library.

#include "app/command.hpp"
#include "app/console.hpp"
#include "app/process.hpp"
#include "app/reporter.hpp"
#include "app/signals.hpp"
#include "lib/common/machine.hpp"
#include "lib/recipes/setting_kinds.hpp"
#include "lib/recipes/voxel/voxel_table.hpp"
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

Setting option_switch(std::string name, std::string help, bool& target, char letter = 0) {
  return unrecorded(switch_setting(std::move(name), std::move(help), target), letter);
}

std::vector<Setting> input_output_flags(RunOptions& options, bool writes_png) {
  Names<Format> formats = format_names();
  std::erase_if(formats,
                [&](const Named<Format>& format) { return format.value == Format::png && !writes_png; });
  return {
      unrecorded(path_setting(
                     "output", "OUTPUT",
                     fmt::format("A folder; a .bin, .npy, .npz, .safetensors{} or .tar file; or - for stdout",
                                 writes_png ? ", .png" : ""),
                     options.output),
                 'o'),
      unrecorded(
          path_setting("list", "FILE", "Read inputs from FILE, one a line; - for stdin", options.list)),
      option_switch("null", "The list's names end with NUL", options.null_separated, '0'),
      unrecorded(
          path_setting("root", "FOLDER", "Name outputs by their input's path below FOLDER", options.root)),
      named_setting("format", "Of a folder's files or an archive's members", formats,
                    [&options](Format format) { options.format = format; }),
      unrecorded(whole_setting("pack", "Fill the folder with tar archives of N inputs each", options.pack, 1,
                               INT32_MAX)),
      option_switch("keep-extension", "Name outputs a.jpg.npy, not a.npy", options.keep_extension),
      option_switch("skip-failed", "Stack the inputs that worked even if others failed", options.skip_failed),
      option_switch("overwrite", "Replace a folder's results of other settings or other inputs",
                    options.overwrite),
      option_switch("no-manifest", "Write no manifest", options.no_manifest),
      option_switch("json", "Print this run's manifest to stdout", options.json)};
}

class JobCommand : public Command {
 public:
  JobCommand(std::unique_ptr<Job> job, std::string command_name, std::string summary,
             std::vector<std::string> uses)
      : job_(std::move(job)) {
    name = std::move(command_name);
    description = std::move(summary);
    examples = std::move(uses);
    groups = job_->table().groups;
    add_run_flags();
  }

  int run(const std::vector<std::string>& operands) override;

 private:
  void add_run_flags();
  void take_operands(const std::vector<std::string>& operands);

  std::unique_ptr<Job> job_;
  RunOptions options_;
  bool print_config_ = false;
  bool quiet_ = false;
  bool stats_ = false;
};

void JobCommand::add_run_flags() {
  usages = {"INPUT [OUTPUT] [FLAGS]", "INPUT... -o OUTPUT [FLAGS]"};
  groups.push_back({"Inputs and outputs", input_output_flags(options_, job_->writes_png())});
  groups.push_back(
      {"Running",
       {{"device", "NAME", "auto (default), cpu, cuda or cuda:N",
         [this](std::string_view text) { options_.device = device_value(text); }, nullptr, 0, false,
         "auto cpu cuda"},
        unrecorded(whole_setting("jobs", "Threads (default: the cores this process may use)", threads, 1,
                                 kMaxThreads),
                   'j'),
        {"memory", "SIZE", "Budget for data in flight (default 2G, or a quarter of a tighter limit)",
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
  const std::optional<std::string> own_input = job_->own_input();
  const std::size_t max_inputs = options_.list || own_input ? 0 : 1;
  if (own_input) {
    require<SettingError>(!options_.list && operands.size() <= (options_.output ? 0 : 1),
                          "{} takes the place of INPUT and `list`, so name only the OUTPUT", *own_input);
  }
  if (!options_.output && operands.size() > max_inputs) {
    require<SettingError>(operands.size() == max_inputs + 1, "with several inputs, name the output with -o");
    options_.output = operands.back();
    options_.output_is_positional = true;
    options_.inputs.pop_back();
  }
  for (std::size_t input = 0; input < std::min(options_.inputs.size(), operands_among_flags); ++input) {
    if (options_.inputs[input] != "-") continue;
    require<SettingError>(!options_.standard_input, "standard input can be read only once");
    options_.standard_input = input;
  }
  if (own_input) options_.inputs = {*own_input};
}

int JobCommand::run(const std::vector<std::string>& operands) {
  SettingsTable& table = job_->table();
  table.chosen = typed_flags;
  blamed_as<SettingError>([&] { table.settle(); });
  Reporter reporter(options_, quiet_);
  for (const Warning& warning : table.warnings) reporter.remark(warning);
  if (print_config_) {
    if (!operands.empty()) job_->take_defaults_from(operands.front());
    // These JSON values are TOML values too.
    for (const auto& [key, value] : recorded_settings(table.groups))
      print_output(fmt::format("{} = {}\n", key, value.text));
    return kDone;
  }
  take_operands(operands);
  options_.side_inputs.insert(options_.side_inputs.end(), table.side_inputs.begin(), table.side_inputs.end());
  options_.threads = threads;
  if (options_.memory == 0) options_.memory = default_memory_budget();
  tune_allocator(options_.memory, threads);

  Run job_run(*job_, name, options_, reporter);
  const RunSummary summary = job_run.execute();
  reporter.summarise(summary);
  if (stats_) reporter.print_stats(job_run.describe_devices(), summary);
  flush_output();
  end_if_stopped();
  // Every file is in place. Freeing a million items and the GPU's memory piece by piece would only take time.
  std::quick_exit(summary.failed == 0 ? kDone : kInputFailed);
}

std::unique_ptr<Command> job_command(std::unique_ptr<Job> job, std::string name, std::string description,
                                     std::vector<std::string> examples) {
  return std::make_unique<JobCommand>(std::move(job), std::move(name), std::move(description),
                                      std::move(examples));
}

}  // namespace

std::unique_ptr<Command> make_letterbox_command() {
  return job_command(make_letterbox_job(), "letterbox",
                     "Fit images into a padded canvas, as detectors expect",
                     {"in.jpg out.bin", "photos/ tensors/ --size 1280x736 --dtype f16",
                      "photos/ calib.npy --preset ultralytics-val"});
}

std::unique_ptr<Command> make_normalize_command() {
  return job_command(make_normalize_job(), "normalize",
                     "Resize, crop and normalize images, as classifiers expect",
                     {"in.jpg out.bin", "photos/ calib.npy --preset torchvision --dtype f16",
                      "in.jpg out.npy --from-hf preprocessor_config.json"});
}

std::unique_ptr<Command> make_voxelize_command() {
  std::unique_ptr<Command> command = job_command(
      make_voxelize_job(), "voxelize", "Group point clouds into voxels or pillars, as spconv does",
      {"scan.pcd", "velodyne/ voxels/ --preset kitti-second --features mean",
       "velodyne/ voxels/ --kitti-calib calib/ --kitti-images image_2/",
       "--nuscenes nuscenes/v1.0-mini voxels/ --preset nuscenes-centerpoint",
       "scan.pcd out.npz --range auto --voxel-size 0.1"});
  command->usages.emplace_back("--sweeps FILE|--nuscenes TABLES OUTPUT [FLAGS]");
  command->make_appendix = describe_voxel_presets;
  return command;
}

std::unique_ptr<Command> make_masks_command() {
  return job_command(make_masks_job(), "masks",
                     "Draw COCO, YOLO, labelme and other labels as masks, as their own tools do",
                     {"instances_val2017.json masks/", "ann.json masks/ --mode instance --letterbox 640",
                      "labels/ masks.npy --from yolo --images images/ --names data.yaml --letterbox 640",
                      "ann.json targets.npz --mode targets"});
}

}  // namespace tensorprep
