#include "lib/sources/item.hpp"

#include <fmt/format.h>

#include "lib/sources/input_stamp.hpp"

namespace tensorprep {

std::string Item::label() const {
  std::string text = is_standard_input ? "standard input" : input;
  if (!within.member.empty()) text.append(": ").append(within.member);
  if (within.is_frame()) text += fmt::format(": frame {}", within.frame);
  if (!within.image.empty()) text.append(": ").append(within.image);
  if (!within.cloud.empty()) text.append(": ").append(within.cloud);
  return text;
}

Item Item::frame(std::int64_t number) const {
  return {.input = input,
          .name = name.empty() ? "" : fmt::format("{}/{:06}", name, number),
          .within = {.frame = number},
          .is_standard_input = is_standard_input};
}

std::string checksum_of_all(const std::vector<Companion>& companions) {
  std::string all;
  for (const Companion& companion : companions) all += companion.suffix + checksum_of(*companion.content);
  return all.empty() ? "" : checksum_of(all);
}

}  // namespace tensorprep
