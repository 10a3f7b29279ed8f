#pragma once

#include <cstddef>

namespace tensorprep {

enum class Route { cpu, gpu };

/// What some samples cost, in seconds of their threads.
struct WorkDone {
  std::size_t samples = 0;
  double seconds = 0;
  double gpu_saving = 0;

  void add(const WorkDone& more) {
    *this = {samples + more.samples, seconds + more.seconds, gpu_saving + more.gpu_saving};
  }
  [[nodiscard]] double seconds_each() const { return seconds / static_cast<double>(samples); }
};

/// Finds the faster route by timing both, once a GPU has started. The work goes in rounds, and each round
/// goes to the route whose latest round was faster. The other is tried again now and then, since inputs
/// change and other programs come and go. It reads no clock, and is not thread-safe.
class RouteRace {
 public:
  /// `cpu_seconds_each` is what a sample took before the GPU started.
  explicit RouteRace(double cpu_seconds_each) : cpu_seconds_each_(cpu_seconds_each) {}

  void note(Route route, const WorkDone& work, int threads);

  /// Where the next samples should go.
  [[nodiscard]] Route route() const { return route_; }
  [[nodiscard]] bool gpu_is_slower() const;

 private:
  void end_round();

  Route route_ = Route::gpu;
  WorkDone round_;
  bool gpu_is_warm_ = false;
  double cpu_seconds_each_;  // These two are from each route's latest round.
  double gpu_seconds_each_ = 0;
  int gpu_losses_ = 0;        // The rounds that the GPU has lost in a row.
  double turn_seconds_ = 0;   // Of the rounds since the route last changed.
  double trial_seconds_ = 0;  // What the other route's latest round took, and so what another would.
};

}  // namespace tensorprep
