#include "lib/batch/known_records.hpp"

#include <algorithm>

#include "lib/common/parallel.hpp"
#include "lib/io/text/text.hpp"

namespace tensorprep {

KnownRecords::KnownRecords(const RunClaim& run) : run_(run), own_(run.items.size()) {}

void KnownRecords::add(const LedgerFile& file, bool refuse_conflicts) {
  expected_ = 0;
  // Parsing is most of the work of a resume, so it runs on every thread, a block of lines at a time.
  constexpr std::size_t kBlockLines = 8192;
  std::vector<std::string_view> lines;
  std::vector<std::optional<RecordSummary>> records;
  const auto add_block = [&] {
    records.resize(lines.size());
    for_each_index(lines.size(), [&](std::size_t at) { records[at] = LedgerLine(lines[at]).summary(); });
    for (std::size_t at = 0; at < lines.size(); ++at) {
      if (records[at]) add_record(file, lines[at], *records[at], refuse_conflicts);
    }
    lines.clear();
  };
  file.for_each_line([&](std::string_view line) {
    lines.push_back(line);
    if (lines.size() == kBlockLines) add_block();
  });
  add_block();
}

bool KnownRecords::is_same_input(const Item& item, const RecordSummary& record, std::string_view base) const {
  if (item.image != record.image) return false;
  const bool from_here = base.empty() || base == run_.base || record.input.starts_with('/') ||
                         run_.kind == RunClaim::Kind::merge;
  if (from_here && item.input == record.input) return true;
  // If the recorded file is gone, the same path from elsewhere is taken for the same file, moved.
  const auto recorded =
      status_of(from_here ? record.input : run_.folder + from_hex(base) + '/' + record.input);
  return recorded ? recorded == status_of(item.input) : item.input == record.input;
}

bool KnownRecords::has_name(std::size_t item, std::string_view path) const {
  const std::string& name = run_.items[item].name;
  return path.starts_with(name) && path.substr(name.size()) == run_.first_suffix;
}

std::optional<std::size_t> KnownRecords::find_item(const RecordSummary& record) {
  const std::optional<std::size_t> named =
      record.held_paths().empty() ? std::nullopt : find_by_path(record.held_paths().front());
  if (named || !record.paths.empty()) return named;
  const std::span<const Item> items = run_.items;
  for (std::size_t item = by_input_.empty() ? 0 : items.size(); item < items.size(); ++item)
    by_input_.emplace(std::pair<std::string_view, std::string_view>(items[item].input, items[item].image),
                      item);
  const auto found = by_input_.find({record.input, record.image});
  return found == by_input_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<std::size_t> KnownRecords::find_by_path(std::string_view path) {
  const std::span<const Item> items = run_.items;
  if (expected_ < items.size() && has_name(expected_, path)) return expected_;
  if (!path.ends_with(run_.first_suffix)) return std::nullopt;
  path.remove_suffix(run_.first_suffix.size());
  for (std::size_t item = by_name_.empty() ? 0 : items.size(); item < items.size(); ++item)
    by_name_.emplace(items[item].name, item);
  const auto found = by_name_.find(path);
  return found == by_name_.end() ? std::nullopt : std::optional(found->second);
}

void KnownRecords::add_record(const LedgerFile& file, std::string_view line, const RecordSummary& record,
                              bool refuse_conflicts) {
  const LedgerLine parts(line);
  const bool is_claim = parts.stamp == kClaimStamp;
  // A failure takes the place of its input's older record.
  const auto before = record.older_paths.empty() ? others_.end() : others_.find(record.older_paths.front());
  if (before != others_.end() && before->second.other.input == record.input) others_.erase(before);

  if (const std::optional<std::size_t> index = find_item(record)) {
    expected_ = *index + 1;
    const Item& item = run_.items[*index];
    if (is_same_input(item, record, parts.base)) {
      if (!is_claim) own_[*index] = line;
      return;
    }
    if (record.held_paths().empty() || !has_name(*index, record.held_paths().front())) return;
    own_[*index] = {};
    if (!refuse_conflicts) return;
    const std::string path = run_.folder + record.held_paths().front();
    std::string other = Item{record.input, "", record.image}.label();
    if (other == item.label()) other += " of another working folder";
    require<UsageError>(!file.is_live, "another run is writing {} from {}, not from {}", path, other,
                        item.label());
    require<UsageError>(run_.overwrite || !status_of(path),
                        "{} came from {}, not from {}; --overwrite replaces it", path, other, item.label());
    return;
  }
  if (run_.scope != kWholeScope || (file.scope != kWholeScope && file.is_live)) return;

  // A record without outputs goes by its input. No path begins with a NUL.
  const std::string input_key = '\0' + record.input + '\0' + record.image;
  const std::string first_path = record.paths.empty() ? "" : record.paths.front();
  if (is_claim) {
    // The output may be the claimant's by now, so an older record of another input no longer holds.
    const auto older = others_.find(first_path);
    if (older != others_.end() && older->second.other.input != record.input) others_.erase(older);
    return;
  }
  others_.erase(input_key);
  others_[first_path.empty() ? input_key : first_path] = {arrivals_++, {record.input, line}, first_path};
}

std::vector<KnownRecords::Other> KnownRecords::others() const {
  std::vector<const Entry*> entries;
  for (const auto& [key, entry] : others_) {
    if (entry.first_path.empty() || status_of(run_.folder + entry.first_path)) entries.push_back(&entry);
  }
  std::sort(entries.begin(), entries.end(),
            [](const Entry* a, const Entry* b) { return a->arrival < b->arrival; });
  std::vector<Other> others;
  others.reserve(entries.size());
  for (const Entry* entry : entries) others.push_back(entry->other);
  return others;
}

}  // namespace tensorprep
