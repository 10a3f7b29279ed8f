#include "tests/support/random_settings.hpp"

#include "lib/recipes/image/filters.hpp"

namespace tensorprep::test {

ImageSettings random_values(Random& random) {
  ImageSettings settings;
  const auto real = [&](double least, double most) { return static_cast<float>(random.real(least, most)); };
  settings.divisor = random.pick({1.0F, 255.0F, 127.5F});
  if (random.one_in(4)) settings.multiplier = 1 / 255.0F;
  settings.mean = {real(0, 1), real(0, 120), real(-1, 1)};
  settings.std = {real(0.1, 1), real(1, 60), real(0.001, 0.01)};
  if (random.one_in(3)) {
    settings.mean = {};
    settings.std = {1, 1, 1};
  }
  settings.reciprocal_std = random.one_in(3);
  settings.channels = random.pick({Channels::rgb, Channels::rgb, Channels::bgr, Channels::gray});
  settings.layout = random.pick({Layout::nchw, Layout::nhwc});
  settings.dtype = random.pick({DType::f32, DType::f16, DType::bf16, DType::u8});
  settings.fused_rescale = random.one_in(4);
  settings.pillow = random.pick({12, 13});
  settings.loader = random.pick({Loader::opencv, Loader::pillow});
  return settings;
}

ImageSettings random_settings(Random& random, Filter filter) {
  ImageSettings settings = random_values(random);
  settings.filter = filter;
  if (!traits_of(filter).gives_levels() && settings.dtype == DType::u8) settings.dtype = DType::f32;
  settings.antialias = random.one_in(2);
  const int multiple = random.pick({1, 4});
  const Size canvas{multiple * random.between(1, 100 / multiple), random.between(1, 70)};
  settings.resize_rounding = random.pick({Rounding::even, Rounding::half_up, Rounding::down, Rounding::up});
  if (random.one_in(2)) {
    settings.framing = Framing::letterbox;
    settings.size = canvas;
    settings.upscale = !random.one_in(3);
    settings.align = random.pick({Alignment::center, Alignment::top_left});
    settings.pad_value = {114, 0, static_cast<float>(random.between(0, 255))};
    settings.pad_after_normalize = random.one_in(3);
  } else if (filter == Filter::affine || random.one_in(2)) {
    settings.size = canvas;
  } else {
    settings.crop = canvas;
    settings.short_side = random.one_in(3) ? 0 : random.between(1, 80);
    settings.max_side = settings.short_side == 0 ? 0 : 300;
    settings.crop_rounding = random.pick({Rounding::even, Rounding::down, Rounding::toward_zero});
  }
  return settings;
}

}  // namespace tensorprep::test
