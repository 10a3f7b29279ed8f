#pragma once

#include <cstddef>
#include <cstdint>

namespace tensorprep {

/// Unfiltering handles a pixel as this many bytes, so each buffer needs that much room after its end.
constexpr std::size_t kUnfilterPadding = 4;

/// One scanline of a PNG with 8-bit samples. Each channel is filtered apart from the others, so the last ones
/// can be left out.
struct FilteredRow {
  const std::uint8_t* line;   ///< The number of its filter, and then its pixels.
  const std::uint8_t* above;  ///< What the row above gave, or zeros.
  std::uint8_t* out;
  std::size_t width;
  std::size_t stored_channels;
  std::size_t kept_channels;
  bool is_flat = false;  ///< Most pixels equal their neighbours. That changes only the speed.
};

/// False if PNG has no such filter.
bool unfilter_row(const FilteredRow& row);

}  // namespace tensorprep
