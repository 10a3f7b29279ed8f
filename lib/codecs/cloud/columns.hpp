#pragma once

// What the cloud formats share: a table of typed columns, of which some are wanted as f32.

#include "lib/codecs/cloud/cloud_file.hpp"

namespace tensorprep {

struct Field {
  static constexpr std::size_t kList = SIZE_MAX;  ///< A `count` for text rows that give their own first.

  std::string name;
  Element element = Element::f32;
  std::size_t count = 1;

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
  const std::uint8_t* first;
  std::size_t stride;
  Element element;
  bool has_values = true;  ///< A list, or padding that the file leaves out, has none.
};

/// Rows of the wanted values, filled a column or a text row at a time.
class PointRows {
 public:
  /// `picked` is the field that each value comes from; -1 leaves it 0.
  PointRows(std::size_t points, std::vector<int> picked, const CloudReading& reading, Warnings& warnings);

  /// `columns` has an entry for each field.
  Bytes from_columns(std::span<const StoredColumn> columns) &&;

  /// Reads a row a line, passing over blank ones, and leaves the rest in `text`. `line` is the number of the
  /// one before.
  Bytes from_text(std::string_view& text, std::size_t line, std::span<const Field> fields) &&;

 private:
  float narrowed(double value, std::size_t column);
  Bytes finish();

  std::size_t points_;
  std::vector<int> picked_;
  const CloudReading& reading_;
  Warnings& warnings_;
  // For each column after x, y and z, whose precision the grid judges.
  std::vector<ValueRange> narrowed_ranges_;
  Bytes values_;
};

/// Matches the wanted names to a file's, in any case. @throws Error if one that must be there is not.
std::vector<int> pick_fields(std::span<const Field> fields, const CloudReading& reading, Warnings& warnings);

/// The columns of records that hold the fields one after another.
std::vector<StoredColumn> record_columns(const std::uint8_t* records, std::span<const Field> fields);

std::size_t record_bytes(std::span<const Field> fields);

/// Refuses a count of text rows that `text` is too short for, before room is made for them.
void check_room_for_rows(std::string_view text, std::size_t points);

/// `rest` follows the last point that a header promised.
void warn_of_unread_rows(std::string_view rest, std::size_t points, Warnings& warnings);

std::vector<Field> pcd_fields(const Bytes& file);
std::vector<Field> ply_fields(const Bytes& file);

/// What the header says. `file` may be only the start of one.
std::size_t pcd_point_count(const Bytes& file);
std::size_t ply_point_count(const Bytes& file);

Bytes read_pcd(const Bytes& file, const CloudReading& reading, Warnings& warnings);
Bytes read_ply(const Bytes& file, const CloudReading& reading, Warnings& warnings);

}  // namespace tensorprep
