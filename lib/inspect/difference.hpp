#pragma once

// How two arrays of as many values differ.

#include "lib/inspect/planes.hpp"

namespace tensorprep {

/// Values pass if they lie within `absolute` + `relative` * |want|, or within `ulps` steps of the coarser
/// type.
struct Tolerance {
  double absolute = 0;
  double relative = 0;
  std::uint64_t ulps = 0;

  /// NaN equals NaN, and 0 equals -0.
  [[nodiscard]] bool accepts(long double got, long double want, Element coarser) const;
};

struct Difference {
  struct Place {
    std::uint64_t index = 0;
    long double got = 0;  // This type holds every 64-bit integer.
    long double want = 0;
  };

  std::uint64_t count = 0;
  Place first;
  Place worst;
  double largest = 0;  ///< Infinite if a NaN stands against a number.
  double scale = 0;    ///< The largest wanted magnitude near values that differ.
};

Element coarser_of(Element first, Element second);

/// The gap between 1 and the next value; 0 for whole numbers.
double precision_of(Element element);

/// The value that is left after rounding to f16 or bf16. Any other type leaves it as it is.
float stored_as(float value, DType dtype);

/// Streams both.
Difference find_difference(const StoredArray& got, const StoredArray& want, const Tolerance& tolerance);

/// The value at `address`, with no loss.
long double exact_value_at(const void* address, Element element);

/// With as many digits as its type has.
std::string value_text(long double value, Element element);

/// Axis by axis, under their names if they have any.
std::vector<std::pair<std::string, std::int64_t>> place_of(const ResultArray& array, std::uint64_t index);

}  // namespace tensorprep
