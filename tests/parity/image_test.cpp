#include <deque>

#include "lib/recipes/image/filters.hpp"
#include "lib/recipes/image/planner.hpp"
#include "lib/recipes/image/presets.hpp"
#include "tests/support/backend.hpp"
#include "tests/support/plain_image.hpp"
#include "tests/support/random_settings.hpp"

namespace tensorprep::test {
namespace {

constexpr std::uint8_t kPoison = 0xa5;

/// A frame that ends with its buffer, so that a read past it is caught by a sanitizer.
struct Frame {
  std::vector<std::uint8_t> buffer;
  std::size_t offset;
  ImageView view;

  Frame(Random& random, Size size, PixelFormat format) {
    const bool real = format >= PixelFormat::gray_f32;
    const std::size_t unit = real ? 4 : 1;
    const std::size_t row_bytes = static_cast<std::size_t>(size.width) * bytes_per_pixel(format);
    const std::size_t pitch = random.one_in(2) ? row_bytes : row_bytes + unit * random.between(1, 19);
    offset = random.one_in(2) ? 0 : unit * random.between(1, 7);
    buffer.resize(offset + pitch * (size.height - 1) + row_bytes);
    const bool harsh = random.one_in(3);  // Black beside white drives a cubic past both ends.
    for (std::uint8_t& byte : buffer) byte = harsh ? random.pick({0, 255}) : random.between(0, 255);
    view = {&buffer[offset], buffer.size() - offset, size, format,
            pitch == row_bytes && random.one_in(2) ? 0 : pitch};
  }
};

PixelFormat random_format(Random& random) {
  using enum PixelFormat;
  return random.pick({gray, rgb, rgb, bgr, rgba, bgra});
}

Size random_size(Random& random) {
  if (random.one_in(12)) return {random.between(1, 3), random.between(250, 420)};
  const int most = random.pick({4, 24, 90, 200});
  return {random.between(1, most), random.between(1, most)};
}

class Images : public BackendTest {
 protected:
  void expect_plain_result(Random& random, std::deque<Frame>& frames, const ImageSettings& settings) {
    next_case();
    std::vector<ImageView> views;
    Size canvas;
    for (Frame& frame : frames) {
      ImageView& view = views.emplace_back(frame.view);
      if (!random.one_in(4))
        view = {&place(frame.buffer)[frame.offset], view.bytes, view.size, view.format, view.pitch, memory()};
      const Size own = place_image(settings, view.size).canvas;
      canvas = {std::max(canvas.width, own.width), std::max(canvas.height, own.height)};
    }
    const std::size_t margin = size_of(settings.dtype) * random.pick({16, 16, 1});
    std::vector<std::uint8_t> want(margin, kPoison);
    for (const Frame& frame : frames) {
      Placement placement = place_image(settings, frame.view.size);
      placement.canvas = canvas;
      const std::vector<std::uint8_t> tensor = plain_preprocess(frame.view, settings, placement);
      want.insert(want.end(), tensor.begin(), tensor.end());
    }
    want.resize(want.size() + margin, kPoison);

    std::vector<std::uint8_t> got(want.size(), kPoison);
    const std::span<std::uint8_t> placed = place(got);
    const TensorView out{&placed[margin], placed.size() - 2 * margin, settings.dtype,
                         tensor_shape(settings, canvas, views.size())};
    const std::vector<Placement> placements =
        on_gpu() ? preprocess_images(views, settings, out, scratch(), stream())
                 : preprocess_images(views, settings, out);
    fetch(placed, got);
    ASSERT_EQ(placements.size(), views.size());
    ASSERT_TRUE(same_bytes(got, want));
  }
};

TEST_P(Images, EveryFilterEqualsThePlainLoopInMixedBatches) {
  for (int seed = 0; seed < case_count(980) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const ImageSettings settings = random_settings(random, all_filters()[seed % all_filters().size()].filter);
    std::deque<Frame> frames;
    for (int count = random.between(1, 4); count > 0; --count)
      frames.emplace_back(random, random_size(random), random_format(random));
    expect_plain_result(random, frames, settings);
  }
}

TEST_P(Images, WholeRatiosEqualThePlainLoop) {
  for (int seed = 0; seed < case_count(280) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    ImageSettings settings = random_values(random);
    const FilterTraits& filter = all_filters()[seed % all_filters().size()];
    if (!filter.gives_levels() && settings.dtype == DType::u8) continue;
    settings.filter = filter.filter;
    const Size canvas = settings.size.emplace(Size{random.between(1, 50), random.between(1, 20)});
    std::deque<Frame> frames;
    for (const Size ratio :
         {Size{1, 1}, Size{2, 2}, Size{3, 3}, Size{random.between(1, 6), random.between(1, 6)}}) {
      frames.emplace_back(random, Size{canvas.width * ratio.width, canvas.height * ratio.height},
                          random_format(random));
    }
    expect_plain_result(random, frames, settings);
  }
}

TEST_P(Images, FloatPixelsWithInfinitiesAndNansEqualThePlainLoop) {
  for (int seed = 0; seed < case_count(60) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    ImageSettings settings = random_values(random);
    if (settings.dtype == DType::u8) settings.dtype = DType::f16;
    settings.crop = Size{random.between(1, 60), random.between(1, 60)};
    const PixelFormat colour =
        random.pick({PixelFormat::rgb_f32, PixelFormat::bgr_f32, PixelFormat::gray_f32});
    std::deque<Frame> frames;
    frames.emplace_back(random, random_size(random),
                        settings.channels == Channels::gray ? PixelFormat::gray_f32 : colour);
    expect_plain_result(random, frames, settings);
  }
}

TEST_P(Images, ResizedFloatPixelsEqualThePlainLoop) {
  for (int seed = 0; seed < case_count(80) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const ImageSettings settings =
        random_settings(random, random.pick({Filter::torch_float_bilinear, Filter::torch_float_bicubic}));
    const PixelFormat colour =
        random.pick({PixelFormat::rgb_f32, PixelFormat::bgr_f32, PixelFormat::gray_f32});
    std::deque<Frame> frames;
    Frame& frame = frames.emplace_back(random, random_size(random),
                                       settings.channels == Channels::gray ? PixelFormat::gray_f32 : colour);
    for (std::size_t at = 0; at < frame.buffer.size(); at += sizeof(float)) {
      const auto value = static_cast<float>(random.real(-300, 300));
      std::memcpy(&frame.buffer[at], &value, sizeof value);
    }
    expect_plain_result(random, frames, settings);
  }
}

TEST_P(Images, EveryPresetEqualsThePlainLoopAtFullSize) {
  Random random(1);
  for (const Framing framing : {Framing::letterbox, Framing::normalize}) {
    for (auto [name, settings] : image_presets(framing)) {
      SCOPED_TRACE(name);
      settings.pad_to_largest = framing == Framing::letterbox;
      std::deque<Frame> frames;
      frames.emplace_back(random, Size{333, 250}, PixelFormat::rgb);
      if (on_gpu() && (settings.pad_to_largest || settings.size || settings.crop))
        frames.emplace_back(random, Size{700, 421}, PixelFormat::bgr);
      expect_plain_result(random, frames, settings);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Parity, Images, testing::ValuesIn(all_backends()), backend_name);

}  // namespace
}  // namespace tensorprep::test
