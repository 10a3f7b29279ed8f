#pragma once

#include "app/flag_kinds.hpp"
#include "lib/common/warnings.hpp"
#include "lib/jobs/image_job.hpp"

namespace tensorprep {

/// One value for all channels, or one each.
std::array<float, 3> channel_values(std::string_view text);

inline Names<Channels> channel_names() {
  return {{"rgb", Channels::rgb}, {"bgr", Channels::bgr}, {"gray", Channels::gray}};
}
inline Names<Layout> layout_names() { return {{"nchw", Layout::nchw}, {"nhwc", Layout::nhwc}}; }

/// The flags of `letterbox` or of `normalize`, and the settings that they fill in.
class ImageFlags {
 public:
  explicit ImageFlags(Framing framing);
  ImageFlags(const ImageFlags&) = delete;
  ImageFlags& operator=(const ImageFlags&) = delete;

  /// Once every flag is applied. @throws Error if they contradict each other.
  void settle();

  ImageJobSettings settings;
  std::vector<FlagGroup> groups;
  std::vector<std::string> side_inputs;
  Warnings warnings;

 private:
  [[nodiscard]] bool pads() const { return framing_ == Framing::letterbox; }
  void set_size(Size size);
  Flag channel_flag(std::string flag_name, const std::string& help, std::array<float, 3>& target);
  std::vector<Flag> recipe_flags();
  std::vector<Flag> geometry_flags();
  std::vector<Flag> padding_flags();
  std::vector<Flag> cropping_flags();
  std::vector<Flag> value_flags();
  std::vector<Flag> file_flags();

  Framing framing_;
  std::optional<double> crop_share_;  // Applied last, so that it holds for whichever crop wins.
  ImageSettings& image_ = settings.image;
};

}  // namespace tensorprep
