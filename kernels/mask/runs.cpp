#include "kernels/mask/runs.hpp"

#include <climits>
#include <utility>

namespace tensorprep {
namespace {

/// The union of spans within the image, row by row from the left. No two of the result touch.
std::vector<RowSpan> united(std::span<const RowSpan> spans, Size image) {
  std::vector<RowSpan> inside;
  for (const RowSpan& span : spans) {
    const RowSpan clipped{span.y, std::max(span.begin, 0), std::min(span.end, image.width)};
    if (span.y >= 0 && span.y < image.height && clipped.begin < clipped.end) inside.push_back(clipped);
  }
  std::ranges::sort(inside, {}, [](const RowSpan& span) { return std::pair(span.y, span.begin); });
  std::vector<RowSpan> merged;
  for (const RowSpan& span : inside) {
    if (merged.empty() || merged.back().y != span.y || merged.back().end < span.begin) merged.push_back(span);
    merged.back().end = std::max(merged.back().end, span.end);
  }
  return merged;
}

}  // namespace

void add_runs(std::span<const RowSpan> spans, Size image, Shapes& shapes) {
  // A column toggles where a row differs from the row above. With the ends of both rows' spans in order, that
  // is between the first end and the second, the third and the fourth, and so on.
  std::vector<std::pair<int, int>> ends;
  for (const auto [y, begin, end] : united(spans, image))
    ends.insert(ends.end(), {{y, begin}, {y, end}, {y + 1, begin}, {y + 1, end}});
  std::ranges::sort(ends);
  std::vector<std::uint32_t> toggles;
  for (std::size_t at = 0; at < ends.size(); at += 2) {
    const auto [y, begin] = ends[at];
    for (int x = begin; x < ends[at + 1].second; ++x)
      toggles.push_back(static_cast<std::uint32_t>(x) * image.height + y);
  }
  std::ranges::sort(toggles);
  // A run that ends at the foot of one column and one that starts at the head of the next are one run.
  const std::size_t first = shapes.toggles.size();
  for (const std::uint32_t toggle : toggles) {
    if (shapes.toggles.size() > first && shapes.toggles.back() == toggle) {
      shapes.toggles.pop_back();
    } else {
      shapes.toggles.push_back(toggle);
    }
  }
}

LayerResult measure(std::span<const RowSpan> disjoint_spans) {
  if (disjoint_spans.empty()) return {};
  std::uint32_t area = 0;
  Bounds box{INT_MAX, INT_MAX, 0, 0};
  for (const RowSpan& span : disjoint_spans) {
    area += span.end - span.begin;
    box = {std::min(box.left, span.begin), std::min(box.top, span.y), std::max(box.right, span.end),
           std::max(box.bottom, span.y + 1)};
  }
  return {.area = area, .box = box};
}

}  // namespace tensorprep
