#include "lib/recipes/setting_kinds.hpp"

#include <cfloat>

#include "lib/recipes/image/geometry.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {

std::int64_t whole_number(std::string_view text, std::int64_t min, std::int64_t max) {
  const std::optional<std::int64_t> number = parse_integer(trimmed(text));
  require(number && *number >= min && *number <= max, "'{}' is not a whole number from {} to {}", text, min,
          max);
  return *number;
}

double real_number(std::string_view text) {
  const std::size_t slash = text.find('/');
  const auto part = [](std::string_view digits) { return parse_real<double>(trimmed(digits)).value_or(NAN); };
  const double number =
      part(text.substr(0, slash)) / (slash == std::string_view::npos ? 1 : part(text.substr(slash + 1)));
  require(std::abs(number) <= FLT_MAX, "'{}' is not a finite number", text);
  return number;
}

std::vector<std::string> untrimmed_comma_list(std::string_view text) {
  std::vector<std::string> elements;
  bool continues = false;
  for (const std::string_view part : split(text, ',')) {
    if (!continues) elements.emplace_back();
    elements.back().append(part);
    continues = part.ends_with('\\');
    if (continues) elements.back().back() = ',';
  }
  for (const std::string& element : elements)
    require(!trimmed(element).empty(), "'{}' has an empty element", text);
  return elements;
}

std::vector<std::string> comma_list(std::string_view text) {
  std::vector<std::string> elements = untrimmed_comma_list(text);
  for (std::string& element : elements) element = std::string(trimmed(element));
  return elements;
}

std::vector<double> real_numbers(std::string_view text, std::size_t count) {
  std::vector<double> numbers;
  for (const std::string& element : comma_list(text)) numbers.push_back(real_number(element));
  require(numbers.size() == count, "'{}' is not {} numbers with commas between", text, count);
  return numbers;
}

Size size_value(std::string_view text) {
  const std::string lower = lower_case(text);
  const std::vector<std::string_view> sides = split(lower, 'x');
  const auto side = [&](std::string_view digits) {
    const std::int64_t length = parse_integer(digits).value_or(0);
    require(sides.size() <= 2 && length >= 1 && length <= kLongestSide,
            "'{}' is not a size such as 640 or 1280x736", text);
    return static_cast<int>(length);
  };
  return {side(sides.front()), side(sides.back())};
}

std::optional<Json> size_json(const std::optional<Size>& size) {
  return size ? std::optional(to_json(fmt::format("{}x{}", size->width, size->height))) : std::nullopt;
}

std::uint64_t byte_size_value(std::string_view text) {
  std::string digits = lower_case(text);
  for (const char optional_letter : {'b', 'i'}) {
    if (digits.ends_with(optional_letter)) digits.pop_back();
  }
  const std::size_t unit = digits.empty() ? std::string::npos : std::string_view("kmgt").find(digits.back());
  if (unit != std::string::npos) digits.pop_back();
  const double bytes =
      std::ldexp(parse_real<double>(trimmed(digits)).value_or(0), 10 * static_cast<int>(unit + 1));
  require(bytes >= 1 && bytes < 0x1p62, "'{}' is not a size such as 512M or 2G", text);
  return static_cast<std::uint64_t>(bytes);
}

bool truth_value(std::string_view text) {
  return value_named(Names<bool>{{"true", true}, {"false", false}}, text);
}

Setting switch_setting(std::string name, std::string help, bool& target, bool inverted) {
  return {std::move(name), "", std::move(help),
          [&target, inverted](std::string_view text) { target = truth_value(text) != inverted; },
          [&target, inverted] { return to_json(target != inverted); }};
}

Setting path_setting(std::string name, std::string value_name, std::string help,
                     std::optional<std::string>& target) {
  return {std::move(name), std::move(value_name), std::move(help),
          [&target](std::string_view text) { target = text; },
          [&target] { return target ? std::optional(to_json(*target)) : std::nullopt; }};
}

Setting and_then(Setting row, const std::function<void()>& effect) {
  row.set = [set = row.set, effect](std::string_view text) {
    set(text);
    effect();
  };
  return row;
}

Setting only_when(Setting row, const std::function<bool()>& applies) {
  if (row.get) row.get = [get = row.get, applies] { return applies() ? get() : std::nullopt; };
  return row;
}

Setting added_after_1_0(Setting row) {
  row.unrecorded_default = row.get();
  row.get = [get = row.get, unrecorded = row.unrecorded_default] {
    const std::optional<Json> value = get();
    return value && unrecorded && value->text == unrecorded->text ? std::nullopt : value;
  };
  return row;
}

Setting max_pixels_setting(std::int64_t& target) {
  return unrecorded(whole_setting("max-pixels", "Refuse images with more pixels (default 2^28)", target, 1,
                                  kMaxImagePixels));
}

}  // namespace tensorprep
