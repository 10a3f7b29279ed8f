#include "lib/engine/batch_sink.hpp"

#include "lib/engine/room.hpp"

namespace tensorprep {

BatchSink::BatchSink(std::span<const std::span<const Array>> plans, Device device, const Allocator& allocate)
    : memory_(device.memory), sample_count_(plans.size()) {
  auto model = std::ranges::find_if(plans, has_rows);
  if (model == plans.end()) model = std::ranges::find_if_not(plans, &std::span<const Array>::empty);
  for (std::size_t index = 0; model != plans.end() && index < model->size(); ++index) {
    ArrayInfo info = (*model)[index].info;
    info.shape[0] = 1;
    Rows& rows = rows_.emplace_back(Rows{.bytes_each = info.bytes()});
    info.shape[0] = 0;
    for (const std::span<const Array> arrays : plans) {
      rows.first_of_room.push_back(info.shape[0]);
      if (!arrays.empty()) info.shape[0] += arrays[index].info.shape[0];
    }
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
  Room room{.memory = memory_};
  for (std::size_t tensor = 0; tensor < batch_.tensors.size(); ++tensor)
    room.arrays.push_back(row_of(tensor, rows_[tensor].first_of_room[sample]));
  return room;
}

void BatchSink::commit(Outcome& outcome) {
  for (std::size_t tensor = 0; tensor < rows_.size(); ++tensor)
    rows_[tensor].committed += rows_in(outcome, tensor);
  batch_.outcomes.push_back(std::move(outcome));
}

bool BatchSink::has_gaps() const {
  return !std::ranges::equal(rows_, batch_.tensors, {}, &Rows::committed,
                             [](const Tensor& tensor) { return tensor.shape[0]; });
}

void BatchSink::close_gaps(Workspace* workspace) const {
  for (std::size_t tensor = 0; tensor < rows_.size(); ++tensor) {
    std::int64_t next = 0;
    for (std::size_t sample = 0; sample < sample_count_; ++sample) {
      const std::int64_t count = rows_in(batch_.outcomes[sample], tensor);
      move_bytes(row_of(tensor, next), row_of(tensor, rows_[tensor].first_of_room[sample]),
                 count * rows_[tensor].bytes_each, workspace);
      next += count;
    }
  }
}

MadeBatch BatchSink::take() && {
  if (std::ranges::none_of(batch_.outcomes, &std::string::empty, &Outcome::error)) batch_.tensors.clear();
  for (std::size_t tensor = 0; tensor < batch_.tensors.size(); ++tensor) {
    batch_.tensors[tensor].shape[0] = rows_[tensor].committed;
    batch_.tensors[tensor].bytes = rows_[tensor].committed * rows_[tensor].bytes_each;
  }
  return std::move(batch_);
}

}  // namespace tensorprep
