#include "app/manual/manual.hpp"

namespace tensorprep {
namespace {

std::string roff(std::string_view text) {
  std::string escaped = "\\&";
  for (const char letter : text)
    escaped.append(letter == '-' || letter == '\\' ? "\\" : "").push_back(letter);
  return escaped;
}

std::string command_lines(const Command& command, const std::vector<std::string>& lines) {
  std::string text = ".PP\n.nf\n";
  for (const std::string& arguments : lines)
    text += fmt::format("\\fBtensorprep {}\\fR {}\n", command.name, roff(arguments));
  return text + ".fi\n";
}

}  // namespace

std::string man_page(const Commands& commands) {
  std::string page = fmt::format(
      ".TH TENSORPREP 1 \"\" \"tensorprep {}\"\n.nh\n.ad l\n.SH NAME\ntensorprep \\- {}\n.SH "
      "SYNOPSIS\n\\fBtensorprep\\fR COMMAND ...\n",
      TENSORPREP_VERSION, kSummary);
  for (const auto& command : commands) {
    page += fmt::format(".SH \"tensorprep {}\"\n{}.\n{}", command->name, roff(command->description),
                        command_lines(*command, command->usages));
    for (const SettingGroup& group : command->groups) {
      page += fmt::format(".SS \"{}\"\n", roff(group.title));
      for (const Setting& flag : group.settings) {
        if (flag.is_hidden) continue;
        const std::string letter = flag.letter == 0 ? "" : fmt::format("-{}, ", flag.letter);
        page +=
            fmt::format(".TP\n\\fB{}\\fR \\fI{}\\fR\n{}\n", roff(fmt::format("{}--{}", letter, flag.name)),
                        roff(flag.value_name), roff(with_settings_spelled(flag.help)));
      }
    }
    page += fmt::format(".SS Examples\n{}", command_lines(*command, command->examples));
  }
  return fmt::format(
      "{}.SH \"EXIT STATUS\"\n{}.\n.SH \"SEE ALSO\"\nThe full manual is in share/doc/tensorprep, under the "
      "same prefix as this page.\n",
      page, kExitStatuses);
}

}  // namespace tensorprep
