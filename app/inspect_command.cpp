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
    description = "Describe a tensor, an image, masks, a point cloud or an annotation file";
    usages = {"PATH... [FLAGS]"};
    examples = {"out.bin", "masks/", "scan.pcd --preset kitti-second", "instances_val2017.json --json"};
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
    MaskReader masks(reader.manifests());
    bool is_sound = true;
    for (const std::string& operand : operands) is_sound &= inspect(operand, reader, masks);
    return is_sound ? kDone : kInputFailed;
  }

 private:
  /// Prints the description of a file, or of each file of a folder and then of the classes of all its masks.
  bool inspect(const std::string& operand, ResultReader& reader, MaskReader& masks) const {
    const bool has_many = holds_files(operand);
    bool is_sound = true;
    ClassCounts all;
    std::size_t other_files = 0;
    // Programs rely on one line of JSON for each file, so the last line waits for the folder's sums.
    std::optional<JsonObject> last;
    const auto print_last = [&] {
      if (json_ && last) print_output(last->json().text + '\n');
    };
    const bool all_read = succeeds_for_each_file({&operand, 1}, [&](const std::string& path) {
      Description found = describe_file(path, settings_, reader, masks);
      if (found.classes.masks() != 0) {
        const Description classes = describe_classes(found.classes);
        found.facts.add_all(classes.facts);
        if (!has_many) found.lines.insert(found.lines.end(), classes.lines.begin(), classes.lines.end());
      }
      all.add(found.classes);
      other_files += found.classes.masks() == 0 ? 1 : 0;
      is_sound &= !found.has_faults;
      print_text(path, found.lines);
      print_last();
      last = JsonObject().add_path("path", path).add_all(found.facts);
    });
    if (has_many && all.masks() != 0 && last) {
      Description sums = describe_classes(all);
      if (other_files != 0) sums.lines.push_back("not counted as masks: " + counted(other_files, "file"));
      print_text(fmt::format("{}: {} of {}", operand, counted(all.masks(), "mask"),
                             counted(all.total().images, "image")),
                 sums.lines);
      last->add(
          "folder",
          JsonObject().add_path("path", operand).add_all(sums.facts).add("other_files", other_files).json());
    }
    print_last();
    return all_read && is_sound;
  }

  void print_text(const std::string& heading, const std::vector<std::string>& lines) const {
    if (json_) return;
    print_output(printable(heading) + '\n');
    for (const std::string& line : lines) print_output(fmt::format("  {}\n", printable(line)));
  }

  InspectSettings settings_;
  VoxelTable cloud_;
  bool json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_inspect_command() { return std::make_unique<InspectCommand>(); }

}  // namespace tensorprep
