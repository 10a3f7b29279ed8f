#pragma once

// The fused kernel: a sampler's patch goes through the level table straight into the tensor.

#include "kernels/image/samplers.cuh"

namespace tensorprep {

constexpr int kRenderThreads = 256;

template <class Element, int kCount>
struct alignas(sizeof(Element) * kCount) ElementVector {
  Element values[kCount];
};

/// Stores one row of a patch, `values[channel][pixel]`, with one vector a channel where it can.
template <class Element, int kPixels>
__device__ void store_patch_row(const Element (&values)[3][kPixels], void* out, Size canvas, Layout layout,
                                int channels, int x, int y) {
  using Vector = ElementVector<Element, kPixels>;
  Element* const tensor = static_cast<Element*>(out);
  if (canvas.width % kPixels != 0 || reinterpret_cast<std::uintptr_t>(out) % sizeof(Vector) != 0) {
#pragma unroll
    for (int channel = 0; channel < 3; ++channel) {
#pragma unroll
      for (int pixel = 0; pixel < kPixels; ++pixel) {
        if (channel < channels && x + pixel < canvas.width) {
          tensor[element_index(canvas, layout, channels, x + pixel, y, channel)] = values[channel][pixel];
        }
      }
    }
  } else if (layout == Layout::nchw || channels == 1) {
#pragma unroll
    for (int channel = 0; channel < 3; ++channel) {
      Vector vector;
#pragma unroll
      for (int pixel = 0; pixel < kPixels; ++pixel) vector.values[pixel] = values[channel][pixel];
      if (channel < channels) {
        *reinterpret_cast<Vector*>(tensor + element_index(canvas, Layout::nchw, 3, x, y, channel)) = vector;
      }
    }
  } else {
#pragma unroll
    for (int part = 0; part < 3; ++part) {
      Vector vector;
#pragma unroll
      for (int lane = 0; lane < kPixels; ++lane) {
        const int at = part * kPixels + lane;
        vector.values[lane] = values[at % 3][at / 3];
      }
      reinterpret_cast<Vector*>(tensor + element_index(canvas, Layout::nhwc, 3, x, y, 0))[part] = vector;
    }
  }
}

template <class Sampler>
TENSORPREP_HOST_DEVICE unsigned patch_count(Size canvas) {
  return ceil_div(canvas.width, Sampler::kPixels) * ceil_div(canvas.height, Sampler::kRows);
}

template <class Sampler, class Element>
__global__ void __launch_bounds__(kRenderThreads)
    render_patches(const ImageTask* __restrict__ tasks, const Encoding* __restrict__ encoding) {
  constexpr int kPixels = Sampler::kPixels;
  constexpr int kRows = Sampler::kRows;
  static_assert(kRenderThreads == 256, "each thread loads one level");
  __shared__ Element levels[3][256];
#pragma unroll
  for (int channel = 0; channel < 3; ++channel) levels[channel][threadIdx.x] = encoding->levels[channel][threadIdx.x];

  const ImageTask& task = tasks[blockIdx.y];
  const Size canvas = task.canvas;
  const Rect picture = task.picture;
  const unsigned thread = blockIdx.x * kRenderThreads + threadIdx.x;
  const unsigned patches_across = ceil_div(canvas.width, kPixels);
  const int x = thread % patches_across * kPixels;
  const int y = thread / patches_across * kRows;
  const int picture_x = x - picture.left;
  const int picture_y = y - picture.top;
  const bool visible =
      picture_x > -kPixels && picture_x < picture.width && picture_y > -kRows && picture_y < picture.height;
  const bool at_buffer_edge = visible && !Sampler::fits(task, picture_x, picture_y);

  // The loads are issued before the barrier, so that they overlap with those of the table.
  unsigned patch[kRows][kPixels] = {};
  if (visible && !at_buffer_edge) Sampler::sample(task, picture_x, picture_y, patch);
  __syncthreads();

  if (at_buffer_edge) {
#pragma unroll 1
    for (int at = 0; at < kRows * kPixels; ++at) {
      if (x + at % kPixels < canvas.width && y + at / kPixels < canvas.height) {
        render_pixel<Element>(task, *encoding, x + at % kPixels, y + at / kPixels);
      }
    }
    return;
  }
  const Element pad[3] = {Element(encoding->pad[0]), Element(encoding->pad[1]), Element(encoding->pad[2])};
  const Layout layout = encoding->layout;
  const int channels = encoding->channels;
  void* const out = task.out;
#pragma unroll
  for (int row = 0; row < kRows; ++row) {
    if (y + row >= canvas.height) break;
    const bool row_inside = static_cast<unsigned>(picture_y + row) < static_cast<unsigned>(picture.height);
    Element values[3][kPixels];
#pragma unroll
    for (int pixel = 0; pixel < kPixels; ++pixel) {
      const bool inside = row_inside && static_cast<unsigned>(picture_x + pixel) < static_cast<unsigned>(picture.width);
#pragma unroll
      for (int channel = 0; channel < 3; ++channel) {
        values[channel][pixel] = inside ? levels[channel][byte_of(patch[row][pixel], channel)] : pad[channel];
      }
    }
    store_patch_row(values, out, canvas, layout, channels, x, y + row);
  }
}

/// For the methods without a sampler: a thread a pixel.
template <class Element>
__global__ void render_pixels(const ImageTask* __restrict__ tasks, const Encoding* __restrict__ encoding) {
  const ImageTask& task = tasks[blockIdx.y];
  const unsigned thread = blockIdx.x * blockDim.x + threadIdx.x;
  const int y = thread / task.canvas.width;
  if (y < task.canvas.height) render_pixel<Element>(task, *encoding, thread % task.canvas.width, y);
}

}  // namespace tensorprep
