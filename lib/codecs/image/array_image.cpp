#include "lib/codecs/image/alpha.hpp"
#include "lib/codecs/image/codecs.hpp"
#include "lib/codecs/tensor/npy.hpp"

namespace tensorprep {
namespace {

ImageHeader read_header(const FileView& file, const ImageReading& reading) {
  return header_of_array(read_npy_layout(file.start().text(), file.size()).info, reading);
}

Bytes decode(const Bytes& file, const ImageHeader& /*header*/, const ImageReading& reading,
             Warnings& warnings) {
  warn_of_further_arrays(file, warnings);
  const Array array = read_npy(file);
  const bool has_alpha = array.info.shape.size() == 3 && array.info.shape[2] == 4;
  return has_alpha && reading.alpha != Alpha::drop
             ? composite_rgba(array.data.as<std::uint8_t>(), reading.alpha)
             : array.data;
}

}  // namespace

ImageHeader header_of_array(const ArrayInfo& array, const ImageReading& reading) {
  const Shape& shape = array.shape;
  const std::int64_t channels = shape.size() == 3 ? shape[2] : 1;
  require((shape.size() == 2 || shape.size() == 3) && (channels == 1 || channels == 3 || channels == 4),
          "its shape is {}; an image is HxW, HxWx1, HxWx3 or HxWx4", shape_text(shape));
  require(array.element == Element::u8 || array.element == Element::f32, "it holds {}; an image is u8 or f32",
          info_of(array.element).name);
  const bool real = array.element == Element::f32;
  require(channels != 4 || (shape[0] != 1 && shape[0] != 3),
          "its shape is {}, which may have its channels first; an image has them last", shape_text(shape));
  require(!real || channels != 4, "its shape is {}, and only a u8 image can have alpha", shape_text(shape));
  PixelFormat format = real ? PixelFormat::rgb_f32 : PixelFormat::rgb;
  if (reading.arrays_are_bgr) format = real ? PixelFormat::bgr_f32 : PixelFormat::bgr;
  if (channels == 1) format = real ? PixelFormat::gray_f32 : PixelFormat::gray;
  if (channels == 4 && reading.alpha == Alpha::drop)
    format = reading.arrays_are_bgr ? PixelFormat::bgra : PixelFormat::rgba;
  return {checked_size(shape[1], shape[0], reading), 1, format};
}

const Codec kArrayCodec{read_header, decode};

}  // namespace tensorprep
