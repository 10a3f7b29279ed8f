#pragma once

#include <mutex>
#include <shared_mutex>

#include "kernels/runtime/device.hpp"
#include "lib/batch/job.hpp"

namespace tensorprep {

/// A stream, scratch memory and a pinned ring for each thread that is using the GPU.
class GpuLanes {
 public:
  explicit GpuLanes(int device) : device_(device) {}

  /// Starts the GPU, and sends a value there and back, which fails if this build has no code for it.
  /// @throws SystemError
  void try_out();

  /// Calls `take` for each task in turn. Arrays that were on the device are borrowed until it returns.
  /// A batch that does not fit the GPU's free memory has the GPU to itself, and is halved until it does.
  /// @throws DeviceMemoryError if a single task does not fit.
  void run(const Job& job, std::span<Task* const> tasks, const std::function<void(Task&)>& take);

 private:
  struct Lane {
    OwnedStream stream;
    Scratch scratch;
    DownloadRing ring;
  };

  /// Returns how many were taken. If memory ran out, the rest are as they were, and the lane's is free.
  std::size_t try_run(const Job& job, std::span<Task* const> tasks, const std::function<void(Task&)>& take);

  void make_idle(std::unique_ptr<Lane> lane);

  int device_;
  std::shared_mutex sharing_;
  std::mutex idle_mutex_;
  std::vector<std::unique_ptr<Lane>> idle_;
};

}  // namespace tensorprep
