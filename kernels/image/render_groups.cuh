#pragma once

// The fused kernel: a sampler's group of pixels is converted, and goes straight into the tensor.

#include "kernels/image/group_stores.cuh"
#include "kernels/image/samplers.cuh"

namespace tensorprep {

constexpr int kResidentBlocks = 4;  // On a multiprocessor. More would spill registers.

/// Out of line, or its registers would cost every other thread its occupancy.
template <class Element>
__device__ __noinline__ void render_group_plainly(const ImageTask& task, const Encoding& encoding,
                                                  Rect group) {
#pragma unroll 1
  for (int at = 0; at < group.width * group.height; ++at) {
    const int x = group.left + at % group.width;
    const int y = group.top + at / group.width;
    if (x < task.canvas.width && y < task.canvas.height) render_pixel<Element>(task, encoding, x, y);
  }
}

template <class Sampler>
TENSORPREP_HOST_DEVICE unsigned group_count(Size canvas) {
  return ceil_div(canvas.width, Sampler::kPixels) * ceil_div(canvas.height, Sampler::kRows);
}

template <class Element>
__device__ Element element_of(unsigned pixel, int channel, const Element (&levels)[3][256], const Encoding&) {
  return levels[channel][byte_of(pixel, channel)];
}

template <class Element>
__device__ Element element_of(const RealPixel& pixel, int channel, const Element (&)[3][256],
                              const Encoding& encoding) {
  return encode(encoding.conversion(pixel.channels[channel], channel),
                sizeof(Element) == 4 ? DType::f32 : encoding.dtype);
}

template <class Sampler, class Element, class Store>
__global__ void __launch_bounds__(kRenderThreads, kResidentBlocks)
    render_groups(const ImageTask* __restrict__ tasks, const Encoding* __restrict__ encoding) {
  constexpr int kPixels = Sampler::kPixels;
  constexpr int kRows = Sampler::kRows;
  static_assert(kRenderThreads == 256, "each thread loads one level");
  __shared__ Element levels[3][256];
#pragma unroll
  for (int channel = 0; channel < 3; ++channel)
    levels[channel][threadIdx.x] = encoding->levels[channel][threadIdx.x];

  const ImageTask& task = tasks[blockIdx.y];
  const Size canvas = task.canvas;
  const Rect picture = task.picture;
  const unsigned thread = blockIdx.x * kRenderThreads + threadIdx.x;
  const unsigned groups_per_row = ceil_div(canvas.width, kPixels);
  const int x = thread % groups_per_row * kPixels;
  const int y = thread / groups_per_row * kRows;
  const int picture_x = x - picture.left;
  const int picture_y = y - picture.top;
  const bool visible =
      picture_x > -kPixels && picture_x < picture.width && picture_y > -kRows && picture_y < picture.height;
  const bool at_buffer_edge = visible && !Sampler::fits(task, picture_x, picture_y);

  // The loads are issued before the barrier, so that they overlap with those of the table.
  typename Sampler::Pixel group[kRows][kPixels] = {};
  if (visible && !at_buffer_edge) Sampler::sample(task, picture_x, picture_y, group);
  __syncthreads();

  const Element pad[3] = {Element(encoding->pad[0]), Element(encoding->pad[1]), Element(encoding->pad[2])};
  Store store(task, *encoding, x, y);
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    const bool row_inside = static_cast<unsigned>(picture_y + row) < static_cast<unsigned>(picture.height);
    Element values[3][kPixels];
#pragma unroll
    for (int pixel = 0; pixel < kPixels; ++pixel) {
      const bool inside =
          row_inside && static_cast<unsigned>(picture_x + pixel) < static_cast<unsigned>(picture.width);
#pragma unroll
      for (int channel = 0; channel < 3; ++channel) {
        values[channel][pixel] =
            inside ? element_of(group[row][pixel], channel, levels, *encoding) : pad[channel];
      }
    }
    store.store_row(values, !at_buffer_edge && y + row < canvas.height);
  }
  if (at_buffer_edge) render_group_plainly<Element>(task, *encoding, {x, y, kPixels, kRows});
}

/// For the methods without a sampler: a thread a pixel.
template <class Element, bool kYuv>
__global__ void render_pixels(const ImageTask* __restrict__ tasks, const Encoding* __restrict__ encoding) {
  const ImageTask& task = tasks[blockIdx.y];
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = thread / task.canvas.width;
  if (y < task.canvas.height) render_pixel<Element, kYuv>(task, *encoding, thread % task.canvas.width, y);
}

}  // namespace tensorprep
