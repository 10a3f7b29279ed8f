#include "lib/recipes/image/array_picture.hpp"

#include "kernels/runtime/device.hpp"
#include "lib/recipes/image/planner.hpp"

namespace tensorprep {

std::optional<ArrayPicture> ArrayPicture::of(const Part& content, const ImageReading& reading) {
  const auto* const array = dynamic_cast<const ArrayPart*>(&content);
  if (array == nullptr || !array->has_header()) return std::nullopt;
  const ImageHeader header = header_of_array(array->info, reading);
  const bool is_composited = header.pixel_count() * bytes_per_pixel(header.format) != array->info.bytes();
  return is_composited ? std::nullopt : std::optional(ArrayPicture(*array, header));
}

/// The array with the axes of rows, columns and channels, even if it has no axis for its one channel.
StridedArray ArrayPicture::pixels() const {
  StridedArray layout = array_->layout;
  if (array_->info.shape.size() == 2) {
    layout.lengths = {layout.lengths[1], layout.lengths[2], 1};
    layout.strides = {layout.strides[1], layout.strides[2], 0};
  }
  if (layout.lengths[2] == 1) layout.strides[2] = layout.element_bytes;
  return layout;
}

std::optional<ImageView> ArrayPicture::view_in_place() const {
  StridedArray layout = pixels();
  PixelFormat format = header.format;
  // This is how OpenCV's users get RGB: `picture[..., ::-1]`.
  if (layout.strides[2] == -1 && layout.lengths[2] == 3) {
    layout.data -= 2;
    layout.strides[2] = 1;
    format = format == PixelFormat::rgb ? PixelFormat::bgr : PixelFormat::rgb;
  }
  const auto [pitch, pixel_stride, channel_stride] = layout.strides;
  if (channel_stride != layout.element_bytes || pixel_stride != bytes_per_pixel(format) ||
      pitch < layout.packed_row_bytes() || !is_aligned(layout.data, layout.element_bytes))
    return std::nullopt;
  const auto bytes = static_cast<std::size_t>((layout.lengths[0] - 1) * pitch + layout.packed_row_bytes());
  return ImageView{layout.data,          bytes, header.stored, format, static_cast<std::size_t>(pitch),
                   array_->device.memory};
}

ImageView ArrayPicture::on_host() {
  if (const auto view = view_in_place(); view && view->memory == Memory::host) return *view;
  if (packed_.size() == 0) packed_ = array_->packed();
  return {packed_.data(), packed_.size(), header.stored, header.format};
}

ImageView ArrayPicture::for_gpu(Workspace& workspace) {
  if (array_->device.memory == Memory::host) return on_host();
  synchronize_default_stream();
  if (const std::optional<ImageView> view = view_in_place()) return *view;
  auto* const packed = workspace.allocate<std::uint8_t>(array_->info.bytes());
  pack_array_cuda(pixels(), packed, workspace.stream());
  return {packed, array_->info.bytes(), header.stored, header.format, 0, Memory::device};
}

}  // namespace tensorprep
