#pragma once

// From row spans to what the painter takes and reports.

#include "kernels/common/row_span.hpp"
#include "kernels/mask/shapes.hpp"

namespace tensorprep {

/// Appends the column-major toggles of the union of `spans` to `shapes.toggles`, without ending the object.
/// The spans may come in any order, overlap, and reach outside the image.
void add_runs(std::span<const RowSpan> spans, Size image, Shapes& shapes);

/// The area and the tight box of spans that are not empty and do not overlap.
LayerResult measure(std::span<const RowSpan> disjoint_spans);

}  // namespace tensorprep
