#include "lib/codecs/image/png_pixels.hpp"

#include <vector>

#include "lib/codecs/image/inflate.hpp"
#include "lib/codecs/image/png_chunks.hpp"
#include "lib/codecs/image/png_unfilter.hpp"

namespace tensorprep {

std::optional<Bytes> decode_common_png(const Bytes& file, Size size, std::size_t stored_channels,
                                       std::size_t kept_channels) {
  const std::size_t width = size.width;
  const std::size_t line_bytes = 1 + width * stored_channels;
  const std::size_t row_bytes = width * kept_channels;
  // The pixels replace the scanlines in one buffer. They start a row earlier, and so overwrite only lines
  // that have been read.
  const std::size_t lead = row_bytes + kUnfilterPadding;
  const Bytes buffer(lead + line_bytes * size.height + kUnfilterPadding);
  const Bytes lines = buffer.slice(lead, line_bytes * size.height);
  if (inflate_into(png_compressed_pixels(file.text()), lines) != lines.size()) return std::nullopt;

  const std::vector<std::uint8_t> zeros(row_bytes + kUnfilterPadding);
  // Labels and drawings compress far better than any photograph does.
  constexpr std::size_t kFlatRatio = 20;
  const bool is_flat = file.size() * kFlatRatio < lines.size();
  FilteredRow row{lines.data(), zeros.data(), buffer.data(), width, stored_channels, kept_channels, is_flat};
  for (int y = 0; y < size.height; ++y) {
    if (!unfilter_row(row)) return std::nullopt;
    row.above = row.out;
    row.line += line_bytes;
    row.out += row_bytes;
  }
  return buffer.slice(0, row_bytes * size.height);
}

}  // namespace tensorprep
