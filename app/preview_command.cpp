#include "app/result_flags.hpp"
#include "app/warning_printer.hpp"
#include "lib/inspect/preview.hpp"
#include "lib/recipes/image/image_table.hpp"
#include "lib/recipes/image/presets.hpp"
#include "lib/recipes/voxel/point_settings.hpp"

namespace tensorprep {
namespace {

class PreviewCommand : public Command {
 public:
  PreviewCommand() {
    name = "preview";
    description = "Draw a tensor, a cloud, voxels, a mask, targets or regions as a picture";
    usages = {"PATH OUT.png [FLAGS]", "MASK OUT.png --over PICTURE [FLAGS]"};
    examples = {"out.bin out.png",
                "scan.npz above.png",
                "tile.laz above.png",
                "theirs.npy theirs.png --preset torchvision --index 3",
                "aerial.tif slices.png --tile 640",
                "masks/ sheet.png --over pictures/"};
    groups = {{"What to draw",
               {index_flag(settings_.index, "One picture of a batch or a folder, from 0, at full size"),
                array_flag(settings_.array),
                unrecorded(path_setting(
                    "over", "PICTURE",
                    "Lay masks over this picture, folder of pictures or image tensor, with a legend",
                    settings_.over))}},
              {"How an image tensor was made, if no manifest says", undoing_flags()},
              {"The regions to outline, if PATH is a picture", flags_of(kRegionSettings, settings_.regions)},
              {"How to read PATH as a point cloud", cloud_flags()},
              raw_flags(settings_.raw)};
  }

  int run(const std::vector<std::string>& operands) override {
    require<SettingError>(operands.size() == 2, "preview takes a PATH and OUT.png");
    check_picture_path(operands[1], std::span(operands).first(1));
    blamed_as<SettingError>([&] { settle_point_settings(settings_.cloud); });
    settings_.drawing = operands[1];
    Warnings warnings;
    write_picture(operands[1], draw_preview(operands[0], settings_, warnings));
    print_warnings(warnings, operands[0]);
    return kDone;
  }

 private:
  std::vector<Setting> undoing_flags() {
    Undoing& said = settings_.undoing;
    Names<Preset> presets = presets_of(Framing::letterbox);
    std::ranges::copy(presets_of(Framing::normalize), std::back_inserter(presets));
    std::vector<Setting> flags{named_setting(
        "preset", "Its recipe", presets, [&said](const Preset& preset) { said.preset = preset.settings; })};
    std::ranges::move(flags_of(kUndoneSettings, said.settings), std::back_inserter(flags));
    return flags;
  }

  std::vector<Setting> cloud_flags() {
    std::vector<Setting> flags;
    for (const Setting& flag : point_settings(settings_.cloud)) {
      if (flag.name == "fields" || flag.name.starts_with("point-"))
        flags.push_back(and_then(flag, [this] { settings_.is_cloud = true; }));
    }
    return flags;
  }

  /// The image jobs' own rows check each value. It is kept as text, since it applies on top of a preset or of
  /// each file's manifest.
  std::vector<Setting> flags_of(std::span<const char* const> names, SettingTexts& texts) {
    std::vector<Setting> flags;
    for (const char* setting : names) {
      Setting& flag = flags.emplace_back(*find_setting(table_.groups, setting));
      flag.set = [&texts, setting, check = flag.set](std::string_view text) {
        check(text);
        texts[setting] = text;
      };
    }
    return flags;
  }

  ImageTable table_{Framing::normalize};
  PreviewSettings settings_;
};

}  // namespace

std::unique_ptr<Command> make_preview_command() { return std::make_unique<PreviewCommand>(); }

}  // namespace tensorprep
