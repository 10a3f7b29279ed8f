#include "lib/codecs/cloud/text_rows.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "kernels/common/float_bits.hpp"
#include "lib/common/limits.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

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

Cloud read_text_rows(std::string_view& text, std::size_t line, std::span<const Field> fields,
                     PointRows rows) {
  constexpr std::size_t kBlockValues = 4096;
  const std::size_t block_points = 1 + kBlockValues / (1 + fields.size());
  // Each value has the room of an f64. An f32 stays one, since a packed colour is in its bits.
  const std::size_t stride = fields.size() * sizeof(double);
  const Bytes block(block_points * stride);
  std::vector<StoredColumn> columns;
  for (const Field& field : fields) {
    columns.push_back({block.data() + columns.size() * sizeof(double), stride,
                       field.element == Element::f32 ? Element::f32 : Element::f64});
  }
  for (std::size_t point = 0, held = 0; point < rows.points();) {
    require(!text.empty(), "it is cut short: it ends after {} of {} points", point, rows.points());
    RowScanner scanner(take_until(text, '\n'), ++line);
    if (scanner.at_end()) continue;
    std::uint8_t* slot = block.data() + held * stride;
    for (const Field& field : fields) {
      const double value = scanner.read_all(field);
      if (field.element == Element::f32) {
        const float single = with_quiet_nan(static_cast<float>(value));
        std::memcpy(slot, &single, sizeof single);
      } else {
        std::memcpy(slot, &value, sizeof value);
      }
      slot += sizeof(double);
    }
    if (!scanner.at_end())
      fail("line {}: the row is long: '{}' follows its last field", line, scanner.word());
    ++held;
    if (++point == rows.points() || held == block_points) rows.append(columns, std::exchange(held, 0));
  }
  return std::move(rows).finish();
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
