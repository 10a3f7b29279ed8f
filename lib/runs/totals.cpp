#include "lib/runs/totals.hpp"

namespace tensorprep {

void Totals::add(const Result& result) {
  if (const auto* image = std::get_if<ImageReport>(&result.report)) ++images_[image->jpeg_route];
  if (const auto* cloud = std::get_if<CloudReport>(&result.report)) {
    ++clouds_;
    points_ += cloud->counts.points + cloud->cropped.value_or(0);
    kept_points_ += cloud->counts.kept;
  }
  if (const auto* mask = std::get_if<MaskReport>(&result.report)) {
    ++masks_;
    // An object is drawn as a target once for each of its boxes.
    drawn_objects_ += mask->targets ? result.arrays.front().info.shape[0] : mask->objects;
    skipped_objects_ += mask->skipped;
  }
}

std::string Totals::describe() const {
  if (clouds_ != 0) return fmt::format("{} of {} points kept", kept_points_, points_);
  return masks_ == 0 ? "" : fmt::format("{} objects drawn, {} skipped", drawn_objects_, skipped_objects_);
}

std::string Totals::describe_jpeg_routes() const {
  if (images_.empty()) return {};
  const auto count = [&](JpegRoute route) { return images_.contains(route) ? images_.at(route) : 0; };
  return fmt::format("JPEG files decoded: {} on the GPU, {} on the CPU, {} by libjpeg-turbo",
                     count(JpegRoute::gpu), count(JpegRoute::cpu), count(JpegRoute::libjpeg));
}

}  // namespace tensorprep
