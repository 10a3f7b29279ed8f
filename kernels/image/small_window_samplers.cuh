#pragma once

// Samplers for windows of at most four taps an axis. So few source rows, once resized horizontally, stay in a
// thread's registers while it moves down its group, and need no pass of their own.

#include "kernels/image/samplers.cuh"

namespace tensorprep {

constexpr int kSmallWindow = kTableTapMultiple;

/// `Arithmetic` weighs a pair of pixels, and mixes the rows of a window. Taps past a table's own have the
/// weight 0.
template <class Arithmetic, int kTaps>
struct SmallWindowSampler {
  using Sum = typename Arithmetic::Sum;
  using Pixel = typename Arithmetic::Pixel;
  static constexpr int kPixels = 2;
  static constexpr int kRows = 4;
  static constexpr int kPairs = kTaps / 2;

  __device__ static int first_column(const ImageTask& task, int x) {
    return __ldg(task.horizontal.first() + clamp_index(x, task.picture.width));
  }

  __device__ static int first_row(const ImageTask& task, int y) {
    return __ldg(task.vertical.first() + clamp_index(y, task.picture.height));
  }

  __device__ static bool fits(const ImageTask& task, int x, int y) {
    const int top = clamp_index(first_row(task, y), task.vertical.length);
    const int bottom = clamp_index(first_row(task, y + kRows - 1) + kTaps - 1, task.vertical.length);
    return words_fit(task.source, task.source.offset(first_column(task, x), top),
                     task.source.offset(first_column(task, x + kPixels - 1) + kTaps - 2, bottom) + 12);
  }

  __device__ static void sample(const ImageTask& task, int x, int y, Pixel (&group)[kRows][kPixels]) {
    const PairReader reader(task.source);
    const std::uint8_t* columns[kPixels];
    typename Arithmetic::PairWeights weights[kPixels][kPairs];
#pragma unroll
    for (int pixel = 0; pixel < kPixels; ++pixel) {
      columns[pixel] = task.source.data + task.source.offset(first_column(task, x + pixel), 0);
      const int at = clamp_index(x + pixel, task.picture.width);
#pragma unroll
      for (int pair = 0; pair < kPairs; ++pair) {
        weights[pixel][pair] = {__ldg(task.horizontal.weights(2 * pair) + at),
                                __ldg(task.horizontal.weights(2 * pair + 1) + at)};
      }
    }
    Sum windows[kPixels][kTaps][3] = {};
    int next = INT_MIN;  // The first source row that the windows have not taken in.
#pragma unroll
    for (int row = 0; row < kRows; ++row) {
      const int first = first_row(task, y + row);
#pragma unroll 1
      for (next = max(next, first); next < first + kTaps; ++next) {
        const std::size_t offset = task.source.offset(0, clamp_index(next, task.vertical.length));
#pragma unroll
        for (int pixel = 0; pixel < kPixels; ++pixel)
          take_in_row(reader, columns[pixel] + offset, weights[pixel], windows[pixel]);
      }
      int row_weights[kTaps];
#pragma unroll
      for (int tap = 0; tap < kTaps; ++tap)
        row_weights[tap] = __ldg(task.vertical.weights(tap) + clamp_index(y + row, task.picture.height));
#pragma unroll
      for (int pixel = 0; pixel < kPixels; ++pixel)
        group[row][pixel] = Arithmetic::mix_rows(windows[pixel], row_weights, task, x + pixel);
    }
  }

 private:
  /// Drops a window's top row, and adds the one at `address` below.
  __device__ static void take_in_row(const PairReader& reader, const std::uint8_t* address,
                                     const typename Arithmetic::PairWeights (&weights)[kPairs],
                                     Sum (&window)[kTaps][3]) {
    typename Arithmetic::RowSums sums = {};
#pragma unroll
    for (int pair = 0; pair < kPairs; ++pair)
      Arithmetic::add_pair(reader.read(address + 2 * pair * reader.pixel_bytes), weights[pair], sums);
#pragma unroll
    for (int channel = 0; channel < 3; ++channel) {
#pragma unroll
      for (int tap = 1; tap < kTaps; ++tap) window[tap - 1][channel] = window[tap][channel];
      window[kTaps - 1][channel] = Arithmetic::between_axes(sums, channel);
    }
  }
};

/// A weight of 22 bits is split into two that fit the 16 bits of a dot product.
struct ConvolveArithmetic {
  using Sum = int;
  using Pixel = unsigned;
  using RowSums = int[2][3];

  struct PairWeights {
    PairWeights() = default;
    __device__ PairWeights(int left, int right)
        : high(short_pair(left >> 8, right >> 8)), low(short_pair(left & 0xff, right & 0xff)) {}

    unsigned high;
    unsigned low;
  };

  __device__ static void add_pair(PixelPair pair, PairWeights weights, RowSums& sums) {
    add_weighted(pair, weights.high, sums[0]);
    add_weighted(pair, weights.low, sums[1]);
  }

  __device__ static int between_axes(const RowSums& sums, int channel) {
    return round_convolved(sums[0][channel] * 256 + sums[1][channel]);
  }

  template <int kTaps>
  __device__ static Pixel mix_rows(const int (&window)[kTaps][3], const int (&weights)[kTaps],
                                   const ImageTask&, int) {
    int sums[3] = {};
#pragma unroll
    for (int tap = 0; tap < kTaps; ++tap) {
#pragma unroll
      for (int channel = 0; channel < 3; ++channel) sums[channel] += window[tap][channel] * weights[tap];
    }
    return pack_convolved(sums);
  }
};

/// The rows are whole numbers, which floats hold exactly.
struct CubicArithmetic {
  using Sum = float;
  using Pixel = unsigned;
  using RowSums = int[3];

  struct PairWeights {
    PairWeights() = default;
    __device__ PairWeights(int left, int right) : both(short_pair(left, right)) {}

    unsigned both;
  };

  __device__ static void add_pair(PixelPair pair, PairWeights weights, RowSums& sums) {
    add_weighted(pair, weights.both, sums);
  }

  __device__ static float between_axes(const RowSums& sums, int channel) {
    return static_cast<float>(sums[channel]);
  }

  __device__ static Pixel mix_rows(const float (&window)[kSmallWindow][3], const int (&weights)[kSmallWindow],
                                   const ImageTask& task, int x) {
    Pixel packed = 0;
#pragma unroll
    for (int channel = 0; channel < 3; ++channel) {
      float real_sum = window[kSmallWindow - 1][channel] * cubic_row_weight(weights[kSmallWindow - 1]);
#pragma unroll
      for (int tap = kSmallWindow - 2; tap >= 0; --tap)
        real_sum += window[tap][channel] * cubic_row_weight(weights[tap]);
      // Adding 2^23 rounds to even and leaves the level in the last byte, without an instruction that
      // converts.
      packed |= (bits_of(fminf(fmaxf(real_sum, 0), 255) + 0x1p23F) & 0xff) << 8 * channel;
    }
    if (x < min(task.integer_from[0], min(task.integer_from[1], task.integer_from[2]))) return packed;
#pragma unroll
    for (int channel = 0; channel < 3; ++channel) {
      int whole_sum = 0;
#pragma unroll
      for (int tap = 0; tap < kSmallWindow; ++tap)
        whole_sum += static_cast<int>(window[tap][channel]) * weights[tap];
      if (x >= task.integer_from[channel])
        packed = (packed & ~(0xffU << 8 * channel)) | round_convolved(whole_sum) << 8 * channel;
    }
    return packed;
  }
};

struct RealArithmetic {
  using Sum = float;
  using Pixel = RealPixel;
  using RowSums = float[3];

  struct PairWeights {
    PairWeights() = default;
    __device__ PairWeights(int left_bits, int right_bits)
        : left(float_from(left_bits)), right(float_from(right_bits)) {}

    float left;
    float right;
  };

  __device__ static void add_pair(PixelPair pair, PairWeights weights, RowSums& sums) {
#pragma unroll
    for (int channel = 0; channel < 3; ++channel) {
      const unsigned word = channel == 2 ? pair.third : pair.first_two;
      sums[channel] += weights.left * byte_as<float>(word, channel % 2 * 2);
      sums[channel] += weights.right * byte_as<float>(word, channel % 2 * 2 + 1);
    }
  }

  __device__ static float between_axes(const RowSums& sums, int channel) { return sums[channel]; }

  template <int kTaps>
  __device__ static Pixel mix_rows(const float (&window)[kTaps][3], const int (&weights)[kTaps],
                                   const ImageTask&, int) {
    Pixel mixed{};
#pragma unroll
    for (int tap = 0; tap < kTaps; ++tap) {
#pragma unroll
      for (int channel = 0; channel < 3; ++channel)
        mixed.channels[channel] += window[tap][channel] * float_from(weights[tap]);
    }
    return mixed;
  }
};

}  // namespace tensorprep
