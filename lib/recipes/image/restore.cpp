// The public calls that turn a tensor back into pictures.

#include "kernels/image/restore.hpp"

#include "lib/common/parallel.hpp"
#include "lib/common/require.hpp"
#include "lib/recipes/image/geometry.hpp"
#include "lib/recipes/image/planner.hpp"
#include "lib/recipes/image/settings.hpp"
#include "lib/recipes/memory_space.hpp"

namespace tensorprep {
namespace {

RestorePlan checked_plan(const TensorView& tensor, const ImageSettings& settings, const PictureBuffer& out,
                         Memory memory) {
  validate(settings);
  check_memory_space(tensor.memory, memory);
  check_memory_space(out.memory, memory);
  require<SettingError>(tensor.shape[0] >= 0, "the tensor's shape is out of range");
  const Size size = checked_canvas(tensor, settings, tensor.shape[0]);
  require<SettingError>(out.format != PixelFormat::gray && !is_float(out.format),
                        "pictures are rgb, bgr, rgba or bgra");
  const std::size_t channels = channel_count(settings);
  const bool is_planar = settings.layout == Layout::nchw;
  RestorePlan plan{tensor.data,
                   tensor.dtype,
                   size,
                   static_cast<std::size_t>(tensor.shape[0]) * size.height,
                   pixel_count(size) * channels,
                   is_planar ? 1 : channels};
  plan.pixels = static_cast<std::uint8_t*>(out.data);
  plan.pixel_bytes = bytes_per_pixel(out.format);
  const std::size_t row_bytes = static_cast<std::size_t>(size.width) * plan.pixel_bytes;
  plan.pitch = explained<SettingError>("the picture buffer", [&] {
    return checked_pitch({out.data, out.bytes, out.pitch}, row_bytes, plan.rows);
  });

  const bool converts = settings.dtype != DType::u8;
  if (converts) plan.scale = settings.multiplier ? 1 / *settings.multiplier : settings.divisor;
  const bool reverses = is_blue_first(out.format) != (settings.channels == Channels::bgr);
  for (std::size_t colour = 0; colour < 3; ++colour) {
    const std::size_t channel = (reverses ? 2 - colour : colour) % channels;
    plan.channel_start[colour] = is_planar ? channel * pixel_count(size) : channel;
    plan.std_dev[colour] = converts ? settings.std[channel] : 1;
    plan.mean[colour] = converts ? settings.mean[channel] : 0;
  }
  return plan;
}

}  // namespace

void restore_pictures(const TensorView& tensor, const ImageSettings& settings, const PictureBuffer& out) {
  constexpr std::size_t kRowsAtOnce = 256;
  const RestorePlan plan = checked_plan(tensor, settings, out, Memory::host);
  for_each_index(ceil_div(plan.rows, kRowsAtOnce), [&](std::size_t part) {
    restore_rows_cpu(plan, part * kRowsAtOnce, std::min((part + 1) * kRowsAtOnce, plan.rows));
  });
}

void restore_pictures(const TensorView& tensor, const ImageSettings& settings, const PictureBuffer& out,
                      Stream stream) {
  restore_cuda(checked_plan(tensor, settings, out, Memory::device), stream);
}

}  // namespace tensorprep
