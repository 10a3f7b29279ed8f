#include "lib/batch/gpu_lanes.hpp"

#include "lib/common/require.hpp"

namespace tensorprep {

bool GpuLanes::try_run(const Job& job, std::span<Task* const> tasks, const std::function<void(Task&)>& take) {
  std::unique_ptr<Lane> lane;
  if (const std::scoped_lock lock(idle_mutex_); !idle_.empty()) {
    lane = std::move(idle_.back());
    idle_.pop_back();
  }
  try {
    if (!lane) lane = std::make_unique<Lane>();
    Workspace workspace(lane->scratch, lane->stream.get());
    job.run_on_gpu({tasks, workspace, lane->ring});
    std::vector<DownloadRing::Parts> parts;
    parts.reserve(tasks.size());
    for (const Task* task : tasks) parts.push_back(task->device_arrays);
    lane->ring.fetch(parts, workspace.stream(), [&](std::size_t index, const DownloadRing::Parts& values) {
      for (std::size_t array = 0; array < values.size(); ++array)
        tasks[index]->result.arrays[array].data = Bytes::borrowed(values[array]);
      take(*tasks[index]);
    });
  } catch (const DeviceMemoryError&) {
    if (lane) synchronize(lane->stream.get());
    return false;
  }
  synchronize(lane->stream.get());  // So that an idle lane's memory can be given back at once.
  const std::scoped_lock lock(idle_mutex_);
  idle_.push_back(std::move(lane));
  return true;
}

void GpuLanes::try_out() {
  use_device(device_);
  auto lane = std::make_unique<Lane>();
  const std::vector sent{1, 2, 3};
  if (Workspace workspace(lane->scratch, lane->stream.get());
      GpuBatch{{}, workspace, lane->ring}.download(workspace.upload(sent)) != sent)
    fail<SystemError>("no usable GPU: cuda:{} does not give back what it is sent", device_);
  const std::scoped_lock lock(idle_mutex_);
  idle_.push_back(std::move(lane));
}

void GpuLanes::run(const Job& job, std::span<Task* const> tasks, const std::function<void(Task&)>& take) {
  use_device(device_);
  if (const std::shared_lock shared(sharing_); try_run(job, tasks, take)) return;
  const std::scoped_lock alone(sharing_);
  idle_.clear();
  for (std::size_t size = tasks.size(); !tasks.empty();) {
    size = std::min(size, tasks.size());
    if (try_run(job, tasks.first(size), take)) {
      tasks = tasks.subspan(size);
    } else {
      require<DeviceMemoryError>(size > 1,
                                 "the GPU has too little free memory for even one input; use --device cpu");
      size /= 2;
    }
  }
}

}  // namespace tensorprep
