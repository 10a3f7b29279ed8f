#pragma once

// Which of a file's fields each wanted value comes from.

#include "lib/codecs/cloud/columns.hpp"

namespace tensorprep {

struct Pick {
  std::optional<std::size_t> field;  ///< Without one, every point has `constant`.
  std::optional<int> colour_byte;    ///< The field is a packed colour, of which this byte is wanted.
  float constant = 0;
};

struct Picks {
  std::vector<Pick> values;
  std::optional<Pick> label;
};

/// Matches the wanted names to a file's, as spelt or else in any case. Like `pick_in_order`, it also lists
/// the fields in the reading's `stored_fields`. @throws Error if one that must be there is not.
Picks pick_fields(std::span<const Field> fields, const CloudReading& reading, Warnings& warnings);

/// For a file whose columns are the wanted ones by their places alone.
Picks pick_in_order(std::span<const Field> fields, const CloudReading& reading, Warnings& warnings);

}  // namespace tensorprep
