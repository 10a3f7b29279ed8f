#pragma once

// A subcommand declares each flag once. Parsing, help, `--config`, `--print-config` and the manifest's
// settings all come from that.

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/io/text/json_writer.hpp"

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
};

struct FlagGroup {
  std::string title;
  std::vector<Flag> flags;  ///< Applied in this order, wherever they stand on the command line.
};

class Command {
 public:
  virtual ~Command() = default;
  virtual int run(const std::vector<std::string>& operands) = 0;

  /// The flags that are settings, with their values.
  [[nodiscard]] std::vector<std::pair<std::string, Json>> settings() const;

  std::string name;
  std::string description;
  std::vector<std::string> usages;
  std::vector<std::string> examples;
  std::vector<FlagGroup> groups;
};

std::unique_ptr<Command> make_letterbox_command();
std::unique_ptr<Command> make_normalize_command();
std::unique_ptr<Command> make_voxelize_command();
std::unique_ptr<Command> make_masks_command();
std::unique_ptr<Command> make_merge_command();

/// Sets the command's flags from `arguments` and any `--config`, then runs it or prints its help.
int run_command(Command& command, const std::vector<std::string>& arguments);

}  // namespace tensorprep
