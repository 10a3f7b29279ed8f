#pragma once

#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <random>

namespace tensorprep::test {

/// The same numbers from a seed under every standard library, which its distributions do not promise.
class Random {
 public:
  explicit Random(std::uint64_t seed) : engine_(seed) {}

  int between(int least, int most) {
    return least + static_cast<int>(engine_() % (std::int64_t{most} - least + 1));
  }
  double real(double least, double most) {
    return least + (most - least) * static_cast<double>(engine_() >> 11) * 0x1p-53;
  }
  bool one_in(int count) { return between(1, count) == 1; }

  template <class Value>
  Value pick(std::initializer_list<Value> values) {
    return values.begin()[between(0, static_cast<int>(values.size()) - 1)];
  }

 private:
  std::mt19937_64 engine_;
};

/// How many seeds a property test tries. TENSORPREP_FEWER_CASES divides it, for runs under a sanitizer.
inline int case_count(int usual) {
  const char* divisor = std::getenv("TENSORPREP_FEWER_CASES");
  return divisor == nullptr ? usual : 1 + usual / static_cast<int>(std::strtol(divisor, nullptr, 10));
}

}  // namespace tensorprep::test
