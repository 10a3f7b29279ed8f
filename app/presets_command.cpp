#include "app/command.hpp"
#include "app/console.hpp"
#include "lib/recipes/catalogue.hpp"
#include "lib/recipes/setting_kinds.hpp"

namespace tensorprep {
namespace {

Json json_of(const KnownRecipe& recipe) {
  JsonObject members;
  members.add("name", recipe.name)
      .add("kind", recipe.is_class ? "class" : "preset")
      .add("command", recipe.command);
  members.add("description", recipe.description)
      .add("reference", recipe.reference)
      .add("exact", recipe.is_exact);
  if (recipe.is_class) members.add("model_types", recipe.model_types);
  return members.json();
}

void print_table(std::string_view title, std::span<const KnownRecipe> recipes, bool classes) {
  print_output(fmt::format("{}\n", title));
  for (const KnownRecipe& recipe : recipes) {
    if (recipe.is_class != classes) continue;
    print_output(fmt::format("  {:<{}} {:<10} {}. {} {}.\n", recipe.name, classes ? 34 : 22, recipe.command,
                             recipe.description, recipe.is_exact ? "Equals" : "Within 1e-5 of",
                             recipe.reference));
  }
}

class PresetsCommand : public Command {
 public:
  PresetsCommand() {
    name = "presets";
    description = "List the presets, and the Hugging Face processors that can be reproduced";
    usages = {"[--json]"};
    examples = {"--json"};
    groups = {{"Output", {unrecorded(switch_setting("json", "Print the list as JSON", as_json_))}}};
  }

  int run(const std::vector<std::string>& operands) override {
    require<SettingError>(operands.empty(), "presets takes no operands");
    const std::vector<KnownRecipe> recipes = known_recipes();
    if (as_json_) {
      print_output(to_json(recipes, json_of).text + '\n');
      return kDone;
    }
    print_table("Presets, for --preset:", recipes, false);
    print_table("\nHugging Face processors, for --model under either image command:", recipes, true);
    return kDone;
  }

 private:
  bool as_json_ = false;
};

}  // namespace

std::unique_ptr<Command> make_presets_command() { return std::make_unique<PresetsCommand>(); }

}  // namespace tensorprep
