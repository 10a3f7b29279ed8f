// Run by the build. Writes the manual page and the shells' completions below the folder that it is given.

#include "app/console.hpp"
#include "app/manual/manual.hpp"
#include "lib/common/require.hpp"
#include "lib/files/atomic_file.hpp"

int main(int argc, char** argv) try {
  using namespace tensorprep;
  require(argc == 2, "usage: tensorprep_manual FOLDER");
  spell_settings_with(flag_spelling);
  const std::string folder = argv[1];
  const Commands commands = all_commands();
  write_file(folder + "/man/man1/tensorprep.1", man_page(commands));
  write_file(folder + "/bash-completion/completions/tensorprep", bash_completion(commands));
  write_file(folder + "/zsh/site-functions/_tensorprep", zsh_completion(commands));
  write_file(folder + "/fish/vendor_completions.d/tensorprep.fish", fish_completion(commands));
  return 0;
} catch (const std::exception& error) {
  tensorprep::print_message(error.what());
  return 1;
}
