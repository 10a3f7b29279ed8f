#include "lib/sinks/known_records.hpp"

#include <algorithm>
#include <filesystem>
#include <unordered_set>

#include "lib/common/parallel.hpp"
#include "lib/sinks/path_sets.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {

KnownRecords::KnownRecords(const RunClaim& run)
    : run_(run), own_(run.items.size()), on_record_(run.items.size()) {
  std::error_code removed;
  here_ = std::filesystem::current_path(removed).string() + '/';
}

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
      if (records[at]) add_record(file, lines[at], std::move(*records[at]), refuse_conflicts);
    }
    lines.clear();
  };
  file.for_each_line([&](std::string_view line) {
    lines.push_back(line);
    if (lines.size() == kBlockLines) add_block();
  });
  add_block();
}

void KnownRecords::set(std::size_t item, std::string_view line) {
  if (run_.items[item].holds == Holds::one_sample) {
    own_[item] = line;
    return;
  }
  own_[item] = {};
  std::vector<std::string_view>& lines = streams_[item];
  if (!lines.empty() && lines.back().end() + 1 == line.begin()) {
    lines.back() = {lines.back().begin(), line.end()};
  } else {
    lines.push_back(line);
  }
}

std::span<const std::string_view> KnownRecords::lines_of_stream(std::size_t item) const {
  const auto found = streams_.find(item);
  return found == streams_.end() ? std::span<const std::string_view>() : found->second;
}

void KnownRecords::index_others() {
  for (const Other& other : others_) {
    if (!other.is_claim && !other.path.empty()) lines_by_path_[other.path] = other.line;
  }
}

std::string_view KnownRecords::line_at(std::string_view path) const {
  const auto found = lines_by_path_.find(path);
  return found == lines_by_path_.end() ? std::string_view() : found->second;
}

/// A merge's items are the shards' records, spelt as those are, wherever the merge itself runs.
bool KnownRecords::is_from_here(const std::string& input, std::string_view base) const {
  return base.empty() || base == run_.base || input.starts_with('/') || run_.kind == RunClaim::Kind::merge;
}

std::string KnownRecords::path_from_here(const std::string& input, std::string_view base) const {
  if (base.empty() || base == run_.base || input.starts_with('/')) return input;
  return run_.folder + from_hex(base) + '/' + input;
}

bool KnownRecords::is_same_input(const Item& item, const RecordSummary& record, std::string_view base) const {
  if (item.within != record.within) return false;
  if (is_from_here(record.input, base) && item.input == record.input) return true;
  // If the recorded file is gone, the same path from elsewhere is taken for the same file, moved.
  const auto recorded = status_of(path_from_here(record.input, base));
  return recorded ? recorded == status_of(item.input) : item.input == record.input;
}

bool KnownRecords::has_name(std::size_t item, std::string_view path) const {
  const std::string& name = run_.items[item].name;
  return run_.items[item].holds == Holds::one_sample && path.starts_with(name) &&
         path.substr(name.size()) == run_.first_suffix;
}

/// `./a`, `a` and the absolute path all become `a`. No file is asked, since there may be millions.
std::string_view KnownRecords::plain_spelling(std::string_view path) const {
  if (path.starts_with(here_)) path.remove_prefix(here_.size());
  while (path.starts_with("./")) path.remove_prefix(2);
  return path;
}

std::optional<std::size_t> KnownRecords::find_by_input(const RecordSummary& record, std::string_view base) {
  const std::span<const Item> items = run_.items;
  for (std::size_t item = by_input_.empty() ? 0 : items.size(); item < items.size(); ++item)
    by_input_.emplace(InputKey{plain_spelling(items[item].input), &items[item].within}, item);
  auto found = by_input_.find({plain_spelling(record.input), &record.within});
  if (found == by_input_.end() && !is_from_here(record.input, base)) {
    const std::string path =
        (std::filesystem::path(here_) / path_from_here(record.input, base)).lexically_normal();
    found = by_input_.find({plain_spelling(path), &record.within});
  }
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
  return found == by_name_.end() || items[found->second].holds != Holds::one_sample
             ? std::nullopt
             : std::optional(found->second);
}

void KnownRecords::add_record(const LedgerFile& file, std::string_view line, RecordSummary record,
                              bool refuse_conflicts) {
  const LedgerLine parts(line);
  const bool is_claim = parts.stamp == kClaimStamp;
  std::vector<std::string>& held = record.paths.empty() ? record.older_paths : record.paths;

  if (const std::optional<std::size_t> index =
          held.empty() ? std::nullopt : find_by_path(record.first_output())) {
    expected_ = *index + 1;
    if (parts.files != kNothingWritten) on_record_[*index] = true;
    if (!is_same_input(run_.items[*index], record, parts.base)) {
      own_[*index] = {};
      if (refuse_conflicts) refuse_conflict(file, record, run_.items[*index]);
    } else if (!is_claim) {
      own_[*index] = line;
    }
    return;
  }
  // Two images of one annotation file may share a name, and a shard cannot see the other one's item.
  const bool may_have_namesake = run_.scope != kWholeScope && !record.within.image.empty();
  bool is_own = false;
  if (const auto index = find_by_input(record, parts.base);
      index && is_same_input(run_.items[*index], record, parts.base)) {
    // A merge's item has no name if it failed.
    is_own = record.paths.empty() && (held.empty() || run_.items[*index].name.empty());
    if (is_own) own_[*index] = line;
    if (!is_own && !is_claim && !may_have_namesake && record.first_member.empty())
      other_names_.emplace_back(*index, held.front());
  }
  if (refuse_conflicts && !is_claim && run_.check_other) run_.check_other(record);
  // An archive is replaced whole, so no record of its members outlasts a run that does not repeat it.
  if (!record.first_member.empty()) return;
  if (run_.scope != kWholeScope || (file.scope != kWholeScope && file.is_live)) return;
  others_.push_back({line, std::move(record.input), std::move(record.within),
                     held.empty() ? "" : std::move(held.front()), record.ok, is_claim, is_own,
                     file.journal != 0 || file.scope != kWholeScope});
}

void KnownRecords::refuse_conflict(const LedgerFile& file, const RecordSummary& record,
                                   const Item& item) const {
  const std::string path = run_.folder + record.held_paths().front();
  std::string other = record.label();
  if (other == item.label()) other += " of another working folder";
  require<SettingError>(!file.is_live, "another run is writing {} from {}, not from {}", path, other,
                        item.label());
  require<SettingError>(run_.overwrite || !status_of(path),
                        "{} came from {}, not from {}; `overwrite` replaces it", path, other, item.label());
}

void KnownRecords::warn_of_second_outputs(Warnings& warnings) const {
  std::unordered_set<std::size_t> warned;
  for (const auto& [index, path] : other_names_) {
    const Item& item = run_.items[index];
    if (on_record_[index] || item.name.empty() || !status_of(run_.folder + path) ||
        !warned.insert(index).second)
      continue;
    warn(warnings,
         "{} already has the output {}{}, and now gets a second, {}{}{}; to keep its name, give every run "
         "the same {}",
         item.label(), run_.folder, path, run_.folder, item.name, run_.first_suffix,
         item.within.image.empty() ? message("`root` and `keep-extension`") : message("`keep-extension`"));
  }
}

std::vector<const KnownRecords::Other*> KnownRecords::latest_others() const {
  // Going backwards, this holds each path that a later line is about. After a mere claim, an older record of
  // the claimant's own input still holds; one of another input does not, since its output may have been
  // replaced.
  std::unordered_map<std::string_view, const Other*> claimants;
  std::unordered_set<InputKey, InputKeyHash> recorded_later;
  std::vector<const Other*> latest;
  for (std::size_t index = others_.size(); index > 0; --index) {
    const Other& other = others_[index - 1];
    bool holds = true;
    if (other.path.empty()) {
      holds = !recorded_later.contains({other.input, &other.within});
    } else if (const auto later = claimants.find(other.path); later != claimants.end()) {
      holds = later->second != nullptr && later->second->input == other.input;
    }
    if (holds && !other.is_claim && !other.is_own) latest.push_back(&other);
    if (!other.may_supersede) continue;
    claimants[other.path] = holds && other.is_claim ? &other : nullptr;
    if (!other.is_claim) recorded_later.insert({other.input, &other.within});
  }
  std::reverse(latest.begin(), latest.end());
  return latest;
}

std::vector<const KnownRecords::Other*> KnownRecords::others() const {
  ExistingFiles outputs(run_.folder);
  std::optional<PathsRead> read_again;
  std::vector<const Other*> others = latest_others();
  std::erase_if(others, [&](const Other* other) {
    if (!other->path.empty() && outputs.contains(other->path)) return false;
    if (other->ok) return true;
    // A kill while several files were being replaced may have left any of them.
    const LedgerLine parts(other->line);
    const RecordSummary record = parts.summary().value_or(RecordSummary{});
    for (const std::string& path : record.older_paths) {
      if (status_of(run_.folder + path)) return false;
    }
    const std::string_view base = parts.base;
    const std::string input = path_from_here(other->input, base);
    std::error_code absent;
    if (!std::filesystem::exists(std::filesystem::symlink_status(input, absent))) return true;
    if (!read_again) read_again.emplace(run_.items);
    return read_again->contains(is_from_here(other->input, base) ? other->input : input);
  });
  return others;
}

}  // namespace tensorprep
