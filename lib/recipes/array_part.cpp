#include "lib/recipes/array_part.hpp"

#include <future>

#include "kernels/runtime/device.hpp"
#include "lib/codecs/tensor/npy.hpp"

namespace tensorprep {

ArrayPart::ArrayPart(const void* data, ArrayInfo array_info, const Shape& byte_strides, Device array_device,
                     bool has_header)
    : info(std::move(array_info)),
      layout{.data = static_cast<const std::uint8_t*>(data),
             .element_bytes = static_cast<int>(info_of(info.element).bytes)},
      device(array_device),
      header_(has_header ? npy_header(info) : "") {
  require(!info.shape.empty() && info.shape.size() <= layout.lengths.size(),
          "it has {} axes, and one input has one to three", info.shape.size());
  require(info.element != Element::bf16, "it holds bf16, which no job takes");
  require(has_header || info.element == Element::u8, "it holds {}, and a frame of `raw` is u8",
          info_of(info.element).name);
  std::ranges::copy_backward(info.shape, layout.lengths.end());
  std::ranges::copy_backward(byte_strides, layout.strides.end());
}

void ArrayPart::read(std::uint64_t offset, std::span<std::byte> out) const {
  const Bytes file = out.size() == size() ? Bytes::borrowed(out) : Bytes(size());
  std::ranges::copy(header_, file.data());
  pack(file.data() + header_.size());
  if (out.size() != size()) std::ranges::copy(file.as<std::byte>().subspan(offset, out.size()), out.begin());
}

Bytes ArrayPart::packed() const {
  Bytes elements(info.bytes());
  pack(elements.data());
  return elements;
}

void ArrayPart::pack(std::uint8_t* out) const {
  if (device.memory == Memory::host || info.bytes() == 0) return pack_array_cpu(layout, out);
  // Another thread makes the copy, so that this one's current GPU stays as it is.
  std::async(std::launch::async, [&] {
    use_device(device.index);
    synchronize_default_stream();
    const OwnedStream stream;
    const std::shared_ptr<void> on_device = allocate_on_device(info.bytes());
    pack_array_cuda(layout, static_cast<std::uint8_t*>(on_device.get()), stream.get());
    copy_to_host(out, on_device.get(), info.bytes(), stream.get());
    synchronize(stream.get());
  }).get();
}

}  // namespace tensorprep
