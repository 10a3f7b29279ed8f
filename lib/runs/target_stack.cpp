#include "lib/runs/target_stack.hpp"

#include <algorithm>
#include <unordered_map>

#include "lib/recipes/mask/target_recipes.hpp"
#include "lib/sinks/stack_sink.hpp"

namespace tensorprep {
namespace {

/// Cuts the rows into samples of a few megabytes, each of which needs only a few annotation files.
class RowBlocks : public Source {
 public:
  RowBlocks(std::span<const TargetRow> rows, AnnotationListing& listing, const TargetSettings& settings)
      : rest_(rows),
        listing_(listing),
        row_bytes_(sizeof(float) * settings.size * settings.size),
        max_rows_(std::max<std::size_t>(1, kBlockBytes / row_bytes_)) {}

  std::optional<Sample> next() override {
    if (rest_.empty()) return std::nullopt;
    Files files;
    std::uint64_t memory = 0;
    std::size_t count = 0;
    std::size_t files_to_read = 0;
    for (; count < std::min(max_rows_, rest_.size()) && files_to_read < kMaxFiles; ++count) {
      const auto summary =
          std::prev(std::ranges::upper_bound(listing_.files(), static_cast<std::size_t>(rest_[count].number),
                                             {}, &AnnotationListing::FileSummary::first_object));
      if (files.contains(summary->first_object)) continue;
      files[summary->first_object] = listing_.open_file(summary - listing_.files().begin());
      if (summary->kept) continue;
      memory += summary->memory;
      ++files_to_read;
    }
    const auto read = [files, rows = rest_.first(count)](Warnings& /*told with their images*/) {
      std::vector<ObjectInImage> objects;
      objects.reserve(rows.size());
      for (const TargetRow& row : rows) {
        const auto& [first_object, file] = *std::prev(files.upper_bound(row.number));
        objects.push_back(
            {&file->get().labels.annotations[row.number - first_object], row.image, row.number, row.box});
      }
      return objects;
    };
    rest_ = rest_.subspan(count);
    return Sample{.labels =
                      std::make_shared<Labels>(Labels{.memory = memory + count * row_bytes_, .read = read})};
  }

  [[nodiscard]] std::optional<std::size_t> remaining() const override {
    return ceil_div(rest_.size(), max_rows_);
  }

 private:
  /// By the number of their first object.
  using Files = std::map<std::size_t, std::shared_ptr<AnnotationListing::OpenFile>>;

  static constexpr std::size_t kBlockBytes = std::size_t{4} << 20;
  static constexpr std::size_t kMaxFiles = 16;

  std::span<const TargetRow> rest_;
  AnnotationListing& listing_;
  std::size_t row_bytes_;
  std::size_t max_rows_;
};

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
  TargetStack(const SinkContext& context, AnnotationListing& listing, const TargetSettings& settings,
              std::optional<std::vector<GivenBox>> boxes, Pipeline& pipeline)
      : StackSink(context),
        listing_(listing),
        settings_(settings),
        boxes_(std::move(boxes)),
        pipeline_(pipeline) {
    if (!boxes_) return;
    for (const GivenBox& given : *boxes_) ++boxes_of_object_[given.object];
  }

  void commit(Outcome& outcome) override {
    if (const auto* report = std::get_if<MaskReport>(&outcome.result.report)) {
      std::size_t rows = 0;
      for (const TargetRow& object : *report->targets) rows += boxes_ ? boxes_of_object_[object.number] : 1;
      drawable_.insert(drawable_.end(), report->targets->begin(), report->targets->end());
      outcome.result.arrays = target_arrays(settings_, rows);
    }
    record(outcome, std::nullopt);
  }

  bool finish(bool complete) override {
    return StackSink::finish(complete && !is_abandoned() && draw_rows());
  }

 private:
  /// Returns false if the run was stopped first.
  bool draw_rows() {
    const std::vector<TargetRow> rows = rows_in_order();
    const Item& first = listing_.items.front();
    if (rows.empty() || pipeline_.options.dry_run) {
      append(first, target_arrays(settings_, rows.size()));
      return true;
    }
    std::size_t drawn = 0;
    RowBlocks blocks(rows, listing_, settings_);
    BlockSink sink([&](std::span<const Array> arrays) {
      append(first, arrays);
      drawn += arrays.front().info.shape[0];
    });
    const std::shared_ptr<const Recipe> recipe = make_target_recipe(settings_);
    pipeline_.run(
        {blocks, [&](std::size_t /*index*/, const Sample& block) { return recipe->plan(block, {}); }, sink});
    return drawn == rows.size();
  }

  /// A given box whose object is not drawn has no row.
  std::vector<TargetRow> rows_in_order() {
    std::ranges::sort(drawable_, {}, &TargetRow::number);
    if (!boxes_) return std::move(drawable_);
    std::vector<TargetRow> rows;
    for (const GivenBox& given : *boxes_) {
      const auto object = std::ranges::lower_bound(drawable_, given.object, {}, &TargetRow::number);
      if (object != drawable_.end() && object->number == given.object)
        rows.push_back({given.object, object->image, given.box});
    }
    return rows;
  }

  AnnotationListing& listing_;
  TargetSettings settings_;
  std::optional<std::vector<GivenBox>> boxes_;
  std::unordered_map<std::int32_t, std::size_t> boxes_of_object_;
  Pipeline& pipeline_;
  std::vector<TargetRow> drawable_;
};

}  // namespace

std::unique_ptr<FileSink> make_target_stack(const SinkContext& context, AnnotationListing& listing,
                                            const TargetSettings& settings,
                                            std::optional<std::vector<GivenBox>> boxes, Pipeline& pipeline) {
  return std::make_unique<TargetStack>(context, listing, settings, std::move(boxes), pipeline);
}

}  // namespace tensorprep
