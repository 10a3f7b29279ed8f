#pragma once

#include "lib/engine/sink.hpp"
#include "lib/recipes/recipe.hpp"
#include "tensorprep/tensor.hpp"

namespace tensorprep {

struct MadeBatch {
  std::vector<Tensor> tensors;    ///< There are none if no sample succeeded.
  std::vector<Outcome> outcomes;  ///< Their arrays have shapes, and no values.
};

/// The other axes of a result without rows say nothing of the rest of its batch.
inline bool has_rows(std::span<const Array> arrays) {
  return !arrays.empty() && arrays[0].info.shape[0] != 0;
}

/// How many rows a sample has in one of its batch's tensors.
inline std::int64_t rows_in(const Outcome& outcome, std::size_t tensor) {
  return outcome.error.empty() ? outcome.result.arrays[tensor].info.shape[0] : 0;
}

/// Gathers results in tensors that the caller owns. Each sample is given room for as many rows as its plan
/// allows, so that all threads can write at once. A sample that then fails, or has fewer rows, leaves a gap,
/// which is closed at the end.
class BatchSink : public Sink {
 public:
  /// `plans` has the planned arrays of each sample, or none for one that has failed already.
  BatchSink(std::span<const std::span<const Array>> plans, Device device, const Allocator& allocate);

  [[nodiscard]] Room room_of(std::size_t sample) const;

  void commit(Outcome& outcome) override;

  /// Whether every sample has been committed.
  [[nodiscard]] bool is_complete() const { return batch_.outcomes.size() == sample_count_; }

  [[nodiscard]] bool has_gaps() const;

  /// `workspace` is that of the tensors' GPU, or null for the host.
  void close_gaps(Workspace* workspace) const;

  MadeBatch take() &&;

 private:
  struct Rows {
    std::size_t bytes_each = 0;
    std::vector<std::int64_t> first_of_room;  // For each sample.
    std::int64_t committed = 0;
  };

  [[nodiscard]] std::byte* row_of(std::size_t tensor, std::int64_t row) const {
    return static_cast<std::byte*>(batch_.tensors[tensor].data.get()) + row * rows_[tensor].bytes_each;
  }

  MadeBatch batch_;
  Memory memory_;
  std::size_t sample_count_;
  std::vector<Rows> rows_;  // For each tensor.
};

}  // namespace tensorprep
