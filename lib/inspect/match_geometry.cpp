#include <algorithm>
#include <cmath>
#include <set>

#include "lib/inspect/placement_judge.hpp"
#include "lib/recipes/image/presets.hpp"
#include "lib/recipes/image/size_rules.hpp"

namespace tensorprep {
namespace {

constexpr int kLongestSearchedSide = 4096;
constexpr std::array kRoundings{Rounding::down, Rounding::even, Rounding::half_up, Rounding::up};
constexpr std::array kCropRoundings{Rounding::even, Rounding::down, Rounding::toward_zero};

/// The sides that models are usually given. Those of the tensors themselves are tried too.
constexpr std::array kUsualSides{224, 256, 288, 378, 384, 448, 512, 518, 640, 800, 980, 1024, 1333, 1540};

/// The calls that are in common use. They are preferred to the other rules, which are tried with their
/// defaults.
constexpr std::array kUsualCalls{"multiple:up=32",
                                 "multiple:up=16",
                                 "multiple:up=14",
                                 "multiple:down=32",
                                 "multiple:down=16",
                                 "multiple:down=14",
                                 "dpt:multiple=14,keep-ratio=1",
                                 "dpt:multiple=16,keep-ratio=1",
                                 "dpt:multiple=32,keep-ratio=1",
                                 "fit:min=14",
                                 "pixtral:patch-width=14,patch-height=14",
                                 "pixtral:patch-width=28,patch-height=28",
                                 "qwen2-vl",
                                 "qwen2-vl:max=1003520",
                                 "qwen2-vl:min=200704,max=1003520",
                                 "qwen2-vl:multiple=32,min=65536,max=16777216",
                                 "siglip2:count=576",
                                 "siglip2:count=1024",
                                 "timm:fit=1"};

class Search {
 public:
  explicit Search(std::span<const Reading> readings)
      : judges_(readings.begin(), readings.end()), canvas_(judges_.front().canvas) {}

  /// Settings that place every picture as earlier ones did are passed over, so simpler ones must come first.
  void consider(const ImageSettings& image, const RuleCall& size_rule = {}) try {
    const MatchSettings settings{image, size_rule};
    std::vector<Placement> places;
    std::vector<int> key{image.framing == Framing::letterbox ? 1 : 0};
    for (const PlacementJudge& judge : judges_) {
      const Placement& place = places.emplace_back(settings.place(judge.source));
      if (place.canvas != judge.canvas) return;
      key.insert(key.end(), {place.resized.width, place.resized.height, place.left, place.top});
    }
    if (!seen_.insert(key).second) return;
    double misfit = 0;
    for (std::size_t index = 0; index < places.size(); ++index)
      misfit += judges_[index].misfit_of(places[index]);
    found_.push_back({misfit / static_cast<double>(places.size()), settings});
  } catch (const Error&) {
    return;  // They make a side too long or too short.
  }

  void try_letterboxes() {
    const int longest = std::max(canvas_.width, canvas_.height);
    const int shortest = std::min(canvas_.width, canvas_.height);
    for (const int stride : {0, 32, 64, 16, 8, 128, 14, 28, 4, 2}) {
      ImageSettings settings{.framing = Framing::letterbox, .size = canvas_, .stride = stride};
      try_placings(settings);
      for (const int side : {longest, 640, 1280}) {
        settings.size = Size{side, side};
        try_placings(settings);
      }
      settings.size.reset();
      try_placings(settings);
      for (int less = 0; less <= stride && less < shortest; ++less) {
        settings.short_side = shortest - less;
        settings.max_side = 0;
        try_placings(settings);
      }
      for (int less = 0; less <= stride && less < longest; ++less) {
        settings.short_side = settings.max_side = longest - less;
        try_placings(settings);
      }
    }
  }

  void try_crops() {
    consider({});
    consider({.size = canvas_});
    for (const Rounding crop_rounding : kCropRoundings)
      consider({.crop = canvas_, .crop_rounding = crop_rounding});
    const int longest = std::min(4 * std::max(canvas_.width, canvas_.height), kLongestSearchedSide);
    for (int side = std::max(std::min(canvas_.width, canvas_.height) / 2, 1); side <= longest; ++side) {
      for (const Rounding rounding : kRoundings)
        try_crop_roundings({.short_side = side, .resize_rounding = rounding});
      try_crop_roundings({.size = Size{side, side}});
    }
  }

  /// A stretch to any size before the crop: on a coarse grid, and then around the best of that.
  void try_stretched_crops() {
    constexpr int kSteps = 40;
    const Size step{std::max(canvas_.width / kSteps, 1), std::max(canvas_.height / kSteps, 1)};
    const auto try_around = [&](Size centre, Size stride, Size reach) {
      for (int y = -reach.height; y <= reach.height; ++y) {
        for (int x = -reach.width; x <= reach.width; ++x)
          try_crop_roundings({.size = Size{std::max(centre.width + x * stride.width, 1),
                                           std::max(centre.height + y * stride.height, 1)}});
      }
    };
    try_around({canvas_.width * 3 / 2, canvas_.height * 3 / 2}, step, {kSteps * 5 / 8, kSteps * 5 / 8});
    for (int round = 0; round < 2 && !found_.empty(); ++round) {
      const MatchSettings& best = std::ranges::min_element(found_, {}, &Geometry::misfit)->settings;
      try_around(best.place(judges_.front().source).resized, {1, 1},
                 {std::min(step.width + 2, 24), std::min(step.height + 2, 24)});
    }
  }

  /// Sizes that differ from picture to picture, by a short side with a cap or by a model's own rule.
  void try_size_rules() {
    std::set<int> sides(kUsualSides.begin(), kUsualSides.end());
    for (const PlacementJudge& judge : judges_) sides.insert({judge.canvas.width, judge.canvas.height});
    try_rule({}, Target::short_side, sides);
    const Names<std::string_view> defaults = defaults_of(size_rules());
    for (const char* text : kUsualCalls) {
      const RuleCall call = parse_call(text, defaults);
      try_rule(call, value_named(size_rules(), call.name).target, sides);
    }
    for (const auto& [name, rule] : size_rules()) try_rule(parse_call(name, defaults), rule.target, sides);
  }

  std::vector<Geometry> ranked() && {
    std::ranges::stable_sort(found_, {}, &Geometry::misfit);
    return std::move(found_);
  }

 private:
  void try_rule(const RuleCall& call, Target target, const std::set<int>& sides) {
    if (target == Target::none || target == Target::any) try_frames({}, call);
    for (const int side : sides) {
      if (target == Target::size) try_frames({.size = Size{side, side}}, call);
      if (target != Target::short_side && target != Target::any) continue;
      try_frames({.short_side = side}, call);
      for (auto cap = sides.lower_bound(side); cap != sides.end(); ++cap)
        try_frames({.short_side = side, .max_side = *cap}, call);
    }
  }

  /// The resized picture as it is, cropped, or padded to a stride.
  void try_frames(ImageSettings settings, const RuleCall& call) {
    for (const Rounding rounding : kRoundings) {
      settings.resize_rounding = rounding;
      consider(settings, call);
      ImageSettings framed = settings;
      framed.crop = canvas_;
      consider(framed, call);
      framed = settings;
      framed.framing = Framing::letterbox;
      framed.align = Alignment::top_left;
      framed.stride = 32;
      consider(framed, call);
    }
  }

  void try_placings(ImageSettings settings) {
    for (const bool upscale : {true, false}) {
      for (const Alignment align : {Alignment::center, Alignment::top_left}) {
        for (const Rounding rounding : kRoundings) {
          settings.upscale = upscale;
          settings.align = align;
          settings.resize_rounding = rounding;
          consider(settings);
        }
      }
    }
  }

  void try_crop_roundings(ImageSettings settings) {
    settings.crop = canvas_;
    for (const Rounding rounding : kCropRoundings) {
      settings.crop_rounding = rounding;
      consider(settings);
    }
  }

  std::vector<PlacementJudge> judges_;
  Size canvas_;  // The first tensor's, around which the search goes.
  std::set<std::vector<int>> seen_;
  std::vector<Geometry> found_;
};

}  // namespace

std::vector<Geometry> rank_geometries(std::span<const Reading> readings) {
  Search search(readings);
  for (const auto& [name, preset] : all_image_presets()) search.consider(preset);
  search.try_letterboxes();
  search.try_crops();
  search.try_size_rules();
  search.try_stretched_crops();
  return std::move(search).ranked();
}

}  // namespace tensorprep
