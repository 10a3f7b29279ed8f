#include "lib/codecs/tensor/array.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <array>
#include <numeric>

#include "kernels/common/float_bits.hpp"
#include "lib/common/limits.hpp"

namespace tensorprep {

std::span<const ElementInfo> all_elements() {
  static constexpr std::array<ElementInfo, 13> kElements{{{Element::f64, "f64", 8, "f8", "F64"},
                                                          {Element::f32, "f32", 4, "f4", "F32"},
                                                          {Element::f16, "f16", 2, "f2", "F16"},
                                                          {Element::bf16, "bf16", 2, "u2", "BF16"},
                                                          {Element::i64, "i64", 8, "i8", "I64"},
                                                          {Element::i32, "i32", 4, "i4", "I32"},
                                                          {Element::i16, "i16", 2, "i2", "I16"},
                                                          {Element::i8, "i8", 1, "i1", "I8"},
                                                          {Element::u64, "u64", 8, "u8", "U64"},
                                                          {Element::u32, "u32", 4, "u4", "U32"},
                                                          {Element::u16, "u16", 2, "u2", "U16"},
                                                          {Element::u8, "u8", 1, "u1", "U8"},
                                                          {Element::boolean, "bool", 1, "b1", "BOOL"}}};
  return kElements;
}

Element element_of(DType dtype) {
  if (dtype == DType::f32) return Element::f32;
  if (dtype == DType::f16) return Element::f16;
  return dtype == DType::bf16 ? Element::bf16 : Element::u8;
}

std::optional<DType> dtype_of(Element element) {
  for (const DType dtype : {DType::f32, DType::f16, DType::bf16, DType::u8}) {
    if (element_of(dtype) == element) return dtype;
  }
  return std::nullopt;
}

const Names<Element>& element_names() {
  static const Names<Element> names = [] {
    Names<Element> all;
    for (const ElementInfo& info : all_elements()) all.push_back({info.name, info.element});
    return all;
  }();
  return names;
}

double value_at(const void* address, Element element) {
  switch (element) {
    case Element::f64: return load<double>(address);
    case Element::f32: return load<float>(address);
    case Element::f16: return from_f16(load<std::uint16_t>(address));
    case Element::bf16: return from_bf16(load<std::uint16_t>(address));
    case Element::i64: return static_cast<double>(load<std::int64_t>(address));
    case Element::i32: return load<std::int32_t>(address);
    case Element::i16: return load<std::int16_t>(address);
    case Element::i8: return load<std::int8_t>(address);
    case Element::u64: return static_cast<double>(load<std::uint64_t>(address));
    case Element::u32: return load<std::uint32_t>(address);
    case Element::u16: return load<std::uint16_t>(address);
    default: return load<std::uint8_t>(address);
  }
}

std::uint64_t ArrayInfo::count() const {
  return std::accumulate(shape.begin(), shape.end(), std::uint64_t{1}, std::multiplies<>());
}

std::uint64_t exact_bytes(const ArrayInfo& info) {
  auto bytes = static_cast<std::int64_t>(info_of(info.element).bytes);
  for (const std::int64_t length : info.shape) {
    if (length < 0 || __builtin_mul_overflow(bytes, std::max<std::int64_t>(length, 1), &bytes))
      return UINT64_MAX;
  }
  return info.bytes();
}

Array allocate_array(ArrayInfo info) {
  check_result_limit(std::accumulate(info.shape.begin(), info.shape.end(),
                                     static_cast<double>(info_of(info.element).bytes), std::multiplies<>()));
  Bytes data(info.bytes());
  return {std::move(info), std::move(data)};
}

void set_first_column(const Array& array, std::int32_t value) {
  const std::span<std::int32_t> values = array.data.as<std::int32_t>();
  for (std::size_t at = 0; at < values.size(); at += array.info.shape[1]) values[at] = value;
}

std::string shape_text(const Shape& shape) {
  return shape.empty() ? "scalar" : fmt::format("{}", fmt::join(shape, "x"));
}

}  // namespace tensorprep
