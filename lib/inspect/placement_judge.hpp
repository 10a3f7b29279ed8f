#pragma once

#include <memory>

#include "lib/inspect/match.hpp"

namespace tensorprep {

class BoxMeans;

/// Says from a few values of a tensor, and without resizing, how well a placement of the picture explains it.
class PlacementJudge {
 public:
  explicit PlacementJudge(const Reading& reading);

  /// From 0 to 1. The picture should explain what lies within it, and the rest should be flat.
  [[nodiscard]] double misfit_of(const Placement& place) const;

  Size source;
  Size canvas;

 private:
  struct Probe {
    int x;
    int y;
    float value;
  };

  std::shared_ptr<const BoxMeans> means_;
  std::vector<Probe> probes_;
  LineFit all_;
};

}  // namespace tensorprep
