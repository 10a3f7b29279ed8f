// Ultralytics does not resize a mask. It resamples each ring, moves it into the letterbox, fills it there,
// and shrinks that object to a quarter on its own. The arithmetic is in f32 wherever its arrays are.

#include <numeric>
#include <utility>

#include "kernels/mask/rasterizer.hpp"
#include "kernels/mask/runs.hpp"
#include "lib/codecs/labels/yolo_file.hpp"
#include "lib/recipes/mask/mask_task.hpp"

namespace tensorprep {
namespace {

constexpr int kMaskRatio = 4;
constexpr std::size_t kResampledPoints = 1000;

/// One row of a label file.
struct YoloSegment {
  DrawnObject object;
  std::vector<float> ring;     // In shares of the picture's sides, with x and y in turn.
  std::array<float, 5> key;    // The class, and the centre and the sides of the ring's box.
  std::vector<RowSpan> cells;  // Its pixels in the small mask.
  std::uint32_t area = 0;
};

std::array<float, 5> class_and_box(const LabelId& category, std::span<const float> ring) {
  std::array low{ring[0], ring[1]};
  std::array high = low;
  for (std::size_t index = 0; index < ring.size(); ++index) {
    low[index % 2] = std::min(low[index % 2], ring[index]);
    high[index % 2] = std::max(high[index % 2], ring[index]);
  }
  return {std::stof(category), (low[0] + high[0]) / 2, (low[1] + high[1]) / 2, high[0] - low[0],
          high[1] - low[1]};
}

/// Ultralytics drops rows that repeat a class and a box. If there are any, the rest come back sorted.
void drop_repeats(std::vector<YoloSegment>& segments) {
  std::vector<YoloSegment> sorted = segments;
  std::ranges::stable_sort(sorted, {}, &YoloSegment::key);
  const auto repeats = std::ranges::unique(sorted, {}, &YoloSegment::key);
  if (repeats.empty()) return;
  sorted.erase(repeats.begin(), repeats.end());
  segments = std::move(sorted);
}

/// Where `count` points lie along a closed ring of `vertices`, with vertex i at i. Evenly spaced ones are
/// added to the vertices themselves, if those leave room.
std::vector<double> places_along_ring(std::size_t vertices, std::size_t count) {
  const bool keeps_vertices = vertices + 1 < count;
  std::vector<double> places(keeps_vertices ? count - vertices - 1 : count);
  const double step =
      static_cast<double>(vertices) / static_cast<double>(std::max<std::size_t>(places.size() - 1, 1));
  for (std::size_t index = 0; index < places.size(); ++index)
    places[index] = static_cast<double>(index) * step;
  if (places.size() > 1) places.back() = static_cast<double>(vertices);
  if (!keeps_vertices) return places;
  const auto spaced = std::ssize(places);
  places.resize(count);
  std::iota(places.begin() + spaced, places.end(), 0);
  std::inplace_merge(places.begin(), places.begin() + spaced, places.end());
  return places;
}

/// As `resample_segments`, whose `np.interp` works in f64.
std::vector<float> resampled(const std::vector<float>& ring, std::size_t count) {
  const std::size_t vertices = ring.size() / 2;
  if (vertices == count) return ring;
  std::vector<float> points;
  points.reserve(2 * count);
  for (const double place : places_along_ring(vertices, count)) {
    const auto before = static_cast<std::size_t>(place);
    for (std::size_t axis = 0; axis < 2; ++axis) {
      const double from = ring[2 * (before % vertices) + axis];
      const double to = ring[2 * ((before + 1) % vertices) + axis];
      points.push_back(static_cast<float>((to - from) * (place - static_cast<double>(before)) + from));
    }
  }
  return points;
}

/// A linear resize to a quarter takes the mean of the central four pixels of each block, and rounds a half
/// up.
std::vector<RowSpan> shrunk(std::span<const RowSpan> spans, int columns) {
  std::vector<RowSpan> cells;
  std::vector<std::uint8_t> covered(columns);
  for (auto span = spans.begin(); span != spans.end();) {
    const int row = span->y / kMaskRatio;
    int first = columns;
    int end = 0;
    for (; span != spans.end() && span->y / kMaskRatio == row; ++span) {
      if (span->y % kMaskRatio != 1 && span->y % kMaskRatio != 2) continue;
      // The cells whose column 1, and then whose column 2, lies within the span.
      for (const int central : {1, 2}) {
        const auto cell_from = [&](int x) { return (x + kMaskRatio - 1 - central) / kMaskRatio; };
        for (int cell = cell_from(span->begin); cell < cell_from(span->end); ++cell) ++covered[cell];
      }
      first = std::min(first, span->begin / kMaskRatio);
      end = std::max(end, ceil_div(span->end, kMaskRatio));
    }
    for (int cell = first; cell < end; ++cell) {
      if (std::exchange(covered[cell], 0) < 2) continue;
      if (cells.empty() || cells.back().y != row || cells.back().end != cell)
        cells.push_back({row, cell, cell});
      ++cells.back().end;
    }
  }
  return cells;
}

/// Ultralytics sorts by the negated area, which is unsigned, so an empty object comes first and then the
/// largest. Equal areas are common among small objects. With AVX2 or AVX-512, NumPy orders up to 256 values
/// by a bitonic network, so that is the sort that numbers them alike.
void sort_by_area(std::vector<YoloSegment>& segments) {
  const auto order_pairs = [&](std::size_t flipped_bits) {
    for (std::size_t first = 0; first < segments.size(); ++first) {
      const std::size_t second = first ^ flipped_bits;
      if (first < second && second < segments.size() && -segments[first].area > -segments[second].area)
        std::swap(segments[first], segments[second]);
    }
  };
  for (std::size_t sorted = 1; sorted < segments.size(); sorted *= 2) {
    order_pairs(2 * sorted - 1);
    for (std::size_t distance = sorted / 2; distance > 0; distance /= 2) order_pairs(distance);
  }
}

class UltralyticsTask : public MaskTask {
 public:
  UltralyticsTask(const MaskRecipe& recipe, const Sample& sample, const Planning& planning)
      : MaskTask(recipe, sample, planning), letterbox_(report().regions.front().placement) {
    const auto quarter = [](int length) { return (length + kMaskRatio / 2) / kMaskRatio; };
    Placement& small = report().regions.front().placement;
    canvases_ = {small.canvas = {quarter(small.canvas.width), quarter(small.canvas.height)}};
    small.resized = {quarter(small.resized.width), quarter(small.resized.height)};
    small.left = quarter(small.left);
    small.top = quarter(small.top);
    small.to_source[0] *= kMaskRatio;
    small.to_source[4] *= kMaskRatio;
    describe_array();
  }

  void load() override {
    const std::vector<ObjectInImage> rows = labels_->read(result.warnings);
    for (const ObjectInImage& row : rows) {
      const LabelledObject& object = *row.object;
      explained("line " + object.id, [&] {
        const DrawnObject drawn{row, recipe_.picker.classes->find(object.category)};
        if (!recipe_.picker.passes_filters(object, drawn.mask_class, result.warnings) ||
            drawn.use() != ClassUse::object)
          return;
        std::vector<float> ring = yolo_coordinates(object.outline.text);
        const std::array key = class_and_box(object.category, ring);
        segments_.push_back({drawn, std::move(ring), key});
      });
    }
    const auto is_box = [](const YoloSegment& segment) { return segment.ring.size() == kYoloBoxValues; };
    if (std::ranges::all_of(segments_, is_box)) segments_.clear();
    if (std::ranges::any_of(segments_, is_box))
      hint(result.warnings,
           "it has boxes among its polygons, and Ultralytics takes each for a line of two points");
    drop_repeats(segments_);
    require(segments_.size() < recipe_.ignore_value(), "its {} objects do not fit a mask of 16 bits",
            segments_.size());
    report().objects = segments_.size();
    report().skipped = rows.size() - segments_.size();
  }

  void run() override {
    draw_segments();
    sort_by_area(segments_);
    take_rows(stacked());
    for (const YoloSegment& segment : segments_) {
      drawn_.objects.push_back(segment.object);
      add_scaled_ring(segment.ring, size_, 0, 0, drawn_.shapes);
    }
    report().instances = measured_instances(drawn_, size_, Fill::opencv);
  }

 private:
  static void add_scaled_ring(std::span<const float> shares, Size size, int left, int top, Shapes& shapes) {
    std::vector<double> ring(shares.size());
    for (std::size_t x = 0; x < shares.size(); x += 2) {
      ring[x] = shares[x] * static_cast<float>(size.width) + static_cast<float>(left);
      ring[x + 1] = shares[x + 1] * static_cast<float>(size.height) + static_cast<float>(top);
    }
    shapes.add_ring(ring);
    shapes.end_object(size);
  }

  void draw_segments() {
    std::size_t longest = 0;
    for (const YoloSegment& segment : segments_) longest = std::max(longest, segment.ring.size() / 2);
    const std::size_t points = longest > kResampledPoints ? longest + 1 : kResampledPoints;
    Rasterizer rasterizer(letterbox_.canvas, Fill::opencv);
    std::vector<RowSpan> spans;
    for (YoloSegment& segment : segments_) {
      Shapes shape;
      add_scaled_ring(resampled(segment.ring, points), letterbox_.resized, letterbox_.left, letterbox_.top,
                      shape);
      spans.clear();
      rasterizer.append_spans(shape.view(), 0, spans);
      segment.cells = shrunk(spans, canvases_.front().width);
      segment.area = tensorprep::measure(segment.cells).area;
    }
  }

  /// Ultralytics adds each object's number to the mask and clips the sum to that number. Up to 255 objects it
  /// does so in 8 bits, where the sum of two high numbers wraps around.
  Bytes stacked() {
    const std::size_t width = canvases_.front().width;
    const Bytes mask(bytes_of(canvases_.front()));
    const std::span<std::uint16_t> pixels = mask.as<std::uint16_t>();
    std::ranges::fill(pixels, 0);
    const unsigned sum_mask = segments_.size() <= 0xff ? 0xffU : ~0U;
    for (unsigned number = 1; number <= segments_.size(); ++number) {
      for (const RowSpan& span : segments_[number - 1].cells) {
        for (std::uint16_t& pixel : pixels.subspan(span.y * width + span.begin, span.end - span.begin))
          pixel = std::min((pixel + number) & sum_mask, number);
      }
    }
    std::vector<bool> is_visible(segments_.size() + 1);
    for (const std::uint16_t number : pixels) is_visible[number] = true;
    for (std::size_t index = 0; index < segments_.size(); ++index)
      report().hidden += segments_[index].area != 0 && !is_visible[index + 1] ? 1 : 0;
    return mask;
  }

  Placement letterbox_;
  std::vector<YoloSegment> segments_;
};

}  // namespace

std::unique_ptr<Task> plan_ultralytics_mask(const MaskRecipe& recipe, const Sample& sample,
                                            const Planning& planning) {
  return std::make_unique<UltralyticsTask>(recipe, sample, planning);
}

}  // namespace tensorprep
