#pragma once

// What the cloud formats share: a table of typed columns, of which some are wanted as f32.

#include "lib/codecs/cloud/cloud_file.hpp"

namespace tensorprep {

/// How a stored number becomes a field's value.
struct Decoding {
  int first_bit = 0;
  int bits = 0;  ///< If not 0, the value is this many of the number's bits.
  bool is_scaled = false;
  double scale = 1;
  double offset = 0;
};

struct Field {
  static constexpr std::size_t kList = SIZE_MAX;  ///< A `count` for text rows that give their own first.

  std::string name;
  Element element = Element::f32;
  std::size_t count = 1;
  Decoding decoding;

  [[nodiscard]] std::size_t bytes() const { return count == kList ? 0 : count * info_of(element).bytes; }
};

struct StoredField {
  Field field;
  ValueRange range;
};

/// The element of NumPy's kind 'f', 'i' or 'u' and this size.
std::optional<Element> element_of_kind(char kind, std::int64_t bytes);

/// A column in a file's bytes.
struct StoredColumn {
  const std::uint8_t* first = nullptr;
  std::size_t stride = 0;
  Element element = Element::f32;
  bool has_values = true;  ///< A list, or padding that the file leaves out, has none.
  Decoding decoding;

  /// Fills `values` with those of the points from `start` on.
  void decode(std::size_t start, std::span<double> values) const;
};

/// The columns of records that hold the fields one after another.
std::vector<StoredColumn> record_columns(const std::uint8_t* records, std::span<const Field> fields);

std::size_t record_bytes(std::span<const Field> fields);

}  // namespace tensorprep
