#pragma once

// A subcommand declares each flag once. Parsing, help, `--config`, `--print-config` and the manifest's
// settings all come from that.

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "lib/text/json_writer.hpp"

namespace tensorprep {

enum ExitStatus { kDone = 0, kInputFailed = 1, kWrongUsage = 2, kCannotGoOn = 3 };

struct Flag {
  using Setter = std::function<void(std::string_view)>;
  using Getter = std::function<std::optional<Json>()>;

  std::string name;
  std::string value_name;  ///< Empty for a switch, which is set to "true" or "false".
  std::string help;
  Setter set;  ///< @throws Error if the value is wrong.
  Getter get;  ///< Only for settings, which shape the outputs' bytes. Gives none while the setting is off.
  char letter = 0;
  bool is_starting_point = false;  ///< Applied before all others.
  std::string choices;             ///< For shells to complete, with spaces between.
};

struct FlagGroup {
  std::string title;
  std::vector<Flag> flags;  ///< Applied in this order, wherever they stand on the command line.
};

class Command {
 public:
  virtual ~Command() = default;
  virtual int run(const std::vector<std::string>& operands) = 0;

  std::string name;
  std::string description;
  std::vector<std::string> usages;
  std::vector<std::string> examples;
  std::vector<FlagGroup> groups;
  std::set<std::string, std::less<>>
      typed_flags;  ///< Those on the command line, as opposed to a config file.
  int threads = 0;  ///< 0 for as many as the process may keep busy.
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

using Commands = std::vector<std::unique_ptr<Command>>;
Commands all_commands();

constexpr std::string_view kSummary =
    "Exact preprocessing of images, point clouds and polygons, on GPU and CPU";
constexpr std::string_view kExitStatuses =
    "0 done, 1 an input failed or a comparison differs, 2 wrong usage, 3 the run could not go on";

/// How messages and help name a setting of the library.
inline std::string flag_spelling(std::string_view name) { return fmt::format("--{}", name); }

/// The flags that are settings, with their values.
std::vector<std::pair<std::string, Json>> settings_of(std::span<const FlagGroup> groups);

/// Sets flags by their names: starting points first, and each kind in its declared order.
void set_flags(std::span<const FlagGroup> groups, const std::map<std::string, std::string>& values);

/// An input's Error is printed instead of ending the command.
bool succeeds(const std::function<void()>& step);

/// Sets the command's flags from `arguments` and any `--config`, then runs it or prints its help.
int run_command(Command& command, const std::vector<std::string>& arguments);

}  // namespace tensorprep
