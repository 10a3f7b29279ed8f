#pragma once

// Runs the stages and rows of a plan, on either back end.

#include "lib/recipes/image/renderer.hpp"
#include "lib/recipes/image/tensor_plan.hpp"

namespace tensorprep {

struct PlanRequest {
  ImageView image;
  const RowPlan& rows;
  const TensorPlan& tensor;
  std::byte* out;
};

class PlanRenderer {
 public:
  explicit PlanRenderer(const ImageRecipeSettings& valid);

  /// Runs on the calling thread.
  void render(const PlanRequest& request) const;

  /// Enqueues a batch on the GPU.
  void render(std::span<const PlanRequest> batch, Workspace& workspace) const;

  [[nodiscard]] std::size_t stage_bytes(const Step& stage) const;

 private:
  [[nodiscard]] ImageView view_of(const Step& stage, const void* pixels, Memory memory) const;

  /// Calls `write(row, out)` for each row, and `zero(out, bytes)` for the room that a group leaves free.
  template <class Write, class Zero>
  void for_each_row(const PlanRequest& request, const Write& write, const Zero& zero) const;

  ImageRecipeSettings settings_;
  ImageRenderer rows_;
  ImageRenderer stages_;
};

}  // namespace tensorprep
