#include "lib/runs/padded_shape.hpp"

#include "lib/engine/padding.hpp"

namespace tensorprep {

std::optional<Shape> padded_shape_of_items(Listing& listing, const Recipe& recipe,
                                           const OutputOptions& options, Pipeline& pipeline) {
  std::vector<Item>& items = listing.items;
  // Only one thread opens entries, and those of a compressed archive hold their bytes, so a few go at a time.
  const std::size_t block = std::size_t{16} * pipeline.options.threads;
  std::vector<Shape> shapes;
  for (std::vector<Sample> samples; shapes.size() < items.size(); samples.clear()) {
    while (samples.size() < block && shapes.size() + samples.size() < items.size())
      samples.push_back(listing.entry(shapes.size() + samples.size()).sample);
    std::ranges::move(planned_shapes(
                          samples.size(), [&](std::size_t at) { return samples[at]; }, recipe, pipeline),
                      std::back_inserter(shapes));
  }
  // Only if failures are skipped can one of them matter to the canvas.
  if (options.skip_failed && !options.dry_run) {
    const auto sample_at = [&](std::size_t item) { return listing.entry(item).sample; };
    for (const auto& [item, error] : drop_failing_largest(shapes, sample_at, recipe, pipeline))
      items[item].fault = error;
  }
  return padded_shape_of(shapes);
}

}  // namespace tensorprep
