#include "lib/engine/gpu_lanes.hpp"

#include "lib/common/require.hpp"

namespace tensorprep {

void GpuLanes::with_lane(const std::function<void(GpuBatch&)>& enqueue) {
  use_device(device_);
  std::unique_ptr<Lane> lane;
  if (const std::scoped_lock lock(idle_mutex_); !idle_.empty()) {
    lane = std::move(idle_.back());
    idle_.pop_back();
  }
  if (!lane) lane = std::make_unique<Lane>();
  try {
    Workspace workspace(lane->scratch, lane->stream.get());
    GpuBatch batch(workspace, lane->ring);
    enqueue(batch);
  } catch (...) {
    // What was enqueued may still be writing to memory that is about to be freed.
    synchronize(lane->stream.get());
    throw;
  }
  synchronize(lane->stream.get());
  const std::scoped_lock lock(idle_mutex_);
  idle_.push_back(std::move(lane));
}

void GpuLanes::start_and_test() {
  with_lane([&](GpuBatch& batch) {
    const std::vector sent{1, 2, 3};
    require<DeviceError>(batch.download(batch.workspace.upload(sent)) == sent,
                         "no usable GPU: cuda:{} does not give back what it is sent", device_);
  });
}

std::size_t GpuLanes::try_run(std::span<Task* const> tasks, const Take& take) {
  std::vector<Result> as_loaded;
  as_loaded.reserve(tasks.size());
  for (const Task* task : tasks) as_loaded.push_back(task->result);
  std::size_t taken = 0;
  try {
    with_lane([&](GpuBatch& batch) {
      for (Task* task : tasks) task->join(batch);
      batch.launch();
      std::vector<DownloadRing::Parts> downloads;
      downloads.reserve(tasks.size());
      for (const Task* task : tasks)
        downloads.push_back(task->room.memory == Memory::device ? DownloadRing::Parts()
                                                                : task->device_arrays);
      batch.ring.fetch(downloads, batch.workspace.stream(),
                       [&](std::size_t index, const DownloadRing::Parts& values) {
                         for (std::size_t array = 0; array < values.size(); ++array)
                           tasks[index]->result.arrays[array].data = Bytes::borrowed(values[array]);
                         take(*tasks[index], batch.workspace);
                         ++taken;
                       });
    });
  } catch (const DeviceMemoryError&) {
    for (std::size_t index = taken; index < tasks.size(); ++index) {
      tasks[index]->result = std::move(as_loaded[index]);
      tasks[index]->device_arrays.clear();
    }
  }
  return taken;
}

void GpuLanes::run(std::span<Task* const> tasks, const Take& take) {
  std::shared_lock shared(sharing_);
  tasks = tasks.subspan(try_run(tasks, take));
  shared.unlock();
  if (tasks.empty()) return;
  const std::scoped_lock alone(sharing_);
  close();
  for (std::size_t size = tasks.size(); !tasks.empty();) {
    size = std::min(size, tasks.size());
    if (const std::size_t taken = try_run(tasks.first(size), take); taken != 0) {
      tasks = tasks.subspan(taken);
    } else {
      require<DeviceMemoryError>(size > 1,
                                 "the GPU has too little free memory for even one input; use `device` cpu");
      size /= 2;
    }
  }
}

void GpuLanes::close() {
  const std::scoped_lock lock(idle_mutex_);
  if (idle_.empty()) return;
  use_device(device_);
  idle_.clear();
}

}  // namespace tensorprep
