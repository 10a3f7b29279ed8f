#pragma once

// One output pixel at a time: the definition of each method. The tuned paths must equal it.
// `kYuv` says whether the task has `yuv`. Asking at each sample would slow down all other formats.

#include <algorithm>
#include <cmath>

#include "kernels/image/plan.hpp"

namespace tensorprep {

template <bool kYuv>
TENSORPREP_HOST_DEVICE int source_level(const ImageTask& task, int x, int y, int channel) {
  const int sample = task.source.sample_of_channel[channel];
  if constexpr (kYuv) return static_cast<int>(yuv_pixel(*task.yuv, x, y) >> 8 * sample & 0xff);
  return task.source.data[task.source.offset(x, y) + sample];
}

/// OpenCV's vertical step, whose shifts drop bits in this order.
TENSORPREP_HOST_DEVICE inline int mix_linear_rows(int upper, int lower, int upper_weight, int lower_weight) {
  return (((upper_weight * (upper >> 4)) >> 16) + ((lower_weight * (lower >> 4)) >> 16) + 2) >> 2;
}

TENSORPREP_HOST_DEVICE inline int round_convolved(int sum) {
  return std::clamp((sum + (1 << (kConvolveBits - 1))) >> kConvolveBits, 0, 255);
}

TENSORPREP_HOST_DEVICE inline int round_to_level(float value) {
  return std::clamp(static_cast<int>(rintf(value)), 0, 255);
}

/// OpenCV rounds 2x2 blocks half up, and all others half to even.
TENSORPREP_HOST_DEVICE inline int round_box(std::uint32_t sum, int width, int height) {
  if (width == 2 && height == 2) return static_cast<int>((sum + 2) >> 2);
  return round_to_level(static_cast<float>(sum) * (1.0F / static_cast<float>(width * height)));
}

TENSORPREP_HOST_DEVICE inline float mix_affine(float from, float to, float share) {
  return from + (to - from) * share;
}

/// The weighted sum of one source row's window, for integer weights.
template <bool kYuv>
TENSORPREP_HOST_DEVICE int sum_horizontal(const ImageTask& task, int x, int source_y, int channel) {
  int sum = 0;
  for (int tap = 0; tap < task.horizontal.taps; ++tap) {
    sum += task.horizontal.weights(tap)[x] *
           source_level<kYuv>(task, task.horizontal.first()[x] + tap, source_y, channel);
  }
  return sum;
}

template <bool kYuv>
TENSORPREP_HOST_DEVICE int linear_level(const ImageTask& task, int x, int y, int channel) {
  const auto row = [&](int source_y) {
    return source_level<kYuv>(task, task.horizontal.first()[x], source_y, channel) *
               task.horizontal.weights(0)[x] +
           source_level<kYuv>(task, task.horizontal.second()[x], source_y, channel) *
               task.horizontal.weights(1)[x];
  };
  return mix_linear_rows(row(task.vertical.first()[y]), row(task.vertical.second()[y]),
                         task.vertical.weights(0)[y], task.vertical.weights(1)[y]);
}

template <bool kYuv>
TENSORPREP_HOST_DEVICE int convolved_level(const ImageTask& task, int x, int y, int channel) {
  int sum = 0;
  for (int tap = 0; tap < task.vertical.taps; ++tap) {
    sum += task.vertical.weights(tap)[y] *
           round_convolved(sum_horizontal<kYuv>(task, x, task.vertical.first()[y] + tap, channel));
  }
  return round_convolved(sum);
}

template <bool kYuv>
TENSORPREP_HOST_DEVICE int box_level(const ImageTask& task, int x, int y, int channel) {
  std::uint32_t sum = 0;
  for (int tap = 0; tap < task.vertical.taps; ++tap)
    sum += sum_horizontal<kYuv>(task, x, task.vertical.first()[y] + tap, channel);
  return round_box(sum, task.horizontal.taps, task.vertical.taps);
}

/// Scales a weight so that the product with a horizontal sum is a level.
TENSORPREP_HOST_DEVICE inline float cubic_row_weight(int weight) {
  return static_cast<float>(weight) * (1.0F / (1 << 2 * kLinearBits));
}

/// OpenCV mixes rows in floats, last tap first, as far as its vectors reach, and the rest in integers.
template <bool kYuv>
TENSORPREP_HOST_DEVICE int cubic_level(const ImageTask& task, int x, int y, int channel) {
  float real_sum = 0;
  int whole_sum = 0;
  for (int tap = task.vertical.taps - 1; tap >= 0; --tap) {
    const int source_y = std::clamp(task.vertical.first()[y] + tap, 0, task.vertical.length - 1);
    const int row = sum_horizontal<kYuv>(task, x, source_y, channel);
    real_sum += static_cast<float>(row) * cubic_row_weight(task.vertical.weights(tap)[y]);
    whole_sum += row * task.vertical.weights(tap)[y];
  }
  return x < task.integer_from[channel] ? round_to_level(real_sum) : round_convolved(whole_sum);
}

TENSORPREP_HOST_DEVICE inline float float_sample(const PixelRows& source, int x, int y, int channel) {
  return reinterpret_cast<const float*>(source.data + source.offset(x, y))[source.sample_of_channel[channel]];
}

/// The weighted sum of one source row's window, for float weights.
template <bool kYuv>
TENSORPREP_HOST_DEVICE float real_sum_horizontal(const ImageTask& task, int x, int source_y, int channel) {
  float sum = 0;
  for (int tap = 0; tap < task.horizontal.taps; ++tap) {
    const int source_x = task.horizontal.first()[x] + tap;
    const float sample = task.method == Method::real_float
                             ? float_sample(task.source, source_x, source_y, channel)
                             : static_cast<float>(source_level<kYuv>(task, source_x, source_y, channel));
    sum += sample * task.horizontal.real_weight(tap, x);
  }
  return sum;
}

template <bool kYuv>
TENSORPREP_HOST_DEVICE float real_sample(const ImageTask& task, int x, int y, int channel) {
  float sum = 0;
  for (int tap = 0; tap < task.vertical.taps; ++tap) {
    sum += real_sum_horizontal<kYuv>(task, x, task.vertical.first()[y] + tap, channel) *
           task.vertical.real_weight(tap, y);
  }
  return sum;
}

template <bool kYuv>
TENSORPREP_HOST_DEVICE int luma_level(const ImageTask& task, int x, int y) {
  int sum = 1 << 15;
  for (int channel = 0; channel < 3; ++channel) {
    sum += task.luma_weights[channel] * source_level<kYuv>(task, x, y, channel);
  }
  return sum >> 16;
}

template <bool kYuv>
TENSORPREP_HOST_DEVICE float affine_sample(const ImageTask& task, int x, int y, int channel) {
  const auto row = [&](int source_y) {
    return mix_affine(
        static_cast<float>(source_level<kYuv>(task, task.horizontal.first()[x], source_y, channel)),
        static_cast<float>(source_level<kYuv>(task, task.horizontal.second()[x], source_y, channel)),
        task.horizontal.real_weight(1, x));
  };
  return mix_affine(row(task.vertical.first()[y]), row(task.vertical.second()[y]),
                    task.vertical.real_weight(1, y));
}

/// The stored bits at (x, y) of the picture.
template <bool kYuv>
TENSORPREP_HOST_DEVICE std::uint32_t picture_bits(const ImageTask& task, const Encoding& encoding, int x,
                                                  int y, int channel) {
  const auto& levels = encoding.levels[channel];
  float sample = 0;
  switch (task.method) {
    case Method::copy: return levels[source_level<kYuv>(task, x, y, channel)];
    case Method::linear: return levels[linear_level<kYuv>(task, x, y, channel)];
    case Method::convolve: return levels[convolved_level<kYuv>(task, x, y, channel)];
    case Method::box: return levels[box_level<kYuv>(task, x, y, channel)];
    case Method::area: return levels[round_to_level(real_sample<kYuv>(task, x, y, channel))];
    case Method::luma: return levels[luma_level<kYuv>(task, x, y)];
    case Method::cubic: return levels[cubic_level<kYuv>(task, x, y, channel)];
    case Method::affine: sample = affine_sample<kYuv>(task, x, y, channel); break;
    case Method::copy_float: sample = float_sample(task.source, x, y, channel); break;
    case Method::real:
    case Method::real_float: sample = real_sample<kYuv>(task, x, y, channel); break;
  }
  return encode(encoding.conversion(sample, channel), encoding.dtype);
}

TENSORPREP_HOST_DEVICE inline std::size_t element_index(Size canvas, Layout layout, int channels, int x,
                                                        int y, int channel) {
  const std::size_t pixel = static_cast<std::size_t>(y) * canvas.width + x;
  if (layout == Layout::nhwc) return pixel * channels + channel;
  return static_cast<std::size_t>(channel) * canvas.width * canvas.height + pixel;
}

/// Writes every channel at (x, y) of the canvas.
template <class Element, bool kYuv = false>
TENSORPREP_HOST_DEVICE void render_pixel(const ImageTask& task, const Encoding& encoding, int x, int y) {
  const int picture_x = x - task.picture.left;
  const int picture_y = y - task.picture.top;
  const bool inside =
      picture_x >= 0 && picture_x < task.picture.width && picture_y >= 0 && picture_y < task.picture.height;
  auto* const out = static_cast<Element*>(task.out);
  for (int channel = 0; channel < encoding.channels; ++channel) {
    const auto value = static_cast<Element>(
        inside ? picture_bits<kYuv>(task, encoding, picture_x, picture_y, channel) : encoding.pad[channel]);
    if (encoding.patches.size == 0) {
      out[element_index(task.canvas, encoding.layout, encoding.channels, x, y, channel)] = value;
      continue;
    }
    const PatchIndex index(encoding.patches, encoding.layout, encoding.channels, task.canvas.width);
    for (int frame = 0; frame < encoding.patches.frames; ++frame)
      out[index.row(y) + index.column(x) + index.plane(channel, frame)] = value;
  }
}

}  // namespace tensorprep
