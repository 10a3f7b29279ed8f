#include "lib/runs/target_rows.hpp"

#include <algorithm>

#include "lib/recipes/mask/target_recipes.hpp"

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
      const auto summary = std::prev(std::ranges::upper_bound(
          listing_.files(), static_cast<std::size_t>(rest_[count].number), {}, &LabelFile::first_object));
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
    return Sample{.labels = std::make_shared<Labels>(
                      Labels{.memory = memory + count * row_bytes_, .read = read, .block_rows = count})};
  }

  [[nodiscard]] std::optional<std::size_t> remaining() const override {
    return ceil_div(rest_.size(), max_rows_);
  }

 private:
  /// By the number of their first object.
  using Files = std::map<std::size_t, std::shared_ptr<OpenLabelFile>>;

  static constexpr std::size_t kBlockBytes = std::size_t{4} << 20;
  static constexpr std::size_t kMaxFiles = 16;

  std::span<const TargetRow> rest_;
  AnnotationListing& listing_;
  std::size_t row_bytes_;
  std::size_t max_rows_;
};

/// A given box whose object is not drawn has no row. `drawable` is in the order of its numbers.
std::vector<TargetRow> rows_of_boxes(std::span<const GivenBox> boxes, std::span<const TargetRow> drawable) {
  std::vector<TargetRow> rows;
  for (const GivenBox& given : boxes) {
    const auto object = std::ranges::lower_bound(drawable, given.object, {}, &TargetRow::number);
    if (object != drawable.end() && object->number == given.object)
      rows.push_back({given.object, object->image, given.box});
  }
  return rows;
}

}  // namespace

TargetRows::TargetRows(AnnotationListing& listing, const TargetSettings& settings,
                       std::optional<std::vector<GivenBox>> boxes)
    : listing_(listing), settings_(settings), boxes_(std::move(boxes)) {
  if (!boxes_) return;
  for (const GivenBox& given : *boxes_) ++boxes_of_object_[given.object];
}

void TargetRows::add(Result& result) {
  const auto* report = std::get_if<MaskReport>(&result.report);
  if (report == nullptr) return;
  std::size_t count = 0;
  for (const TargetRow& object : *report->targets) count += boxes_ ? boxes_of_object_[object.number] : 1;
  rows_.insert(rows_.end(), report->targets->begin(), report->targets->end());
  result.arrays = target_arrays(settings_, count);
}

TargetRows::SecondPass TargetRows::second_pass() {
  std::ranges::sort(rows_, {}, &TargetRow::number);
  if (boxes_) rows_ = rows_of_boxes(*boxes_, rows_);
  return {std::make_unique<RowBlocks>(rows_, listing_, settings_),
          make_target_recipe(settings_, traits_of(listing_.survey().format).fill),
          target_arrays(settings_, rows_.size())};
}

}  // namespace tensorprep
