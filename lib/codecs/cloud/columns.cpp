#include "lib/codecs/cloud/columns.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/common/float_bits.hpp"
#include "lib/common/limits.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

std::string field_names(std::span<const Field> fields) {
  std::string names;
  for (const Field& field : fields) names.append(names.empty() ? "" : " ").append(excerpt(field.name));
  return names;
}

bool fits(double value, Element element) {
  if (element == Element::f64) return true;
  const ElementInfo& info = info_of(element);
  const double span = std::ldexp(1, static_cast<int>(8 * info.bytes));
  const double least = info.numpy[0] == 'i' ? -span / 2 : 0;
  return value == std::floor(value) && value >= least && value <= least + span - 1;
}

/// The numbers of one line of text.
class RowScanner {
 public:
  RowScanner(std::string_view row, std::size_t line)
      : next_(row.data()), end_(row.data() + row.size()), line_(line) {}

  bool at_end() {
    while (next_ != end_ && is_blank(*next_)) ++next_;
    return next_ == end_;
  }

  /// An f32 field is parsed as one: going through f64 would round twice.
  double read(const Field& field) {
    if (at_end()) fail("line {}: the row is short: it has no value for '{}'", line_, excerpt(field.name));
    float single = 0;
    double value = 0;
    const bool is_single = field.element == Element::f32;
    const char* stop = is_single ? scan_number(next_, end_, single) : scan_number(next_, end_, value);
    if (stop == nullptr || (stop != end_ && !is_blank(*stop)))
      fail("line {}: '{}' is not a number", line_, word());
    if (!is_single && !fits(value, field.element)) {
      fail("line {}: '{}' does not fit '{}', which is {}", line_, word(), excerpt(field.name),
           info_of(field.element).name);
    }
    next_ = stop;
    return is_single ? single : value;
  }

  /// The field's first value.
  double read_all(const Field& field) {
    if (field.count == 1) return read(field);
    const Field any_number{field.name, Element::f64};
    const bool is_list = field.count == Field::kList;
    const auto count = is_list ? static_cast<std::size_t>(read({field.name, Element::u32})) : field.count;
    const double first = count == 0 ? 0 : read(is_list ? any_number : field);
    for (std::size_t index = 1; index < count; ++index) read(any_number);
    return first;
  }

  [[nodiscard]] std::string word() const { return excerpt({next_, std::find_if(next_, end_, is_blank)}); }

 private:
  const char* next_;
  const char* end_;
  std::size_t line_;
};

}  // namespace

std::optional<Element> element_of_kind(char kind, std::int64_t bytes) {
  for (const ElementInfo& info : all_elements()) {
    const bool is_half = info.element == Element::f16 || info.element == Element::bf16;
    if (!is_half && info.numpy[0] == kind && static_cast<std::int64_t>(info.bytes) == bytes)
      return info.element;
  }
  return std::nullopt;
}

PointRows::PointRows(std::size_t points, std::vector<int> picked, const CloudReading& reading,
                     Warnings& warnings)
    : points_(points),
      picked_(std::move(picked)),
      reading_(reading),
      warnings_(warnings),
      narrowed_ranges_(picked_.size()) {
  check_point_limit(points);
  values_ = allocate_array({"", Element::f32, {static_cast<std::int64_t>(points), std::ssize(picked_)}}).data;
}

float PointRows::narrowed(double value, std::size_t column) {
  if (column < 3)
    return with_quiet_nan(static_cast<float>(reading_.origin ? value - (*reading_.origin)[column] : value));
  narrowed_ranges_[column].include_unless_zero(value);
  return with_quiet_nan(static_cast<float>(value));
}

Bytes PointRows::finish() {
  for (std::size_t column = 3; column < picked_.size(); ++column)
    warn_if_type_loses(narrowed_ranges_[column], Element::f32, reading_.fields[column], warnings_);
  return std::move(values_);
}

Bytes PointRows::from_columns(std::span<const StoredColumn> columns) && {
  constexpr std::size_t kBlockPoints = 1024;  // So that each column finds the rows still in cache.
  const std::size_t width = picked_.size();
  float* const rows = values_.as<float>().data();
  for (std::size_t start = 0; start < points_; start += kBlockPoints) {
    for (std::size_t column = 0; column < width; ++column) {
      const auto fill = [&](const auto& value_of) {
        for (std::size_t point = start; point < std::min(points_, start + kBlockPoints); ++point) {
          rows[point * width + column] = value_of(point);
        }
      };
      if (picked_[column] < 0) {
        fill([](std::size_t /*point*/) { return 0.0F; });
        continue;
      }
      const StoredColumn from = columns[picked_[column]];
      if (from.element == Element::f32 && (!reading_.origin || column >= 3)) {
        // Untouched, since a packed colour may have the bits of a NaN.
        fill([&](std::size_t point) { return load<float>(from.first + point * from.stride); });
      } else {
        fill([&](std::size_t point) {
          return narrowed(value_at(from.first + point * from.stride, from.element), column);
        });
      }
    }
  }
  for (std::size_t field = 0; reading_.stored_fields != nullptr && field < columns.size(); ++field) {
    ValueRange& range = reading_.stored_fields->emplace_back().range;
    const StoredColumn& from = columns[field];
    for (std::size_t point = 0; from.has_values && point < points_; ++point)
      range.include(value_at(from.first + point * from.stride, from.element));
  }
  return finish();
}

Bytes PointRows::from_text(std::string_view& text, std::size_t line, std::span<const Field> fields) && {
  std::vector<double> row(fields.size());
  if (reading_.stored_fields != nullptr) reading_.stored_fields->resize(fields.size());
  float* out = values_.as<float>().data();
  for (std::size_t point = 0; point < points_;) {
    require(!text.empty(), "it is cut short: it ends after {} of {} points", point, points_);
    RowScanner scanner(take_until(text, '\n'), ++line);
    if (scanner.at_end()) continue;
    for (std::size_t field = 0; field < fields.size(); ++field) row[field] = scanner.read_all(fields[field]);
    if (!scanner.at_end())
      fail("line {}: the row is long: '{}' follows its last field", line, scanner.word());
    for (std::size_t column = 0; column < picked_.size(); ++column) {
      *out++ = picked_[column] < 0 ? 0 : narrowed(row[picked_[column]], column);
    }
    for (std::size_t field = 0; reading_.stored_fields != nullptr && field < fields.size(); ++field)
      (*reading_.stored_fields)[field].range.include(row[field]);
    ++point;
  }
  return finish();
}

std::vector<int> pick_fields(std::span<const Field> fields, const CloudReading& reading, Warnings& warnings) {
  std::vector<int> picked;
  for (const std::string& wanted : reading.fields) {
    const auto holds = [](const Field& field) { return field.count != 0 && field.count != Field::kList; };
    auto found = std::find_if(fields.begin(), fields.end(),
                              [&](const Field& field) { return holds(field) && field.name == wanted; });
    if (found == fields.end()) {
      found = std::find_if(fields.begin(), fields.end(), [&](const Field& field) {
        return holds(field) && lower_case(field.name) == lower_case(wanted);
      });
    }
    if (found == fields.end()) {
      require(!reading.fields_are_required && picked.size() >= 3, "it has no field '{}'; its fields are {}",
              wanted, field_names(fields));
      warn(warnings, "it has no field '{}', so that is filled with 0; `fields` picks from {}", wanted,
           field_names(fields));
    } else if (found->count > 1) {
      warn(warnings, "field '{}' has {} values a point; the first is used", wanted, found->count);
    }
    picked.push_back(found == fields.end() ? -1 : static_cast<int>(found - fields.begin()));
  }
  return picked;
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

void warn_of_unread_rows(std::string_view rest, std::size_t points, Warnings& warnings) {
  if (rest.find_first_not_of(std::string_view(" \t\r\n\0", 5)) == std::string_view::npos) return;
  warn(warnings, "more follows the {} points that its header promises, and is not read", points);
}

void check_room_for_rows(std::string_view text, std::size_t points) {
  check_point_limit(points);
  require(points <= text.size(), "it is cut short: {} bytes cannot hold {} points", text.size(), points);
}

}  // namespace tensorprep
