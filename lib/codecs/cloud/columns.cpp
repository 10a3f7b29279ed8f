#include "lib/codecs/cloud/columns.hpp"

namespace tensorprep {
namespace {

template <class Number>
void load_numbers(const std::uint8_t* next, std::size_t stride, std::span<double> values) {
  for (std::size_t at = 0; at < values.size(); ++at)
    values[at] = static_cast<double>(load<Number>(next + at * stride));
}

}  // namespace

std::optional<Element> element_of_kind(char kind, std::int64_t bytes) {
  for (const ElementInfo& info : all_elements()) {
    const bool is_half = info.element == Element::f16 || info.element == Element::bf16;
    if (!is_half && info.numpy[0] == kind && static_cast<std::int64_t>(info.bytes) == bytes)
      return info.element;
  }
  return std::nullopt;
}

void StoredColumn::decode(std::size_t start, std::span<double> values) const {
  const std::uint8_t* const from = first + start * stride;
  // The common types get loops of their own, which do not ask for the type at each point.
  switch (element) {
    case Element::f64: load_numbers<double>(from, stride, values); break;
    case Element::f32: load_numbers<float>(from, stride, values); break;
    case Element::i32: load_numbers<std::int32_t>(from, stride, values); break;
    case Element::u16: load_numbers<std::uint16_t>(from, stride, values); break;
    case Element::u8: load_numbers<std::uint8_t>(from, stride, values); break;
    default:
      for (std::size_t at = 0; at < values.size(); ++at) values[at] = value_at(from + at * stride, element);
  }
  const auto [first_bit, bits, is_scaled, scale, offset] = decoding;
  if (bits != 0) {
    for (double& value : values)
      value = static_cast<double>((static_cast<std::int64_t>(value) >> first_bit) & ((1 << bits) - 1));
  }
  if (is_scaled) {
    for (double& value : values) value = value * scale + offset;
  }
}

std::size_t record_bytes(std::span<const Field> fields) {
  std::size_t bytes = 0;
  for (const Field& field : fields) bytes += field.bytes();
  return bytes;
}

std::vector<StoredColumn> record_columns(const std::uint8_t* records, std::span<const Field> fields) {
  const std::size_t stride = record_bytes(fields);
  std::vector<StoredColumn> columns;
  for (const Field& field : fields) {
    columns.push_back({records, stride, field.element, field.bytes() != 0});
    if (records != nullptr) records += field.bytes();
  }
  return columns;
}

}  // namespace tensorprep
