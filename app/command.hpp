#pragma once

// A subcommand's flags are rows of settings: those of its job's table in the library, and its own. Parsing,
// help, config files, the manual page and the completions all come from those rows.

#include <memory>

#include "lib/recipes/setting.hpp"

namespace tensorprep {

enum ExitStatus { kDone = 0, kInputFailed = 1, kWrongUsage = 2, kCannotGoOn = 3 };

class Command {
 public:
  virtual ~Command() = default;
  virtual int run(const std::vector<std::string>& operands) = 0;

  std::string name;
  std::string description;
  std::vector<std::string> usages;
  std::vector<std::string> examples;
  std::string (*make_appendix)() = nullptr;  ///< Help prints it between the flags and the examples.
  std::vector<SettingGroup> groups;
  /// The flags on the command line, as opposed to those of a config file.
  std::set<std::string, std::less<>> typed_flags;
  /// How many operands come before any `--`. Only among these does `-` name a standard stream.
  std::size_t operands_among_flags = 0;
  /// Once the flags are parsed, as many as the process may keep busy unless one says otherwise.
  int threads = 0;
};

std::unique_ptr<Command> make_letterbox_command();
std::unique_ptr<Command> make_normalize_command();
std::unique_ptr<Command> make_voxelize_command();
std::unique_ptr<Command> make_masks_command();
std::unique_ptr<Command> make_merge_command();
std::unique_ptr<Command> make_inspect_command();
std::unique_ptr<Command> make_preview_command();
std::unique_ptr<Command> make_compare_command();
std::unique_ptr<Command> make_digest_command();
std::unique_ptr<Command> make_match_command();
std::unique_ptr<Command> make_presets_command();

using Commands = std::vector<std::unique_ptr<Command>>;
Commands all_commands();

/// @throws SettingError if there is none.
std::unique_ptr<Command> command_named(std::string_view name);

constexpr std::string_view kSummary =
    "Exact preprocessing of images, point clouds and polygons, on GPU and CPU";
constexpr std::string_view kExitStatuses =
    "0 done, 1 an input failed or a comparison differs, 2 wrong usage, 3 the run could not go on";

/// How messages and help name a setting of the library.
inline std::string flag_spelling(std::string_view name) { return fmt::format("--{}", name); }

/// An input's Error is printed instead of ending the command.
bool succeeds(const std::function<void()>& step);

/// Sets the command's flags from `arguments` and any `--config`, then runs it or prints its help.
int run_command(Command& command, const std::vector<std::string>& arguments);

}  // namespace tensorprep
