#include <algorithm>
#include <deque>

#include "lib/batch/manifest.hpp"
#include "lib/batch/output.hpp"
#include "lib/io/tensor/tensor_writer.hpp"

namespace tensorprep {
namespace {

class StackOutput : public Output {
 public:
  explicit StackOutput(const OutputContext& context)
      : context_(context), paths_(output_files(context.job.traits, context.destination)) {
    if (context.options.dry_run) return;
    for (const std::string& path : paths_) stacks_.emplace_back(path, context.destination.format);
    if (context.options.no_manifest || paths_.front() == kStandardOutput) return;
    manifest_.emplace(paths_.front() + ".jsonl");
    manifest_->write(context.header + '\n');
  }

  [[nodiscard]] bool keeps_results() const override { return true; }

  void commit(Outcome& outcome) override {
    const Item& item = context_.job.items[outcome.index];
    Result& result = outcome.result;
    if (!outcome.error.empty()) {
      outcome.record = failed_record(item, outcome.error, result.warnings);
      // Without its row the later ones would shift against the user's labels.
      if (!context_.options.skip_failed) abandon();
    } else {
      if (result.part != Result::Part::record_only) append(item, result);
      if (result.part == Result::Part::rows_only) return;
      outcome.record = ok_record(item, result, listed(result),
                                 result.part == Result::Part::whole ? std::optional(rows_++) : std::nullopt);
    }
    if (manifest_) manifest_->write(outcome.record + '\n');
  }

  bool finish(bool complete) override {
    if (!complete || totals_.empty()) abandon();
    if (abandoned_) return false;
    // All are complete before any takes its name, so that a full disk leaves the older set whole.
    for (TensorStack& stack : stacks_) stack.finish();
    if (manifest_) manifest_->flush();
    // An older manifest must never stand beside newer values.
    if (!stacks_.empty() && paths_.front() != kStandardOutput) ::unlink((paths_.front() + ".jsonl").c_str());
    for (TensorStack& stack : stacks_) stack.commit();
    if (manifest_) manifest_->commit();
    return true;
  }

  [[nodiscard]] std::vector<std::pair<std::string, std::uint64_t>> planned_files() const override {
    std::vector<std::pair<std::string, std::uint64_t>> files;
    for (std::size_t file = 0; !abandoned_ && file < paths_.size(); ++file) {
      files.emplace_back(paths_[file], tensor_file_bytes(context_.destination.format,
                                                         share_of_file(totals_, file, paths_.size())));
    }
    return files;
  }

 private:
  void abandon() {
    abandoned_ = true;
    stacks_.clear();
    manifest_.reset();
  }

  void append(const Item& item, Result& result) {
    if (totals_.empty()) {
      first_ = item.label();
      for (const Array& array : result.arrays) totals_.emplace_back(array.info).shape[0] = 0;
    }
    for (std::size_t index = 0; index < totals_.size(); ++index) {
      Shape& total = totals_[index].shape;
      const Shape& shape = result.arrays[index].info.shape;
      if (!std::equal(shape.begin() + 1, shape.end(), total.begin() + 1, total.end())) {
        fail<UsageError>("{} gives {} and {} gives {}, which cannot be stacked; {}", first_,
                         shape_text({total.begin() + 1, total.end()}), item.label(),
                         shape_text({shape.begin() + 1, shape.end()}), context_.job.traits.stacking_advice);
      }
      total[0] += shape[0];
    }
    if (!stacks_.empty()) context_.job.place_in_stack(result, rows_);
    for (std::size_t file = 0; file < stacks_.size(); ++file)
      stacks_[file].append(share_of_file(result.arrays, file, stacks_.size()));
  }

  [[nodiscard]] std::vector<ListedOutput> listed(const Result& result) const {
    std::vector<ListedOutput> outputs;
    for (const Array& array : result.arrays) {
      const std::string& path = paths_[std::min(outputs.size(), paths_.size() - 1)];
      outputs.push_back({path.substr(path.rfind('/') + 1), array.info});
    }
    return outputs;
  }

  OutputContext context_;
  std::vector<std::string> paths_;
  std::deque<TensorStack> stacks_;
  std::optional<AtomicFile> manifest_;
  std::vector<ArrayInfo> totals_;
  std::string first_;
  std::size_t rows_ = 0;
  bool abandoned_ = false;
};

}  // namespace

std::unique_ptr<Output> make_stack_output(const OutputContext& context) {
  return std::make_unique<StackOutput>(context);
}

}  // namespace tensorprep
