#pragma once

// Writing many large files is bound by memory. So a large result is made a piece at a time, and each
// piece is written while it is still in the core's own cache.

#include <functional>
#include <string_view>

namespace tensorprep {

constexpr std::size_t kPieceBytes = std::size_t{256} << 10;

using PieceSink = std::function<void(std::string_view)>;

}  // namespace tensorprep
