#include "lib/runs/target_stack.hpp"

#include "lib/sinks/stack_sink.hpp"

namespace tensorprep {
namespace {

/// Hands each block's arrays on, in order.
class BlockSink : public Sink {
 public:
  explicit BlockSink(std::function<void(std::span<const Array>)> append) : append_(std::move(append)) {}

  [[nodiscard]] bool keeps_results() const override { return true; }

  void commit(Outcome& outcome) override {
    // The rows are on record already, so none can be left out.
    require<SystemError>(outcome.error.empty(), "the targets of an annotation file cannot be drawn: {}",
                         outcome.error);
    append_(outcome.result.arrays);
  }

 private:
  std::function<void(std::span<const Array>)> append_;
};

class TargetStack : public StackSink {
 public:
  TargetStack(const SinkContext& context, TargetRows& rows, Pipeline& pipeline)
      : StackSink(context), first_item_(context.listing.items.front()), rows_(rows), pipeline_(pipeline) {}

  /// Adding its rows changes a result, so the record has to wait for `commit`.
  void store(Outcome& /*outcome*/) override {}

  void commit(Outcome& outcome) override {
    rows_.add(outcome.result);
    if (outcome.error.empty()) make_record(outcome, std::nullopt);
    write_record(outcome);
  }

  bool finish(bool complete) override {
    return StackSink::finish(complete && !is_abandoned() && draw_rows());
  }

 private:
  /// Returns false if the run was stopped first.
  bool draw_rows() {
    const TargetRows::SecondPass pass = rows_.second_pass();
    std::int64_t rows_left = pass.arrays.front().info.shape[0];
    if (rows_left == 0 || pipeline_.options.dry_run) {
      append(first_item_, pass.arrays);
      return true;
    }
    BlockSink sink([&](std::span<const Array> arrays) {
      append(first_item_, arrays);
      rows_left -= arrays.front().info.shape[0];
    });
    pipeline_.run({*pass.blocks,
                   [&](std::size_t /*index*/, const Sample& block) { return pass.recipe->plan(block, {}); },
                   sink});
    return rows_left == 0;
  }

  const Item& first_item_;
  TargetRows& rows_;
  Pipeline& pipeline_;
};

}  // namespace

std::unique_ptr<FileSink> make_target_stack(const SinkContext& context, TargetRows& rows,
                                            Pipeline& pipeline) {
  return std::make_unique<TargetStack>(context, rows, pipeline);
}

}  // namespace tensorprep
