#pragma once

// Some settings choose a rule by name and give it numbers, as in `qwen2-vl:multiple=28,max=1003520`.

#include <map>

#include "lib/recipes/setting_kinds.hpp"

namespace tensorprep {

struct RuleCall {
  std::string name;  ///< Empty if no rule is chosen.
  std::map<std::string, double, std::less<>> numbers;

  explicit operator bool() const { return !name.empty(); }
  [[nodiscard]] double real(std::string_view key) const { return numbers.find(key)->second; }
  [[nodiscard]] int whole(std::string_view key) const { return static_cast<int>(real(key)); }
};

/// The text of a call with all of its numbers, which `rule_setting` takes back.
std::string text_of(const RuleCall& call);

/// `defaults` has each rule's numbers, spelt as in a call. A number has to be whole unless its default has a
/// point, and above 0 unless its default is 0. The text `none` chooses no rule. An `earlier` call of the same
/// rule, such as a model's, keeps the numbers that the text leaves out. @throws Error
RuleCall parse_call(std::string_view text, const Names<std::string_view>& defaults,
                    const RuleCall& earlier = {});

Setting rule_setting(const std::string& name, const std::string& help, RuleCall& target,
                     const Names<std::string_view>& defaults);

/// For a table whose rows have a member `numbers`.
template <class Rule>
Names<std::string_view> defaults_of(const Names<Rule>& rules) {
  Names<std::string_view> defaults;
  for (const auto& [name, rule] : rules) defaults.push_back({name, rule.numbers});
  return defaults;
}

}  // namespace tensorprep
