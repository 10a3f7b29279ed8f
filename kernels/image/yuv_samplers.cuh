#pragma once

// Samplers that convert 4:2:0 as they read it. They load single bytes, so they never leave the planes.

#include "kernels/image/samplers.cuh"

namespace tensorprep {

/// For the plans in which each output pixel is one source pixel: a copy, the nearest neighbour, and a linear
/// resize whose positions all fall on pixels, as they do from 1920x1080 to 640x360.
struct YuvPickSampler {
  using Pixel = unsigned;
  static constexpr int kPixels = 4;
  static constexpr int kRows = 4;

  __device__ static bool fits(const ImageTask&, int, int) { return true; }

  __device__ static void sample(const ImageTask& task, int x, int y, unsigned (&group)[kRows][kPixels]) {
    const auto source_index = [&](const AxisView& axis, int at) {
      return task.method == Method::copy ? at : __ldg(axis.first() + at);
    };
    const YuvRows rows = *task.yuv;
    const unsigned selector = channel_selector(task.source);
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      const int source_y = source_index(task.vertical, clamp_index(y + row, task.picture.height));
#pragma unroll
      for (int pixel = 0; pixel < kPixels; ++pixel) {
        const int source_x = source_index(task.horizontal, clamp_index(x + pixel, task.picture.width));
        group[row][pixel] = __byte_perm(yuv_pixel(rows, source_x, source_y), 0, selector);
      }
    }
  }
};

struct YuvLinearSampler {
  using Pixel = unsigned;
  static constexpr int kPixels = 4;
  static constexpr int kRows = 2;

  __device__ static bool fits(const ImageTask&, int, int) { return true; }

  __device__ static void sample(const ImageTask& task, int x, int y, unsigned (&group)[kRows][kPixels]) {
    // Converting is most of the work, so a column whose weight is zero everywhere is left out.
    if (task.horizontal.taps == 1) return sample_columns<false>(task, x, y, group);
    sample_columns<true>(task, x, y, group);
  }

 private:
  /// What an axis's table has for one output pixel.
  struct Neighbours {
    __device__ Neighbours(const AxisView& axis, int at)
        : first(__ldg(axis.first() + at)),
          second(__ldg(axis.second() + at)),
          first_weight(__ldg(axis.weights(0) + at)),
          second_weight(__ldg(axis.weights(1) + at)) {}

    int first;
    int second;
    int first_weight;
    int second_weight;
  };

  template <bool kTwoColumns>
  __device__ static int3 sum_row(const YuvRows& rows, const Neighbours& columns, int y) {
    const unsigned left = yuv_pixel(rows, columns.first, y);
    const unsigned right = kTwoColumns ? yuv_pixel(rows, columns.second, y) : 0;
    return sum_pair({__byte_perm(left, right, 0x5140), __byte_perm(left, right, 0x62)},
                    short_pair(columns.first_weight, columns.second_weight));
  }

  template <bool kTwoColumns>
  __device__ static void sample_columns(const ImageTask& task, int x, int y,
                                        unsigned (&group)[kRows][kPixels]) {
    const YuvRows rows = *task.yuv;
    const unsigned selector = channel_selector(task.source);
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      const Neighbours lines(task.vertical, clamp_index(y + row, task.picture.height));
#pragma unroll
      for (int pixel = 0; pixel < kPixels; ++pixel) {
        const Neighbours columns(task.horizontal, clamp_index(x + pixel, task.picture.width));
        const unsigned mixed = mix_linear_sums(sum_row<kTwoColumns>(rows, columns, lines.first),
                                               sum_row<kTwoColumns>(rows, columns, lines.second),
                                               lines.first_weight, lines.second_weight);
        group[row][pixel] = __byte_perm(mixed, 0, selector);
      }
    }
  }
};

}  // namespace tensorprep
