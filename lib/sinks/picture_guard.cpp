#include "lib/sinks/picture_guard.hpp"

#include <set>

#include "lib/codecs/file_kind.hpp"
#include "lib/files/paths.hpp"
#include "lib/files/walk_folder.hpp"

namespace tensorprep {
namespace {

/// The shards' manifests are all that is left of their records once `.tensorprep/` is lost or damaged.
std::set<std::string> paths_in_shard_manifests(const std::string& folder) {
  std::set<std::string> paths;
  list_folder(folder, [&](std::string_view name, int /*type*/) {
    if (!name.ends_with(".jsonl") || !shard_of(without_extension(name))) return;
    input_fault_of([&] {
      const LedgerFile manifest{.content = MappedFile(folder + std::string(name))};
      manifest.for_each_line([&](std::string_view line) {
        for (const std::string& path : read_record(line).value_or(RecordSummary{}).paths) paths.insert(path);
      });
    });
  });
  return paths;
}

}  // namespace

bool is_users_picture(const std::string& path, const LedgerLine& earlier, std::size_t index, bool was_mask) {
  const std::uint64_t size = status_of(path).value_or(FileStatus{}).size;
  const std::optional<std::uint64_t> recorded_size = earlier.size_of_file(index);
  constexpr std::size_t kColourTypeOffset = 25;
  constexpr std::array<char, 2> kTypesOfMasks{0, 3};  // Grey, and a palette.
  constexpr std::uint64_t kMaxGrowth = 8;
  if (size == recorded_size || size <= kColourTypeOffset) return false;
  const MappedFile file = explained(path, [&] { return MappedFile(path); });
  if (recognise(file.text()).kind != FileKind::png) return false;
  if (!was_mask) return recorded_size && file.text().substr(file.text().size() - 8).starts_with("IEND");
  return (std::ranges::count(kTypesOfMasks, file.text()[kColourTypeOffset]) == 0 ||
          size / kMaxGrowth > recorded_size.value_or(size));
}

void refuse_to_replace_pictures(const RunClaim& run, const KnownRecords& known) {
  std::optional<std::set<std::string>> of_shards;
  for (std::size_t index = 0; index < run.items.size(); ++index) {
    const std::string name = run.items[index].name + run.first_suffix;
    const std::string path = run.folder + name;
    const std::optional<FileStatus> status = status_of(path);
    if (!status || status->is_folder || run.items[index].name.empty() ||
        run.items[index].holds != Holds::one_sample)
      continue;
    if (!known.is_on_record(index) && !of_shards) of_shards = paths_in_shard_manifests(run.folder);
    require<SettingError>((known.is_on_record(index) || (of_shards && of_shards->contains(name))) &&
                              !is_users_picture(path, LedgerLine(known.line_of(index)), 0, run.writes_masks),
                          "{} is not on record as a result, and may be the image itself, which its {} would "
                          "replace; choose another folder, or give `overwrite`",
                          path, run.writes_masks ? "mask" : "result");
  }
}

}  // namespace tensorprep
