#pragma once

// The ways for a thread to store its group of pixels, one row of it at a time, as `values[channel][pixel]`.

#include "kernels/image/pixel.hpp"
#include "kernels/runtime/warp.cuh"

namespace tensorprep {

constexpr int kRenderThreads = 256;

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

/// Into a tensor that is laid out as the canvas. A whole warp uses it together.
template <class Element, int kPixels>
class CanvasStore {
 public:
  using Vector = ElementVector<Element, kPixels>;
  using Values = Element[3][kPixels];

  /// The dynamic shared memory that a block needs for interleaved channels.
  static constexpr std::size_t kExchangeBytes = 3 * kRenderThreads * sizeof(Vector);

  __device__ CanvasStore(const ImageTask& task, const Encoding& encoding, int x, int y)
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
          __shfl_sync(kAllLanes, wanted ? reinterpret_cast<unsigned long long>(next_) : 0, at / 3);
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

/// Into a list of patches. A patch's rows are too short for a warp to fill whole cache lines, so these stores
/// are left for the cache to join.
template <class Element, int kPixels>
class PatchStore {
 public:
  using Values = Element[3][kPixels];

  static constexpr std::size_t kExchangeBytes = 0;

  __device__ PatchStore(const ImageTask& task, const Encoding& encoding, int x, int y)
      : index_(encoding.patches, encoding.layout, encoding.channels, task.canvas.width),
        out_(static_cast<Element*>(task.out)),
        channels_(encoding.channels),
        frames_(encoding.patches.frames),
        pairs_(encoding.layout == Layout::nchw && encoding.patches.size % 2 == 0 &&
               reinterpret_cast<std::uintptr_t>(task.out) % sizeof(Pair) == 0),
        x_(x),
        y_(y),
        pixels_(task.canvas.width - x) {}

  __device__ void store_row(const Values& values, bool wanted) {
    Element* const row = out_ + index_.row(y_++);
#pragma unroll
    for (int pixel = 0; pixel < kPixels; pixel += 2) {
      if (!wanted || pixel >= pixels_) return;
      Element* const left = row + index_.column(x_ + pixel);
      Element* const right = pairs_ || pixel + 1 >= pixels_ ? nullptr : row + index_.column(x_ + pixel + 1);
#pragma unroll
      for (int channel = 0; channel < 3; ++channel) {
        if (channel < channels_)
          store_pair({values[channel][pixel], values[channel][pixel + 1]}, channel, left, right);
      }
    }
  }

 private:
  using Pair = ElementVector<Element, 2>;

  __device__ void store_pair(Pair pair, int channel, Element* left, Element* right) const {
    for (int frame = 0; frame < frames_; ++frame) {
      const int plane = index_.plane(channel, frame);
      if (pairs_) {
        *reinterpret_cast<Pair*>(left + plane) = pair;
      } else {
        left[plane] = pair.values[0];
        if (right != nullptr) right[plane] = pair.values[1];
      }
    }
  }

  PatchIndex index_;
  Element* out_;
  int channels_;
  int frames_;
  bool pairs_;  // Two neighbours always share a patch, and can be stored as one.
  int x_;
  int y_;
  int pixels_;
};

}  // namespace tensorprep
