#include "lib/inspect/mask_placement.hpp"

#include <cmath>

namespace tensorprep {
namespace {

/// One axis of a mask or a tensor, on which the position x shows `scale * x + offset` of the source picture.
struct SourceAxis {
  int length = 0;
  double scale = 1;
  double offset = 0;
  double first = -INFINITY;  ///< The part of the source that it was cut from. Beyond that lies padding.
  double end = INFINITY;

  [[nodiscard]] double to_source(double position) const { return scale * position + offset; }
};

struct SourceView {
  Size source;
  SourceAxis horizontal;
  SourceAxis vertical;
};

/// Without a record, an image is its own source.
SourceView source_view(Size size, const std::optional<RowRecord>& record) try {
  SourceView view{size, {size.width}, {size.height}};
  if (!record) return view;
  const nlohmann::json& fields = *record->fields;
  const auto [width, height] = fields.at("source_size").get<std::array<int, 2>>();
  view.source = {width, height};
  const nlohmann::json& region =
      fields.contains("regions") ? fields.at("regions").at(record->region) : fields;
  const auto matrix = region.value("to_source", std::array<double, 9>{1, 0, 0, 0, 1, 0, 0, 0, 1});
  const auto box = region.value("box", std::array<double, 4>{-INFINITY, -INFINITY, INFINITY, INFINITY});
  view.horizontal = {size.width, matrix[0], matrix[2], box[0], box[2]};
  view.vertical = {size.height, matrix[4], matrix[5], box[1], box[3]};
  return view;
} catch (const nlohmann::json::exception&) {
  fail("a record is damaged");
}

std::vector<int> sample_axis(const SourceAxis& mask, const SourceAxis& picture, int shown) {
  std::vector<int> samples(shown, -1);
  for (int at = 0; at < shown; ++at) {
    const double source = picture.to_source((at + 0.5) * picture.length / shown);
    const double position = (source - mask.offset) / mask.scale;
    if (source >= mask.first && source < mask.end && position >= 0 && position < mask.length)
      samples[at] = static_cast<int>(position);
  }
  return samples;
}

bool axes_agree(const SourceAxis& first, const SourceAxis& second) {
  const auto agree_at = [&](double position) {
    return std::abs(first.to_source(position) - second.to_source(position)) < std::abs(first.scale) / 2;
  };
  return agree_at(0) && agree_at(first.length);
}

std::string advice_on_orientation(Size wanted, const LoadedPicture& loaded) {
  if (loaded.is_tensor || Size{wanted.height, wanted.width} != loaded.picture.size) return "";
  if (!swaps_axes(loaded.orientation))
    return "; width and height are swapped, as if the picture had lost its EXIF orientation";
  return message("; the picture has the EXIF orientation {}, and would fit with the other choice of `exif`",
                 loaded.orientation);
}

}  // namespace

MaskLookup mask_lookup_for(const Mask& mask, const LoadedPicture& loaded, Size shown) {
  const Size size = loaded.picture.size;
  SourceView of_mask = source_view(mask.size, mask.record);
  SourceView of_picture = source_view(size, mask.record ? loaded.record : std::nullopt);
  // A picture that was resized for the mask by another program has no record to say so.
  const bool is_original = !loaded.is_tensor && !loaded.record && size == of_mask.source;
  if (size == mask.size && !is_original) of_mask = of_picture = source_view(size, std::nullopt);
  const Size wanted = of_mask.source;
  require(wanted == of_picture.source, "the mask {} {}x{}, but the picture {} {}x{}{}",
          mask.record ? "was made for" : "is", wanted.width, wanted.height,
          of_picture.source == size ? "is" : "was made from", of_picture.source.width,
          of_picture.source.height, advice_on_orientation(wanted, loaded));
  return {sample_axis(of_mask.horizontal, of_picture.horizontal, shown.width),
          sample_axis(of_mask.vertical, of_picture.vertical, shown.height)};
}

bool are_misaligned(const Mask& mask, const LoadedPicture& loaded) {
  if (!mask.record || !loaded.record || mask.size != loaded.picture.size) return false;
  const SourceView of_mask = source_view(mask.size, mask.record);
  const SourceView of_picture = source_view(mask.size, loaded.record);
  return of_mask.source != of_picture.source || !axes_agree(of_mask.horizontal, of_picture.horizontal) ||
         !axes_agree(of_mask.vertical, of_picture.vertical);
}

}  // namespace tensorprep
