#include "lib/codecs/image/png_pixels.hpp"

#include <png.h>

#include "tests/support/backend.hpp"
#include "tests/support/random.hpp"

namespace tensorprep::test {
namespace {

/// A file that libpng writes with any of `filters`, in IDAT chunks of `chunk_bytes`.
Bytes write_with_libpng(const std::vector<std::uint8_t>& pixels, Size size, int channels, int filters,
                        int chunk_bytes) {
  std::string file;
  png_structp png = png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, nullptr, nullptr);
  png_infop info = png_create_info_struct(png);
  const auto append = [](png_structp writer, png_bytep bytes, std::size_t count) {
    static_cast<std::string*>(png_get_io_ptr(writer))->append(bytes, bytes + count);
  };
  png_set_write_fn(png, &file, append, nullptr);
  const int colour = channels == 3 ? PNG_COLOR_TYPE_RGB : PNG_COLOR_TYPE_RGB_ALPHA;
  png_set_IHDR(png, info, size.width, size.height, 8, channels == 1 ? PNG_COLOR_TYPE_GRAY : colour,
               PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  png_set_filter(png, PNG_FILTER_TYPE_BASE, filters);
  png_set_compression_level(png, 1);
  png_set_compression_buffer_size(png, chunk_bytes);
  png_write_info(png, info);
  for (std::size_t y = 0; y < static_cast<std::size_t>(size.height); ++y)
    png_write_row(png, &pixels[y * size.width * channels]);
  png_write_end(png, nullptr);
  png_destroy_write_struct(&png, &info);
  return Bytes::copy_of(std::span<const char>(file));
}

using CommonPng = BackendTest;

TEST_P(CommonPng, EveryFilterGivesThePixelsThatLibpngWasGiven) {
  constexpr std::array kFilters{PNG_FILTER_NONE, PNG_FILTER_SUB,   PNG_FILTER_UP,
                                PNG_FILTER_AVG,  PNG_FILTER_PAETH, PNG_ALL_FILTERS};
  for (int seed = 0; seed < case_count(300) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Size size{random.between(1, random.pick({3, 200})), random.between(1, random.pick({3, 60}))};
    const int stored = random.pick({1, 3, 4});
    const int kept = std::min(stored, 3);
    // Among few levels, Paeth's three neighbours often tie.
    const int max_level = random.pick({1, 6, 255});
    std::vector<std::uint8_t> pixels(static_cast<std::size_t>(size.width) * size.height * stored);
    std::vector<std::uint8_t> want;
    for (std::size_t at = 0; at < pixels.size(); ++at) {
      pixels[at] = random.between(0, max_level);
      if (at % stored < 3) want.push_back(pixels[at]);
    }
    const Bytes file =
        write_with_libpng(pixels, size, stored, kFilters[seed % kFilters.size()], random.pick({7, 8192}));
    const Bytes got = decode_common_png(file, size, stored, kept).value_or(Bytes());
    EXPECT_TRUE(same_bytes(std::vector<std::uint8_t>(got.data(), got.data() + got.size()), want));
  }
}

TEST_P(CommonPng, FlatPicturesGiveThemToo) {
  for (int seed = 0; seed < case_count(40) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const Size size{random.between(200, 400), 120};
    const int channels = random.pick({1, 3});
    const std::size_t row_bytes = static_cast<std::size_t>(size.width) * channels;
    // Each row repeats the one above, apart from a short stretch, whose bytes need not begin with a pixel.
    std::vector<std::uint8_t> pixels(row_bytes * size.height);
    for (std::size_t row = row_bytes; row < pixels.size(); row += row_bytes) {
      std::copy_n(&pixels[row - row_bytes], row_bytes, &pixels[row]);
      const int start = std::clamp<int>(random.between(-40, static_cast<int>(row_bytes) + 40), 0,
                                        static_cast<int>(row_bytes) - 5);
      if (row / row_bytes % 4 == 0)
        std::fill_n(&pixels[row + start], random.between(0, 5), random.between(0, 255));
    }
    const Bytes file = write_with_libpng(pixels, size, channels, PNG_FILTER_PAETH, 8192);
    ASSERT_LT(file.size() * 20, pixels.size());
    const Bytes got = decode_common_png(file, size, channels, channels).value_or(Bytes());
    EXPECT_TRUE(same_bytes(std::vector<std::uint8_t>(got.data(), got.data() + got.size()), pixels));
  }
}

INSTANTIATE_TEST_SUITE_P(Simd, CommonPng, testing::ValuesIn(simd_backends()), backend_name);

}  // namespace
}  // namespace tensorprep::test
