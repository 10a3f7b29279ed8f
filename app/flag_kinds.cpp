#include "app/flag_kinds.hpp"

#include <cfloat>

#include "lib/text/text.hpp"

namespace tensorprep {

std::int64_t whole_number(std::string_view text, std::int64_t least, std::int64_t most) {
  const std::optional<std::int64_t> number = parse_integer(trimmed(text));
  require(number && *number >= least && *number <= most, "'{}' is not a whole number from {} to {}", text,
          least, most);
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

bool truth_value(std::string_view text) {
  return value_named(Names<bool>{{"true", true}, {"false", false}}, text);
}

Flag switch_flag(std::string name, std::string help, bool& target, bool inverted) {
  return {std::move(name), "", std::move(help),
          [&target, inverted](std::string_view text) { target = truth_value(text) != inverted; },
          [&target, inverted] { return to_json(target != inverted); }};
}

Flag path_flag(std::string name, std::string value_name, std::string help,
               std::optional<std::string>& target) {
  return {std::move(name), std::move(value_name), std::move(help),
          [&target](std::string_view text) { target = text; },
          [&target] { return target ? std::optional(to_json(*target)) : std::nullopt; }};
}

Flag and_then(Flag flag, const std::function<void()>& effect) {
  flag.set = [set = flag.set, effect](std::string_view text) {
    set(text);
    effect();
  };
  return flag;
}

Flag only_when(Flag flag, const std::function<bool()>& applies) {
  flag.get = [get = flag.get, applies] { return applies() ? get() : std::nullopt; };
  return flag;
}

}  // namespace tensorprep
