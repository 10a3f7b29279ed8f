#pragma once

// What the back ends are told about an image: integers and tables, all worked out on the host.

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "kernels/common/float_bits.hpp"
#include "kernels/image/patch_layout.hpp"
#include "kernels/image/yuv.hpp"
#include "tensorprep/rect.hpp"
#include "tensorprep/views.hpp"

namespace tensorprep {

/// How a picture's pixels come from the source's.
enum class Method {
  copy,        ///< Unchanged.
  linear,      ///< Two neighbours an axis, with 11-bit weights.
  convolve,    ///< A window an axis, with 22-bit weights, rounded to 8 bits between the axes.
  box,         ///< The mean of a whole block.
  area,        ///< A window an axis, with float weights.
  luma,        ///< A weighted sum of the three channels.
  cubic,       ///< Four neighbours an axis, with 11-bit weights, mixed vertically in floats.
  affine,      ///< Two neighbours an axis, mixed in floats and never rounded.
  real,        ///< A window an axis, with float weights, and never rounded.
  copy_float,  ///< Unchanged float samples.
  real_float,  ///< As `real`, from float samples.
};

/// Whether a method gives 8-bit levels, and not floats.
constexpr bool gives_levels(Method method) { return method < Method::affine; }

constexpr int kLinearBits = 11;
constexpr int kConvolveBits = 22;

/// Tables are padded with zeros, so that vectors and groups of taps can run past the end.
constexpr int kTableColumnMultiple = 16;
constexpr int kTableTapMultiple = 4;

/// One axis's table, with a column for each visible output pixel. Row 0 is the first source index.
/// For a window, the rows after it are the weights of `taps` consecutive source pixels.
/// For two neighbours, rows 1 and 2 are their weights and row 3 is the second one's index.
/// Only the vertical windows of `Method::cubic` overhang the source, whose edge is then repeated.
struct AxisView {
  const std::int32_t* entries = nullptr;
  int stride = 0;
  int taps = 0;
  int length = 0;  ///< Of the source.

  [[nodiscard]] TENSORPREP_HOST_DEVICE const std::int32_t* row(int index) const {
    return entries + static_cast<std::ptrdiff_t>(index) * stride;
  }
  [[nodiscard]] TENSORPREP_HOST_DEVICE const std::int32_t* first() const { return entries; }
  [[nodiscard]] TENSORPREP_HOST_DEVICE const std::int32_t* second() const { return row(3); }
  [[nodiscard]] TENSORPREP_HOST_DEVICE const std::int32_t* weights(int tap) const { return row(1 + tap); }
  [[nodiscard]] TENSORPREP_HOST_DEVICE float real_weight(int tap, int index) const {
    return float_from(static_cast<std::uint32_t>(weights(tap)[index]));
  }
};

struct AxisTable {
  std::vector<std::int32_t> entries;
  int stride = 0;
  int taps = 0;
  int length = 0;

  [[nodiscard]] AxisView view() const { return {entries.data(), stride, taps, length}; }
};

struct ImagePlan {
  Method method = Method::copy;
  Size canvas;
  Rect picture;  ///< The part of the canvas that is not padding; never empty.
  AxisTable horizontal;
  AxisTable vertical;
  int source_left = 0;  ///< Where methods without tables begin to read.
  int source_top = 0;
  std::array<std::int32_t, 3> luma_weights{};  ///< Of the task's three channels, in 16 bits.
  /// For each channel, the column of the picture from which `Method::cubic` mixes rows in integers.
  std::array<int, 3> integer_from{};
};

/// y = (p / scale - mean) / std, each step rounded to f32; either division may be a product.
struct Conversion {
  float scale = 1;
  std::array<float, 3> mean{};
  std::array<float, 3> std_dev{1, 1, 1};
  bool multiply_by_scale = false;
  bool multiply_by_std = false;

  [[nodiscard]] TENSORPREP_HOST_DEVICE float operator()(float sample, int channel) const {
    const float centred = (multiply_by_scale ? sample * scale : sample / scale) - mean[channel];
    return multiply_by_std ? centred * std_dev[channel] : centred / std_dev[channel];
  }
};

/// How pixels become a tensor's elements; shared by a batch.
struct Encoding {
  DType dtype = DType::f32;
  Layout layout = Layout::nchw;
  int channels = 3;
  Conversion conversion;
  /// Not zero if, in f32, p * split_scale[0] + p * split_scale[1] was found to give every entry of `levels`.
  std::array<float, 2> split_scale{};
  std::array<std::uint32_t, 3> pad{};                      ///< Stored bits of the padding.
  std::array<std::array<std::uint32_t, 256>, 3> levels{};  ///< Stored bits of each 8-bit level.
  PatchLayout patches;  ///< If it is used, each canvas is a whole number of its merged squares.
};

/// Rows of pixels on the side that runs the plan.
struct PixelRows {
  const std::uint8_t* data = nullptr;
  std::size_t bytes = 0;  ///< From `data` to the end of the last pixel.
  std::size_t pitch = 0;
  int pixel_bytes = 3;
  std::array<int, 3> sample_of_channel{0, 1, 2};

  [[nodiscard]] TENSORPREP_HOST_DEVICE std::size_t offset(int x, int y) const {
    return static_cast<std::size_t>(y) * pitch + static_cast<std::size_t>(x) * pixel_bytes;
  }
};

struct ImageWork {
  PixelRows source;
  const ImagePlan* plan = nullptr;
  void* out = nullptr;
  /// If it is set, the pixels are converted from here, and `source` gives only the order of their channels.
  std::optional<YuvRows> yuv;

  /// The planes of `yuv`, from where the plan begins to read.
  [[nodiscard]] YuvRows planned_yuv() const { return yuv.value().from(plan->source_left, plan->source_top); }
};

/// An `ImageWork` as plain data that can be copied to a GPU.
struct ImageTask {
  PixelRows source;
  AxisView horizontal;
  AxisView vertical;
  void* out = nullptr;
  Method method = Method::copy;
  Size canvas;
  Rect picture;
  std::array<std::int32_t, 3> luma_weights{};
  std::array<int, 3> integer_from{};
  const YuvRows* yuv = nullptr;  ///< The back end points it to its own copy of the work's `planned_yuv`.
};

inline ImageTask make_task(const ImageWork& work) {
  const ImagePlan& plan = *work.plan;
  PixelRows source = work.source;
  const std::size_t skipped = source.offset(plan.source_left, plan.source_top);
  source.data += skipped;
  source.bytes -= skipped;
  return {source,      plan.horizontal.view(), plan.vertical.view(), work.out,         plan.method,
          plan.canvas, plan.picture,           plan.luma_weights,    plan.integer_from};
}

}  // namespace tensorprep
