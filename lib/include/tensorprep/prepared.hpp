#pragma once

// For a camera or a video, whose frames all have one size.

#include "tensorprep/image.hpp"

namespace tensorprep {

/// A call of `preprocess_images` whose planning, allocating and uploading are done once, in advance. It reads
/// whatever the frames' memory holds when the GPU gets to it. For a ring of frame buffers, prepare one call
/// for each.
class PreparedImages {
 public:
  /// `frames` and `out` are memory of the current GPU, and must outlive this object. It waits until the plans
  /// are uploaded.
  /// @throws Error as `preprocess_images` does; InputError if a frame is in host memory.
  PreparedImages(std::span<const ImageView> frames, const ImageSettings& settings, const TensorView& out);

  /// Destroy it only after its work has run, and after any graph that has captured it.
  ~PreparedImages();
  PreparedImages(PreparedImages&& other) noexcept;
  PreparedImages& operator=(PreparedImages&& other) noexcept;
  PreparedImages(const PreparedImages&) = delete;
  PreparedImages& operator=(const PreparedImages&) = delete;

  /// Launches kernels and does nothing else, so `stream` may be one that is being captured into a CUDA graph.
  /// Two runs of one prepared call must not overlap, since they share its temporary memory and its output.
  void enqueue(Stream stream) const;

  [[nodiscard]] const std::vector<Placement>& placements() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace tensorprep
