#pragma once

// A JSON list of objects that is too long to be held whole, such as a table of nuScenes.

#include <simdjson.h>

#include <functional>

#include "lib/common/require.hpp"
#include "tensorprep/sample.hpp"

namespace tensorprep {

using JsonRow = simdjson::dom::object;

/// @throws InputError if the row lacks it, or has a value of another type.
template <class Value>
Value column_of(JsonRow row, std::string_view key) {
  Value value{};
  require(row[key].get(value) == simdjson::SUCCESS, "a row has no valid {}", key);
  return value;
}

/// Holds only a few pieces of about `piece_bytes` at a time. `read` is called on any thread with the rows of
/// one piece, and what it returns is called on this thread, in the pieces' order. @throws InputError
void read_row_pieces(const Part& table, std::size_t piece_bytes,
                     const std::function<std::function<void()>(simdjson::dom::array)>& read);

/// `read` makes an optional value of each row, on any thread. `keep` gets these values in order, on this one.
template <class Read, class Keep>
void read_rows(const Part& table, std::size_t piece_bytes, const Read& read, const Keep& keep) {
  read_row_pieces(table, piece_bytes, [&](simdjson::dom::array rows) -> std::function<void()> {
    std::vector<typename std::invoke_result_t<Read, JsonRow>::value_type> values;
    for (const JsonRow row : rows) {
      if (auto value = read(row)) values.push_back(std::move(*value));
    }
    return [&keep, values = std::move(values)]() mutable {
      for (auto& value : values) keep(std::move(value));
    };
  });
}

}  // namespace tensorprep
