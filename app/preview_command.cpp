#include "app/console.hpp"
#include "app/image_flags.hpp"
#include "app/result_flags.hpp"
#include "app/warning_printer.hpp"
#include "lib/inspect/preview.hpp"
#include "lib/recipes/image/presets.hpp"

namespace tensorprep {
namespace {

class PreviewCommand : public Command {
 public:
  PreviewCommand() {
    name = "preview";
    description = "Draw a tensor, voxels, a mask or targets as a picture";
    usages = {"PATH OUT.png [FLAGS]"};
    examples = {"out.bin out.png", "scan.npz above.png",
                "theirs.npy theirs.png --preset torchvision --index 3"};
    Undoing& said = settings_.undoing;
    const auto number = [](std::optional<float>& target) {
      return [&target](std::string_view text) { target = static_cast<float>(real_number(text)); };
    };
    groups = {
        {"What to draw",
         {index_flag(settings_.index, "One picture of a batch or a folder, from 0, at full size"),
          array_flag(settings_.array)}},
        {"How an image tensor was made, if no manifest says",
         {named_flag("preset", "Its recipe", all_image_presets(),
                     [&said](const ImageSettings& preset) { said.preset = preset; }),
          {"divisor", "D", "y = (p / D - mean) / std", number(said.divisor)},
          {"multiplier", "F", "p * F instead", number(said.multiplier)},
          {"mean", "V[,V,V]", "In the tensor's channel order",
           [&said](std::string_view text) { said.mean = channel_values(text); }},
          {"std", "V[,V,V]", "The same", [&said](std::string_view text) { said.std = channel_values(text); }},
          named_flag("channels", "Of the tensor", channel_names(),
                     [&said](Channels channels) { said.channels = channels; }),
          named_flag("layout", "Of the tensor", layout_names(),
                     [&said](Layout layout) { said.layout = layout; })}},
        raw_flags(settings_.raw)};
  }

  int run(const std::vector<std::string>& operands) override {
    require<SettingError>(operands.size() == 2, "preview takes a PATH and OUT.png");
    check_picture_path(operands[1], std::span(operands).first(1));
    Warnings warnings;
    write_picture(operands[1], draw_preview(operands[0], settings_, warnings));
    print_warnings(warnings, operands[0]);
    return kDone;
  }

 private:
  PreviewSettings settings_;
};

}  // namespace

std::unique_ptr<Command> make_preview_command() { return std::make_unique<PreviewCommand>(); }

}  // namespace tensorprep
