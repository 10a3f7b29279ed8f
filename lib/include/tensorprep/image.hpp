#pragma once

// Images to a model's input tensor: resize, pad or crop, convert, lay out.

#include <array>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "tensorprep/error.hpp"
#include "tensorprep/stream.hpp"
#include "tensorprep/views.hpp"

namespace tensorprep {

/// Whether a picture keeps its shape and is padded, or is stretched and cropped.
enum class Framing { letterbox, normalize };

/// `cv2.resize`, Pillow's `Image.resize`, or torchvision's `resize` of 8-bit or of float tensors.
enum class Filter {
  cv_linear,
  cv_area,
  cv_nearest,
  pil_bilinear,
  pil_bicubic,
  affine,  ///< The unrounded bilinear warp of hand-written CUDA detectors.
  cv_cubic,
  pil_lanczos,
  pil_nearest,
  torch_bilinear,
  torch_bicubic,
  torch_nearest,  ///< torchvision's NEAREST_EXACT.
  torch_float_bilinear,
  torch_float_bicubic,
};

enum class Rounding { even, half_up, down, up, toward_zero };
enum class Alignment { center, top_left };
enum class Channels { rgb, bgr, gray };

/// Whose conversion to grey is used and, for files, whose reading of CMYK and of orientation tags.
enum class Loader { opencv, pillow };

/// The settings of `letterbox` and `normalize`, mostly under their flags' names. Start from `image_preset`.
struct ImageSettings {
  Framing framing = Framing::normalize;

  std::optional<Size> size;  ///< letterbox: the canvas. normalize: stretch to this.
  int short_side = 0;        ///< Instead of `size`: resize the short side to this,
  int max_side = 0;          ///< unless the long side would pass this.
  /// Under `down`, a picture whose short side stays the same keeps its size, even past `max_side`, as in
  /// DETR.
  Rounding resize_rounding = Rounding::down;
  Filter filter = Filter::pil_bilinear;
  int pillow = 12;  ///< Or 13, which resizes more shapes vertically first, and so rounds differently.

  std::optional<Size> crop;  ///< normalize only.
  Rounding crop_rounding = Rounding::even;

  bool upscale = true;  ///< This, `align`, `stride` and `pad_to_largest` are for letterbox only.
  Alignment align = Alignment::center;
  int stride = 0;
  std::array<float, 3> pad_value{};  ///< Also fills a crop that is larger than the picture.
  bool pad_after_normalize = false;
  bool pad_to_largest = false;  ///< A tensor may be larger than an image's canvas; the rest is padding.

  /// y = (p / divisor - mean) / std, each step in f32. With `multiplier`, p * multiplier instead.
  float divisor = 1;
  std::optional<float> multiplier;
  std::array<float, 3> mean{};  ///< In the output's channel order, like `std` and `pad_value`.
  std::array<float, 3> std{1, 1, 1};
  bool reciprocal_std = false;

  Channels channels = Channels::rgb;
  Layout layout = Layout::nchw;
  DType dtype = DType::f32;  ///< `u8` gives the pixels before conversion.

  Loader loader = Loader::pillow;
  /// Whether the recipe turns a file upright. The calls below take pixels as they are.
  bool apply_exif = false;

  bool antialias = false;  ///< For the float filters. The other torch and Pillow filters always antialias.
  /// y = (p - mean * divisor) / (std * divisor), as transformers has it. A `multiplier` overrides this.
  bool fused_rescale = false;
};

/// The settings of a named recipe, such as "ultralytics" or "clip".
/// @throws Error, listing the names, if there is no such preset.
ImageSettings image_preset(std::string_view name);

/// Where a source picture lies in its tensor.
struct Placement {
  Size source;
  Size resized;
  Size canvas;
  int left = 0;  ///< Of the resized picture in the canvas; negative for a crop.
  int top = 0;
  std::array<double, 9> to_source{};  ///< Row-major 3x3, from tensor to source coordinates.
};

/// @throws Error if the settings contradict each other or the size is out of range.
Placement place_image(const ImageSettings& settings, Size source);

/// The shape of a batch of `count` canvases.
std::array<std::int64_t, 4> tensor_shape(const ImageSettings& settings, Size canvas, std::size_t count);

/// Runs on the CPU's cores. Images and `out` are host memory.
/// @throws Error, before anything is written, if a view or `out` does not fit the settings.
std::vector<Placement> preprocess_images(std::span<const ImageView> images, const ImageSettings& settings,
                                         const TensorView& out);

/// Gives the same bytes on the GPU. `out` is device memory; host images are copied before this returns.
/// Enqueues on `stream` and returns without waiting.
/// @throws Error as above, before any launch; DeviceError if CUDA fails.
std::vector<Placement> preprocess_images(std::span<const ImageView> images, const ImageSettings& settings,
                                         const TensorView& out, Scratch& scratch, Stream stream);

/// The way back: undoes the settings' conversion, channel order and layout. A level is (y * std + mean) *
/// divisor in f32, with 1 / multiplier for the divisor if that is set, rounded to nearest even and held to
/// 0..255; a NaN gives 0. Runs on the CPU's cores, in host memory.
/// @throws Error, before anything is written, if `tensor` or `out` does not fit the settings.
void restore_pictures(const TensorView& tensor, const ImageSettings& settings, const PictureBuffer& out);

/// Gives the same bytes on the GPU, in device memory. Enqueues on `stream` and returns without waiting.
void restore_pictures(const TensorView& tensor, const ImageSettings& settings, const PictureBuffer& out,
                      Stream stream);

}  // namespace tensorprep
