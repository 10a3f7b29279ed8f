#include <fmt/format.h>

#include "app/manual/manual.hpp"

namespace tensorprep {
namespace {

template <class Visit>
void for_each_flag(const Command& command, const Visit& visit) {
  for (const SettingGroup& group : command.groups) {
    for (const Setting& flag : group.settings) {
      if (!flag.is_hidden) visit(flag);
    }
  }
}

/// For use within single quotes, and within zsh's brackets.
std::string plain(std::string text) {
  std::erase_if(text,
                [](char letter) { return std::string_view("'[]\\").find(letter) != std::string_view::npos; });
  return text;
}

std::string names_of(const Commands& commands) {
  std::string names;
  for (const auto& command : commands) names.append(names.empty() ? "" : " ").append(command->name);
  return names;
}

}  // namespace

std::string bash_completion(const Commands& commands) {
  std::string values;
  std::string flags;
  for (const auto& command : commands) {
    std::string names = "--help";
    for_each_flag(*command, [&](const Setting& flag) {
      names += fmt::format(" --{}", flag.name);
      if (!flag.choices.empty())
        values += fmt::format("    '{} --{}') words='{}' ;;\n", command->name, flag.name, flag.choices);
    });
    flags += fmt::format("    '{} '*) [[ $2 != -* ]] || words='{}' ;;\n", command->name, names);
  }
  return fmt::format(R"(_tensorprep() {{
  local words=
  case "${{COMP_WORDS[1]}} $3" in
{}{}  esac
  ((COMP_CWORD > 1)) || words='{} --help --version'
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
}}
complete -o default -F _tensorprep tensorprep
)",
                     values, flags, names_of(commands));
}

std::string zsh_completion(const Commands& commands) {
  std::string text = fmt::format(
      "#compdef tensorprep\nif ((CURRENT == 2)); then\n  compadd {}\n  return\nfi\nshift "
      "words\n((CURRENT--))\ncase $words[1] in\n",
      names_of(commands));
  for (const auto& command : commands) {
    text += fmt::format("  {}) _arguments", command->name);
    for_each_flag(*command, [&](const Setting& flag) {
      const std::string value =
          fmt::format(":value:{}", flag.choices.empty() ? "_files" : fmt::format("({})", flag.choices));
      text += fmt::format(" \\\n    '--{}[{}]{}'", flag.name, plain(with_settings_spelled(flag.help)),
                          flag.value_name.empty() ? "" : value);
    });
    text += " '*:file:_files' ;;\n";
  }
  return text + "esac\n";
}

std::string fish_completion(const Commands& commands) {
  std::string text;
  for (const auto& command : commands) {
    text += fmt::format("complete -c tensorprep -n __fish_use_subcommand -f -a {} -d '{}'\n", command->name,
                        plain(command->description));
    for_each_flag(*command, [&](const Setting& flag) {
      const std::string value = flag.choices.empty() ? " -r" : fmt::format(" -x -a '{}'", flag.choices);
      text += fmt::format("complete -c tensorprep -n '__fish_seen_subcommand_from {}' -l {}{} -d '{}'\n",
                          command->name, flag.name, flag.value_name.empty() ? "" : value,
                          plain(with_settings_spelled(flag.help)));
    });
  }
  return text;
}

}  // namespace tensorprep
