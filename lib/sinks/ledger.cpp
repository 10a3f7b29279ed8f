#include "lib/sinks/ledger.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "lib/sinks/picture_guard.hpp"
#include "lib/sinks/stored_settings.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

constexpr std::size_t kJournalBufferBytes = std::size_t{1} << 20;

/// The error in the record of `Ledger::announce`.
constexpr std::string_view kAnnouncement = "the run was stopped while it was written";

/// The comparison takes in the record's keys, since another error may end with a user's text.
bool is_announcement(std::string_view line) {
  static const std::string blank = failed_record({}, kAnnouncement, {});
  static const std::string_view after_input = std::string_view(blank).substr(blank.find("\"status\""));
  return line.ends_with(after_input);
}

std::string shards_mark_path(const std::string& folder) { return state_folder(folder) + "shards"; }

void remove_ledger_file(const LedgerFile& file) {
  if (file.journal != 0) ::unlink(run_lock_path(file.path).c_str());
  ::unlink(file.path.c_str());
}

bool has_surviving_output(const LedgerFile& file, const std::string& folder) {
  bool found = false;
  file.for_each_line([&](std::string_view line) {
    const std::optional<RecordSummary> record = found ? std::nullopt : LedgerLine(line).summary();
    if (record && !record->held_paths().empty())
      found = status_of(folder + record->held_paths().front()).has_value();
  });
  return found;
}

/// By their addresses: whether they are the file's own lines, each once and in its order.
bool are_all_lines_of(std::span<const std::string_view> lines, const LedgerFile& file) {
  const std::string_view text = file.content.text();
  const char* next = text.data() + file.header().size() + 1;
  for (const std::string_view line : lines) {
    if (line.data() != std::exchange(next, line.data() + line.size() + 1)) return false;
  }
  return next == text.data() + text.size();
}

/// A power cut can leave the file short, or keep its size and fill it with zeros.
bool is_whole_manifest(const std::string& path, std::string_view header,
                       std::span<const std::string_view> lines) {
  std::uint64_t bytes = header.size() + 1;
  for (const std::string_view line : lines) bytes += LedgerLine(line).record.size() + 1;
  return status_of(path).value_or(FileStatus{}).size == bytes &&
         !has_zero_fill(explained(path, [&] { return MappedFile(path); }));
}

/// Writes `part` of each line, of which several may be joined, letting go of the mapped files' pages as it
/// goes.
template <class Part>
void write_lines(const std::string& path, std::string_view header, std::span<const std::string_view> lines,
                 std::span<const LedgerFile> sources, const FileOwner& owner, const Part& part) {
  AtomicFile file(path, &owner);
  file.write(header);
  file.write("\n");
  std::uint64_t unreleased = 0;
  for (std::string_view joined : lines) {
    while (!joined.empty()) {
      const std::string_view line = take_until(joined, '\n');
      file.write(part(line));
      file.write("\n");
      unreleased += line.size();
      if (unreleased < kBytesInMemory) continue;
      unreleased = 0;
      for (const LedgerFile& source : sources) source.content.release();
    }
  }
  file.commit();
}

}  // namespace

Ledger::Ledger(RunClaim run, const std::function<void(const Warning&)>& remark)
    : run_(std::move(run)), comparable_header_(comparable_header(run_.header)) {
  const bool is_dry_run = run_.kind == RunClaim::Kind::dry_run;
  const bool guards_pictures = run_.writes_pictures && !run_.overwrite && is_folder(run_.folder);
  const Descriptor lock = is_dry_run ? lock_folder_to_read(run_.folder) : lock_folder(run_.folder);
  std::error_code unknown;
  run_.base =
      to_hex(std::filesystem::relative(".", std::filesystem::absolute(run_.folder), unknown).string());
  const std::vector<LedgerFile> files = list_files();
  const std::vector<LedgerFile> unusable = unusable_files(files);
  refuse_other_settings(unusable);
  read_folder(files_to_read(files), true);
  require<SettingError>(!run_.must_be_alone || std::ranges::none_of(files_, &LedgerFile::is_live),
                        "another run is writing to {}, and runs with `pack` do not add up", run_.folder);
  if (std::ranges::count(run_.items, Holds::frames, &Item::holds) != 0) known_->index_others();
  if (guards_pictures) refuse_to_replace_pictures(run_, *known_);

  Warnings remarks;
  for (const LedgerFile& file : unusable) {
    if (file.is_damaged && file.journal == 0)
      hint(remarks, "{} is damaged, so `resume` redoes the outputs that it recorded", file.path);
  }
  known_->warn_of_second_outputs(remarks);
  for (const Warning& warning : remarks) remark(warning);
  if (is_dry_run) return;

  clear_ended_runs(unusable);
  // A shard's manifest is the sign that it is done.
  if (run_.scope != kWholeScope) ::unlink(manifest_path(run_.folder, run_.scope).c_str());
  ::unlink(merged_mark_path(run_.folder).c_str());
  const bool were_shards_checked = are_shards_checked();
  if (!were_shards_checked) ::unlink(shards_mark_path(run_.folder).c_str());
  adopt_ended_shards();
  start_journal();
  if (!were_shards_checked) mark_shards_as_checked();
}

/// Once one shard has found that all other shards' files are of its own run, the rest need not open them,
/// which would take time in the square of their number. Any other run removes the mark.
bool Ledger::are_shards_checked() const {
  return run_.scope != kWholeScope &&
         read_mark(shards_mark_path(run_.folder)) == sharded_run(comparable_header_);
}

void Ledger::mark_shards_as_checked() const {
  const auto is_of_another_run = [&](const LedgerFile& file) {
    return file.scope != kWholeScope &&
           sharded_run(file.comparable_header()) != sharded_run(comparable_header_);
  };
  if (run_.scope != kWholeScope && std::ranges::none_of(files_, is_of_another_run))
    write_file(shards_mark_path(run_.folder), sharded_run(comparable_header_), &owner_);
}

std::vector<LedgerFile> Ledger::list_files() const {
  return list_ledger_files(run_.folder, are_shards_checked() ? std::string_view(run_.scope) : "");
}

/// Those of other settings, and damaged ones. A shard leaves alone what looks damaged in another scope: where
/// locks do not reach across machines, that may be a journal whose first line is still on its way.
std::vector<LedgerFile> Ledger::unusable_files(std::span<const LedgerFile> files) const {
  const std::string settings = without_shard(comparable_header_);
  std::vector<LedgerFile> unusable;
  for (const LedgerFile& file : files) {
    const bool is_in_reach = run_.scope == kWholeScope || file.scope == run_.scope;
    if (file.is_damaged ? is_in_reach && !file.is_live : without_shard(file.comparable_header()) != settings)
      unusable.push_back(file);
  }
  return unusable;
}

void Ledger::refuse_other_settings(std::span<const LedgerFile> files) const {
  for (const LedgerFile& file : files) {
    if (file.is_damaged) continue;
    const auto difference = [&] { return settings_difference(file.header(), run_.header); };
    if (file.is_live)
      fail<SettingError>("another run is writing to {} with other settings ({})", run_.folder, difference());
    if (run_.overwrite) continue;
    require<SettingError>(is_manifest_header(file.header()),
                          "{} is not tensorprep's, or is from a later release; `overwrite` replaces it",
                          file.path);
    if (has_surviving_output(file, run_.folder))
      fail<SettingError>("{} holds results of other settings ({}); `overwrite` replaces them", run_.folder,
                         difference());
  }
}

/// Removes the unusable files, and the temporary files of the runs whose journals this one will remove or
/// adopt. Those of a run that only looks dead from this machine, such as a sibling shard, are never among
/// them.
void Ledger::clear_ended_runs(std::span<const LedgerFile> unusable) const {
  std::set<std::string, std::less<>> owners;
  for (const LedgerFile& file : unusable) {
    if (file.journal != 0) owners.insert(file.owner_name());
  }
  for (const LedgerFile& file : files_) {
    if (file.journal != 0 && !file.is_live && (file.scope == run_.scope || adopts(file)))
      owners.insert(file.owner_name());
  }
  // Release 1.0 did not name the owners of its temporary files, so a shard cannot know which of those are its
  // own.
  if (run_.scope == kWholeScope && (!owners.empty() || run_.kind == RunClaim::Kind::merge)) owners.insert("");
  if (!owners.empty())
    remove_abandoned_files(run_.folder, [&](std::string_view owner) { return owners.contains(owner); });
  for (const LedgerFile& file : unusable) {
    if (file.journal == 0 && !file.is_damaged) ::unlink(manifest_path(run_.folder, file.scope).c_str());
    remove_ledger_file(file);
  }
}

void Ledger::read_folder(std::vector<LedgerFile> files, bool starting) {
  known_.emplace(run_);
  files_ = std::move(files);
  for (const LedgerFile& file : files_) known_->add(file, starting);
}

std::vector<LedgerFile> Ledger::files_to_read(std::vector<LedgerFile> files) const {
  std::erase_if(files, [&](const LedgerFile& file) {
    // The shards of one run do not read each other's records: each has checked the names of the whole run.
    const bool is_sibling = file.scope != run_.scope && file.scope != kWholeScope &&
                            sharded_run(file.comparable_header()) == sharded_run(comparable_header_);
    return file.path == journal_path_ || is_sibling || file.is_damaged ||
           without_shard(file.comparable_header()) != without_shard(comparable_header_);
  });
  return files;
}

std::string Ledger::next_journal_path(std::string_view scope) {
  std::string path;
  do {
    path = fmt::format("{}{}.{}.journal", state_folder(run_.folder), scope, ++last_journal_);
  } while (status_of(path));
  return path;
}

bool Ledger::adopts(const LedgerFile& file) const {
  return file.scope != kWholeScope && !file.is_live && file.comparable_header() != comparable_header_;
}

/// What the shards of another run left becomes part of the folder's own history, so that it cannot
/// outrank this run's records, nor be taken for one of this run's shards.
void Ledger::adopt_ended_shards() {
  for (const LedgerFile& file : files_) last_journal_ = std::max(last_journal_, file.journal);
  for (LedgerFile& file : files_) {
    if (!adopts(file)) continue;
    if (run_.kind != RunClaim::Kind::merge) ::unlink(manifest_path(run_.folder, file.scope).c_str());
    if (file.journal != 0) ::unlink(run_lock_path(file.path).c_str());
    const std::string path = next_journal_path(kWholeScope);
    // If the file is gone, a sibling on another machine has just adopted it.
    if (::rename(file.path.c_str(), path.c_str()) != 0 && errno != ENOENT) fail_writing(path);
    file.path = path;
    file.scope = kWholeScope;
    file.journal = last_journal_;
  }
}

void Ledger::start_journal() {
  journal_path_ = next_journal_path(run_.scope);
  owner_ = {fmt::format("{}.{}", run_.scope, last_journal_), run_.folder,
            status_of(run_.folder).value_or(FileStatus{}).identity};
  journal_ =
      Descriptor(::open(journal_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0666));
  if (!journal_) fail_writing(journal_path_);
  const std::string lock_path = run_lock_path(journal_path_);
  alive_ = Descriptor(::open(lock_path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666));
  if (!alive_ || ::flock(alive_.get(), LOCK_EX | LOCK_NB) != 0) fail_writing(lock_path);
  unwritten_ = run_.header + '\n';
  for (std::size_t index = 0; index < run_.items.size(); ++index) {
    const Item& item = run_.items[index];
    if (!known_->line_of(index).empty() || item.name.empty() || item.holds != Holds::one_sample) continue;
    add_line(unwritten_, kClaimStamp, kNothingWritten, claim_record(item, item.name + run_.first_suffix));
    ++claims_;
    if (unwritten_.size() > kJournalBufferBytes) flush();
  }
  flush();
}

void Ledger::add_line(std::string& text, std::string_view stamp, std::string_view files,
                      std::string_view record) const {
  const std::string_view base = run_.kind == RunClaim::Kind::merge ? "" : std::string_view(run_.base);
  for (const std::string_view field : {stamp, files, base}) text.append(field).push_back('\t');
  text.append(record).push_back('\n');
}

void Ledger::announce(const Item& item, std::string_view files) const {
  std::string line;
  add_line(line, "", files, failed_record(item, kAnnouncement, {}));
  write_all(journal_.get(), line, journal_path_);
}

void Ledger::append(std::size_t item, std::string_view stamp, std::string_view files,
                    std::string_view record) {
  const std::scoped_lock lock(journal_mutex_);
  add_line(unwritten_, stamp, files, record);
  if (appended_.empty() || appended_.back().first != item) appended_.emplace_back(item, 0);
  ++appended_.back().second;
}

void Ledger::flush() {
  const std::scoped_lock lock(journal_mutex_);
  write_all(journal_.get(), std::exchange(unwritten_, {}), journal_path_);
}

/// In the run's order; with other runs' records among them, by input, so that it does not matter which ran
/// first.
std::vector<std::string_view> Ledger::ordered_lines(const Obsolete& is_obsolete) const {
  std::vector<const KnownRecords::Other*> others = known_->others();
  if (is_obsolete)
    std::erase_if(others, [&](const KnownRecords::Other* other) { return is_obsolete(*other); });
  std::vector<std::pair<std::string_view, std::string_view>> entries;
  entries.reserve(others.size() + run_.items.size());
  for (const KnownRecords::Other* other : others) entries.emplace_back(other->input, other->line);
  for (std::size_t index = 0; index < run_.items.size(); ++index) {
    if (!known_->line_of(index).empty())
      entries.emplace_back(run_.items[index].input, known_->line_of(index));
    for (const std::string_view joined : known_->lines_of_stream(index))
      entries.emplace_back(run_.items[index].input, joined);
  }
  if (!others.empty()) {
    // The others are nearly always in order already, and there may be a thousand times as many of them.
    const auto by_input = [](const auto& a, const auto& b) { return a.first < b.first; };
    const auto unsorted = std::is_sorted_until(entries.begin(), entries.end(), by_input);
    std::stable_sort(unsorted, entries.end(), by_input);
    std::inplace_merge(entries.begin(), unsorted, entries.end(), by_input);
  }
  std::vector<std::string_view> lines(entries.size());
  std::transform(entries.begin(), entries.end(), lines.begin(),
                 [](const auto& entry) { return entry.second; });
  return lines;
}

void Ledger::withdraw() {
  const Descriptor lock = lock_folder(run_.folder);
  alive_ = Descriptor();
  journal_ = Descriptor();
  ::unlink(run_lock_path(journal_path_).c_str());
  ::unlink(journal_path_.c_str());
}

void Ledger::close(bool write_manifest, const Obsolete& is_obsolete) {
  flush();
  owner_.check_folder();
  const Descriptor lock = lock_folder(run_.folder);
  std::vector<LedgerFile> now = files_to_read(list_files());
  // Adopting a file changes its ctime, so the rest of its status must do.
  const auto is_unchanged = [](const LedgerFile& a, const LedgerFile& b) {
    return a.status.identity == b.status.identity && a.status.size == b.status.size &&
           a.status.modified == b.status.modified && a.is_live == b.is_live;
  };
  if (!std::ranges::equal(now, files_, is_unchanged)) read_folder(std::move(now), false);
  require<SystemError>(status_of(journal_path_).has_value(), "{} was removed during the run", journal_path_);
  files_.push_back({journal_path_, run_.scope, 1, false, {}, MappedFile(journal_path_)});
  std::size_t line_number = 0;
  std::size_t next = 0;
  files_.back().for_each_line([&](std::string_view line) {
    // An announcement is not in `appended_`, and its item's own line follows.
    if (is_announcement(line)) return;
    if (line_number++ < claims_) return;
    auto& [item, lines_left] = appended_.at(next);
    known_->set(item, line);
    if (--lines_left == 0) ++next;
  });

  const std::vector<std::string_view> lines = ordered_lines(is_obsolete);
  // A resume that found everything done has nothing to write.
  const LedgerFile& oldest = files_.front();
  const bool unchanged = files_.size() == 2 && oldest.path == state_path(run_.folder, run_.scope) &&
                         are_all_lines_of(lines, oldest);
  if (!unchanged)
    write_lines(state_path(run_.folder, run_.scope), run_.header, lines, files_, owner_, std::identity());
  const std::string manifest = manifest_path(run_.folder, run_.scope);
  if (!write_manifest) {
    ::unlink(manifest.c_str());  // An older one would now be false.
  } else if (!unchanged || !is_whole_manifest(manifest, run_.header, lines)) {
    write_lines(manifest, run_.header, lines, files_, owner_,
                [](std::string_view line) { return LedgerLine(line).record; });
  }
  alive_ = Descriptor();  // NFS keeps a file that is removed while open, under a hidden name.
  journal_ = Descriptor();
  for (const LedgerFile& file : files_) {
    if (file.journal != 0 && !file.is_live && file.scope == run_.scope) remove_ledger_file(file);
  }
}

}  // namespace tensorprep
