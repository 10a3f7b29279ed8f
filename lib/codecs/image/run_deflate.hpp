#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace tensorprep {

/// A deflate stream whose matches look in two places only: one pixel back, and one line up.
std::string deflate_runs(std::span<const std::uint8_t> bytes, std::size_t pixel_bytes,
                         std::size_t line_bytes);

}  // namespace tensorprep
