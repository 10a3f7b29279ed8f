#pragma once

// Samplers for windows of at most four taps an axis. So few are cheaper to weigh again for each output row
// than to keep in memory between two passes.

#include "kernels/image/samplers.cuh"

namespace tensorprep {

constexpr int kSmallWindow = kTableTapMultiple;

/// Weighs each channel of the four pixels at `address`.
template <int kBytes, class Sum>
__device__ void sum_small_window(const std::uint8_t* address, const Sum (&weights)[kSmallWindow],
                                 Sum (&sums)[3]) {
  WordReader reader(address);
  sums[0] = sums[1] = sums[2] = 0;
  add_four_taps<kBytes>(reader, weights, sums);
}

/// `Arithmetic` has the types of the sums and of the result, and the vertical step.
template <class Arithmetic>
struct SmallWindowSampler {
  using Sum = typename Arithmetic::Sum;
  using Pixel = typename Arithmetic::Pixel;
  static constexpr int kPixels = 2;
  static constexpr int kRows = 1;

  __device__ static int source_row(const ImageTask& task, int y, int tap) {
    return clamp_index(__ldg(task.vertical.first() + y) + tap, task.vertical.length);
  }

  __device__ static bool fits(const ImageTask& task, int x, int y) {
    const auto column = [&](int at) {
      return __ldg(task.horizontal.first() + clamp_index(at, task.picture.width));
    };
    const std::size_t end = task.source.offset(column(x + kPixels - 1) + kSmallWindow,
                                               source_row(task, y, task.vertical.taps - 1));
    return words_fit(task.source, task.source.offset(column(x), source_row(task, y, 0)), end + 4) &&
           !Arithmetic::is_irregular(task, x + kPixels - 1);
  }

  __device__ static void sample(const ImageTask& task, int x, int y, Pixel (&group)[kRows][kPixels]) {
    with_pixel_bytes(task.source.pixel_bytes, [&](auto pixel_bytes) {
#pragma unroll
      for (int pixel = 0; pixel < kPixels; ++pixel) {
        const int at = clamp_index(x + pixel, task.picture.width);
        Sum weights[kSmallWindow];
#pragma unroll
        for (int tap = 0; tap < kSmallWindow; ++tap)
          weights[tap] = weight_at<Sum>(task.horizontal.weights(tap) + at);
        const int first = __ldg(task.horizontal.first() + at);
        group[0][pixel] = Arithmetic::mix_rows(task, y, [&](int tap, Sum(&sums)[3]) {
          sum_small_window<decltype(pixel_bytes)::value>(
              task.source.data + task.source.offset(first, source_row(task, y, tap)), weights, sums);
        });
      }
    });
  }
};

struct CubicArithmetic {
  using Sum = int;
  using Pixel = unsigned;

  /// The last values of a row follow another formula, which `render_pixel` has.
  __device__ static bool is_irregular(const ImageTask& task, int x) {
    return x >= min(task.integer_from[0], min(task.integer_from[1], task.integer_from[2]));
  }

  template <class SumRow>
  __device__ static Pixel mix_rows(const ImageTask& task, int y, const SumRow& sum_row) {
    float mixed[3] = {};
#pragma unroll
    for (int tap = kSmallWindow - 1; tap >= 0; --tap) {
      const float weight = cubic_row_weight(__ldg(task.vertical.weights(tap) + y));
      int sums[3];
      sum_row(tap, sums);
#pragma unroll
      for (int sample = 0; sample < 3; ++sample) mixed[sample] += static_cast<float>(sums[sample]) * weight;
    }
    return __byte_perm(
        round_to_level(mixed[0]) | round_to_level(mixed[1]) << 8 | round_to_level(mixed[2]) << 16, 0,
        channel_selector(task.source));
  }
};

struct RealArithmetic {
  using Sum = float;
  using Pixel = RealPixel;

  __device__ static bool is_irregular(const ImageTask&, int) { return false; }

  template <class SumRow>
  __device__ static Pixel mix_rows(const ImageTask& task, int y, const SumRow& sum_row) {
    float mixed[3] = {};
#pragma unroll 2
    for (int tap = 0; tap < task.vertical.taps; ++tap) {
      const float weight = weight_at<float>(task.vertical.weights(tap) + y);
      float sums[3];
      sum_row(tap, sums);
#pragma unroll
      for (int sample = 0; sample < 3; ++sample) mixed[sample] += sums[sample] * weight;
    }
    return in_channel_order(task.source, mixed);
  }
};

}  // namespace tensorprep
