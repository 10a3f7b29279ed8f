#include "app/command.hpp"
#include "app/console.hpp"
#include "lib/recipes/setting_kinds.hpp"
#include "lib/sinks/shards.hpp"

namespace tensorprep {
namespace {

class MergeCommand : public Command {
 public:
  MergeCommand() {
    name = "merge";
    description = "Check that all shards of a run are done, and join their manifests";
    usages = {"FOLDER"};
    examples = {"tensors/"};
    groups = {{"Running",
               {unrecorded(whole_setting(
                    "shards", "Insist on N newly finished shards, even if the folder was merged before",
                    expected_, 1, INT32_MAX)),
                unrecorded(switch_setting("quiet", "Print only errors", quiet_), 'q')}}};
  }

  int run(const std::vector<std::string>& operands) override {
    require<SettingError>(operands.size() == 1, "merge takes one FOLDER");
    const MergeSummary summary = explained(operands[0], [&] { return merge_shards(operands[0], expected_); });
    if (!quiet_ || summary.failed != 0) {
      print_message(fmt::format(
          "{}: {}, {} records, {} failed", operands[0],
          summary.shards == 0 ? "merged already" : fmt::format("{} shards merged", summary.shards),
          summary.records, summary.failed));
    }
    return summary.failed == 0 ? kDone : kInputFailed;
  }

 private:
  std::size_t expected_ = 0;
  bool quiet_ = false;
};

}  // namespace

std::unique_ptr<Command> make_merge_command() { return std::make_unique<MergeCommand>(); }

}  // namespace tensorprep
