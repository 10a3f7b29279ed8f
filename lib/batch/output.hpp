#pragma once

#include "lib/batch/destination.hpp"
#include "lib/batch/shards.hpp"

namespace tensorprep {

/// What became of one item.
struct Outcome {
  std::size_t index = 0;
  Result result;
  std::string error;  ///< Empty unless it failed.
  bool resumed = false;
  std::string record;
  InputStamp stamp;
  std::vector<std::pair<std::string, std::uint64_t>> files;  ///< Written, with their sizes.
};

/// Where results go. `is_done` and `store` run on any thread; `commit` sees outcomes one at a time, in order.
class Output {
 public:
  virtual ~Output() = default;

  virtual bool is_done(Outcome& /*outcome*/) { return false; }

  /// May take the result's arrays and files. @throws Error if this item cannot be written.
  virtual void store(Outcome& /*outcome*/) {}

  /// Leaves the item's record in the outcome.
  virtual void commit(Outcome& outcome) = 0;

  /// Called after each few commits.
  virtual void flush() {}

  /// Whether `store` leaves results for `commit`, so that they hold memory until their turn.
  [[nodiscard]] virtual bool keeps_results() const { return false; }

  /// `complete` is whether every item was committed. Returns whether the results are in place.
  virtual bool finish(bool complete) = 0;

  /// The files of `finish`, with their sizes, for a dry run.
  [[nodiscard]] virtual std::vector<std::pair<std::string, std::uint64_t>> planned_files() const {
    return {};
  }
};

struct OutputContext {
  const Job& job;
  const RunOptions& options;
  const Destination& destination;
  std::string header;
  ItemRange range;
  std::function<void(const Warning&)>
      remark;  ///< Is told of the destination before the run; it may refuse the run.
};

/// A file, or a few, for each item. In a dry run neither kind touches the disk.
std::unique_ptr<Output> make_folder_output(const OutputContext& context);

/// All items in one file, or in one for each array.
std::unique_ptr<Output> make_stack_output(const OutputContext& context);

/// The arrays of a result that go into file number `file` of `files`.
template <class Entry>
std::span<const Entry> share_of_file(const std::vector<Entry>& arrays, std::size_t file, std::size_t files) {
  return files == 1 ? std::span(arrays) : std::span(arrays).subspan(file, 1);
}

}  // namespace tensorprep
