#include <cmath>
#include <cstring>

#include "tensorprep/image.hpp"
#include "tests/support/backend.hpp"
#include "tests/support/random.hpp"

namespace tensorprep::test {
namespace {

constexpr std::uint8_t kPoison = 0xa5;

class Restore : public BackendTest {
 protected:
  void restore(std::vector<std::uint8_t>& values, TensorView tensor, const ImageSettings& settings,
               std::vector<std::uint8_t>& pixels, PictureBuffer out) {
    next_case();
    tensor.data = place(values).data();
    const std::span<std::uint8_t> placed = place(pixels);
    out.data = placed.data();
    on_gpu() ? restore_pictures(tensor, settings, out, stream()) : restore_pictures(tensor, settings, out);
    fetch(placed, pixels);
  }
};

TEST_P(Restore, GivesBackThePixelsThatWentIn) {
  for (int seed = 0; seed < case_count(200); ++seed) {
    Random random(seed);
    ImageSettings settings = image_preset(random.pick({"imagenet", "mmdeploy"}));
    if (random.one_in(4)) settings.multiplier = 1 / settings.divisor;
    settings.channels = random.pick({Channels::rgb, Channels::bgr, Channels::gray});
    settings.layout = random.pick({Layout::nchw, Layout::nchw, Layout::nhwc});
    settings.dtype = random.pick({DType::f32, DType::f32, DType::f16, DType::u8});
    const Size size{random.between(1, 300), random.between(1, 20)};
    const std::size_t count = random.between(1, 3);
    const std::size_t channels = settings.channels == Channels::gray ? 1 : 3;
    const std::size_t image_bytes = channels * size.width * size.height;
    std::vector<std::uint8_t> source(count * image_bytes);
    for (std::uint8_t& level : source) level = random.between(0, 255);
    std::vector<ImageView> images;
    images.reserve(count);
    for (std::size_t index = 0; index < count; ++index)
      images.push_back({&source[index * image_bytes], image_bytes, size,
                        channels == 1 ? PixelFormat::gray : PixelFormat::rgb});
    std::vector<std::uint8_t> values(source.size() * size_of(settings.dtype));
    const TensorView tensor{values.data(), values.size(), settings.dtype,
                            tensor_shape(settings, size, count)};
    preprocess_images(images, settings, tensor);

    const PixelFormat format =
        random.pick({PixelFormat::rgb, PixelFormat::bgr, PixelFormat::rgba, PixelFormat::bgra});
    const std::size_t pixel_bytes = format == PixelFormat::rgb || format == PixelFormat::bgr ? 3 : 4;
    const bool blue_first = format == PixelFormat::bgr || format == PixelFormat::bgra;
    const std::size_t pitch = pixel_bytes * size.width + random.pick({0, 0, 1, 8});
    std::vector<std::uint8_t> want(pitch * size.height * count, kPoison);
    std::vector<std::uint8_t> got = want;
    for (std::size_t pixel = 0; pixel < source.size() / channels; ++pixel) {
      std::uint8_t* out = &want[pixel / size.width * pitch + pixel % size.width * pixel_bytes];
      for (std::size_t byte = 0; byte < pixel_bytes; ++byte)
        out[byte] = byte == 3 ? 255 : source[pixel * channels + (blue_first ? 2 - byte : byte) % channels];
    }
    restore(values, tensor, settings, got, {nullptr, got.size(), format, pitch});
    ASSERT_TRUE(same_bytes(got, want)) << "seed " << seed;
  }
}

TEST_P(Restore, RoundsToNearestEvenAndClamps) {
  const std::array<float, 10> levels{0.49F, 0.5F, 0.51F, 1.5F, 254.6F, 1e30F, INFINITY, -3, -INFINITY, NAN};
  const std::array<std::uint8_t, 10> rounded{0, 0, 1, 2, 255, 255, 255, 0, 0, 0};
  constexpr std::size_t kWidth = 50;  // Some in vectors, some after them.
  std::vector<std::uint8_t> values(4 * kWidth);
  std::vector<std::uint8_t> want;
  for (std::size_t x = 0; x < kWidth; ++x) {
    std::memcpy(&values[4 * x], &levels[x % levels.size()], 4);
    want.insert(want.end(), 3, rounded[x % levels.size()]);
  }
  std::vector<std::uint8_t> got(want.size(), kPoison);
  const TensorView tensor{nullptr, values.size(), DType::f32, {1, 1, 1, kWidth}};
  restore(values, tensor, {.channels = Channels::gray}, got, {nullptr, got.size()});
  EXPECT_TRUE(same_bytes(got, want));
  EXPECT_THROW(restore(values, tensor, {.channels = Channels::gray}, got, {nullptr, got.size() - 1}), Error);
  EXPECT_THROW(restore(values, tensor, {}, got, {nullptr, got.size()}), Error);
}

INSTANTIATE_TEST_SUITE_P(Parity, Restore, testing::ValuesIn(all_backends()), backend_name);

}  // namespace
}  // namespace tensorprep::test
