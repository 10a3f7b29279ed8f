#include "app/command.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <array>
#include <map>

#include "app/console.hpp"
#include "app/process.hpp"
#include "lib/common/machine.hpp"
#include "lib/common/require.hpp"
#include "lib/runs/config_file.hpp"

namespace tensorprep {
namespace {

class HelpFormatter : public CLI::Formatter {
 public:
  explicit HelpFormatter(const Command& command) : command_(command) { column_width(kHelpColumn); }

  std::string make_usage(const CLI::App* /*app*/, std::string /*name*/) const override {
    return "\nUsage:\n" + lines(command_.usages);
  }
  /// The examples are not given as a footer, since newer versions of CLI11 would fill it like a paragraph.
  std::string make_help(const CLI::App* app, std::string name, CLI::AppFormatMode mode) const override {
    const std::string appendix = command_.make_appendix != nullptr ? '\n' + command_.make_appendix() : "";
    return Formatter::make_help(app, name, mode) + appendix + "\nExamples:\n" + lines(command_.examples);
  }

 private:
  static constexpr std::size_t kHelpColumn = 34;

  [[nodiscard]] std::string lines(const std::vector<std::string>& commands) const {
    std::string text;
    for (const std::string& arguments : commands)
      text += fmt::format("  tensorprep {} {}\n", command_.name, arguments);
    return text;
  }

  const Command& command_;
};

void declare_flags(const Command& command, CLI::App& app) {
  for (const SettingGroup& group : command.groups) {
    for (const Setting& flag : group.settings) {
      const std::string names =
          (flag.letter != 0 ? std::string{'-', flag.letter, ','} : "") + "--" + flag.name;
      const std::string help = with_settings_spelled(flag.help);
      CLI::Option* option = flag.value_name.empty()
                                ? app.add_flag(names, help)
                                : app.add_option(names, CLI::callback_t(), help)->type_name(flag.value_name);
      option->group(flag.is_hidden ? "" : group.title)->take_last();
    }
  }
}

/// Starting points first; within each kind, the command line over the file.
void apply_all(const Command& command, const SettingTexts& given, const CLI::App& app) {
  const auto config = given.find("config");
  const std::string source = config == given.end() ? "" : config->second;
  const SettingTexts stored = config == given.end() ? SettingTexts() : read_config_file(config->second);
  for (const auto& [name, value] : stored) {
    require<SettingError>(
        app.get_option_no_throw("--" + name) != nullptr && name != "config" && name != "help",
        "{}: '{}' is not a setting of {}", source, name, command.name);
  }
  apply_over_config(command.groups, given, stored, source);
}

constexpr std::array kCommandMakers{make_letterbox_command, make_normalize_command, make_voxelize_command,
                                    make_masks_command,     make_merge_command,     make_inspect_command,
                                    make_preview_command,   make_compare_command,   make_digest_command,
                                    make_match_command,     make_presets_command};

}  // namespace

Commands all_commands() {
  Commands commands;
  for (const auto make : kCommandMakers) commands.push_back(make());
  return commands;
}

std::unique_ptr<Command> command_named(std::string_view name) {
  // Making a command builds its tables of settings, which shows in a run of one picture. So this stops early.
  std::vector<std::string> names;
  for (const auto make : kCommandMakers) {
    std::unique_ptr<Command> command = make();
    if (command->name == name) return command;
    names.push_back(command->name);
  }
  fail<SettingError>("'{}' is not a command; they are {}", name, fmt::join(names, ", "));
}

bool succeeds(const std::function<void()>& step) {
  const std::optional<std::string> fault = input_fault_of(step);
  if (fault) print_message(*fault);
  return !fault;
}

int run_command(Command& command, const std::vector<std::string>& arguments) {
  CLI::App app(command.description);
  app.formatter(std::make_shared<HelpFormatter>(command));
  app.allow_extras();  // Operands are taken as they are: CLI11 would read a name in brackets as a list.
  declare_flags(command, app);
  const auto end_of_flags = std::find(arguments.begin(), arguments.end(), "--");
  try {
    app.parse(std::vector(std::make_reverse_iterator(end_of_flags), arguments.rend()));
  } catch (const CLI::CallForHelp&) {
    print_output(app.help());
    return kDone;
  } catch (const CLI::ParseError& error) {
    throw SettingError(error.what());
  }

  std::vector<std::string> operands = app.remaining();
  for (const std::string& operand : operands) {
    require<SettingError>(operand.size() < 2 || operand[0] != '-',
                          "{} has no flag {}; see tensorprep {} --help", command.name, operand, command.name);
  }
  command.operands_among_flags = operands.size();
  if (end_of_flags != arguments.end()) operands.insert(operands.end(), end_of_flags + 1, arguments.end());
  SettingTexts given;
  for (const CLI::Option* option : app.get_options()) {
    if (option->count() != 0) given[option->get_lnames().front()] = option->results().back();
  }
  apply_all(command, given, app);
  for (const auto& [name, value] : given) command.typed_flags.insert(name);
  int status = kDone;
  // Each of these threads has two stacks, since the engine and oneTBB keep a pool each.
  constexpr std::uint64_t kStackBytes = std::uint64_t{16} << 20;
  command.threads = threads_that_fit(command.threads != 0 ? command.threads : usable_cores(), kStackBytes);
  with_threads(command.threads, [&] { status = command.run(operands); });
  return status;
}

}  // namespace tensorprep
