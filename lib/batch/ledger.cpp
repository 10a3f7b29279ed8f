#include "lib/batch/ledger.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>

#include "lib/io/file/atomic_file.hpp"

namespace tensorprep {
namespace {

constexpr std::size_t kJournalBufferBytes = std::size_t{1} << 20;

bool has_surviving_output(const LedgerFile& file, const std::string& folder) {
  // A file of that name that is not one of ours, or is from a later release, is not ours to drop.
  bool found = !file.header().starts_with("{\"manifest\":1,") && file.journal == 0 && !file.header().empty();
  file.for_each_line([&](std::string_view line) {
    const std::optional<RecordSummary> record = found ? std::nullopt : read_record(LedgerLine(line).record);
    if (record && !record->paths.empty()) found = status_of(folder + record->paths.front()).has_value();
  });
  return found;
}

/// Writes `part` of each line, letting go of the mapped files' pages as it goes.
template <class Part>
void write_lines(AtomicFile& file, std::string_view header, std::span<const std::string_view> lines,
                 std::span<const LedgerFile> sources, const Part& part) {
  constexpr std::size_t kLinesInMemory = 1 << 17;
  file.write(header);
  file.write("\n");
  for (std::size_t index = 0; index < lines.size(); ++index) {
    file.write(part(lines[index]));
    file.write("\n");
    if ((index + 1) % kLinesInMemory != 0) continue;
    for (const LedgerFile& source : sources) source.content.release();
  }
}

}  // namespace

Ledger::Ledger(RunClaim run) : run_(std::move(run)) {
  const Descriptor lock = run_.only_look ? Descriptor() : lock_folder(run_.folder);
  remove_other_settings();
  read_folder(true);
  if (run_.only_look) return;
  const auto was_killed = [&](const LedgerFile& file) { return file.journal != 0 && !file.is_live; };
  if (std::any_of(files_.begin(), files_.end(), was_killed)) remove_abandoned_files(run_.folder);
  // A shard's manifest is the sign that it is done.
  if (run_.scope != kWholeScope) ::unlink(manifest_path(run_.folder, run_.scope).c_str());
  start_journal();
}

void Ledger::remove_other_settings() {
  const std::string settings = without_shard(run_.header);
  std::vector<LedgerFile> stale = list_ledger_files(run_.folder);
  std::erase_if(stale, [&](const LedgerFile& file) { return without_shard(file.header()) == settings; });
  for (const LedgerFile& file : stale) {
    require<UsageError>(!file.is_live, "another run is writing to {} with other settings", run_.folder);
    require<UsageError>(run_.overwrite || !has_surviving_output(file, run_.folder),
                        "{} holds results of other settings; --overwrite replaces them", run_.folder);
  }
  if (run_.only_look) return;
  for (const LedgerFile& file : stale) {
    if (file.journal == 0) ::unlink(manifest_path(run_.folder, file.scope).c_str());
    if (file.journal != 0) remove_abandoned_files(run_.folder);
    ::unlink(file.path.c_str());
  }
}

void Ledger::read_folder(bool starting) {
  known_.emplace(run_);
  files_ = list_ledger_files(run_.folder);
  // Shards do not read each other's records: each has checked the names of the whole run.
  std::erase_if(files_, [&](const LedgerFile& file) {
    return file.path == journal_path_ || without_shard(file.header()) != without_shard(run_.header) ||
           (file.scope != run_.scope && file.scope != kWholeScope && run_.scope != kWholeScope);
  });
  for (const LedgerFile& file : files_) known_->add(file, starting);
}

void Ledger::start_journal() {
  std::uint64_t number = 1;
  for (const LedgerFile& file : files_) number = std::max(number, file.journal + 1);
  journal_path_ = fmt::format("{}.tensorprep/{}.{}.journal", run_.folder, run_.scope, number);
  journal_ = Descriptor(::open(journal_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!journal_ || ::flock(journal_.get(), LOCK_EX | LOCK_NB) != 0) fail_writing(journal_path_);
  unwritten_ = run_.header + '\n';
  for (std::size_t index = 0; index < run_.items.size(); ++index) {
    const Item& item = run_.items[index];
    if (!known_->line_of(index).empty() || item.name.empty()) continue;
    unwritten_.append(kClaimStamp)
        .append("\t\t")
        .append(claim_record(item, item.name + run_.first_suffix))
        .push_back('\n');
    ++claims_;
    if (unwritten_.size() > kJournalBufferBytes) flush();
  }
  flush();
}

void Ledger::append(std::size_t item, std::string_view stamp, std::string_view sizes,
                    std::string_view record) {
  unwritten_.append(stamp).append("\t").append(sizes).append("\t").append(record).push_back('\n');
  appended_.push_back(item);
}

void Ledger::flush() { write_all(journal_.get(), std::exchange(unwritten_, {}), journal_path_); }

bool Ledger::folder_changed() const {
  std::vector<LedgerFile> now = list_ledger_files(run_.folder);
  std::erase_if(now, [&](const LedgerFile& file) { return file.path == journal_path_; });
  return !std::equal(now.begin(), now.end(), files_.begin(), files_.end(),
                     [](const LedgerFile& a, const LedgerFile& b) {
                       return a.status == b.status && a.is_live == b.is_live;
                     });
}

/// In the run's order; with other runs' records among them, by input, so that it does not matter which ran
/// first.
std::vector<std::string_view> Ledger::ordered_lines() const {
  const std::vector<KnownRecords::Other> others = known_->others();
  std::vector<std::pair<std::string_view, std::string_view>> entries;
  entries.reserve(others.size() + run_.items.size());
  for (const KnownRecords::Other& other : others) entries.emplace_back(other.input, other.line);
  for (std::size_t index = 0; index < run_.items.size(); ++index) {
    if (!known_->line_of(index).empty())
      entries.emplace_back(run_.items[index].input, known_->line_of(index));
  }
  if (!others.empty()) {
    std::stable_sort(entries.begin(), entries.end(),
                     [](const auto& a, const auto& b) { return a.first < b.first; });
  }
  std::vector<std::string_view> lines(entries.size());
  std::transform(entries.begin(), entries.end(), lines.begin(),
                 [](const auto& entry) { return entry.second; });
  return lines;
}

void Ledger::close(bool write_manifest) {
  flush();
  const Descriptor lock = lock_folder(run_.folder);
  if (folder_changed()) read_folder(false);
  files_.push_back({journal_path_, run_.scope, 1, false, {}, MappedFile(journal_path_)});
  std::size_t line_number = 0;
  files_.back().for_each_line([&](std::string_view line) {
    if (line_number >= claims_) known_->set(appended_.at(line_number - claims_), line);
    ++line_number;
  });

  const std::vector<std::string_view> lines = ordered_lines();
  AtomicFile state(state_path(run_.folder, run_.scope));
  write_lines(state, run_.header, lines, files_, std::identity());
  state.commit();
  if (write_manifest) {
    AtomicFile manifest(manifest_path(run_.folder, run_.scope));
    write_lines(manifest, run_.header, lines, files_,
                [](std::string_view line) { return LedgerLine(line).record; });
    manifest.commit();
  }
  for (const LedgerFile& file : files_) {
    if (file.journal != 0 && !file.is_live && file.scope == run_.scope) ::unlink(file.path.c_str());
  }
}

}  // namespace tensorprep
