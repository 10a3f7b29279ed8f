#include "lib/inspect/match.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>

#include "lib/common/parallel.hpp"
#include "lib/recipes/image/filters.hpp"
#include "lib/recipes/image/planner.hpp"
#include "lib/recipes/image/renderer.hpp"
#include "lib/recipes/image/settings.hpp"
#include "lib/sources/file_part.hpp"

namespace tensorprep {
namespace {

constexpr std::size_t kGeometriesTried = 24;
constexpr std::size_t kRecipesFitted = 3;  // Of each geometry.
constexpr std::size_t kMaxSamples = 20000;
constexpr std::size_t kMaxPairs = 2000;

/// Settings up to the conversion, and how well a straight line takes their pixels to the target.
struct Candidate {
  ImageSettings settings;
  const Planes* target;
  double misfit = INFINITY;  ///< From 0 to 1, if they can be used.
};

Array render(const Picture& picture, const ImageSettings& settings) {
  const Placement placement = place_image(settings, picture.size);
  check_format(settings, placement, picture.format);
  const auto shape = tensor_shape(settings, placement.canvas, 1);
  Array tensor = allocate_array({"", element_of(settings.dtype), {shape.begin(), shape.end()}});
  ImageRenderer(settings).render(picture.view(),
                                 {whole_picture(placement, settings.filter), tensor.data.data()});
  return tensor;
}

/// Calls `visit(channel, level, value)` for about `most` of the values that are not a letterbox's padding.
template <class Visit>
void for_samples(const Planes& levels, const Planes& target, const ImageSettings& settings, Size source,
                 std::size_t most, const Visit& visit) {
  Placement place = place_image(settings, source);
  if (settings.framing == Framing::normalize) place = {.resized = place.canvas};
  const std::size_t pixels = static_cast<std::size_t>(place.resized.width) * place.resized.height;
  std::size_t step = pixels / most + 1;
  while (std::gcd<std::size_t>(step, place.resized.width) != 1) ++step;
  for (std::size_t at = 0; at < pixels; at += step) {
    const int x = place.left + static_cast<int>(at % place.resized.width);
    const int y = place.top + static_cast<int>(at / place.resized.width);
    for (int channel = 0; channel < target.axes.channels; ++channel) {
      if (std::isfinite(target.at(channel, x, y)))
        visit(channel, levels.at(channel, x, y), target.at(channel, x, y));
    }
  }
}

/// The pixels before conversion.
Planes levels_of(const Picture& picture, const Candidate& candidate) {
  return {render(picture, candidate.settings), candidate.target->axes};
}

void judge(const Picture& picture, Candidate& candidate) try {
  if (place_image(candidate.settings, picture.size).canvas != candidate.target->axes.size) return;
  Planes levels = levels_of(picture, candidate);
  const auto misfit = [&] {
    std::array<LineFit, 3> fits;
    for_samples(levels, *candidate.target, candidate.settings, picture.size, kMaxSamples,
                [&](int channel, float level, float value) { fits[channel].add(level, value); });
    const double spread = fits[0].spread() + fits[1].spread() + fits[2].spread();
    return spread > 0 ? (fits[0].residual() + fits[1].residual() + fits[2].residual()) / spread : 0;
  };
  candidate.misfit = misfit();
  if (levels.axes.channels == 1) return;
  for (int y = 0; y < levels.axes.size.height; ++y) {
    for (int x = 0; x < levels.axes.size.width; ++x)
      std::swap(levels.values[levels.axes.index(0, x, y)], levels.values[levels.axes.index(2, x, y)]);
  }
  if (const double swapped = misfit(); swapped < candidate.misfit) {
    candidate.misfit = swapped;
    candidate.settings.channels = Channels::bgr;
  }
} catch (const Error&) {
  return;  // This filter does not suit that geometry or these pixels.
}

/// A pixel's level if one gives the padding, else its own value.
void fit_padding(const Planes& target, Size source, ImageSettings& settings) {
  const Placement place = place_image(settings, source);
  if (settings.framing != Framing::letterbox || place.resized == place.canvas) return;
  const Encoding encoding = encoding_of(settings);
  std::array<float, 3> values{};
  for (int channel = 0; channel < 3; ++channel) {
    const int own = channel % target.axes.channels;
    const float value = target.at(own, place.canvas.width - 1, place.canvas.height - 1);
    values[channel] = std::isfinite(value) ? value : 0;
    const auto& levels = encoding.levels[own];
    const auto* const found =
        std::find(levels.begin(), levels.end(), encode(values[channel], settings.dtype));
    settings.pad_value[channel] = static_cast<float>(found - levels.begin());
    settings.pad_after_normalize |= found == levels.end();
  }
  if (settings.pad_after_normalize) settings.pad_value = values;
}

/// For each channel: each level with its median value, so that a few wrong pixels do not spoil the constants.
std::vector<std::vector<ValuePair>> value_pairs(const Picture& picture, const Candidate& candidate) {
  const bool has_levels = traits_of(candidate.settings.filter).gives_levels() && !is_float(picture.format);
  std::vector<std::vector<ValuePair>> channels(candidate.target->axes.channels);
  std::vector<std::array<std::vector<float>, 256>> by_level(channels.size());
  for_samples(levels_of(picture, candidate), *candidate.target, candidate.settings, picture.size,
              has_levels ? SIZE_MAX : kMaxPairs, [&](int channel, float level, float value) {
                has_levels ? by_level[channel][static_cast<int>(level)].push_back(value)
                           : channels[channel].push_back({level, value});
              });
  for (std::size_t channel = 0; channel < channels.size(); ++channel) {
    for (int level = 0; level < 256; ++level) {
      std::vector<float>& values = by_level[channel][level];
      if (values.empty()) continue;
      const auto median = values.begin() + std::ssize(values) / 2;
      std::nth_element(values.begin(), median, values.end());
      channels[channel].push_back({static_cast<float>(level), *median});
    }
  }
  return channels;
}

Match complete(const Picture& picture, const Candidate& candidate, const Array& target) {
  ImageSettings settings = candidate.settings;
  settings.dtype = dtype_of(target.info.element).value_or(DType::f32);
  if (settings.dtype != DType::u8) fit_conversion(value_pairs(picture, candidate), settings);
  fit_padding(*candidate.target, picture.size, settings);
  Match match{settings, render(picture, settings)};
  match.difference = find_difference(held_in_memory(match.tensor), held_in_memory(target), {});
  match.unexplained = candidate.misfit;
  return match;
}

/// The geometry with each filter, under each reading of the file that makes a difference.
std::vector<Candidate> recipes_of(const Candidate& geometry, const SourceImage& source, Element element) {
  const ImageSettings& given = geometry.settings;
  const Planes& target = *geometry.target;
  ImageSettings settings{
      given.framing, given.size,  given.short_side, given.max_side,      given.resize_rounding,
      given.filter,  12,          given.crop,       given.crop_rounding, given.upscale,
      given.align,   given.stride};
  settings.channels = target.axes.channels == 1 ? Channels::gray : Channels::rgb;
  settings.layout = target.axes.layout;
  settings.apply_exif = given.apply_exif;
  std::vector<Candidate> candidates;
  for (const Loader loader : {Loader::opencv, Loader::pillow}) {
    const Picture& before = source.picture(settings);
    settings.loader = loader;
    if (loader == Loader::pillow && target.axes.channels == 3 &&
        source.picture(settings).pixels.text() == before.pixels.text())
      break;
    for (const FilterTraits& filter : all_filters()) {
      if (!filter.gives_levels() && element == Element::u8) continue;
      settings.filter = filter.filter;
      candidates.push_back({settings, &target});
      if (filter.follows_pillow) candidates.emplace_back(Candidate{settings, &target}).settings.pillow = 13;
    }
  }
  return candidates;
}

bool by_misfit(const Candidate& a, const Candidate& b) { return a.misfit < b.misfit; }

}  // namespace

SourceImage::SourceImage(const std::string& path) {
  const Bytes file = explained(path, [&] {
    const FilePart part(path);
    read_image_header(FileView(part), {});  // It refuses what it can before the file is read.
    return read_whole(part);
  });
  for (const Loader loader : {Loader::opencv, Loader::pillow}) {
    for (const bool apply_exif : {false, true}) {
      pictures_[{loader, apply_exif}] = explained(path, [&] {
        const ImageReading reading{loader, apply_exif};
        const ImageHeader header = read_image_header(file, reading);
        Warnings warnings;
        return apply_exif && header.orientation == 1 ? pictures_.at({loader, false})
                                                     : decode_image(file, header, reading, warnings);
      });
    }
  }
}

const Picture& SourceImage::picture(const ImageSettings& settings) const {
  return pictures_.at({settings.loader, settings.apply_exif});
}

Array SourceImage::render(const ImageSettings& settings) const {
  return tensorprep::render(picture(settings), settings);
}

std::vector<ImageAxes> layouts_of(const ResultArray& array) {
  if (const std::optional<ImageAxes> axes = image_axes_of(array)) return {*axes};
  const std::uint64_t count = array.info.count();
  for (const int channels : {3, 1}) {
    const auto side = static_cast<int>(std::min(std::sqrt(static_cast<double>(count) / channels), 16384.0));
    const ImageAxes axes{1, channels, {side, side}};
    if (array.info.shape.size() != 1 || count == 0 || axes.image_values() != count) continue;
    return channels == 1 ? std::vector{axes}
                         : std::vector{axes, ImageAxes{1, channels, axes.size, Layout::nhwc}};
  }
  fail("{}: {} of {} is not an image of one or three channels{}", array.label(), shape_text(array.info.shape),
       info_of(array.info.element).name, array.format == Format::bin ? message("; give its `shape`") : "");
}

Match find_match(const SourceImage& source, const Array& target, std::span<const ImageAxes> layouts) {
  std::deque<Planes> targets;
  std::vector<Candidate> geometries;
  for (const ImageAxes& axes : layouts) {
    const Planes& planes = targets.emplace_back(target, axes);
    for (const bool apply_exif : {false, true}) {
      const Picture& picture = source.picture({.apply_exif = apply_exif});
      if (apply_exif && picture.pixels.data() == source.picture({}).pixels.data()) continue;
      std::vector<std::pair<double, ImageSettings>> ranked = rank_geometries(picture, planes);
      ranked.resize(std::min(ranked.size(), kGeometriesTried));
      for (const auto& [misfit, settings] : ranked)
        geometries.emplace_back(Candidate{settings, &planes, misfit}).settings.apply_exif = apply_exif;
    }
  }
  std::stable_sort(geometries.begin(), geometries.end(), by_misfit);
  geometries.resize(std::min(geometries.size(), kGeometriesTried));

  // Past this misfit, more than the type's rounding is wrong.
  const double hopeful = std::max(100 * std::pow(precision_of(target.info.element), 2), 1e-7);
  std::optional<Match> nearest;
  for (const Candidate& geometry : geometries) {
    std::vector<Candidate> candidates = recipes_of(geometry, source, target.info.element);
    for_each_index(candidates.size(), [&](std::size_t index) {
      judge(source.picture(candidates[index].settings), candidates[index]);
    });
    std::stable_sort(candidates.begin(), candidates.end(), by_misfit);
    for (const Candidate& candidate : std::span(candidates).first(kRecipesFitted)) {
      if (candidate.misfit > 1 ||
          (nearest && candidate.misfit > hopeful && candidate.misfit >= nearest->unexplained))
        break;
      Match match = complete(source.picture(candidate.settings), candidate, target);
      if (match.difference.count == 0) return match;
      const bool both_hopeful = nearest && std::max(match.unexplained, nearest->unexplained) <= hopeful;
      if (!nearest || (both_hopeful ? match.difference.count < nearest->difference.count
                                    : match.unexplained < nearest->unexplained))
        nearest = std::move(match);
    }
  }
  require(nearest.has_value(), "no exact match: no settings give a tensor of that size from this image");
  return *nearest;
}

}  // namespace tensorprep
