#pragma once

#include <cstdint>

namespace tensorprep {

/// What random numbers are drawn for. Each purpose has numbers of its own, so turning one on leaves the
/// others as they were.
enum class RandomUse : std::uint64_t { crop, flip, shuffle };

/// The SplitMix64 generator. The standard library's distributions differ between its implementations, and a
/// seed has to give the same bytes everywhere.
class RandomNumbers {
 public:
  RandomNumbers(RandomUse use, std::uint64_t seed, std::uint64_t epoch, std::uint64_t position) {
    for (const std::uint64_t part : {static_cast<std::uint64_t>(use), seed, epoch, position})
      state_ = next() ^ part;
    state_ = next();
  }

  double uniform(double min, double max) {
    return min + (max - min) * (static_cast<double>(next() >> 11) * 0x1p-53);
  }

  /// From 0 to `count` - 1.
  std::uint64_t below(std::uint64_t count) { return next() % count; }

 private:
  std::uint64_t next() {
    std::uint64_t bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  std::uint64_t state_ = 0;
};

}  // namespace tensorprep
