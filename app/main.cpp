#include <csignal>

#include "app/command.hpp"
#include "app/console.hpp"
#include "app/process.hpp"
#include "kernels/runtime/device.hpp"
#include "lib/common/require.hpp"

namespace tensorprep {
namespace {

std::string overview(const Commands& commands) {
  std::string text = fmt::format(
      "{}\n\nUsage:\n  tensorprep COMMAND ...\n  tensorprep COMMAND --help\n  tensorprep "
      "--version\n\nCommands:\n",
      kSummary);
  for (const auto& command : commands)
    text += fmt::format("  {:<11}{}\n", command->name, command->description);
  text += "\nExamples:\n";
  for (const auto& command : commands)
    text += fmt::format("  tensorprep {} {}\n", command->name, command->examples.front());
  return fmt::format("{}\nExit status: {}\n", text, kExitStatuses);
}

int dispatch(std::vector<std::string> arguments) {
  require<SettingError>(!arguments.empty(), "name a command; see tensorprep --help");
  if (arguments[0] == "help" && arguments.size() > 1) arguments = {arguments[1], "--help"};
  const std::string& first = arguments[0];
  if (first == "--help" || first == "-h" || first == "help") {
    print_output(overview(all_commands()));
    return kDone;
  }
  if (first == "--version") {
    print_output(fmt::format("tensorprep {} ({})\n", TENSORPREP_VERSION, cuda_build()));
    return kDone;
  }
  return run_command(*command_named(first), {arguments.begin() + 1, arguments.end()});
}

int report(const char* message, ExitStatus status) {
  print_message(message);
  return status;
}

}  // namespace
}  // namespace tensorprep

int main(int argc, char** argv) {
  using namespace tensorprep;
  try {
    reserve_standard_streams();
    spell_settings_with(flag_spelling);
    // A limit on the size of files becomes an error of the write that meets it.
    std::signal(SIGXFSZ, SIG_IGN);
    const int status = dispatch({argv + 1, argv + argc});
    flush_output();
    return status;
  } catch (const SettingError& error) {
    return report(error.what(), kWrongUsage);
  } catch (const SystemError& error) {
    return report(error.what(), kCannotGoOn);
  } catch (const Error& error) {
    return report(error.what(), kInputFailed);
  } catch (const std::bad_alloc&) {
    return report("there is not enough memory", kCannotGoOn);
  } catch (const std::exception& error) {
    return report(error.what(), kCannotGoOn);
  }
}
