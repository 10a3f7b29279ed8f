#include "app/console.hpp"
#include "app/result_flags.hpp"
#include "lib/common/require.hpp"
#include "lib/files/read_file.hpp"
#include "lib/inspect/digest.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

class DigestCommand : public Command {
 public:
  DigestCommand() {
    name = "digest";
    description = "Print or check SHA-256 digests of values, the same in every format";
    usages = {"PATH... [FLAGS]", "--check FILE [FLAGS]"};
    examples = {"tensors/", "--check golden.sha256"};
    groups = {
        {"Checking",
         {unrecorded(path_setting("check", "FILE", "Check the digests that FILE lists; - for stdin", list_),
                     'c'),
          unrecorded(switch_setting("quiet", "Print only the files that fail", quiet_), 'q')}},
        raw_flags(raw_)};
  }

  int run(const std::vector<std::string>& operands) override {
    require<SettingError>(list_.has_value() == operands.empty(), "digest takes a PATH, or --check FILE");
    ResultReader reader(raw_);
    if (list_) return check(reader);
    const bool all_read = succeeds_for_each_file(operands, [&](const std::string& path) {
      print_output(to_text({digest_of(reader.open(path)), path}));
    });
    return all_read ? kDone : kInputFailed;
  }

 private:
  int check(ResultReader& reader) const {
    const std::vector<DigestLine> lines =
        explained(*list_, [&] { return read_digest_lines(read_file_or_stdin(*list_).text()); });
    std::size_t failed = 0;
    for (const DigestLine& line : lines) {
      bool matches = false;
      // Editors leave spaces after a name, but a file may have them too.
      std::string path(trimmed(line.path));
      succeeds([&] {
        if (size_at(line.path)) path = line.path;
        matches = digest_of(reader.open(path)) == line.digest;
      });
      failed += matches ? 0 : 1;
      if (!matches || !quiet_)
        print_output(fmt::format("{}: {}\n", printable(path), matches ? "OK" : "FAILED"));
    }
    if (failed != 0)
      print_message(fmt::format("{} of {} did not match", failed, counted(lines.size(), "file")));
    return failed == 0 ? kDone : kInputFailed;
  }

  RawLayout raw_;
  std::optional<std::string> list_;
  bool quiet_ = false;
};

}  // namespace

std::unique_ptr<Command> make_digest_command() { return std::make_unique<DigestCommand>(); }

}  // namespace tensorprep
