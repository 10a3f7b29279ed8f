#include "lib/sinks/shards.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "lib/codecs/crc32.hpp"
#include "lib/files/atomic_file.hpp"
#include "lib/files/paths.hpp"
#include "lib/sinks/ledger.hpp"
#include "lib/sinks/stored_settings.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

struct ShardManifest {
  Shard shard;
  LedgerFile file;

  [[nodiscard]] std::string_view run() const { return sharded_run(file.comparable_header()); }
};

std::vector<ShardManifest> find_shard_manifests(const std::string& folder) {
  std::vector<ShardManifest> found;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    const std::string name = entry.path().filename();
    const std::string scope(without_extension(name));
    const std::optional<Shard> shard = name.ends_with(".jsonl") ? shard_of(scope) : std::nullopt;
    if (shard)
      found.push_back({*shard, {entry.path(), scope, 0, false, {}, explained(name, [&] {
                                  return MappedFile(entry.path());
                                })}});
  }
  errno = error.value();
  check_descriptors_left(folder);
  require(!error, "{}", error.message());
  std::sort(found.begin(), found.end(),
            [](const ShardManifest& a, const ShardManifest& b) { return a.shard.index < b.shard.index; });
  return found;
}

void check_belong_together(const std::vector<ShardManifest>& shards) {
  for (const ShardManifest& shard : shards) {
    require(is_manifest_header(shard.file.header()),
            "the manifest of shard {} of {} is damaged; run that shard again with `resume`",
            shard.shard.index, shard.shard.count);
  }
  // The run that most shards agree on is taken as the right one.
  std::map<std::string_view, std::size_t> votes;
  for (const ShardManifest& shard : shards) ++votes[shard.run()];
  const ShardManifest& model =
      *std::max_element(shards.begin(), shards.end(),
                        [&](const auto& a, const auto& b) { return votes[a.run()] < votes[b.run()]; });
  std::vector<std::string> faults;
  std::size_t next = 0;
  const auto note_missing_before = [&](std::size_t index) {
    if (index == next + 1)
      faults.push_back(fmt::format("shard {} of {} is missing or unfinished", next, model.shard.count));
    if (index > next + 1)
      faults.push_back(
          fmt::format("shards {} to {} of {} are missing or unfinished", next, index - 1, model.shard.count));
    next = index + 1;
  };
  for (const ShardManifest& shard : shards) {
    if (shard.shard.count == model.shard.count) note_missing_before(shard.shard.index);
    if (shard.run() == model.run()) continue;
    const bool has_same_settings =
        without_shard(shard.file.comparable_header()) == without_shard(model.file.comparable_header());
    const char* difference = has_same_settings ? "inputs" : "settings";
    faults.push_back(fmt::format("shard {} of {} ran with {} other than those of shard {} of {}",
                                 shard.shard.index, shard.shard.count,
                                 shard.shard.count == model.shard.count ? difference : "shares",
                                 model.shard.index, model.shard.count));
    if (!has_same_settings)
      faults.back() += fmt::format(" ({})", settings_difference(shard.file.header(), model.file.header()));
  }
  note_missing_before(model.shard.count);
  require(faults.empty(), "{}", fmt::join(faults, "; "));
}

/// Shards of `masks` divide an annotation file's images among them, and the file may have been edited between
/// two of them. A file's images are consecutive, so only the records where two shards meet need comparing.
void check_same_versions(const std::vector<ShardManifest>& shards, const std::string& folder) {
  const auto version_in = [](std::string_view line) {
    const LedgerLine parts(line);
    RecordSummary record = read_record(parts.record).value_or(RecordSummary{});
    record.within.image.clear();
    return std::pair(record.label(), InputStamp::parse(parts.stamp).checksum);
  };
  std::pair<std::string, std::string> before;
  std::size_t shard_before = 0;
  for (const ShardManifest& shard : shards) {
    std::optional<MappedFile> content;
    if (input_fault_of([&] { content.emplace(state_path(folder, shard.file.scope)); })) continue;
    std::string_view first;
    std::string_view last;
    LedgerFile{.content = *content}.for_each_line([&](std::string_view line) {
      if (LedgerLine(line).stamp.empty()) return;
      last = line;
      if (first.empty()) first = line;
    });
    if (first.empty()) continue;
    const auto [input, checksum] = version_in(first);
    require(input != before.first || checksum == before.second || checksum.empty() || before.second.empty(),
            "shards {} and {} read different versions of {}; run every shard again with `resume`",
            shard_before, shard.shard.index, input);
    before = version_in(last);
    shard_before = shard.shard.index;
  }
}

/// Adds a shard's records as items named by their first output, checking that those are there.
void add_items(const ShardManifest& shard, const std::string& folder, std::vector<Item>& items,
               MergeSummary& summary) {
  const std::size_t first = items.size();
  const std::string name = fmt::format("shard {} of {}", shard.shard.index, shard.shard.count);
  shard.file.for_each_line([&](std::string_view line) {
    std::optional<RecordSummary> record = read_record(line);
    require(record.has_value(), "the manifest of {} is damaged", name);
    for (const std::string& path : record->paths)
      require(status_of(folder + path).has_value(), "{} lacks its output {}", name, path);
    summary.failed += record->ok ? 0 : 1;
    items.push_back(
        {std::move(record->input), std::string(record->first_output()), std::move(record->within)});
  });
  const std::string expected = fmt::format(",\"records\":{}}}}}", items.size() - first);
  require(shard.file.header().ends_with(expected), "the manifest of {} is cut short", name);
}

/// What a merge leaves for a repeat of itself: the run that it merged, and its counts.
std::string merged_mark(std::string_view run, const MergeSummary& summary) {
  return fmt::format("{}\n{} {}\n", run, summary.records, summary.failed);
}

MergeSummary summarise_merged(const std::string& folder) {
  const std::string path = manifest_path(folder, kWholeScope);
  require(status_of(merged_mark_path(folder)) && status_of(path), "no shard has finished there");
  const std::string mark = read_mark(merged_mark_path(folder));
  MergeSummary summary;
  if (const auto counts = split_words(std::string_view(mark).substr(mark.find('\n') + 1));
      counts.size() == 2) {
    summary.records = parse_integer(counts[0]).value_or(0);
    summary.failed = parse_integer(counts[1]).value_or(0);
    return summary;
  }
  // Release 1.0 left the mark empty.
  LedgerFile{path, "", 0, false, {}, MappedFile(path)}.for_each_line([&](std::string_view line) {
    ++summary.records;
    summary.failed += read_record(line).value_or(RecordSummary{}).ok ? 0 : 1;
  });
  return summary;
}

/// Whether these are what is left of the manifests that a merge was removing, as its last step, when it was
/// killed.
bool are_merged_already(const std::vector<ShardManifest>& shards, const std::string& folder) {
  if (shards.size() >= shards.front().shard.count || !status_of(merged_mark_path(folder))) return false;
  const std::string mark = read_mark(merged_mark_path(folder));
  return mark.empty() || std::ranges::all_of(shards, [&](const ShardManifest& shard) {
           return mark.starts_with(fmt::format("{}\n", shard.run()));
         });
}

void remove_manifests(const std::vector<ShardManifest>& shards) {
  for (const ShardManifest& shard : shards) ::unlink(shard.file.path.c_str());
}

}  // namespace

ItemRange share_of(std::span<const Item> items, const Shard& shard, std::size_t pack) {
  if (shard.count == 1) return {0, items.size()};
  std::vector<std::size_t> starts;
  for (std::size_t item = 0; item < items.size(); ++item) {
    const bool continues_input =
        item != 0 && items[item].within.is_in_container() && items[item].input == items[item - 1].input;
    if (pack != 0 ? item % pack == 0 : !continues_input) starts.push_back(item);
  }
  const std::size_t wholes = starts.size();
  starts.push_back(items.size());
  return {starts[wholes * shard.index / shard.count], starts[wholes * (shard.index + 1) / shard.count]};
}

JsonObject describe_shard(std::span<const Item> items, const Shard& shard, std::size_t pack) {
  std::uint32_t crc = 0;
  for (const Item& item : items) {
    for (const std::string* text : {&item.input, &item.name})
      crc = extend_crc32(crc, text->c_str(), text->size() + 1);
  }
  JsonObject description;
  description.add("count", shard.count).add("inputs", items.size()).add("inputs_crc32", crc);
  return description.add("index", shard.index).add("records", share_of(items, shard, pack).size());
}

MergeSummary merge_shards(std::string folder, std::size_t expected) {
  folder = with_slash(folder);
  const std::vector<ShardManifest> shards = find_shard_manifests(folder);
  if (shards.empty() && expected == 0) return summarise_merged(folder);
  require(!shards.empty(), "none of the {} shards has finished", expected);
  const bool is_merged = are_merged_already(shards, folder);
  if (!is_merged) check_belong_together(shards);
  const std::size_t count = shards.front().shard.count;
  require(expected == 0 || count == expected, "its shards are those of a run of {}, not of {}", count,
          expected);
  if (is_merged) {
    remove_manifests(shards);
    return summarise_merged(folder);
  }
  check_same_versions(shards, folder);
  MergeSummary summary{shards.size()};
  std::vector<Item> items;
  for (const ShardManifest& shard : shards) add_items(shard, folder, items, summary);
  summary.records = items.size();

  // A run over all the items that finds each one done. The records are the manifests'; the shards'
  // states, where they are at hand, add what a resumed run needs.
  Ledger ledger({folder, std::string(kWholeScope), without_shard(shards.front().file.header()), items, "",
                 true, RunClaim::Kind::merge},
                [](const Warning& /*for a resume*/) {});
  std::size_t index = 0;
  for (const ShardManifest& shard : shards) {
    shard.file.for_each_line([&](std::string_view record) {
      if (ledger.earlier(index).record != record) ledger.append(index, "", "", record);
      ++index;
    });
    ledger.flush();
  }
  ledger.close(true);
  write_file(merged_mark_path(folder), merged_mark(shards.front().run(), summary));
  remove_manifests(shards);
  return summary;
}

}  // namespace tensorprep
