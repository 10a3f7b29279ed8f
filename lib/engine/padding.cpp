#include "lib/engine/padding.hpp"

#include <algorithm>
#include <numeric>

namespace tensorprep {
namespace {

/// The message of a sample that fails, which under `strict` includes one with a warning.
std::optional<std::string> try_out(const Sample& sample, const Recipe& recipe, bool strict) {
  return input_fault_of([&] {
    const std::unique_ptr<Task> task = recipe.plan(sample, {});
    task->load();
    task->run();
    const Warning* warning = first_warning(task->result.warnings);
    if (strict && warning != nullptr) fail("{} (a failure under `strict`)", warning->text);
  });
}

}  // namespace

Padding find_padding(std::size_t count, const std::function<Sample(std::size_t)>& sample_at,
                     const Recipe& recipe, Pipeline& pipeline, bool tries_out) {
  std::vector<Shape> shapes(count);
  pipeline.workers.for_each(count, [&](std::size_t index) {
    const Sample sample = sample_at(index);
    // A sample that fails here fails again, and is reported, in its turn.
    if (sample.error.empty())
      input_fault_of([&] { shapes[index] = recipe.plan(sample, {})->result.arrays.front().info.shape; });
  });
  std::vector<std::size_t> planned(count);
  std::iota(planned.begin(), planned.end(), 0);
  std::erase_if(planned, [&](std::size_t index) { return shapes[index].empty(); });

  Padding padding;
  const std::size_t axes = planned.empty() ? 0 : shapes[planned.front()].size();
  for (std::size_t axis = 1; axis < axes; ++axis) {
    std::ranges::stable_sort(planned, std::greater(), [&](std::size_t index) { return shapes[index][axis]; });
    for (const std::size_t index : planned) {
      if (padding.shape && shapes[index][axis] <= (*padding.shape)[axis]) break;
      if (padding.failures.contains(index)) continue;
      if (const auto failure =
              tries_out ? try_out(sample_at(index), recipe, pipeline.options.strict) : std::nullopt) {
        padding.failures[index] = *failure;
        continue;
      }
      Shape& padded = padding.shape ? *padding.shape : padding.shape.emplace(shapes[index]);
      std::ranges::transform(padded, shapes[index], padded.begin(), std::ranges::max);
    }
  }
  return padding;
}

}  // namespace tensorprep
