#include "lib/recipes/image/augmentation.hpp"

#include <cmath>

#include "lib/common/random.hpp"
#include "lib/recipes/setting_kinds.hpp"

namespace tensorprep {
namespace {

constexpr double kMinAspectRatio = 3.0 / 4;
constexpr double kMaxAspectRatio = 4.0 / 3;

/// The box of torchvision's RandomResizedCrop: a uniform share of the area, with an aspect ratio whose
/// logarithm is uniform. If ten such boxes do not fit, it is the largest central one of an allowed ratio.
Rect random_box(Size picture, const std::array<float, 2>& scale, RandomNumbers random) {
  constexpr int kAttempts = 10;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    const double area = 1.0 * picture.width * picture.height * random.uniform(scale[0], scale[1]);
    const double ratio = std::exp(random.uniform(std::log(kMinAspectRatio), std::log(kMaxAspectRatio)));
    const auto width = static_cast<int>(std::nearbyint(std::sqrt(area * ratio)));
    const auto height = static_cast<int>(std::nearbyint(std::sqrt(area / ratio)));
    if (width < 1 || height < 1 || width > picture.width || height > picture.height) continue;
    const auto top = static_cast<int>(random.below(picture.height - height + 1));
    return {static_cast<int>(random.below(picture.width - width + 1)), top, width, height};
  }
  const auto width =
      static_cast<int>(std::min<double>(picture.width, std::nearbyint(picture.height * kMaxAspectRatio)));
  const auto height =
      static_cast<int>(std::min<double>(picture.height, std::nearbyint(picture.width / kMinAspectRatio)));
  return {(picture.width - width) / 2, (picture.height - height) / 2, width, height};
}

Setting count_setting(std::string name, std::string help, std::int64_t& target) {
  Setting row = whole_setting(std::move(name), std::move(help), target, 0, INT64_MAX);
  row.get = [&target] { return to_json(target); };
  return added_after_1_0(row);
}

}  // namespace

std::vector<Setting> augmentation_settings(Augmentation& augmentation) {
  return {added_after_1_0(switch_setting(
              "random-crop", "Take a random box, as torchvision's RandomResizedCrop", augmentation.crops)),
          added_after_1_0(reals_setting("random-crop-scale", "MIN,MAX",
                                        "The box's share of the picture's area (default 0.08,1)",
                                        augmentation.crop_scale)),
          added_after_1_0(
              switch_setting("random-flip", "Mirror half of the rows, left for right", augmentation.flips)),
          count_setting("seed", "Of the random crops and flips (default 0)", augmentation.seed),
          count_setting("epoch", "Each epoch has other crops and flips (default 0)", augmentation.epoch)};
}

void augment(std::vector<Region>& regions, const ImageRecipeSettings& settings, Size picture,
             std::uint64_t position) {
  const Augmentation& augmentation = settings.augmentation;
  const auto numbers_for = [&](RandomUse use) {
    return RandomNumbers(use, augmentation.seed, augmentation.epoch, position);
  };
  if (augmentation.crops) {
    require(regions.empty(), "it has regions of its own, which `random-crop` would replace");
    // The box takes the place of a recipe's central crop, so it is stretched to that size.
    regions.push_back({random_box(picture, augmentation.crop_scale, numbers_for(RandomUse::crop)),
                       settings.views ? std::nullopt : settings.image.crop});
  }
  if (!augmentation.flips) return;
  if (regions.empty() && !settings.boxes) regions.emplace_back();
  RandomNumbers coin = numbers_for(RandomUse::flip);
  for (Region& region : regions) region.flip = region.flip != (coin.below(2) == 1);
}

}  // namespace tensorprep
