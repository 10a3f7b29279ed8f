#include "lib/codecs/image/codecs.hpp"
#include "lib/codecs/tensor/npy.hpp"

namespace tensorprep {
namespace {

ImageHeader read_header(const FileView& file, const ImageReading& reading) {
  const ArrayInfo array = read_npy_layout(file.start().text(), file.size()).info;
  const Shape& shape = array.shape;
  const bool gray = shape.size() == 2 || (shape.size() == 3 && shape[2] == 1);
  require(gray || (shape.size() == 3 && shape[2] == 3), "its shape is {}; an image is HxW, HxWx1 or HxWx3",
          shape_text(shape));
  require(array.element == Element::u8 || array.element == Element::f32, "it holds {}; an image is u8 or f32",
          info_of(array.element).name);
  const bool real = array.element == Element::f32;
  PixelFormat format = real ? PixelFormat::rgb_f32 : PixelFormat::rgb;
  if (reading.arrays_are_bgr) format = real ? PixelFormat::bgr_f32 : PixelFormat::bgr;
  if (gray) format = real ? PixelFormat::gray_f32 : PixelFormat::gray;
  return {checked_size(shape[1], shape[0], reading), 1, format};
}

Bytes decode(const Bytes& file, const ImageHeader& /*header*/, const ImageReading& /*reading*/,
             Warnings& warnings) {
  warn_of_further_arrays(file, warnings);
  return read_npy(file).data;
}

}  // namespace

const Codec kArrayCodec{read_header, decode};

}  // namespace tensorprep
