#include "lib/engine/padding.hpp"

#include <algorithm>
#include <numeric>

namespace tensorprep {
namespace {

/// Keeps nothing of a result but whether it failed.
class TrialSink : public Sink {
 public:
  void commit(Outcome& outcome) override { error = outcome.error; }

  std::string error;
};

std::string error_of_trial(const Sample& sample, const Recipe& recipe, Pipeline& pipeline) {
  TrialSink sink;
  const std::unique_ptr<Source> source = list_source({sample});
  pipeline.run(
      {*source, [&](std::size_t /*index*/, const Sample& tried) { return recipe.plan(tried, {}); }, sink});
  return sink.error;
}

}  // namespace

std::vector<Shape> planned_shapes(std::size_t count, const std::function<Sample(std::size_t)>& sample_at,
                                  const Recipe& recipe, Pipeline& pipeline) {
  std::vector<Shape> shapes(count);
  pipeline.plan_each(count, [&](std::size_t index) {
    const Sample sample = sample_at(index);
    if (sample.error.empty()) shapes[index] = recipe.plan(sample, {})->result.arrays.front().info.shape;
  });
  return shapes;
}

std::optional<Shape> padded_shape_of(std::span<const Shape> shapes) {
  std::optional<Shape> padded;
  for (const Shape& shape : shapes) {
    if (shape.empty() || shape[0] == 0) continue;
    Shape& largest = padded ? *padded : padded.emplace(shape);
    std::ranges::transform(largest, shape, largest.begin(), std::ranges::max);
  }
  return padded;
}

std::map<std::size_t, std::string> drop_failing_largest(std::vector<Shape>& shapes,
                                                        const std::function<Sample(std::size_t)>& sample_at,
                                                        const Recipe& recipe, Pipeline& pipeline) {
  std::map<std::size_t, std::string> failures;
  const std::size_t axes = padded_shape_of(shapes).value_or(Shape()).size();
  std::vector<std::size_t> order(shapes.size());
  std::iota(order.begin(), order.end(), 0);
  std::vector<bool> has_worked(shapes.size());
  for (std::size_t axis = 1; axis < axes; ++axis) {
    std::erase_if(order, [&](std::size_t index) { return shapes[index].empty(); });
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t index) { return shapes[index][axis]; });
    for (const std::size_t index : order) {
      const std::string error = has_worked[index] ? "" : error_of_trial(sample_at(index), recipe, pipeline);
      has_worked[index] = error.empty();
      if (error.empty()) break;
      failures[index] = error;
      shapes[index].clear();
    }
  }
  return failures;
}

}  // namespace tensorprep
