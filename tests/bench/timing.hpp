#pragma once

#include <algorithm>
#include <chrono>
#include <vector>

namespace tensorprep::test {

/// The median of as many calls as fit in 0.4 s, in microseconds.
template <class Call>
double median_microseconds(const Call& call) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> times;
  for (const auto end = Clock::now() + std::chrono::milliseconds(400);
       times.size() < 3 || Clock::now() < end;) {
    const auto start = Clock::now();
    call();
    times.push_back(std::chrono::duration<double, std::micro>(Clock::now() - start).count());
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

}  // namespace tensorprep::test
