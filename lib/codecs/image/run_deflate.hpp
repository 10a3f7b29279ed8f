#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "lib/codecs/image/toggled_bytes.hpp"

namespace tensorprep {

/// A deflate stream whose matches look in two places only: one pixel back, and one line up.
std::string deflate_runs(std::span<const std::uint8_t> bytes, std::size_t pixel_bytes,
                         std::size_t line_bytes);

/// The same stream as for these bytes written out, with pixels of one byte.
std::string deflate_runs(ToggledBytes bytes, std::size_t line_bytes);

}  // namespace tensorprep
