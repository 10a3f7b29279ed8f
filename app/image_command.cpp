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
  [[nodiscard]] std::unique_ptr<Job> make_job(const Destination& destination) const override {
    return make_image_job(flags_.settings, options(), destination);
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
