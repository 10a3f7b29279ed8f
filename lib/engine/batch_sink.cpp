#include "lib/engine/batch_sink.hpp"

#include "lib/engine/room.hpp"

namespace tensorprep {
namespace {

Facts facts_of(Report& report) {
  if (auto* image = std::get_if<ImageReport>(&report))
    return Facts(std::in_place_type<ImageFacts>, std::move(*image));
  if (const auto* cloud = std::get_if<CloudReport>(&report)) return CloudFacts{cloud->counts};
  return {};
}

}  // namespace

BatchSink::BatchSink(std::span<const std::span<const Array>> plans, Device device, const Allocator& allocate)
    : memory_(device.memory) {
  std::int64_t rows = 0;
  std::span<const Array> model;
  for (const std::span<const Array> arrays : plans) {
    first_rows_.push_back(rows);
    if (arrays.empty()) continue;
    rows += arrays.front().info.shape[0];
    model = arrays;
  }
  for (const Array& array : model) {
    ArrayInfo info = array.info;
    info.shape[0] = 1;
    row_bytes_.push_back(info.bytes());
    info.shape[0] = rows;
    Tensor& tensor =
        batch_.tensors.emplace_back(Tensor{info.name, info.element, info.shape, info.bytes(), device});
    if (tensor.bytes == 0) continue;
    tensor.data = allocate(tensor);
    require<SettingError>(
        tensor.data != nullptr && is_aligned(tensor.data.get(), info_of(info.element).bytes),
        "the allocator's memory for {} is null or not aligned", tensor.name);
  }
}

Room BatchSink::room_of(std::size_t sample) const {
  Room room{.memory = memory_, .sample_number = static_cast<std::int32_t>(sample)};
  for (std::size_t tensor = 0; tensor < batch_.tensors.size(); ++tensor)
    room.arrays.push_back(row_of(tensor, first_rows_[sample]));
  return room;
}

void BatchSink::commit(Outcome& outcome) {
  SampleResult& sample = batch_.samples.emplace_back();
  sample.error = std::move(outcome.error);
  for (const std::string_view text : warning_texts(outcome.result.warnings))
    sample.warnings.emplace_back(text);
  sample.first_row = committed_rows_;
  sample.rows = sample.error.empty() ? outcome.result.arrays.front().info.shape[0] : 0;
  sample.facts = facts_of(outcome.result.report);
  committed_rows_ += sample.rows;
}

bool BatchSink::has_gaps() const {
  return !batch_.tensors.empty() && committed_rows_ != batch_.tensors.front().shape[0];
}

void BatchSink::close_gaps(Workspace* workspace) const {
  for (std::size_t index = 0; index < first_rows_.size(); ++index) {
    const SampleResult& sample = batch_.samples[index];
    for (std::size_t tensor = 0; tensor < batch_.tensors.size(); ++tensor)
      move_bytes(row_of(tensor, sample.first_row), row_of(tensor, first_rows_[index]),
                 sample.rows * row_bytes_[tensor], workspace);
  }
}

Batch BatchSink::take() && {
  if (std::ranges::none_of(batch_.samples, &std::string::empty, &SampleResult::error)) batch_.tensors.clear();
  for (std::size_t tensor = 0; tensor < batch_.tensors.size(); ++tensor) {
    batch_.tensors[tensor].shape[0] = committed_rows_;
    batch_.tensors[tensor].bytes = committed_rows_ * row_bytes_[tensor];
  }
  return std::move(batch_);
}

}  // namespace tensorprep
