#pragma once

#include <mutex>
#include <shared_mutex>

#include "kernels/runtime/device.hpp"
#include "lib/recipes/recipe.hpp"

namespace tensorprep {

/// A lane is a stream, its scratch memory and a ring of pinned buffers. Each thread that uses the GPU takes
/// one for a batch, so that one thread's copies and kernels overlap the others' reading and writing. Every
/// call makes the GPU current on its thread.
class GpuLanes {
 public:
  /// Is given each task after its launch. It may enqueue more work; the lane waits for that before `run`
  /// returns.
  using Take = std::function<void(Task&, Workspace&)>;

  explicit GpuLanes(int device) : device_(device) {}

  /// Starts the GPU, and sends a value there and back, which fails if this build has no code for it. @throws
  /// DeviceError
  void start_and_test();

  /// Launches loaded tasks, and calls `take` for each in turn. Unless a task has room on the device, its
  /// `device_arrays` have been downloaded by then, into memory that is borrowed until `take` returns. A batch
  /// that does not fit the GPU's free memory gets the GPU to itself, and is halved until it does. @throws
  /// DeviceMemoryError if a single task does not fit.
  void run(std::span<Task* const> tasks, const Take& take);

  /// Lets `enqueue` use a lane, and waits for its work.
  void with_lane(const std::function<void(GpuBatch&)>& enqueue);

  /// Frees the lanes that are not in use.
  void close();

 private:
  struct Lane {
    OwnedStream stream;
    Scratch scratch;
    DownloadRing ring;
  };

  /// Returns how many were taken. If memory ran out, the rest are as they were, and the lane has been freed.
  std::size_t try_run(std::span<Task* const> tasks, const Take& take);

  int device_;
  std::shared_mutex sharing_;  // Held alone by a batch that needs all of the GPU's memory.
  std::mutex idle_mutex_;
  std::vector<std::unique_ptr<Lane>> idle_;
};

}  // namespace tensorprep
