#include "lib/codecs/image/gif_lzw.hpp"

#include <algorithm>
#include <vector>

#include "lib/common/require.hpp"

namespace tensorprep {
namespace {

constexpr int kMaxCodeBits = 12;

/// Every string in the table has been written out before, so an entry only says where.
struct Written {
  std::size_t start = 0;
  std::size_t length = 0;
};

}  // namespace

void decode_gif_lzw(std::string_view stream, int literal_bits, std::span<std::uint8_t> indices) {
  require(literal_bits >= 1 && literal_bits < kMaxCodeBits,
          "the GIF stream is damaged: its LZW code size is {}", literal_bits);
  const std::uint32_t clear_code = 1U << literal_bits;
  const std::uint32_t end_code = clear_code + 1;
  std::vector<Written> table(std::size_t{1} << kMaxCodeBits);
  std::uint32_t next_code = end_code + 1;
  int code_bits = literal_bits + 1;
  Written previous;
  std::uint32_t buffer = 0;
  int buffered_bits = 0;
  for (std::size_t filled = 0; filled < indices.size();) {
    for (; buffered_bits < code_bits && !stream.empty(); buffered_bits += 8, stream.remove_prefix(1))
      buffer |= std::uint32_t{static_cast<std::uint8_t>(stream.front())} << buffered_bits;
    const std::uint32_t code = buffer & ((1U << code_bits) - 1);
    require(buffered_bits >= code_bits && code != end_code,
            "the GIF stream ends early: its first frame is truncated");
    buffer >>= code_bits;
    buffered_bits -= code_bits;
    if (code == clear_code) {
      next_code = end_code + 1;
      code_bits = literal_bits + 1;
      previous = {};
      continue;
    }
    // The new entry is the previous string and the first index of this one, which follows it in the output. A
    // full table stays as it is until a clear code comes.
    if (previous.length != 0 && next_code < table.size()) {
      table[next_code++] = {previous.start, previous.length + 1};
      if (next_code >= 1U << code_bits && code_bits < kMaxCodeBits) ++code_bits;
    }
    require(code < next_code, "the GIF stream is damaged: it has an LZW code that is not in its table");
    previous = {filled, code < clear_code ? 1 : std::min(table[code].length, indices.size() - filled)};
    // An entry that was only just made overlaps its own copy, so this must go one index at a time.
    for (std::size_t at = 0; at < previous.length; ++at)
      indices[filled++] =
          code < clear_code ? static_cast<std::uint8_t>(code) : indices[table[code].start + at];
  }
}

}  // namespace tensorprep
