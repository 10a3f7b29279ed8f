#include "lib/engine/room.hpp"

#include <utility>
#include "kernels/runtime/device.hpp"

namespace tensorprep {

void move_into_room(Task& task, Workspace* workspace) {
  for (std::size_t index = 0; index < task.room.arrays.size(); ++index) {
    std::byte* const to = task.room.arrays[index];
    const std::size_t bytes = task.result.arrays[index].info.bytes();
    const Bytes on_host = std::exchange(task.result.arrays[index].data, {});
    if (task.room.memory == Memory::host) {
      move_bytes(to, on_host.as<std::byte>().data(), bytes, nullptr);
    } else if (index >= task.device_arrays.size()) {
      workspace->copy_to_device(to, on_host.data(), bytes);
    } else if (task.device_arrays[index].data() != to) {
      copy_within_device(to, task.device_arrays[index].data(), bytes, workspace->stream());
    }
  }
}

void move_bytes(std::byte* to, const std::byte* from, std::size_t bytes, Workspace* workspace) {
  if (bytes == 0 || to == from) return;
  if (workspace == nullptr) {
    std::memmove(to, from, bytes);
    return;
  }
  // CUDA does not copy between ranges that overlap.
  auto* between = workspace->allocate<std::byte>(bytes);
  copy_within_device(between, from, bytes, workspace->stream());
  copy_within_device(to, between, bytes, workspace->stream());
}

}  // namespace tensorprep
