#include "lib/codecs/cloud/picks.hpp"

#include <algorithm>

#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

std::string field_names(std::span<const Field> fields) {
  std::string names;
  for (const Field& field : fields) names.append(names.empty() ? "" : " ").append(excerpt(field.name));
  return names;
}

std::optional<std::size_t> find_field(std::span<const Field> fields, std::string_view wanted) {
  const std::string lower_wanted = lower_case(wanted);
  std::optional<std::size_t> alike;
  for (std::size_t index = 0; index < fields.size(); ++index) {
    const Field& field = fields[index];
    if (field.count == 0 || field.count == Field::kList) continue;
    if (field.name == wanted) return index;
    if (!alike && lower_case(field.name) == lower_wanted) alike = index;
  }
  return alike;
}

std::optional<Pick> find_pick(std::span<const Field> fields, const std::string& wanted, Warnings& warnings) {
  if (const std::optional<std::size_t> index = find_field(fields, wanted)) {
    if (const std::size_t count = fields[*index].count; count > 1)
      warn(warnings, "field '{}' has {} values a point; the first is used", wanted, count);
    return Pick{index};
  }
  // PCL packs a colour into four bytes, with blue in the lowest.
  const std::size_t byte = wanted.size() == 1 ? std::string_view("bgr").find(lower_case(wanted)) : SIZE_MAX;
  for (const char* name : {"rgb", "rgba"}) {
    const std::optional<std::size_t> packed = byte < 3 ? find_field(fields, name) : std::nullopt;
    if (packed && fields[*packed].count == 1 && fields[*packed].bytes() == 4)
      return Pick{packed, static_cast<int>(byte)};
  }
  return std::nullopt;
}

Picks with_label(std::vector<Pick> values, std::span<const Field> fields, const CloudReading& reading,
                 Warnings& warnings) {
  if (reading.stored_fields != nullptr) {
    for (const Field& field : fields) reading.stored_fields->push_back({field});
  }
  if (!reading.label_field) return {std::move(values)};
  const std::optional<Pick> label = find_pick(fields, *reading.label_field, warnings);
  if (!label)
    fail("it has no field '{}' for `label-field`; its fields are {}", *reading.label_field,
         field_names(fields));
  return {std::move(values), label};
}

}  // namespace

Picks pick_fields(std::span<const Field> fields, const CloudReading& reading, Warnings& warnings) {
  std::vector<Pick> picks;
  for (const std::string& wanted : reading.fields) {
    if (const auto constant = reading.constants.find(picks.size()); constant != reading.constants.end()) {
      // A file's own name may have an equals sign in it.
      const std::string& spelling = constant->second.spelling;
      picks.push_back({.field = spelling.empty() ? std::nullopt : find_field(fields, spelling),
                       .constant = constant->second.value});
      continue;
    }
    const std::optional<Pick> pick = find_pick(fields, wanted, warnings);
    if (!pick) {
      require(!reading.fields_are_required && picks.size() >= 3, "it has no field '{}'; its fields are {}",
              wanted, field_names(fields));
      warn(warnings,
           "it has no field '{0}', so that is filled with 0; `fields` picks from {1}, or takes {0}=0 as a "
           "constant",
           wanted, field_names(fields));
    }
    picks.push_back(pick.value_or(Pick()));
  }
  return with_label(std::move(picks), fields, reading, warnings);
}

Picks pick_in_order(std::span<const Field> fields, const CloudReading& reading, Warnings& warnings) {
  // Release 1.0 took NAME=VALUE for the name of a column, so such a run must keep its result.
  for (const auto& [column, constant] : reading.constants) {
    hint(warnings,
         "'{}' is read from the file's column {}; it is a constant only together with `point-fields`",
         constant.spelling, column + 1);
  }
  std::vector<Pick> picks(fields.size());
  for (std::size_t column = 0; column < picks.size(); ++column) picks[column].field = column;
  return with_label(std::move(picks), fields, reading, warnings);
}

}  // namespace tensorprep
