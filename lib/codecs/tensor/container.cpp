#include "lib/codecs/tensor/container.hpp"

#include "lib/codecs/tensor/npy.hpp"

namespace tensorprep {

const Names<Format>& format_names() {
  static const Names<Format> names{{"bin", Format::bin},
                                   {"npy", Format::npy},
                                   {"npz", Format::npz},
                                   {"safetensors", Format::safetensors},
                                   {"png", Format::png}};
  return names;
}

Container container_for(Format format, std::span<const ArrayInfo> arrays,
                        std::span<const std::uint32_t> crcs) {
  if (format == Format::npz) return npz_container(arrays, crcs);
  if (format == Format::safetensors) return safetensors_container(arrays);
  Container container;
  for (std::size_t index = 0; index < arrays.size(); ++index) {
    container.members.push_back({index, format == Format::npy ? npy_header(arrays[index]) : ""});
  }
  return container;
}

}  // namespace tensorprep
