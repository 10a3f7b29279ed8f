#include "lib/inspect/match.hpp"

#include <algorithm>
#include <cmath>
#include <deque>
#include <numeric>

#include "lib/common/parallel.hpp"
#include "lib/recipes/image/filters.hpp"
#include "lib/recipes/image/planner.hpp"
#include "lib/recipes/image/renderer.hpp"
#include "lib/recipes/image/row_maker.hpp"
#include "lib/recipes/image/settings.hpp"
#include "lib/sources/file_part.hpp"

namespace tensorprep {
namespace {

constexpr std::size_t kGeometriesTried = 24;
constexpr std::size_t kRecipesFitted = 6;  // Of each geometry.
constexpr std::size_t kMaxSamples = 20000;
constexpr std::size_t kMaxPairs = 2000;

/// Settings up to the conversion, and how well a straight line takes their pixels to the targets.
struct Candidate {
  MatchSettings settings;
  const std::vector<Planes>* targets;  ///< One for each example.
  double misfit = INFINITY;            ///< From 0 to 1, if they can be used.
};

/// Calls `visit(channel, level, value)` for about `most` of the values that are not a letterbox's padding.
template <class Visit>
void for_samples(const Planes& levels, const Planes& target, const MatchSettings& settings, Size source,
                 std::size_t most, const Visit& visit) {
  Placement place = settings.place(source);
  if (settings.image.framing == Framing::normalize) place = {.resized = place.canvas};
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

/// Calls `visit(levels, target, source size)` for each example, with its pixels before conversion.
template <class Visit>
void for_each_example(std::span<const Example> examples, const Candidate& candidate, const Visit& visit) {
  for (std::size_t index = 0; index < examples.size(); ++index) {
    const Planes& target = candidate.targets->at(index);
    const Size source = examples[index].source.picture(candidate.settings.image).size;
    require(candidate.settings.place(source).canvas == target.axes.size, "it gives another size");
    visit(Planes(examples[index].source.render(candidate.settings), target.axes), target, source);
  }
}

void swap_red_and_blue(Planes& planes) {
  for (int y = 0; y < planes.axes.size.height; ++y) {
    for (int x = 0; x < planes.axes.size.width; ++x)
      std::swap(planes.values[planes.axes.index(0, x, y)], planes.values[planes.axes.index(2, x, y)]);
  }
}

void judge(std::span<const Example> examples, Candidate& candidate) try {
  using Fits = std::array<LineFit, 3>;
  Fits straight;
  Fits swapped;
  for_each_example(examples, candidate, [&](Planes levels, const Planes& target, Size source) {
    const auto add_to = [&](Fits& fits) {
      for_samples(levels, target, candidate.settings, source, kMaxSamples,
                  [&](int channel, float level, float value) { fits[channel].add(level, value); });
    };
    add_to(straight);
    if (levels.axes.channels == 3) swap_red_and_blue(levels);
    add_to(swapped);
  });
  const auto misfit = [](const Fits& fits) {
    const double spread = fits[0].spread() + fits[1].spread() + fits[2].spread();
    return spread > 0 ? (fits[0].residual() + fits[1].residual() + fits[2].residual()) / spread : 0;
  };
  candidate.misfit = std::min(misfit(straight), misfit(swapped));
  if (misfit(swapped) < misfit(straight)) candidate.settings.image.channels = Channels::bgr;
} catch (const Error&) {
  return;  // This filter does not suit that geometry or these pixels.
}

/// A pixel's level if one gives the padding, else its own value. Returns false if this target has none.
bool fit_padding(const Planes& target, const Placement& place, ImageSettings& settings) {
  if (settings.framing != Framing::letterbox || place.resized == place.canvas) return false;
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
  return true;
}

/// For each channel: each level with its median value, so that a few wrong pixels do not spoil the constants.
std::vector<std::vector<ValuePair>> value_pairs(std::span<const Example> examples,
                                                const Candidate& candidate) {
  const ImageSettings& settings = candidate.settings.image;
  const auto is_real = [&](const Example& example) {
    return is_float(example.source.picture(settings).format);
  };
  const bool has_levels =
      traits_of(settings.filter).gives_levels() && std::ranges::none_of(examples, is_real);
  std::vector<std::vector<ValuePair>> channels(channel_count(settings));
  std::vector<std::array<std::vector<float>, 256>> by_level(channels.size());
  const auto add = [&](int channel, float level, float value) {
    has_levels ? by_level[channel][static_cast<int>(level)].push_back(value)
               : channels[channel].push_back({level, value});
  };
  for_each_example(examples, candidate, [&](const Planes& levels, const Planes& target, Size source) {
    for_samples(levels, target, candidate.settings, source, has_levels ? SIZE_MAX : kMaxPairs, add);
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

Match complete(std::span<const Example> examples, const Candidate& candidate) {
  Match match{.settings = candidate.settings, .unexplained = candidate.misfit};
  ImageSettings& settings = match.settings.image;
  settings.dtype = dtype_of(examples.front().target.info.element).value_or(DType::f32);
  match.constants_fit =
      settings.dtype == DType::u8 || fit_conversion(value_pairs(examples, candidate), settings);
  for (std::size_t index = 0; index < examples.size(); ++index) {
    const Placement place = match.settings.place(examples[index].source.picture(settings).size);
    if (fit_padding(candidate.targets->at(index), place, settings)) break;
  }
  for (const Example& example : examples) {
    const Array& tensor = match.tensors.emplace_back(example.source.render(match.settings));
    match.differences.push_back(find_difference(held_in_memory(tensor), held_in_memory(example.target), {}));
  }
  return match;
}

bool loaders_agree(std::span<const Example> examples, bool apply_exif) {
  return std::ranges::all_of(examples, [&](const Example& example) {
    return example.source.picture({.loader = Loader::opencv, .apply_exif = apply_exif}).pixels.text() ==
           example.source.picture({.loader = Loader::pillow, .apply_exif = apply_exif}).pixels.text();
  });
}

/// The geometry with each filter, under each reading of the files that makes a difference.
std::vector<Candidate> recipes_of(const Candidate& geometry, std::span<const Example> examples) {
  const ImageSettings& given = geometry.settings.image;
  const ImageAxes& axes = geometry.targets->front().axes;
  ImageSettings settings{
      given.framing, given.size,  given.short_side, given.max_side,      given.resize_rounding,
      given.filter,  12,          given.crop,       given.crop_rounding, given.upscale,
      given.align,   given.stride};
  settings.channels = axes.channels == 1 ? Channels::gray : Channels::rgb;
  settings.layout = axes.layout;
  settings.apply_exif = given.apply_exif;
  const bool is_one_reading = axes.channels == 3 && loaders_agree(examples, given.apply_exif);
  std::vector<Candidate> candidates;
  const auto add = [&]() -> ImageSettings& {
    return candidates.emplace_back(Candidate{{settings, geometry.settings.size_rule}, geometry.targets})
        .settings.image;
  };
  for (const Loader loader : {Loader::opencv, Loader::pillow}) {
    settings.loader = loader;
    for (const FilterTraits& filter : all_filters()) {
      if (!filter.gives_levels() && examples.front().target.info.element == Element::u8) continue;
      if (loader == Loader::pillow && is_one_reading && !filter.depends_on_channel_order) continue;
      settings.filter = filter.filter;
      add();
      if (filter.follows_pillow) add().pillow = 13;
      if (filter.resizes_floats) add().antialias = true;
    }
  }
  return candidates;
}

/// The targets under each layout that all examples may have.
std::vector<std::vector<Planes>> possible_targets(std::span<const Example> examples) {
  std::vector<std::vector<Planes>> all;
  for (const ImageAxes& first : examples.front().layouts) {
    std::vector<Planes>& targets = all.emplace_back(std::vector{Planes(examples.front().target, first)});
    for (const Example& example : examples.subspan(1)) {
      const auto like_first = std::ranges::find_if(example.layouts, [&](const ImageAxes& axes) {
        return axes.channels == first.channels && axes.layout == first.layout;
      });
      if (like_first != example.layouts.end()) targets.emplace_back(example.target, *like_first);
    }
    if (targets.size() != examples.size()) all.pop_back();
  }
  return all;
}

bool by_misfit(const Candidate& a, const Candidate& b) { return a.misfit < b.misfit; }

std::vector<Candidate> likeliest_geometries(std::span<const Example> examples,
                                            std::span<const std::vector<Planes>> layouts) {
  const bool any_is_turned = std::ranges::any_of(examples, [](const Example& example) {
    return example.source.picture({.apply_exif = true}).pixels.data() !=
           example.source.picture({}).pixels.data();
  });
  std::vector<Candidate> geometries;
  for (const std::vector<Planes>& targets : layouts) {
    for (const bool apply_exif : {false, true}) {
      if (apply_exif && !any_is_turned) continue;
      std::vector<Reading> readings;
      readings.reserve(examples.size());
      for (const Example& example : examples)
        readings.push_back({example.source.picture({.apply_exif = apply_exif}), targets[readings.size()]});
      std::vector<Geometry> ranked = rank_geometries(readings);
      ranked.resize(std::min(ranked.size(), kGeometriesTried));
      for (const auto& [misfit, settings] : ranked)
        geometries.emplace_back(Candidate{settings, &targets, misfit}).settings.image.apply_exif = apply_exif;
    }
  }
  std::stable_sort(geometries.begin(), geometries.end(), by_misfit);
  geometries.resize(std::min(geometries.size(), kGeometriesTried));
  return geometries;
}

}  // namespace

Placement MatchSettings::place(Size source) const {
  if (!size_rule) return place_image(image, source);
  const ImageRecipeSettings settings{.image = image, .size_rule = size_rule};
  validate(settings);
  return place_by_rules(settings, source);
}

std::uint64_t Match::differing_values() const {
  return std::transform_reduce(differences.begin(), differences.end(), std::uint64_t{0}, std::plus(),
                               std::mem_fn(&Difference::count));
}

bool Match::is_within_float_tolerance() const {
  const Conversion convert = conversion_of(settings.image);
  double range = 0;
  for (int channel = 0; channel < channel_count(settings.image); ++channel)
    range = std::max<double>(range, std::abs(convert(255, channel) - convert(0, channel)));
  return traits_of(settings.image.filter).resizes_floats &&
         std::ranges::all_of(differences, [&](const Difference& difference) {
           return difference.largest <=
                  1e-5 * range + precision_of(tensors.front().info.element) * difference.scale;
         });
}

SourceImage::SourceImage(const std::string& path) {
  const Bytes file = explained(path, [&] {
    if (member_path(path)) return bytes_of_file(path).load().data;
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

Array SourceImage::render(const MatchSettings& settings) const {
  const ImageSettings& image = settings.image;
  const Placement placement = settings.place(picture(image).size);
  check_format(image, placement, picture(image).format);
  const auto shape = tensor_shape(image, placement.canvas, 1);
  Array tensor = allocate_array({"", element_of(image.dtype), {shape.begin(), shape.end()}});
  ImageRenderer(image).render(picture(image).view(),
                              {whole_picture(placement, image.filter), tensor.data.data()});
  return tensor;
}

Match find_match(std::span<const Example> examples, const MatchProgress& progress) {
  const std::vector<std::vector<Planes>> layouts = possible_targets(examples);
  const std::vector<Candidate> geometries = likeliest_geometries(examples, layouts);

  // Past this misfit, more than the type's rounding is wrong.
  const double hopeful =
      std::max(100 * std::pow(precision_of(examples.front().target.info.element), 2), 1e-7);
  std::optional<Match> nearest;
  for (std::size_t tried = 0; tried < geometries.size(); ++tried) {
    progress(tried, geometries.size());
    std::vector<Candidate> candidates = recipes_of(geometries[tried], examples);
    for_each_index(candidates.size(), [&](std::size_t index) { judge(examples, candidates[index]); });
    std::stable_sort(candidates.begin(), candidates.end(), by_misfit);
    for (const Candidate& candidate : std::span(candidates).first(kRecipesFitted)) {
      if (candidate.misfit > 1 ||
          (nearest && candidate.misfit > hopeful && candidate.misfit >= nearest->unexplained))
        break;
      Match match = complete(examples, candidate);
      if (match.differing_values() == 0 || match.is_within_float_tolerance()) return match;
      const bool both_hopeful = nearest && std::max(match.unexplained, nearest->unexplained) <= hopeful;
      if (!nearest || (both_hopeful ? match.differing_values() < nearest->differing_values()
                                    : match.unexplained < nearest->unexplained))
        nearest = std::move(match);
    }
  }
  require(nearest.has_value(), "no exact match: no settings give {}",
          examples.size() == 1 ? "a tensor of that size from this image"
                               : "tensors of all these sizes from their images");
  return *nearest;
}

}  // namespace tensorprep
