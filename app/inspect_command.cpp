#include "app/console.hpp"
#include "app/result_flags.hpp"
#include "lib/inspect/describe.hpp"
#include "lib/recipes/voxel/point_settings.hpp"
#include "lib/recipes/voxel/voxel_table.hpp"

namespace tensorprep {
namespace {

class InspectCommand : public Command {
 public:
  InspectCommand() {
    name = "inspect";
    description = "Describe a tensor, an image, a point cloud or an annotation file";
    usages = {"PATH... [FLAGS]"};
    examples = {"out.bin", "scan.pcd --preset kitti-second", "instances_val2017.json --json"};
    groups = {{"Report", {json_flag(json_)}},
              raw_flags(settings_.raw),
              {"A cloud's grid", cloud_.grid_settings()},
              {"A cloud's points", point_settings(cloud_.settings.reading)}};
    std::erase_if(groups[2].settings, [](const Setting& flag) { return flag.name.starts_with("max-"); });
    std::erase_if(groups[3].settings, [](const Setting& flag) { return flag.name == "label-field"; });
    for (SettingGroup& group : std::span(groups).last(2)) {
      for (Setting& flag : group.settings) flag = and_then(flag, [this] { settings_.is_cloud = true; });
    }
  }

  int run(const std::vector<std::string>& operands) override {
    require<SettingError>(!operands.empty(), "inspect takes a PATH");
    blamed_as<SettingError>([&] { cloud_.settle(); });
    settings_.cloud = cloud_.settings;
    ResultReader reader(settings_.raw);
    bool is_sound = true;
    const bool all_read = succeeds_for_each_file(operands, [&](const std::string& path) {
      is_sound &= print(path, describe_file(path, settings_, reader));
    });
    return all_read && is_sound ? kDone : kInputFailed;
  }

 private:
  [[nodiscard]] bool print(const std::string& path, const Description& found) const {
    if (json_) print_output(JsonObject().add_path("path", path).add_all(found.facts).json().text + '\n');
    if (!json_) print_output(printable(path) + '\n');
    for (const std::string& line : json_ ? std::span<const std::string>() : found.lines)
      print_output(fmt::format("  {}\n", printable(line)));
    return !found.has_faults;
  }

  InspectSettings settings_;
  VoxelTable cloud_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_inspect_command() { return std::make_unique<InspectCommand>(); }

}  // namespace tensorprep
