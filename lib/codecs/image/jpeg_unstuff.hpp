#pragma once

#include <cstdint>
#include <span>

namespace tensorprep {

constexpr std::uint8_t kMarkerPrefix = 0xff;

/// Copies one entropy-coded segment from `stream` to `out` without its byte stuffing (a zero after each
/// 0xff), and advances both. Returns the marker that ends the segment, at which `stream` then begins, or 0 if
/// the stream ends first. `out` needs room for all of `stream`.
int unstuff_segment(std::span<const std::uint8_t>& stream, std::uint8_t*& out);

}  // namespace tensorprep
