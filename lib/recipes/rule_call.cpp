#include "lib/recipes/rule_call.hpp"

#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

constexpr std::string_view kNoRule = "none";

Names<std::string_view> assignments_in(std::string_view text) {
  Names<std::string_view> assignments;
  while (!text.empty()) {
    std::string_view value = take_until(text, ',');
    const std::string_view key = trimmed(take_until(value, '='));
    assignments.push_back({key, value});
  }
  return assignments;
}

double checked_number(std::string_view text, std::string_view usual) {
  if (usual.find('.') == std::string_view::npos)
    return static_cast<double>(whole_number(text, usual == "0" ? 0 : 1, INT32_MAX));
  const double number = real_number(text);
  require(number > 0, "'{}' is not above 0", text);
  return number;
}

}  // namespace

RuleCall parse_call(std::string_view text, const Names<std::string_view>& defaults, const RuleCall& earlier) {
  if (text == kNoRule) return {};
  RuleCall call{std::string(trimmed(take_until(text, ':')))};
  const Names<std::string_view> usual = assignments_in(value_named(defaults, call.name));
  require(!usual.empty() || text.empty(), "{} takes no numbers", call.name);
  const auto assign = [&](const Named<std::string_view>& number) {
    const std::string_view usual_text = value_named(usual, number.name);
    call.numbers[std::string(number.name)] =
        explained(number.name, [&] { return checked_number(number.value, usual_text); });
  };
  std::ranges::for_each(usual, assign);
  if (earlier.name == call.name) call = earlier;
  std::ranges::for_each(assignments_in(text), assign);
  return call;
}

std::string text_of(const RuleCall& call) {
  std::string text = call ? call.name : std::string(kNoRule);
  for (const auto& [key, number] : call.numbers)
    text += fmt::format("{}{}={}", text == call.name ? ':' : ',', key, number);
  return text;
}

Setting rule_setting(const std::string& name, const std::string& help, RuleCall& target,
                     const Names<std::string_view>& defaults) {
  return added_after_1_0(
      {.name = name,
       .value_name = "NAME[:KEY=N,...]",
       .help = fmt::format("{}: {}, {}", help, kNoRule, list_names(defaults)),
       .set = [&target, defaults](std::string_view text) { target = parse_call(text, defaults, target); },
       .get = [&target] { return to_json(text_of(target)); },
       .choices = fmt::format("{} {}", kNoRule, list_names(defaults, " "))});
}

}  // namespace tensorprep
