#pragma once

#include <deque>

#include "lib/sinks/file_sink.hpp"
#include "lib/sinks/manifest.hpp"
#include "lib/sinks/tensor_writer.hpp"

namespace tensorprep {

/// All items in one file, or in one for each array, or the only item as a PNG picture. The files appear whole
/// at the end, or not at all.
class StackSink : public FileSink {
 public:
  explicit StackSink(const SinkContext& context);

  [[nodiscard]] bool keeps_results() const override { return true; }
  void store(Outcome& outcome) override;
  void commit(Outcome& outcome) override;
  bool finish(bool complete) override;
  [[nodiscard]] std::vector<std::pair<std::string, std::uint64_t>> planned_files() const override;

 protected:
  /// `store` and `commit` are these steps. A job whose rows are not in the order of its records takes them
  /// apart.
  void make_record(Outcome& outcome, std::optional<std::size_t> row) const;
  void append(const Item& item, std::span<const Array> arrays);
  void write_record(Outcome& outcome);

  /// Whether a failure has already decided that nothing is written.
  [[nodiscard]] bool is_abandoned() const { return abandoned_; }

 private:
  void abandon();
  void spare_input(const std::string& input);
  void write_picture(const Item& item, std::span<const EncodedFile> rows);
  void write_rows(std::span<const Array> arrays);
  [[nodiscard]] std::vector<std::string> leftover_arrays() const;
  void find_obsolete_files();
  [[nodiscard]] std::vector<ListedOutput> listed(const Result& result) const;

  SinkContext context_;
  std::vector<std::string> paths_;
  std::vector<std::string> obsolete_;
  std::deque<AtomicFile> files_;
  std::deque<TensorStack> stacks_;
  std::optional<AtomicFile> manifest_;
  std::vector<ArrayInfo> totals_;
  std::vector<Array> without_rows_;
  std::size_t picture_bytes_ = 0;
  std::string first_;
  std::size_t rows_ = 0;
  bool abandoned_ = false;
};

}  // namespace tensorprep
