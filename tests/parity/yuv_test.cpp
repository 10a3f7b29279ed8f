#include <gmock/gmock.h>

#include <deque>

#include "lib/recipes/image/filters.hpp"
#include "tests/support/backend.hpp"
#include "tests/support/plain_image.hpp"
#include "tests/support/random_settings.hpp"

namespace tensorprep::test {
namespace {

/// Random 4:2:0 planes in any of the layouts that a view can describe. Each buffer ends with its last sample,
/// so that a read past it is caught by a sanitizer.
struct YuvFrame {
  YuvFrame(Random& random, Size size) : is_planar(random.one_in(2)) {
    const auto [width, height] = size;
    const int step = is_planar ? 1 : 2;
    const int chroma_width = (width + 1) / 2 * step;
    const int chroma_height = (height + 1) / 2;
    const int pitch = width + random.pick({0, 0, 1, 14});
    const bool states_pitch = random.one_in(2);
    const int chroma_pitch = states_pitch ? chroma_width + random.between(0, 9) : (pitch + 1) / 2 * step;
    const auto plane = [&](int bytes) {
      std::vector<std::uint8_t>& samples = buffers.emplace_back(bytes);
      for (std::uint8_t& sample : samples) sample = random.between(0, 255);
      return samples.data();
    };
    const int chroma_bytes = chroma_pitch * (chroma_height - 1) + chroma_width;
    const int v_offset = is_planar ? chroma_pitch * chroma_height : 0;
    const bool planes_follow = random.one_in(2);
    const int bytes = planes_follow ? pitch * height + v_offset + chroma_bytes : pitch * (height - 1) + width;
    const std::uint8_t* const luma = plane(bytes);
    const std::uint8_t* const u = planes_follow ? luma + std::ptrdiff_t{pitch} * height : plane(chroma_bytes);
    const std::uint8_t* const v =
        is_planar && !planes_follow ? plane(chroma_bytes) : u + std::max(v_offset, 1);
    view = {luma, static_cast<std::size_t>(bytes), size, is_planar ? PixelFormat::yuv420p : PixelFormat::nv12,
            static_cast<std::size_t>(pitch)};
    if (!planes_follow) view.chroma = {u, is_planar ? v : nullptr, static_cast<std::size_t>(chroma_bytes)};
    if (states_pitch) view.chroma.pitch = chroma_pitch;

    for (int y = 0; y < height; ++y) {
      for (int x = 0; x < width; ++x) {
        const int at = y / 2 * chroma_pitch + x / 2 * step;
        add_pixel(luma[y * pitch + x], u[at] - 128, v[at] - 128);
      }
    }
  }

  /// As OpenCV's `cvtColor` has it.
  void add_pixel(int luma, int u, int v) {
    const int base = std::max(luma - 16, 0) * 1220542 + (1 << 19);
    for (const int chroma : {1673527 * v, -852492 * v - 409993 * u, 2116026 * u})
      rgb.push_back(std::clamp((base + chroma) >> 20, 0, 255));
  }

  bool is_planar;
  std::vector<std::vector<std::uint8_t>> buffers;
  ImageView view;
  std::vector<std::uint8_t> rgb;
};

class Yuv : public BackendTest {
 protected:
  /// The frame as it is, or with its planes where the back end works.
  ImageView placed_view(YuvFrame& frame, Random& random) {
    ImageView view = frame.view;
    if (random.one_in(3)) return view;
    view.memory = memory();
    // The buffers are in this order, and those that follow the luma have no pointer of their own.
    const std::array pointers{&view.data, &view.chroma.u, &view.chroma.v};
    for (std::size_t index = 0; index < frame.buffers.size(); ++index)
      *pointers[index] = place(frame.buffers[index]).data();
    return view;
  }

  /// Some frames are given in RGB, so that both kinds share a batch.
  void expect_result_of_converting_first(Random& random, std::span<const Size> sizes,
                                         const ImageSettings& settings) {
    next_case();
    std::deque<YuvFrame> frames;
    std::vector<ImageView> views;
    std::vector<std::uint8_t> want;
    for (const Size size : sizes) {
      YuvFrame& frame = frames.emplace_back(random, size);
      const ImageView converted{frame.rgb.data(), frame.rgb.size(), size};
      views.push_back(random.one_in(5) ? converted : placed_view(frame, random));
      const std::vector<std::uint8_t> tensor =
          plain_preprocess(converted, settings, place_image(settings, size));
      want.insert(want.end(), tensor.begin(), tensor.end());
    }
    std::vector<std::uint8_t> got(want.size());
    const std::span<std::uint8_t> placed = place(got);
    const TensorView out{placed.data(), placed.size(), settings.dtype,
                         tensor_shape(settings, place_image(settings, sizes[0]).canvas, views.size())};
    if (on_gpu()) {
      preprocess_images(views, settings, out, scratch(), stream());
    } else {
      preprocess_images(views, settings, out);
    }
    fetch(placed, got);
    ASSERT_TRUE(same_bytes(got, want));
  }
};

TEST_P(Yuv, EveryFilterEqualsConvertingFirst) {
  for (int seed = 0; seed < case_count(420) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const ImageSettings settings = random_settings(random, all_filters()[seed % all_filters().size()].filter);
    std::vector<Size> sizes(random.between(1, 3));
    for (Size& size : sizes) {
      const int most = random.pick({4, 40, 200});
      size = {random.between(1, most), random.between(1, most)};
    }
    expect_result_of_converting_first(random, sizes, settings);
  }
}

TEST_P(Yuv, WholeRatiosEqualConvertingFirst) {
  for (int seed = 0; seed < case_count(140) && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    ImageSettings settings = random_values(random);
    settings.filter = random.pick({Filter::cv_linear, Filter::cv_area});
    const Size canvas{random.between(1, 50), random.between(1, 20)};
    settings.size = canvas;
    const Size source{canvas.width * random.between(1, 5), canvas.height * random.between(1, 5)};
    expect_result_of_converting_first(random, {&source, 1}, settings);
  }
}

INSTANTIATE_TEST_SUITE_P(Parity, Yuv, testing::ValuesIn(all_backends()), backend_name);

TEST(YuvViews, APlaneThatIsOneByteShortIsRefused) {
  const ImageSettings settings{.size = Size{1, 1}, .dtype = DType::u8};
  std::array<std::uint8_t, 3> out{};
  for (int seed = 0; seed < 40; ++seed) {
    Random random(seed);
    YuvFrame frame(random, {random.between(1, 9), random.between(1, 9)});
    --(frame.view.chroma.u != nullptr ? frame.view.chroma.bytes : frame.view.bytes);
    EXPECT_THAT(
        [&] {
          preprocess_images({&frame.view, 1}, settings, {out.data(), out.size(), DType::u8, {1, 3, 1, 1}});
        },
        testing::ThrowsMessage<InputError>(testing::HasSubstr("its chroma")));
  }
}

}  // namespace
}  // namespace tensorprep::test
