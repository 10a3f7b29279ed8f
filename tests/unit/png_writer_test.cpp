#include "lib/codecs/image/png_writer.hpp"

#include <png.h>

#include "tests/support/backend.hpp"
#include "tests/support/random.hpp"

namespace tensorprep::test {
namespace {

/// Little-endian pixels, as libpng reads them.
std::vector<std::uint8_t> read_with_libpng(const std::string& file, Size size, PngPixels kind) {
  png_image image{.version = PNG_IMAGE_VERSION};
  EXPECT_NE(png_image_begin_read_from_memory(&image, file.data(), file.size()), 0) << image.message;
  EXPECT_EQ((Size{static_cast<int>(image.width), static_cast<int>(image.height)}), size);
  EXPECT_EQ(image.format, kind == PngPixels::gray16
                              ? PNG_FORMAT_LINEAR_Y
                              : (kind == PngPixels::gray8 ? PNG_FORMAT_GRAY : PNG_FORMAT_RGB_COLORMAP));
  std::vector<std::uint8_t> pixels(std::size_t{image.width} * image.height *
                                   (kind == PngPixels::gray16 ? 2 : 1));
  std::array<std::uint8_t, 768> colours{};
  EXPECT_NE(png_image_finish_read(&image, nullptr, pixels.data(), 0, colours.data()), 0);
  EXPECT_EQ(image.warning_or_error, 0U) << image.message;
  return pixels;
}

/// Runs of a few values, rows that repeat the one above, and noise so uneven that codes reach their longest.
std::vector<std::uint8_t> random_mask(Random& random, Size size, std::size_t pixel_bytes) {
  const std::size_t row_bytes = size.width * pixel_bytes;
  const int longest = random.pick({1, 5, 300, 5000});
  std::vector<std::uint8_t> pixels;
  while (pixels.size() < row_bytes * size.height) {
    int value = 0;
    while (value < 40 && !random.one_in(2)) ++value;
    const bool from_above = pixels.size() >= row_bytes && random.one_in(3);
    for (std::size_t byte = 0, end = random.between(1, longest) * pixel_bytes; byte < end; ++byte) {
      pixels.push_back(from_above ? pixels[pixels.size() - row_bytes]
                                  : value * 2731 >> 8 * (byte % pixel_bytes));
    }
  }
  pixels.resize(row_bytes * size.height);
  return pixels;
}

/// Some lines are about as long as deflate can look back.
Size random_size(Random& random) {
  if (random.one_in(8)) return {random.pick({16383, 16384, 32767, 32768, 40000}), random.between(1, 9)};
  return {random.between(1, random.pick({3, 700})), random.between(1, random.pick({3, 400}))};
}

using PngWriter = BackendTest;

TEST_P(PngWriter, LibpngReadsBackEveryPixelAndAllTargetsWriteAlike) {
  static std::map<int, std::string> from_first_target;
  for (int seed = 0; seed < case_count(150) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const auto kind = static_cast<PngPixels>(seed % 3);
    const Size size = random_size(random);
    const std::vector<std::uint8_t> pixels = random_mask(random, size, kind == PngPixels::gray16 ? 2 : 1);
    const std::string file = encode_mask_png(pixels.data(), size, kind);
    EXPECT_TRUE(same_bytes(read_with_libpng(file, size, kind), pixels));
    EXPECT_TRUE(from_first_target.emplace(seed, file).first->second == file);
  }
}

/// Spans of every density, some of which repeat the row above or reach the ends of their row.
std::vector<RowSpan> random_spans(Random& random, Size size) {
  const int longest = random.pick({1, 5, 300, 50000});
  std::vector<RowSpan> spans;
  std::vector<RowSpan> row;
  for (int y = 0; y < size.height; ++y) {
    if (y == 0 || random.one_in(2)) {
      row.clear();
      for (int x = random.between(0, longest) * random.between(0, 1); x < size.width;) {
        row.push_back({0, x, std::min(x + random.between(1, longest), size.width)});
        x = row.back().end + random.between(1, longest);
      }
    }
    for (const RowSpan& span : row) spans.push_back({y, span.begin, span.end});
  }
  return spans;
}

TEST_P(PngWriter, SpansGiveTheFileOfTheirPixels) {
  for (int seed = 0; seed < case_count(200) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const PngPixels kind = random.pick({PngPixels::gray8, PngPixels::indexed8});
    const Size size = random_size(random);
    const std::vector<RowSpan> spans = seed == 0 ? std::vector<RowSpan>() : random_spans(random, size);
    std::vector<std::uint8_t> pixels(static_cast<std::size_t>(size.width) * size.height);
    for (const RowSpan& span : spans)
      std::fill_n(&pixels[span.y * size.width + span.begin], span.end - span.begin, 255);
    const std::string file = encode_spans_png(spans, size, kind);
    EXPECT_TRUE(same_bytes(read_with_libpng(file, size, kind), pixels));
    EXPECT_TRUE(file == encode_mask_png(pixels.data(), size, kind));
  }
}

INSTANTIATE_TEST_SUITE_P(Simd, PngWriter, testing::ValuesIn(simd_backends()), backend_name);

}  // namespace
}  // namespace tensorprep::test
