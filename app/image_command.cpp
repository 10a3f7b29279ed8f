// `letterbox` and `normalize`: one pipeline with two sets of defaults.

#include "app/image_flags.hpp"
#include "app/job_command.hpp"

namespace tensorprep {
namespace {

class ImageCommand : public JobCommand {
 public:
  explicit ImageCommand(Framing framing) : flags_(framing) {
    groups = flags_.groups;
    add_run_flags();
  }

 private:
  void settle() override {
    flags_.settle();
    warnings() = flags_.warnings;
    options().side_inputs.insert(options().side_inputs.end(), flags_.side_inputs.begin(),
                                 flags_.side_inputs.end());
  }

  [[nodiscard]] OutputDefaults output_defaults() const override { return {Format::npy}; }
  [[nodiscard]] std::unique_ptr<Job> make_job(const Destination& destination) override {
    return make_image_job(flags_.settings, options(), destination);
  }

  [[nodiscard]] std::vector<IdleFlags> idle_flags(const Destination& destination) const override {
    const ImageSettings& image = flags_.settings.image;
    const bool resizes = image.size || image.short_side != 0;
    const bool stretches = image.size && image.framing == Framing::normalize;
    const bool is_pillows = image.filter == Filter::pil_bilinear || image.filter == Filter::pil_bicubic;
    return {{"filter resize-rounding no-upscale", !resizes, "without a resize; see --size and --short-side"},
            {"resize-rounding", stretches, "on a stretch to --size"},
            {"pillow", !resizes || !is_pillows, "without a resize by a pil filter"},
            {"crop-rounding", !image.crop, "without a crop"},
            {"divisor multiplier mean std reciprocal-std", image.dtype == DType::u8,
             "under --dtype u8, which is the pixels before conversion"},
            {"pad-to-largest", !destination.is_stack, "unless several images are stacked in one file"}};
  }

  ImageFlags flags_;
};

}  // namespace

std::unique_ptr<Command> make_letterbox_command() {
  auto command = std::make_unique<ImageCommand>(Framing::letterbox);
  command->name = "letterbox";
  command->description = "Fit images into a padded canvas, as detectors expect";
  command->examples = {"in.jpg out.bin", "photos/ tensors/ --size 1280x736 --dtype f16",
                       "photos/ calib.npy --preset ultralytics-val"};
  return command;
}

std::unique_ptr<Command> make_normalize_command() {
  auto command = std::make_unique<ImageCommand>(Framing::normalize);
  command->name = "normalize";
  command->description = "Resize, crop and normalize images, as classifiers expect";
  command->examples = {"in.jpg out.bin", "photos/ calib.npy --preset torchvision --dtype f16",
                       "in.jpg out.npy --from-hf preprocessor_config.json"};
  return command;
}

}  // namespace tensorprep
