// Each rule keeps its reference's order of operations, because a last bit can move a side by a whole patch.

#include "lib/recipes/image/size_rules.hpp"

#include <cmath>

#include "lib/recipes/image/geometry.hpp"

namespace tensorprep {
namespace {

template <class Change>
RealSize each_side(RealSize size, const Change& change) {
  return {change(size.width), change(size.height)};
}

double area(RealSize size) { return size.width * size.height; }
double shorter(RealSize size) { return std::min(size.width, size.height); }
double longer(RealSize size) { return std::max(size.width, size.height); }

double up_to(double side, double multiple) { return std::ceil(side / multiple) * multiple; }
double down_to(double side, double multiple) { return std::floor(side / multiple) * multiple; }
double nearest_to(double side, double multiple) { return std::nearbyint(side / multiple) * multiple; }

RealSize scaled_down(RealSize size, double scale) {
  return each_side(size, [&](double side) { return std::floor(side * scale); });
}

RealSize target_of(const ImageSettings& settings) { return real_size(settings.size.value_or(Size{})); }

/// What the settings would resize to without a rule, under this framing.
template <Framing kFraming>
RealSize usual_size(ImageSettings settings, RealSize source) {
  settings.framing = kFraming;
  return real_size(resized_size(settings, whole_size(source)));
}

template <Framing kFraming>
RealSize usual_in_multiples(const RuleCall& call, const ImageSettings& settings, RealSize source) {
  return each_side(usual_size<kFraming>(settings, source), [&](double side) {
    return std::max(up_to(down_to(side, call.real("down")), call.real("up")), call.real("min"));
  });
}

/// As DETR's, except that an upright picture is resized even if its width stays the same.
RealSize yolos(const RuleCall& call, const ImageSettings& settings, RealSize source) {
  RealSize size = usual_size<Framing::normalize>(settings, source);
  if (settings.max_side != 0 && source.width < source.height &&
      source.height / source.width * settings.short_side > settings.max_side)
    size.height = std::floor(settings.max_side * source.width / source.height * source.height / source.width);
  return each_side(size, [&](double side) { return down_to(side, call.real("down")); });
}

RealSize vilt(const RuleCall& call, const ImageSettings& settings, RealSize source) {
  const double short_side = settings.short_side;
  const double cap = std::floor(1333.0 / 800 * short_side);
  const double long_side = longer(source) * (short_side / shorter(source));
  const double scale = long_side > cap ? cap / long_side : 1;
  const RealSize size =
      source.height < source.width ? RealSize{long_side, short_side} : RealSize{short_side, long_side};
  return each_side(size,
                   [&](double side) { return down_to(std::floor(side * scale + 0.5), call.real("down")); });
}

RealSize torchvision_detection(const RuleCall& /*call*/, const ImageSettings& settings, RealSize source) {
  const double scale = settings.short_side / shorter(source);
  return scaled_down(source,
                     settings.max_side == 0 ? scale : std::min(scale, settings.max_side / longer(source)));
}

RealSize idefics2(const RuleCall& /*call*/, const ImageSettings& settings, RealSize source) {
  const bool is_too_long = settings.max_side != 0 && longer(source) > settings.max_side;
  return each_side(is_too_long ? with_long_side(source, settings.max_side) : source,
                   [&](double side) { return std::max<double>(side, settings.short_side); });
}

RealSize pixtral(const RuleCall& call, const ImageSettings& settings, RealSize source) {
  const RealSize target = target_of(settings);
  const double ratio = std::max({source.width / target.width, source.height / target.height, 1.0});
  return {up_to(std::floor(source.width / ratio), call.real("patch-width")),
          up_to(std::floor(source.height / ratio), call.real("patch-height"))};
}

RealSize dpt(const RuleCall& call, const ImageSettings& settings, RealSize source) {
  RealSize scale{target_of(settings).width / source.width, target_of(settings).height / source.height};
  if (call.whole("keep-ratio") != 0)
    scale.width = scale.height =
        std::abs(1 - scale.width) < std::abs(1 - scale.height) ? scale.width : scale.height;
  return each_side({scale.width * source.width, scale.height * source.height},
                   [&](double side) { return nearest_to(side, call.real("multiple")); });
}

/// timm's ResizeKeepRatio, which either covers the target or fits into it.
RealSize timm(const RuleCall& call, const ImageSettings& settings, RealSize source) {
  const RealSize ratios{source.width / target_of(settings).width, source.height / target_of(settings).height};
  const double ratio = call.whole("fit") != 0 ? longer(ratios) : shorter(ratios);
  return each_side(source, [&](double side) { return std::nearbyint(side / ratio); });
}

/// Qwen2-VL's `smart_resize`. The limits count the pixels of all frames.
RealSize within_pixel_limits(const RuleCall& call, RealSize source, double frames = 1) {
  constexpr int kMaxAspect = 200;
  require(longer(source) / shorter(source) <= kMaxAspect,
          "one side is more than {} times the other, which this model's processor refuses", kMaxAspect);
  const double multiple = call.real("multiple");
  const RealSize rounded = each_side(source, [&](double side) { return nearest_to(side, multiple); });
  if (frames * area(rounded) > call.real("max")) {
    const double ratio = std::sqrt(frames * area(source) / call.real("max"));
    return each_side(source,
                     [&](double side) { return std::max(multiple, down_to(side / ratio, multiple)); });
  }
  if (frames * area(rounded) >= call.real("min")) return rounded;
  const double scale = std::sqrt(call.real("min") / (frames * area(source)));
  return each_side(source, [&](double side) { return up_to(side * scale, multiple); });
}

RealSize qwen2_vl(const RuleCall& call, const ImageSettings& /*settings*/, RealSize source) {
  return within_pixel_limits(call, source);
}

RealSize glm4v(const RuleCall& call, const ImageSettings& /*settings*/, RealSize source) {
  const double scale = call.real("multiple") / shorter(source);
  return within_pixel_limits(call, scale > 1 ? scaled_down(source, scale) : source, call.real("frames"));
}

RealSize paddleocr_vl(const RuleCall& call, const ImageSettings& /*settings*/, RealSize source) {
  const double least = call.real("multiple");
  if (source.height < least) source = {std::nearbyint(source.width * least / source.height), least};
  if (source.width < least) source = {least, std::nearbyint(source.height * least / source.width)};
  return within_pixel_limits(call, source);
}

/// The largest scale that gives at most `count` patches, as far as the reference's bisection finds it.
RealSize siglip2(const RuleCall& call, const ImageSettings& /*settings*/, RealSize source) {
  constexpr double kPrecision = 1e-5;
  const double patch = call.real("patch");
  const auto scaled = [&](double scale) {
    return each_side(source, [&](double side) { return up_to(side * scale, patch); });
  };
  double fitting = kPrecision / 10;
  for (double too_large = 100; too_large - fitting >= kPrecision;) {
    const double scale = (fitting + too_large) / 2;
    (area(scaled(scale)) <= call.real("count") * patch * patch ? fitting : too_large) = scale;
  }
  return scaled(fitting);
}

RealSize gemma4(const RuleCall& call, const ImageSettings& /*settings*/, RealSize source) {
  const double token = call.real("token");
  const double scale = std::sqrt(call.real("count") * token * token / area(source));
  const RealSize size = each_side(source, [&](double side) { return down_to(scale * side, token); });
  if (shorter(size) != 0) return size;
  const double strip = std::min(std::floor(longer(source) / shorter(source)), call.real("count")) * token;
  return size.height == 0 ? RealSize{strip, token} : RealSize{token, strip};
}

RealSize kimi(const RuleCall& call, const ImageSettings& /*settings*/, RealSize source) {
  const double patch = call.real("patch");
  const double longest = call.real("side") * patch;
  const RealSize grid =
      each_side(source, [&](double side) { return std::max(1.0, std::floor(side / patch)); });
  const double scale = std::min({1.0, std::sqrt(call.real("count") / area(grid)), longest / longer(source)});
  return each_side(scaled_down(source, scale), [&](double side) { return std::clamp(side, 1.0, longest); });
}

RealSize paddleocr(const RuleCall& call, RealSize source, double scale) {
  constexpr double kMultiple = 32;
  RealSize size = scaled_down(source, scale);
  const double cap = call.real("cap");
  if (cap != 0 && longer(size) > cap) size = scaled_down(size, cap / longer(size));
  return each_side(size, [&](double side) { return std::max(nearest_to(side, kMultiple), kMultiple); });
}

RealSize paddleocr_max(const RuleCall& call, const ImageSettings& /*settings*/, RealSize source) {
  return paddleocr(call, source, std::min(call.real("side") / longer(source), 1.0));
}

RealSize paddleocr_min(const RuleCall& call, const ImageSettings& /*settings*/, RealSize source) {
  return paddleocr(call, source, std::max(call.real("side") / shorter(source), 1.0));
}

RealSize paddleocr_long(const RuleCall& call, const ImageSettings& /*settings*/, RealSize source) {
  return paddleocr(call, source, call.real("side") / longer(source));
}

}  // namespace

const Names<SizeRule>& size_rules() {
  static const Names<SizeRule> rules{
      {"multiple", {"down=1,up=1,min=0", Target::any, usual_in_multiples<Framing::normalize>}},
      {"fit", {"down=1,up=1,min=0", Target::size, usual_in_multiples<Framing::letterbox>}},
      {"dpt", {"multiple=1,keep-ratio=0", Target::size, dpt}},
      {"gemma4", {"token=48,count=280", Target::none, gemma4}},
      {"glm4v", {"multiple=28,min=12544,max=11760000,frames=2", Target::none, glm4v}},
      {"idefics2", {"", Target::short_side, idefics2}},
      {"kimi", {"patch=14,count=16384,side=512", Target::none, kimi}},
      {"paddleocr-long", {"side=960,cap=0", Target::none, paddleocr_long}},
      {"paddleocr-max", {"side=960,cap=0", Target::none, paddleocr_max}},
      {"paddleocr-min", {"side=736,cap=0", Target::none, paddleocr_min}},
      {"paddleocr-vl", {"multiple=28,min=147456,max=2359296", Target::none, paddleocr_vl}},
      {"pixtral", {"patch-width=16,patch-height=16", Target::size, pixtral}},
      {"qwen2-vl", {"multiple=28,min=3136,max=12845056", Target::none, qwen2_vl}},
      {"siglip2", {"patch=16,count=256", Target::none, siglip2}},
      {"timm", {"fit=0", Target::size, timm}},
      {"torchvision-detection", {"", Target::short_side, torchvision_detection}},
      {"vilt", {"down=32", Target::short_side, vilt}},
      {"yolos", {"down=16", Target::short_side, yolos}}};
  return rules;
}

Size size_by_rule(const RuleCall& call, const ImageSettings& settings, Size source) {
  return whole_size(value_named(size_rules(), call.name).apply(call, settings, real_size(source)));
}

RealSize with_long_side(RealSize size, double side) {
  const double aspect = size.width / size.height;
  if (size.width >= size.height) return {side, std::floor(side / aspect)};
  return {std::floor(side * aspect), side};
}

Size whole_size(RealSize size) {
  require(shorter(size) >= 1 && longer(size) <= kLongestSide, "it would be resized to {:.0f}x{:.0f} pixels",
          size.width, size.height);
  return {static_cast<int>(size.width), static_cast<int>(size.height)};
}

}  // namespace tensorprep
