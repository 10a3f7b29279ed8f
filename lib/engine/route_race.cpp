#include "lib/engine/route_race.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace tensorprep {
namespace {

/// For each thread. It spans many chunks, and the GPU's first round covers setting up its lanes.
constexpr double kRoundSeconds = 0.4;

/// The GPU keeps a near tie, so that noise does not move the run back and forth.
constexpr double kTieRatio = 1.05;

/// The slower route is tried again when the faster has had this many times as long as the trial takes, so
/// trials cost under 2% of a long run.
constexpr double kMaxPatience = 64;

/// One lost round may be a passing stall. So the GPU's first retry comes early, and each loss multiplies the
/// wait by this.
constexpr double kBackoff = 4;

}  // namespace

void RouteRace::note(Route route, const WorkDone& work, int threads) {
  // Chunks that were under way when the route changed are part of what its trial cost.
  if (route != route_) {
    trial_seconds_ += work.seconds;
    return;
  }
  round_.add(work);
  if (round_.seconds > kRoundSeconds * threads) end_round();
}

bool RouteRace::gpu_is_slower() const { return gpu_seconds_each_ > kTieRatio * cpu_seconds_each_; }

void RouteRace::end_round() {
  const WorkDone round = std::exchange(round_, {});
  if (!std::exchange(gpu_is_warm_, true)) {
    trial_seconds_ = round.seconds;
    return;
  }
  const bool on_gpu = route_ == Route::gpu;
  (on_gpu ? gpu_seconds_each_ : cpu_seconds_each_) = round.seconds_each();
  if (on_gpu) gpu_losses_ = gpu_is_slower() ? gpu_losses_ + 1 : 0;
  turn_seconds_ += round.seconds;
  const double patience = on_gpu ? kMaxPatience : std::min(kMaxPatience, std::pow(kBackoff, gpu_losses_));
  const bool has_won = on_gpu != gpu_is_slower();
  if (has_won && turn_seconds_ < patience * trial_seconds_) return;
  route_ = on_gpu ? Route::cpu : Route::gpu;
  turn_seconds_ = 0;
  trial_seconds_ = round.seconds;
}

}  // namespace tensorprep
