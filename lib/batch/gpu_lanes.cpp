#include "lib/batch/gpu_lanes.hpp"

#include "lib/common/require.hpp"

namespace tensorprep {

std::size_t GpuLanes::try_run(const Job& job, std::span<Task* const> tasks,
                              const std::function<void(Task&)>& take) {
  std::unique_ptr<Lane> lane;
  if (const std::scoped_lock lock(idle_mutex_); !idle_.empty()) {
    lane = std::move(idle_.back());
    idle_.pop_back();
  }
  std::vector<Result> as_loaded;
  as_loaded.reserve(tasks.size());
  for (const Task* task : tasks) as_loaded.push_back(task->result);
  std::size_t taken = 0;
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
      take(*tasks[taken++]);
    });
  } catch (const DeviceMemoryError&) {
    if (lane) synchronize(lane->stream.get());
    for (std::size_t index = taken; index < tasks.size(); ++index)
      tasks[index]->result = std::move(as_loaded[index]);
    return taken;
  }
  synchronize(lane->stream.get());  // So that an idle lane's memory can be given back at once.
  make_idle(std::move(lane));
  return taken;
}

void GpuLanes::try_out() {
  use_device(device_);
  auto lane = std::make_unique<Lane>();
  const std::vector sent{1, 2, 3};
  if (Workspace workspace(lane->scratch, lane->stream.get());
      GpuBatch{{}, workspace, lane->ring}.download(workspace.upload(sent)) != sent)
    fail<SystemError>("no usable GPU: cuda:{} does not give back what it is sent", device_);
  make_idle(std::move(lane));
}

void GpuLanes::make_idle(std::unique_ptr<Lane> lane) {
  const std::scoped_lock lock(idle_mutex_);
  idle_.push_back(std::move(lane));
}

void GpuLanes::run(const Job& job, std::span<Task* const> tasks, const std::function<void(Task&)>& take) {
  use_device(device_);
  std::shared_lock shared(sharing_);
  tasks = tasks.subspan(try_run(job, tasks, take));
  shared.unlock();
  if (tasks.empty()) return;
  const std::scoped_lock alone(sharing_);
  idle_.clear();
  for (std::size_t size = tasks.size(); !tasks.empty();) {
    size = std::min(size, tasks.size());
    if (const std::size_t taken = try_run(job, tasks.first(size), take); taken != 0) {
      tasks = tasks.subspan(taken);
    } else {
      require<DeviceMemoryError>(size > 1,
                                 "the GPU has too little free memory for even one input; use `device` cpu");
      size /= 2;
    }
  }
}

}  // namespace tensorprep
