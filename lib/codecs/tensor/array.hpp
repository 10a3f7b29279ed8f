#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/common/pieces.hpp"
#include "lib/common/bytes.hpp"
#include "lib/common/named.hpp"
#include "tensorprep/tensor.hpp"

namespace tensorprep {

struct ElementInfo {
  Element element;
  std::string_view name;
  std::size_t bytes;
  std::string_view numpy;  ///< Without a byte order. NumPy has no bf16: its bits are stored as u16.
  std::string_view safetensors;
};

std::span<const ElementInfo> all_elements();
inline const ElementInfo& info_of(Element element) {
  return all_elements()[static_cast<std::size_t>(element)];
}
const Names<Element>& element_names();
Element element_of(DType dtype);
std::optional<DType> dtype_of(Element element);

/// The value of the little-endian element at `address`.
double value_at(const void* address, Element element);

inline bool is_real(Element element) { return element <= Element::bf16; }

using Shape = std::vector<std::int64_t>;

struct ArrayInfo {
  std::string name;
  Element element = Element::f32;
  Shape shape;

  [[nodiscard]] std::uint64_t count() const;
  [[nodiscard]] std::uint64_t bytes() const { return count() * info_of(element).bytes; }
};

/// `info.bytes()` for a shape that a file claims: the largest number if that, or a part of it, would
/// overflow.
std::uint64_t exact_bytes(const ArrayInfo& info);

/// Little-endian, the last axis fastest.
struct Array {
  ArrayInfo info;
  Bytes data;
  /// If set, `data` is only what this makes the values from. Only the writers of tensor files take such an
  /// array.
  std::function<void(const Bytes& data, const PieceSink&)> expand;

  void for_each_piece(const PieceSink& take) const { expand ? expand(data, take) : take(data.text()); }
};

/// An array with room for its values. @throws Error past the limit for one result.
Array allocate_array(ArrayInfo info);

/// Sets the first value of each row of an i32 array with two axes.
void set_first_column(const Array& array, std::int32_t value);

/// Such as "1x3x640x640".
std::string shape_text(const Shape& shape);

}  // namespace tensorprep
