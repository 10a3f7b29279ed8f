#include <algorithm>
#include <array>

#include "kernels/common/host_device.hpp"
#include "lib/codecs/tensor/container.hpp"
#include "lib/text/json_writer.hpp"

namespace tensorprep {

Container safetensors_container(std::span<const ArrayInfo> arrays) {
  Container container;
  for (std::size_t index = 0; index < arrays.size(); ++index) container.members.push_back({index, ""});
  // Widest elements first: the format allows no gaps, and readers map values in place.
  std::stable_sort(container.members.begin(), container.members.end(), [&](const auto& a, const auto& b) {
    return info_of(arrays[a.array].element).bytes > info_of(arrays[b.array].element).bytes;
  });

  constexpr std::size_t kMaxDigits = 19;
  std::string header;
  std::size_t spare = 0;  // Room for each number that grows with a stack to reach its longest.
  std::uint64_t offset = 0;
  for (const Container::Member& member : container.members) {
    const ArrayInfo& array = arrays[member.array];
    const std::array offsets{offset, offset + array.bytes()};
    JsonObject entry;
    entry.add("dtype", info_of(array.element).safetensors)
        .add("shape", array.shape)
        .add("data_offsets", offsets);
    header.append(header.empty() ? "{" : ",")
        .append(to_json(array.name).text)
        .append(":")
        .append(entry.json().text);
    spare += 3 * kMaxDigits - fmt::format("{}{}{}", array.shape.at(0), offsets[0], offsets[1]).size();
    offset = offsets[1];
  }
  header.push_back('}');
  header.resize(round_up<std::size_t>(header.size() + spare, 8), ' ');
  append_little_endian(container.members.front().before, header.size(), 8);
  container.members.front().before += header;
  return container;
}

}  // namespace tensorprep
