#pragma once

// The fused kernel: a sampler's patch goes through the level table straight into the tensor.

#include "kernels/image/samplers.cuh"

namespace tensorprep {

constexpr int kRenderThreads = 256;
constexpr int kResidentBlocks = 4;  // On a multiprocessor. More would spill registers.

template <class Element, int kCount>
struct alignas(sizeof(Element) * kCount) ElementVector {
  Element values[kCount];
};

/// The tensor is not read again here, so it should not push source rows out of the cache.
template <class Vector>
__device__ void store_streaming(Vector* to, const Vector& vector) {
  using Word = std::conditional_t<
      sizeof(Vector) == 16, uint4,
      std::conditional_t<sizeof(Vector) == 8, uint2,
                         std::conditional_t<sizeof(Vector) == 4, unsigned, unsigned short>>>;
  Word word;
  memcpy(&word, &vector, sizeof word);
  __stcs(reinterpret_cast<Word*>(to), word);
}

/// Stores the rows of a thread's patch, each given as `values[channel][pixel]`. A whole warp uses it
/// together.
template <class Element, int kPixels>
class PatchStore {
 public:
  using Vector = ElementVector<Element, kPixels>;
  using Values = Element[3][kPixels];

  /// The dynamic shared memory that a block needs for interleaved channels.
  static constexpr std::size_t kExchangeBytes = 3 * kRenderThreads * sizeof(Vector);

  __device__ PatchStore(const ImageTask& task, const Encoding& encoding, int x, int y)
      : channels_(encoding.channels),
        interleaved_(encoding.layout == Layout::nhwc && channels_ == 3),
        vectors_(task.canvas.width % kPixels == 0 &&
                 reinterpret_cast<std::uintptr_t>(task.out) % sizeof(Vector) == 0),
        pixels_(task.canvas.width - x),
        row_step_(static_cast<std::size_t>(task.canvas.width) * (interleaved_ ? 3 : 1)),
        channel_step_(interleaved_ ? 1 : static_cast<std::size_t>(task.canvas.width) * task.canvas.height),
        next_(static_cast<Element*>(task.out) +
              element_index(task.canvas, encoding.layout, channels_, x, y, 0)) {}

  __device__ void store_row(const Values& values, bool wanted) {
    if (vectors_ && interleaved_) {
      store_interleaved(values, wanted);
    } else if (wanted) {
#pragma unroll
      for (int channel = 0; channel < 3; ++channel) {
        if (channel < channels_) store_channel(values[channel], next_ + channel * channel_step_);
      }
    }
    next_ += row_step_;
  }

 private:
  __device__ void store_channel(const Element (&values)[kPixels], Element* to) const {
    Vector vector;
#pragma unroll
    for (int pixel = 0; pixel < kPixels; ++pixel) vector.values[pixel] = values[pixel];
    if (vectors_) return store_streaming(reinterpret_cast<Vector*>(to), vector);
#pragma unroll
    for (int pixel = 0; pixel < kPixels; ++pixel) {
      if (pixel < pixels_) to[interleaved_ ? 3 * pixel : pixel] = values[pixel];
    }
  }

  /// A thread's three vectors are adjacent. The warp trades them, so that each store is contiguous.
  __device__ void store_interleaved(const Values& values, bool wanted) const {
    extern __shared__ uint4 exchange_memory[];
    const int lane = threadIdx.x % warpSize;
    Vector* const exchange = reinterpret_cast<Vector*>(exchange_memory) + 3 * (threadIdx.x - lane);
#pragma unroll
    for (int part = 0; part < 3; ++part) {
      Vector vector;
#pragma unroll
      for (int at = 0; at < kPixels; ++at)
        vector.values[at] = values[(part * kPixels + at) % 3][(part * kPixels + at) / 3];
      exchange[3 * lane + part] = vector;
    }
    __syncwarp();
#pragma unroll
    for (int part = 0; part < 3; ++part) {
      const int at = part * 32 + lane;
      const auto owners =
          __shfl_sync(0xffffffffU, wanted ? reinterpret_cast<unsigned long long>(next_) : 0, at / 3);
      if (owners != 0) store_streaming(reinterpret_cast<Vector*>(owners) + at % 3, exchange[at]);
    }
    __syncwarp();
  }

  int channels_;
  bool interleaved_;
  bool vectors_;
  int pixels_;
  std::size_t row_step_;
  std::size_t channel_step_;
  Element* next_;
};

/// Out of line, or its registers would cost every other thread its occupancy.
template <class Element>
__device__ __noinline__ void render_patch_plainly(const ImageTask& task, const Encoding& encoding,
                                                  Rect patch) {
#pragma unroll 1
  for (int at = 0; at < patch.width * patch.height; ++at) {
    const int x = patch.left + at % patch.width;
    const int y = patch.top + at / patch.width;
    if (x < task.canvas.width && y < task.canvas.height) render_pixel<Element>(task, encoding, x, y);
  }
}

template <class Sampler>
TENSORPREP_HOST_DEVICE unsigned patch_count(Size canvas) {
  return ceil_div(canvas.width, Sampler::kPixels) * ceil_div(canvas.height, Sampler::kRows);
}

template <class Sampler, class Element>
__global__ void __launch_bounds__(kRenderThreads, kResidentBlocks)
    render_patches(const ImageTask* __restrict__ tasks, const Encoding* __restrict__ encoding) {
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
  const unsigned patches_per_row = ceil_div(canvas.width, kPixels);
  const int x = thread % patches_per_row * kPixels;
  const int y = thread / patches_per_row * kRows;
  const int picture_x = x - picture.left;
  const int picture_y = y - picture.top;
  const bool visible =
      picture_x > -kPixels && picture_x < picture.width && picture_y > -kRows && picture_y < picture.height;
  const bool at_buffer_edge = visible && !Sampler::fits(task, picture_x, picture_y);

  // The loads are issued before the barrier, so that they overlap with those of the table.
  unsigned patch[kRows][kPixels] = {};
  if (visible && !at_buffer_edge) Sampler::sample(task, picture_x, picture_y, patch);
  __syncthreads();

  const Element pad[3] = {Element(encoding->pad[0]), Element(encoding->pad[1]), Element(encoding->pad[2])};
  PatchStore<Element, kPixels> store(task, *encoding, x, y);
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
        values[channel][pixel] = inside ? levels[channel][byte_of(patch[row][pixel], channel)] : pad[channel];
      }
    }
    store.store_row(values, !at_buffer_edge && y + row < canvas.height);
  }
  if (at_buffer_edge) render_patch_plainly<Element>(task, *encoding, {x, y, kPixels, kRows});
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
