#pragma once

// The tuned ways for a thread to fetch a group of kRows by kPixels picture pixels. Levels are packed
// as channels in bytes 0 to 2 of a word. A group may overhang the picture; those pixels are then arbitrary.
// They read whole aligned words, so `fits` says whether all of them lie within the source.
// The group shapes are the fastest measured on an H100.

#include "kernels/image/pixel.hpp"

namespace tensorprep {

/// A byte permutation that puts a pixel's samples in channel order.
__device__ inline unsigned channel_selector(const PixelRows& source) {
  return source.sample_of_channel[0] | source.sample_of_channel[1] << 4 | source.sample_of_channel[2] << 8;
}

__device__ inline unsigned byte_of(unsigned word, int index) { return __byte_perm(word, 0, 0x4440 + index); }

__device__ inline int clamp_index(int index, int count) { return min(max(index, 0), count - 1); }

/// Whether the aligned words around `begin` and up to `end`, both offsets, are the source's own.
__device__ inline bool words_fit(const PixelRows& source, std::ptrdiff_t begin, std::size_t end) {
  const auto misalignment = static_cast<std::ptrdiff_t>(-reinterpret_cast<std::uintptr_t>(source.data) & 3);
  return begin >= misalignment && end <= source.bytes;
}

/// Reads consecutive words from any byte address. It stays one aligned word ahead.
class WordReader {
 public:
  WordReader() = default;
  __device__ explicit WordReader(const std::uint8_t* address)
      : next_(reinterpret_cast<const unsigned*>(reinterpret_cast<std::uintptr_t>(address) &
                                                ~std::uintptr_t{3})),
        shift_(8 * (reinterpret_cast<std::uintptr_t>(address) & 3)),
        held_(__ldg(next_++)) {}

  __device__ unsigned read() {
    const unsigned low = held_;
    held_ = __ldg(next_++);
    return __funnelshift_r(low, held_, shift_);
  }

 private:
  const unsigned* next_;
  unsigned shift_;
  unsigned held_;
};

/// Calls `visit` with the source's bytes per pixel as a constant.
template <class Visit>
__device__ void with_pixel_bytes(int pixel_bytes, const Visit& visit) {
  if (pixel_bytes == 3) return visit(std::integral_constant<int, 3>{});
  if (pixel_bytes == 4) return visit(std::integral_constant<int, 4>{});
  return visit(std::integral_constant<int, 1>{});
}

/// A pixel that has not been rounded to levels.
struct RealPixel {
  float channels[3];
};

__device__ inline RealPixel in_channel_order(const PixelRows& source, const float (&samples)[3]) {
  const auto pick = [&](int channel) {
    const int sample = source.sample_of_channel[channel];
    return sample == 0 ? samples[0] : sample == 1 ? samples[1] : samples[2];
  };
  return {pick(0), pick(1), pick(2)};
}

template <class Sum>
__device__ Sum weight_at(const std::int32_t* entry) {
  return __ldg(reinterpret_cast<const Sum*>(entry));
}

template <class Sum>
__device__ Sum byte_as(unsigned word, int index) {
  if constexpr (std::is_integral_v<Sum>) {
    return static_cast<Sum>(byte_of(word, index));
  } else {
    // The byte becomes the last bits of 2^23. The instruction that converts is several times slower.
    return __uint_as_float(__byte_perm(word, 0x4b000000, 0x7440 + index)) - 0x1p23F;
  }
}

/// Adds the next four pixels to the sum of each sample. A grey pixel has only the first.
template <int kBytes, class Sum>
__device__ void add_four_taps(WordReader& reader, const Sum (&weights)[kTableTapMultiple], Sum (&sums)[3]) {
  unsigned words[kBytes];
#pragma unroll
  for (unsigned& word : words) word = reader.read();
#pragma unroll
  for (int pixel = 0; pixel < kTableTapMultiple; ++pixel) {
#pragma unroll
    for (int sample = 0; sample < (kBytes == 1 ? 1 : 3); ++sample) {
      const int at = pixel * kBytes + sample;
      sums[sample] += weights[pixel] * byte_as<Sum>(words[at / 4], at % 4);
    }
  }
}

/// Two neighbouring pixels, with the two samples of each channel side by side.
struct PixelPair {
  unsigned first_two;
  unsigned third;
};

/// Reads such a pair from any address, in channel order. It touches the three aligned words from there on.
class PairReader {
 public:
  __device__ explicit PairReader(const PixelRows& source) : pixel_bytes(source.pixel_bytes) {
    const auto pair = [&](int channel) {
      return source.sample_of_channel[channel] * 0x11U + (pixel_bytes << 4);
    };
    selectors_ = {pair(0) | pair(1) << 8, pair(2)};
  }

  __device__ PixelPair read(const std::uint8_t* address) const {
    WordReader reader(address);
    const unsigned low = reader.read();
    const unsigned high = reader.read();
    return {__byte_perm(low, high, selectors_.first_two), __byte_perm(low, high, selectors_.third)};
  }

  int pixel_bytes;

 private:
  PixelPair selectors_;
};

/// Two weights of 16 bits in one word.
__device__ inline unsigned short_pair(int left, int right) { return __byte_perm(left, right, 0x5410); }

/// Adds each channel's two samples, weighted, in one instruction. CUDA has no function for the form that
/// takes signed weights and unsigned bytes.
__device__ inline void add_weighted(PixelPair pair, unsigned weights, int (&sums)[3]) {
  asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sums[0]) : "r"(weights), "r"(pair.first_two));
  asm("dp2a.hi.s32.u32 %0, %1, %2, %0;" : "+r"(sums[1]) : "r"(weights), "r"(pair.first_two));
  asm("dp2a.lo.s32.u32 %0, %1, %2, %0;" : "+r"(sums[2]) : "r"(weights), "r"(pair.third));
}

__device__ inline int3 sum_pair(PixelPair pair, unsigned weights) {
  int sums[3] = {};
  add_weighted(pair, weights, sums);
  return make_int3(sums[0], sums[1], sums[2]);
}

/// The packed pixel that `Method::linear` makes of the sums of two pairs, one above the other.
__device__ inline unsigned mix_linear_sums(int3 upper, int3 lower, int upper_weight, int lower_weight) {
  return mix_linear_rows(upper.x, lower.x, upper_weight, lower_weight) |
         mix_linear_rows(upper.y, lower.y, upper_weight, lower_weight) << 8 |
         mix_linear_rows(upper.z, lower.z, upper_weight, lower_weight) << 16;
}

struct CopySampler {
  using Pixel = unsigned;
  static constexpr int kPixels = 4;
  static constexpr int kRows = 4;

  __device__ static std::ptrdiff_t offset(const ImageTask& task, int x, int y) {
    return clamp_index(y, task.picture.height) * static_cast<std::ptrdiff_t>(task.source.pitch) +
           static_cast<std::ptrdiff_t>(x) * task.source.pixel_bytes;
  }

  __device__ static bool fits(const ImageTask& task, int x, int y) {
    return words_fit(task.source, offset(task, x, y), offset(task, x + kPixels, y + kRows - 1) + 4);
  }

  __device__ static void sample(const ImageTask& task, int x, int y, unsigned (&group)[kRows][kPixels]) {
    const unsigned selector = channel_selector(task.source);
    with_pixel_bytes(task.source.pixel_bytes, [&](auto pixel_bytes) {
      constexpr int kBytes = decltype(pixel_bytes)::value;
#pragma unroll
      for (int row = 0; row < kRows; ++row) {
        WordReader reader(task.source.data + offset(task, x, y + row));
        unsigned words[kBytes + 1] = {};
#pragma unroll
        for (int word = 0; word < kBytes; ++word) words[word] = reader.read();
#pragma unroll
        for (int pixel = 0; pixel < kPixels; ++pixel) {
          const int at = pixel * kBytes;
          group[row][pixel] = __byte_perm(words[at / 4], words[at / 4 + 1], selector + 0x111 * (at % 4));
        }
      }
    });
  }
};

struct LinearSampler {
  using Pixel = unsigned;
  static constexpr int kPixels = 4;
  static constexpr int kRows = 2;

  __device__ static bool fits(const ImageTask& task, int x, int y) {
    const auto column = [&](int at) {
      return __ldg(task.horizontal.first() + clamp_index(at, task.picture.width));
    };
    const int top = __ldg(task.vertical.first() + clamp_index(y, task.picture.height));
    const int bottom = __ldg(task.vertical.second() + clamp_index(y + kRows - 1, task.picture.height));
    return words_fit(task.source, task.source.offset(column(x), top),
                     task.source.offset(column(x + kPixels - 1), bottom) + 12);
  }

  __device__ static void sample(const ImageTask& task, int x, int y, unsigned (&group)[kRows][kPixels]) {
    // A row whose weight is zero everywhere is never read: a third of the bytes at 1080p.
    if (task.vertical.taps == 1) return sample_rows<false>(task, x, y, group);
    sample_rows<true>(task, x, y, group);
  }

 private:
  template <bool kTwoRows>
  __device__ static void sample_rows(const ImageTask& task, int x, int y, unsigned (&group)[kRows][kPixels]) {
    const PixelRows& source = task.source;
    const PairReader reader(source);
    const std::uint8_t* columns[kPixels];
    unsigned weights[kPixels];
#pragma unroll
    for (int pixel = 0; pixel < kPixels; ++pixel) {
      const int at = clamp_index(x + pixel, task.picture.width);
      columns[pixel] = source.data + source.offset(__ldg(task.horizontal.first() + at), 0);
      weights[pixel] = __ldg(task.horizontal.weights(0) + at) | __ldg(task.horizontal.weights(1) + at) << 16;
    }
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      const int at = clamp_index(y + row, task.picture.height);
      const std::size_t upper_offset = source.offset(0, __ldg(task.vertical.first() + at));
      const int upper_weight = __ldg(task.vertical.weights(0) + at);
      const std::size_t lower_offset = kTwoRows ? source.offset(0, __ldg(task.vertical.second() + at)) : 0;
      const int lower_weight = kTwoRows ? __ldg(task.vertical.weights(1) + at) : 0;
#pragma unroll
      for (int pixel = 0; pixel < kPixels; ++pixel) {
        const int3 upper = sum_pair(reader.read(columns[pixel] + upper_offset), weights[pixel]);
        const int3 lower =
            kTwoRows ? sum_pair(reader.read(columns[pixel] + lower_offset), weights[pixel]) : int3{};
        group[row][pixel] = mix_linear_sums(upper, lower, upper_weight, lower_weight);
      }
    }
  }
};

__device__ inline unsigned pack_convolved(const int (&sums)[3]) {
  return round_convolved(sums[0]) | round_convolved(sums[1]) << 8 | round_convolved(sums[2]) << 16;
}

/// The vertical pass of a convolution. Its source is the horizontal pass's output: one word a pixel,
/// beginning with the first row that the table names.
struct ConvolveVerticalSampler {
  using Pixel = unsigned;
  static constexpr int kPixels = 2;
  static constexpr int kRows = 2;

  __device__ static bool fits(const ImageTask&, int, int) { return true; }

  __device__ static void sample(const ImageTask& task, int x, int y, unsigned (&group)[kRows][kPixels]) {
    const unsigned* windows[kRows];
    const std::int32_t* weights[kRows];
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      const int at = clamp_index(y + row, task.picture.height);
      const int first = __ldg(task.vertical.first() + at) - __ldg(task.vertical.first());
      windows[row] = reinterpret_cast<const unsigned*>(task.source.data + task.source.offset(0, first));
      weights[row] = task.vertical.weights(0) + at;
    }
    int sums[kRows][kPixels][3] = {};
#pragma unroll 4
    for (int tap = 0; tap < task.vertical.taps; ++tap) {
#pragma unroll
      for (int row = 0; row < kRows; ++row) {
        const int weight = __ldg(weights[row]);
#pragma unroll
        for (int pixel = 0; pixel < kPixels; ++pixel) {
          const unsigned packed = __ldg(windows[row] + clamp_index(x + pixel, task.picture.width));
#pragma unroll
          for (int channel = 0; channel < 3; ++channel) {
            sums[row][pixel][channel] += weight * static_cast<int>(byte_of(packed, channel));
          }
        }
        windows[row] += task.picture.width;
        weights[row] += task.vertical.stride;
      }
    }
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
#pragma unroll
      for (int pixel = 0; pixel < kPixels; ++pixel) group[row][pixel] = pack_convolved(sums[row][pixel]);
    }
  }
};

/// The same for float weights. Each row of its source is three planes of floats.
struct RealVerticalSampler {
  using Pixel = RealPixel;
  static constexpr int kPixels = 2;
  static constexpr int kRows = 1;

  __device__ static bool fits(const ImageTask&, int, int) { return true; }

  __device__ static void sample(const ImageTask& task, int x, int y, Pixel (&group)[kRows][kPixels]) {
    const int first = __ldg(task.vertical.first() + y) - __ldg(task.vertical.first());
    const auto* plane = reinterpret_cast<const float*>(task.source.data + task.source.offset(0, first));
#pragma unroll 4
    for (int tap = 0; tap < task.vertical.taps; ++tap) {
      const float weight = weight_at<float>(task.vertical.weights(tap) + y);
#pragma unroll
      for (int channel = 0; channel < 3; ++channel, plane += task.picture.width) {
#pragma unroll
        for (int pixel = 0; pixel < kPixels; ++pixel)
          group[0][pixel].channels[channel] +=
              __ldg(plane + clamp_index(x + pixel, task.picture.width)) * weight;
      }
    }
  }
};

}  // namespace tensorprep
