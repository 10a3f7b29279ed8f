#pragma once

// The horizontal pass of a convolution: each source row that the picture needs, resized to its width.

#include "kernels/image/samplers.cuh"

namespace tensorprep {

struct HorizontalTask {
  ImageTask image;
  unsigned* out;  ///< `rows` rows of packed pixels.
  int first_row;
  int rows;
};

constexpr int kHorizontalRows = 4;

/// One output column of kHorizontalRows rows, which share each load of a weight.
template <int kBytes>
__device__ void convolve_column(const ImageTask& task, int x, const int (&rows)[kHorizontalRows],
                                unsigned (&packed)[kHorizontalRows]) {
  constexpr int kSamples = kBytes == 1 ? 1 : 3;
  const int first = __ldg(task.horizontal.first() + x);
  WordReader readers[kHorizontalRows];
#pragma unroll
  for (int row = 0; row < kHorizontalRows; ++row) {
    readers[row] = WordReader(task.source.data + task.source.offset(first, rows[row]));
  }
  int sums[kHorizontalRows][3] = {};
  const std::int32_t* next_weight = task.horizontal.weights(0) + x;
  for (int tap = 0; tap < task.horizontal.taps; tap += kTableTapMultiple) {
    int weights[kTableTapMultiple];
#pragma unroll
    for (int& weight : weights) {
      weight = __ldg(next_weight);
      next_weight += task.horizontal.stride;
    }
#pragma unroll
    for (int row = 0; row < kHorizontalRows; ++row) {
      unsigned words[kBytes];
#pragma unroll
      for (unsigned& word : words) word = readers[row].read();
#pragma unroll
      for (int pixel = 0; pixel < kTableTapMultiple; ++pixel) {
#pragma unroll
        for (int sample = 0; sample < kSamples; ++sample) {
          const int at = pixel * kBytes + sample;
          sums[row][sample] += weights[pixel] * static_cast<int>(byte_of(words[at / 4], at % 4));
        }
      }
    }
  }
#pragma unroll
  for (int row = 0; row < kHorizontalRows; ++row) {
    packed[row] = __byte_perm(pack_convolved(sums[row]), 0, channel_selector(task.source));
  }
}

__global__ void convolve_horizontal(const HorizontalTask* __restrict__ tasks) {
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
  unsigned* out = task.out + static_cast<std::size_t>(y) * image.picture.width + x;

  if (!words_fit(image.source, image.source.offset(first, rows[0]),
                 image.source.offset(past_last, rows[kHorizontalRows - 1]) + 4)) {
#pragma unroll 1
    for (int row = y; row < min(y + kHorizontalRows, task.rows); ++row, out += image.picture.width) {
      const int source_y = task.first_row + row;
      *out = pack_convolved({sum_horizontal(image, x, source_y, 0), sum_horizontal(image, x, source_y, 1),
                             sum_horizontal(image, x, source_y, 2)});
    }
    return;
  }
  unsigned packed[kHorizontalRows];
  with_pixel_bytes(image.source.pixel_bytes,
                   [&](auto bytes) { convolve_column<decltype(bytes)::value>(image, x, rows, packed); });
#pragma unroll
  for (int row = 0; row < kHorizontalRows; ++row, out += image.picture.width) {
    if (y + row < task.rows) *out = packed[row];
  }
}

}  // namespace tensorprep
