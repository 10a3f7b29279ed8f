#include "lib/inspect/causes.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "kernels/image/plan.hpp"

namespace tensorprep {
namespace {

/// A few steps of f32, since each operation rounds; one of a 16-bit type, which is rounded once.
double rounding_of(Element element) { return precision_of(element) * (info_of(element).bytes == 2 ? 1 : 4); }

template <class Holds>
bool holds_everywhere(const Rect& area, const Holds& holds) {
  for (int y = area.top; y < area.top + area.height; ++y) {
    for (int x = area.left; x < area.left + area.width; ++x) {
      if (!holds(x, y)) return false;
    }
  }
  return true;
}

double magnitude_of(const Planes& planes) {
  float largest = 0;
  for (const float value : planes.values)
    largest = std::isfinite(value) ? std::max(largest, std::abs(value)) : largest;
  return largest;
}

/// What is left within a border of the last pixel's colour, which is padding if there is any.
Rect picture_within(const Planes& planes) {
  const auto [width, height] = planes.axes.size;
  const auto is_padding = [&, last_x = width - 1, last_y = height - 1](const Rect& line) {
    return holds_everywhere(line, [&](int x, int y) {
      for (int channel = 0; channel < planes.axes.channels; ++channel) {
        if (planes.at(channel, x, y) != planes.at(channel, last_x, last_y)) return false;
      }
      return true;
    });
  };
  Rect rect{0, 0, width, height};
  while (rect.height > 0 && is_padding({0, rect.height - 1, width, 1})) --rect.height;
  while (rect.width > 0 && is_padding({rect.width - 1, 0, 1, height})) --rect.width;
  for (; rect.height > 0 && is_padding({0, rect.top, width, 1}); --rect.height) ++rect.top;
  for (; rect.width > 0 && is_padding({rect.left, 0, 1, height}); --rect.width) ++rect.left;
  return rect;
}

class Examination {
 public:
  Examination(const Planes& got, const Planes& want, Element coarser)
      : got_(got),
        want_(want),
        channels_(want.axes.channels),
        whole_{0, 0, want.axes.size.width, want.axes.size.height},
        rounding_(is_real(coarser) ? std::max(rounding_of(coarser), rounding_of(Element::f32)) : 0),
        noise_(rounding_ * magnitude_of(want)) {}

  /// Whether `area` of the wanted picture is found, moved by so much.
  [[nodiscard]] bool agrees(const Rect& area, int across = 0, int down = 0) const {
    return holds_everywhere(area, [&](int x, int y) {
      for (int channel = 0; channel < channels_; ++channel) {
        const float got = got_.at(channel, x + across, y + down);
        const float want = want_.at(channel, x, y);
        if (!(std::abs(got - want) <= noise_) && bits_of(got) != bits_of(want)) return false;
      }
      return true;
    });
  }
  [[nodiscard]] bool agrees() const { return agrees(whole_); }

  [[nodiscard]] std::optional<Cause> padding() const {
    const Rect picture = picture_within(want_);
    if (picture.width == 0 || (picture.width == whole_.width && picture.height == whole_.height) ||
        !agrees(picture))
      return std::nullopt;
    return Cause{"padding", fmt::format("only the padding differs, around a picture of {}x{} at {},{}; check "
                                        "the pad value, and whether it is normalized",
                                        picture.width, picture.height, picture.left, picture.top)};
  }

  [[nodiscard]] std::optional<Cause> shift() const {
    constexpr int kReach = 8;
    const Rect from = picture_within(want_);
    const Rect to = picture_within(got_);
    const auto moved = [](int across, int down) {
      return Cause{"shift", fmt::format("the picture is shifted by {} across and {} down; check the "
                                        "alignment, and how the padding or the crop is rounded",
                                        across, down)};
    };
    if (from.width == 0) return std::nullopt;
    if (from.width == to.width && from.height == to.height && (from.left != to.left || from.top != to.top) &&
        agrees(from, to.left - from.left, to.top - from.top))
      return moved(to.left - from.left, to.top - from.top);
    for (int distance = 1; distance <= 2 * kReach; ++distance) {
      for (int down = -kReach; down <= kReach; ++down) {
        for (int across = -kReach; across <= kReach; ++across) {
          const Rect shared{std::max(-across, 0), std::max(-down, 0), whole_.width - std::abs(across),
                            whole_.height - std::abs(down)};
          const bool is_most = 2 * shared.width > whole_.width && 2 * shared.height > whole_.height;
          if (std::abs(across) + std::abs(down) == distance && is_most && !agrees(shared) &&
              agrees(shared, across, down))
            return moved(across, down);
        }
      }
    }
    return std::nullopt;
  }

  /// One side has only values that a 16-bit type holds, and they are as near as that type's arithmetic leaves
  /// them.
  [[nodiscard]] std::optional<Cause> narrow_type() const {
    for (const DType dtype : {DType::f16, DType::bf16}) {
      const Element element = element_of(dtype);
      const auto is_narrow = [&](const Planes& planes) {
        return std::ranges::all_of(planes.values,
                                   [&](float value) { return value == stored_as(value, dtype); });
      };
      if (rounding_ >= rounding_of(element)) continue;
      const bool got_is_narrow = is_narrow(got_);
      if (got_is_narrow == is_narrow(want_)) continue;
      const bool are_levels = std::ranges::all_of((got_is_narrow ? got_ : want_).values,
                                                  [](float value) { return value == std::floor(value); });
      if (are_levels || !Examination(got_, want_, element).agrees()) continue;
      return Cause{std::string(info_of(element).name),
                   fmt::format("the {} values have passed through {}, though they are not stored in it",
                               got_is_narrow ? "first file's" : "wanted", info_of(element).name)};
    }
    return std::nullopt;
  }

  /// Pillow and torchvision round a resize's weights differently, which moves a few pixels by a level or two,
  /// up as often as down.
  [[nodiscard]] std::optional<Cause> other_backend() const {
    std::vector<float> steps;
    for (std::size_t at = 0; at < want_.values.size(); ++at) {
      const float step = got_.values[at] - want_.values[at];
      if (!(std::abs(step) <= noise_)) steps.push_back(step);
    }
    const auto rising =
        static_cast<std::size_t>(std::ranges::count_if(steps, [](float step) { return step > 0; }));
    const bool is_balanced = steps.size() >= 8 && 8 * std::min(rising, steps.size() - rising) >= steps.size();
    if (!is_balanced || steps.size() > want_.values.size() / 20) return std::nullopt;
    const double level = std::abs(std::ranges::min(steps, {}, [](float step) { return std::abs(step); }));
    // The channels' deviations, and so their levels, differ by a few percent.
    const auto is_one_or_two_levels = [&](float step) {
      const double levels = std::nearbyint(std::abs(step) / level);
      return levels <= 2 && std::abs(std::abs(step) - levels * level) <= levels * (0.06 * level + 2 * noise_);
    };
    if (level > magnitude_of(want_) / 32 || !std::ranges::all_of(steps, is_one_or_two_levels))
      return std::nullopt;
    return Cause{
        "backend",
        message("{:.2g}% of the values are a level or two apart, as between the Pillow and torchvision "
                "backends of "
                "Hugging Face's processors; see `hf-backend`, or the pil and torch filters",
                100.0 * static_cast<double>(steps.size()) / static_cast<double>(want_.values.size()))};
  }

  [[nodiscard]] std::optional<Cause> values() const {
    if (const std::vector<LineFit> lines = lines_between(false); !lines.empty()) return describe(lines);
    const std::vector<LineFit> lines = channels_ == 3 ? lines_between(true) : std::vector<LineFit>();
    if (lines.empty()) return std::nullopt;
    const bool is_all = std::all_of(lines.begin(), lines.end(), [&](const LineFit& line) {
      return std::abs(line.slope() - 1) < 1e-3 && std::abs(line.offset()) < 1e-3 * magnitude_of(want_);
    });
    return Cause{"channels",
                 fmt::format("the channels are swapped: RGB against BGR{}",
                             is_all ? "" : fmt::format("; once swapped back, {}", formula(lines)))};
  }

 private:
  /// Empty unless each channel is a straight function of its own in `want`, or of the opposite one.
  [[nodiscard]] std::vector<LineFit> lines_between(bool swapped) const {
    std::vector<LineFit> lines(channels_);
    const double got_noise = rounding_ * magnitude_of(got_);
    for (int channel = 0; channel < channels_; ++channel) {
      const int source = swapped ? 2 - channel : channel;
      LineFit& line = lines[channel];
      holds_everywhere(whole_, [&](int x, int y) {
        line.add(want_.at(source, x, y), got_.at(channel, x, y));
        return true;
      });
      const double allowed = 2 * (got_noise + noise_ * std::abs(line.slope())) + 1e-6;
      const auto is_on_line = [&](int x, int y) {
        return std::abs(line.slope() * want_.at(source, x, y) + line.offset() - got_.at(channel, x, y)) <=
               allowed;
      };
      if (line.slope() <= 0 || !holds_everywhere(whole_, is_on_line)) return {};
    }
    return lines;
  }

  static std::string formula(const std::vector<LineFit>& lines) {
    std::vector<double> slopes;
    std::vector<double> offsets;
    for (const LineFit& line : lines) {
      slopes.push_back(line.slope());
      offsets.push_back(std::abs(line.offset()) < 1e-5 * line.slope() ? 0 : line.offset());
    }
    return fmt::format("the values are {:.4g} times the wanted ones, plus {:.4g}", fmt::join(slopes, ", "),
                       fmt::join(offsets, ", "));
  }

  static Cause describe(const std::vector<LineFit>& lines) {
    const auto all_near = [&](double factor) {
      return std::all_of(lines.begin(), lines.end(),
                         [&](const LineFit& line) { return std::abs(line.slope() / factor - 1) < 1e-3; });
    };
    if (all_near(255) || all_near(1.0 / 255))
      return {"scale", fmt::format("a factor of 255: {}", formula(lines))};
    if (all_near(1))
      return {"offset", fmt::format("every value is shifted, as by another mean: {}", formula(lines))};
    return {"normalization", fmt::format("another mean, std or divisor: {}", formula(lines))};
  }

  const Planes& got_;
  const Planes& want_;
  int channels_;
  Rect whole_;
  double rounding_;
  double noise_;
};

}  // namespace

std::optional<Cause> layout_cause(const Planes& got, const Planes& want, Element coarser) {
  if (want.axes.channels == 1) return std::nullopt;
  for (const Layout layout : {Layout::nchw, Layout::nhwc}) {
    // Either file may be the one whose shape does not tell the truth.
    Planes as_got = got;
    Planes as_want = want;
    as_got.axes = want.axes;
    as_got.axes.layout = layout;
    as_want.axes.layout = layout == Layout::nchw ? Layout::nhwc : Layout::nchw;
    if (Examination(as_got, as_want, coarser).agrees())
      return Cause{"layout", layout == Layout::nchw ? "the layout is NCHW against NHWC"
                                                    : "the layout is NHWC against NCHW"};
  }
  return std::nullopt;
}

std::optional<Cause> cause_between(const Planes& got, const Planes& want, Element coarser) {
  const Examination examination(got, want, coarser);
  if (examination.agrees()) return std::nullopt;
  for (const auto look : {&Examination::narrow_type, &Examination::padding, &Examination::values,
                          &Examination::shift, &Examination::other_backend}) {
    if (std::optional<Cause> cause = (examination.*look)()) return cause;
  }
  return layout_cause(got, want, coarser);
}

std::optional<Cause> rounding_cause(const Difference& difference, Element coarser) {
  if (difference.largest > rounding_of(coarser) * difference.scale) return std::nullopt;
  return Cause{
      "rounding",
      fmt::format(
          "rounding in the last bits of {}: another order of operations, such as a product "
          "with 1/255 or 1/std, a fused multiply-add, a conversion, or the other Hugging Face backend",
          info_of(coarser).name)};
}

}  // namespace tensorprep
