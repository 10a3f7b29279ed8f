#pragma once

// The first half of a convolution: each source row that the picture needs, resized to its width.

#include "kernels/image/samplers.cuh"

namespace tensorprep {

struct AcrossTask {
  ImageTask image;
  unsigned* out;  ///< `rows` rows of packed pixels.
  int first_row;
  int rows;
};

constexpr int kAcrossRows = 4;

/// One output column of kAcrossRows rows, which share each load of a weight.
template <int kBytes>
__device__ void convolve_column(const ImageTask& task, int x, const int (&rows)[kAcrossRows],
                                unsigned (&packed)[kAcrossRows]) {
  constexpr int kSamples = kBytes == 1 ? 1 : 3;
  const int first = __ldg(task.across.first() + x);
  WordReader readers[kAcrossRows];
#pragma unroll
  for (int row = 0; row < kAcrossRows; ++row) {
    readers[row] = WordReader(task.source.data + task.source.offset(first, rows[row]));
  }
  int sums[kAcrossRows][3] = {};
  const std::int32_t* next_weight = task.across.weights(0) + x;
  for (int tap = 0; tap < task.across.taps; tap += kTableTapMultiple) {
    int weights[kTableTapMultiple];
#pragma unroll
    for (int& weight : weights) {
      weight = __ldg(next_weight);
      next_weight += task.across.stride;
    }
#pragma unroll
    for (int row = 0; row < kAcrossRows; ++row) {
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
  for (int row = 0; row < kAcrossRows; ++row) {
    packed[row] = __byte_perm(pack_convolved(sums[row]), 0, channel_selector(task.source));
  }
}

__global__ void convolve_across(const AcrossTask* __restrict__ tasks) {
  const AcrossTask& task = tasks[blockIdx.y];
  const ImageTask& image = task.image;
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  const int x = thread % image.picture.width;
  const int y = thread / image.picture.width * kAcrossRows;
  if (y >= task.rows) return;

  int rows[kAcrossRows];
#pragma unroll
  for (int row = 0; row < kAcrossRows; ++row) rows[row] = task.first_row + min(y + row, task.rows - 1);
  const int first = __ldg(image.across.first() + x);
  const int past_last = first + round_up(image.across.taps, kTableTapMultiple);
  unsigned* out = task.out + static_cast<std::size_t>(y) * image.picture.width + x;

  if (!words_fit(image.source, image.source.offset(first, rows[0]),
                 image.source.offset(past_last, rows[kAcrossRows - 1]) + 4)) {
#pragma unroll 1
    for (int row = y; row < min(y + kAcrossRows, task.rows); ++row, out += image.picture.width) {
      const int source_y = task.first_row + row;
      *out = pack_convolved({sum_across(image, x, source_y, 0), sum_across(image, x, source_y, 1),
                             sum_across(image, x, source_y, 2)});
    }
    return;
  }
  unsigned packed[kAcrossRows];
  with_pixel_bytes(image.source.pixel_bytes,
                   [&](auto bytes) { convolve_column<decltype(bytes)::value>(image, x, rows, packed); });
#pragma unroll
  for (int row = 0; row < kAcrossRows; ++row, out += image.picture.width) {
    if (y + row < task.rows) *out = packed[row];
  }
}

}  // namespace tensorprep
