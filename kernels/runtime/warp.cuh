#pragma once

namespace tensorprep {

/// The mask that makes every lane of a warp take part in a vote or a shuffle.
constexpr unsigned kAllLanes = 0xffffffffU;

}  // namespace tensorprep
