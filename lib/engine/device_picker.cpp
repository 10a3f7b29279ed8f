#include "lib/engine/device_picker.hpp"

#include "kernels/runtime/profiler_range.hpp"

namespace tensorprep {
namespace {

/// Measured on an H100. The CPU works on through the start, but nothing overlaps the stop.
constexpr double kGpuStartSeconds = 0.3;
constexpr double kGpuStopSeconds = 0.25;

/// Until a thread has worked this long, its caches and heap are cold. A GPU that is started on
/// such timings must promise `kColdMargin` times the gain.
constexpr double kCpuTrialSeconds = 0.02;
constexpr double kColdMargin = 4;

}  // namespace

bool gpu_pays(const WorkDone& on_cpu, std::size_t samples_left, int threads) {
  if (on_cpu.gpu_saving <= 0 || on_cpu.samples < static_cast<std::size_t>(threads)) return false;
  const double margin = on_cpu.seconds < kCpuTrialSeconds * threads ? kColdMargin : 1;
  const double seconds_left = on_cpu.seconds_each() * static_cast<double>(samples_left) / threads;
  return (seconds_left - kGpuStartSeconds) * on_cpu.gpu_saving / on_cpu.seconds > margin * kGpuStopSeconds;
}

DevicePicker::DevicePicker(DeviceChoice choice, bool dry_run)
    : insists_(choice.kind == DeviceChoice::Kind::cuda),
      dry_run_(dry_run),
      index_(choice.index),
      lanes_(index_),
      state_(choice.kind == DeviceChoice::Kind::automatic && !dry_run ? State::measuring : State::on_cpu) {
  if (insists_) started_ = std::async(std::launch::async, use_device, index_);
}

void DevicePicker::wait_for_gpu() {
  if (!insists_) return;
  started_.get();
  if (!dry_run_) state_ = State::on_gpu;
}

void DevicePicker::start_gpu_if_wanted() {
  if (State wanted = State::wanted; !state_.compare_exchange_strong(wanted, State::starting)) return;
  const ProfilerRange range("start the GPU");
  try {
    lanes_.start_and_test();
    state_ = State::on_gpu;
  } catch (const OldDriverError& error) {
    leave_gpu(error.what());
    // A machine without a GPU needs no comment, but this one has a GPU that its owner could put to use.
    const std::scoped_lock lock(mutex_);
    hint(hints_, "{}; the CPU did the work", error.what());
  } catch (const SystemError& error) {
    leave_gpu(error.what());
  }
}

void DevicePicker::note(Route route, const WorkDone& work, std::size_t samples_left, int threads) {
  const std::scoped_lock lock(mutex_);
  (route == Route::gpu ? on_gpu_ : on_cpu_).add(work);
  if (state_ == State::measuring && gpu_pays(on_cpu_, samples_left, threads)) state_ = State::wanted;
  if (insists_ || (state_ != State::on_gpu && state_ != State::gpu_resting)) return;
  if (!race_) race_.emplace(on_cpu_.seconds_each());
  race_->note(route, work, threads);
  state_ = race_->route() == Route::gpu ? State::on_gpu : State::gpu_resting;
  why_not_gpu_ = race_->gpu_is_slower() ? "the GPU proved slower" : "";
}

bool DevicePicker::leave_gpu(const std::string& reason) {
  if (insists_) return false;
  const std::scoped_lock lock(mutex_);
  state_ = State::on_cpu;
  why_not_gpu_ = reason;
  return true;
}

Warnings DevicePicker::hints() {
  const std::scoped_lock lock(mutex_);
  return hints_;
}

std::string DevicePicker::describe() {
  const std::scoped_lock lock(mutex_);
  const std::string remark = why_not_gpu_.empty() ? "" : fmt::format(" ({})", why_not_gpu_);
  if (on_gpu_.samples == 0) return "cpu" + remark;
  const std::string gpu = fmt::format("cuda:{} ({})", index_, device_name(index_));
  return on_cpu_.samples == 0
             ? gpu
             : fmt::format("{} for {} and cpu for {}{}", gpu, on_gpu_.samples, on_cpu_.samples, remark);
}

}  // namespace tensorprep
