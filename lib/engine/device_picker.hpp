#pragma once

#include <atomic>
#include <future>

#include "lib/common/warnings.hpp"
#include "lib/engine/gpu_lanes.hpp"
#include "lib/engine/route_race.hpp"

namespace tensorprep {

struct DeviceChoice {
  enum class Kind { automatic, cpu, cuda };
  Kind kind = Kind::automatic;
  int index = 0;
};

/// Whether a run that goes on as it began ends sooner if it starts a GPU now. The estimate is for an H100, so
/// it only says that a GPU is worth trying.
bool gpu_pays(const WorkDone& on_cpu, std::size_t samples_left, int threads);

/// Says where the next samples go. Under `auto` a run begins on the CPU, starts the GPU meanwhile if its
/// own timings say so, and from then on takes the route that a `RouteRace` finds faster. A GPU that is full
/// is left for good. All but `wait_for_gpu` is thread-safe.
class DevicePicker {
 public:
  /// A GPU that was asked for starts at once, in the background. A dry run checks that GPU, but does not use
  /// it.
  DevicePicker(DeviceChoice choice, bool dry_run);

  /// @throws DeviceError if a GPU was asked for and cannot be used.
  void wait_for_gpu();

  /// Null while samples go to the CPU.
  [[nodiscard]] GpuLanes* gpu() { return state_ == State::on_gpu ? &lanes_ : nullptr; }

  /// Tells the picker what some samples took.
  void note(Route route, const WorkDone& work, std::size_t samples_left, int threads);

  /// If the timings call for the GPU, starts it on the calling thread, and blocks that until the GPU is
  /// ready. On a thread of its own, beside busy cores, the start would take twice as long.
  void start_gpu_if_wanted();

  /// Sends all further samples to the CPU. Returns false, and does nothing, if the user insists on the GPU.
  bool leave_gpu(const std::string& reason);

  /// What the user should hear of a GPU that `auto` wanted and had to pass over.
  [[nodiscard]] Warnings hints();

  /// Such as "cpu", with the share of each if both worked.
  [[nodiscard]] std::string describe();

 private:
  enum class State { measuring, wanted, starting, on_gpu, gpu_resting, on_cpu };

  bool insists_;
  bool dry_run_;
  int index_;
  GpuLanes lanes_;
  std::atomic<State> state_;
  std::mutex mutex_;
  WorkDone on_cpu_;
  WorkDone on_gpu_;
  std::optional<RouteRace> race_;  // It begins once `auto` has started the GPU.
  std::string why_not_gpu_;
  Warnings hints_;
  std::future<void> started_;  // Last, so that its end is awaited first.
};

}  // namespace tensorprep
