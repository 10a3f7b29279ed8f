#pragma once

// The first of two passes: each source row that the picture needs, resized to its width.

#include "kernels/image/samplers.cuh"

namespace tensorprep {

struct HorizontalTask {
  ImageTask image;
  unsigned* out;  ///< `rows` rows, each of packed pixels or of three planes of floats.
  int first_row;
  int rows;
};

constexpr int kHorizontalRows = 4;

/// One output column of kHorizontalRows rows, which share each load of a weight.
template <int kBytes, class Sum>
__device__ void sum_column(const ImageTask& task, int x, const int (&rows)[kHorizontalRows],
                           Sum (&sums)[kHorizontalRows][3]) {
  const int first = __ldg(task.horizontal.first() + x);
  WordReader readers[kHorizontalRows];
#pragma unroll
  for (int row = 0; row < kHorizontalRows; ++row) {
    readers[row] = WordReader(task.source.data + task.source.offset(first, rows[row]));
  }
  const std::int32_t* next_weight = task.horizontal.weights(0) + x;
  // More loads in flight make the integer sums faster, and the float sums slower.
#pragma unroll(std::is_integral_v <Sum> ? 2 : 1)
  for (int tap = 0; tap < task.horizontal.taps; tap += kTableTapMultiple) {
    Sum weights[kTableTapMultiple];
#pragma unroll
    for (Sum& weight : weights) {
      weight = weight_at<Sum>(next_weight);
      next_weight += task.horizontal.stride;
    }
#pragma unroll
    for (int row = 0; row < kHorizontalRows; ++row) add_four_taps<kBytes>(readers[row], weights, sums[row]);
  }
}

/// The same from 4:2:0. The sums are of red, green and blue.
template <class Sum>
__device__ void sum_yuv_column(const ImageTask& task, int x, const int (&rows)[kHorizontalRows],
                               Sum (&sums)[kHorizontalRows][3]) {
  const YuvRows yuv = *task.yuv;
  const int first = __ldg(task.horizontal.first() + x);
#pragma unroll 1
  for (int tap = 0; tap < task.horizontal.taps; ++tap) {
    const Sum weight = weight_at<Sum>(task.horizontal.weights(tap) + x);
#pragma unroll
    for (int row = 0; row < kHorizontalRows; ++row) {
      const unsigned pixel = yuv_pixel(yuv, first + tap, rows[row]);
#pragma unroll
      for (int sample = 0; sample < 3; ++sample) sums[row][sample] += weight * byte_as<Sum>(pixel, sample);
    }
  }
}

/// For `Method::convolve`, which rounds between the passes.
struct LevelsBetween {
  using Sum = int;
  using VerticalSampler = ConvolveVerticalSampler;
  static constexpr int kWordsPerPixel = 1;

  __device__ static void store(const ImageTask& task, const int (&sums)[3], unsigned* out) {
    *out = __byte_perm(pack_convolved(sums), 0, channel_selector(task.source));
  }

  __device__ static void compute_plainly(const ImageTask& task, int x, int source_y, unsigned* out) {
    *out = pack_convolved({sum_horizontal<false>(task, x, source_y, 0),
                           sum_horizontal<false>(task, x, source_y, 1),
                           sum_horizontal<false>(task, x, source_y, 2)});
  }
};

struct FloatsBetween {
  using Sum = float;
  using VerticalSampler = RealVerticalSampler;
  static constexpr int kWordsPerPixel = 3;

  __device__ static void store(const ImageTask& task, const float (&sums)[3], unsigned* out) {
    const RealPixel pixel = in_channel_order(task.source, sums);
#pragma unroll
    for (int channel = 0; channel < 3; ++channel, out += task.picture.width)
      *out = bits_of(pixel.channels[channel]);
  }

  __device__ static void compute_plainly(const ImageTask& task, int x, int source_y, unsigned* out) {
#pragma unroll
    for (int channel = 0; channel < 3; ++channel, out += task.picture.width)
      *out = bits_of(real_sum_horizontal<false>(task, x, source_y, channel));
  }
};

template <class Between, bool kYuv>
__global__ void resize_horizontal(const HorizontalTask* __restrict__ tasks) {
  const HorizontalTask& task = tasks[blockIdx.y];
  const ImageTask& image = task.image;
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  const int x = thread % image.picture.width;
  const int y = thread / image.picture.width * kHorizontalRows;
  if (y >= task.rows) return;

  int rows[kHorizontalRows];
#pragma unroll
  for (int row = 0; row < kHorizontalRows; ++row) rows[row] = task.first_row + min(y + row, task.rows - 1);
  const int first = __ldg(image.horizontal.first() + x);
  const int past_last = first + round_up(image.horizontal.taps, kTableTapMultiple);
  const std::size_t row_words = static_cast<std::size_t>(image.picture.width) * Between::kWordsPerPixel;
  unsigned* out = task.out + y * row_words + x;

  // Float samples are whole words already, so unpacking has nothing to gain for them.
  if (!kYuv && (image.method == Method::real_float ||
                !words_fit(image.source, image.source.offset(first, rows[0]),
                           image.source.offset(past_last, rows[kHorizontalRows - 1]) + 4))) {
#pragma unroll 1
    for (int row = y; row < min(y + kHorizontalRows, task.rows); ++row, out += row_words)
      Between::compute_plainly(image, x, task.first_row + row, out);
    return;
  }
  typename Between::Sum sums[kHorizontalRows][3] = {};
  if constexpr (kYuv) {
    sum_yuv_column(image, x, rows, sums);
  } else {
    with_pixel_bytes(image.source.pixel_bytes,
                     [&](auto bytes) { sum_column<decltype(bytes)::value>(image, x, rows, sums); });
  }
#pragma unroll
  for (int row = 0; row < kHorizontalRows; ++row, out += row_words) {
    if (y + row < task.rows) Between::store(image, sums[row], out);
  }
}

}  // namespace tensorprep
