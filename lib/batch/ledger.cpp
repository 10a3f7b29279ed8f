#include "lib/batch/ledger.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <filesystem>

#include "lib/io/file/atomic_file.hpp"
#include "lib/io/text/text.hpp"

namespace tensorprep {
namespace {

constexpr std::size_t kJournalBufferBytes = std::size_t{1} << 20;

bool has_surviving_output(const LedgerFile& file, const std::string& folder) {
  // A file of that name that is not one of ours, or is from a later release, is not ours to drop.
  bool found = !is_manifest_header(file.header()) && file.journal == 0 && !file.header().empty();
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

std::uint64_t manifest_bytes(std::string_view header, std::span<const std::string_view> lines) {
  std::uint64_t bytes = header.size() + 1;
  for (const std::string_view line : lines) bytes += LedgerLine(line).record.size() + 1;
  return bytes;
}

/// Writes `part` of each line, letting go of the mapped files' pages as it goes.
template <class Part>
void write_lines(const std::string& path, std::string_view header, std::span<const std::string_view> lines,
                 std::span<const LedgerFile> sources, const Part& part) {
  AtomicFile file(path);
  file.write(header);
  file.write("\n");
  for (std::size_t index = 0; index < lines.size(); ++index) {
    file.write(part(lines[index]));
    file.write("\n");
    if ((index + 1) % kLinesInMemory != 0) continue;
    for (const LedgerFile& source : sources) source.content.release();
  }
  file.commit();
}

}  // namespace

Ledger::Ledger(RunClaim run) : run_(std::move(run)) {
  const Descriptor lock =
      run_.kind == RunClaim::Kind::dry_run ? lock_folder_to_read(run_.folder) : lock_folder(run_.folder);
  std::error_code unknown;
  run_.base =
      to_hex(std::filesystem::relative(".", std::filesystem::absolute(run_.folder), unknown).string());
  remove_other_settings();
  read_folder(true);
  if (run_.kind == RunClaim::Kind::dry_run) return;
  const auto was_killed = [&](const LedgerFile& file) { return file.journal != 0 && !file.is_live; };
  if (std::any_of(files_.begin(), files_.end(), was_killed)) remove_abandoned_files(run_.folder);
  // A shard's manifest is the sign that it is done.
  if (run_.scope != kWholeScope) ::unlink(manifest_path(run_.folder, run_.scope).c_str());
  ::unlink(merged_mark_path(run_.folder).c_str());
  adopt_ended_shards();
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
  if (run_.kind == RunClaim::Kind::dry_run) return;
  for (const LedgerFile& file : stale) {
    if (file.journal == 0) ::unlink(manifest_path(run_.folder, file.scope).c_str());
    if (file.journal != 0) remove_abandoned_files(run_.folder);
    ::unlink(file.path.c_str());
  }
}

void Ledger::read_folder(bool starting) {
  known_.emplace(run_);
  files_ = files_to_read();
  for (const LedgerFile& file : files_) known_->add(file, starting);
}

std::vector<LedgerFile> Ledger::files_to_read() const {
  std::vector<LedgerFile> files = list_ledger_files(run_.folder);
  std::erase_if(files, [&](const LedgerFile& file) {
    // The shards of one run do not read each other's records: each has checked the names of the whole run.
    const bool is_sibling = file.scope != run_.scope && file.scope != kWholeScope &&
                            sharded_run(file.header()) == sharded_run(run_.header);
    return file.path == journal_path_ || is_sibling ||
           without_shard(file.header()) != without_shard(run_.header);
  });
  return files;
}

std::string Ledger::next_journal_path(std::string_view scope) {
  for (const LedgerFile& file : files_) last_journal_ = std::max(last_journal_, file.journal);
  return fmt::format("{}.tensorprep/{}.{}.journal", run_.folder, scope, ++last_journal_);
}

/// What the shards of another run left becomes part of the folder's own history, so that it cannot
/// outrank this run's records, nor be taken for one of this run's shards.
void Ledger::adopt_ended_shards() {
  for (LedgerFile& file : files_) {
    if (file.scope == kWholeScope || file.is_live || file.header() == run_.header) continue;
    if (run_.kind != RunClaim::Kind::merge) ::unlink(manifest_path(run_.folder, file.scope).c_str());
    const std::string path = next_journal_path(kWholeScope);
    if (::rename(file.path.c_str(), path.c_str()) != 0) fail_writing(path);
    file.path = path;
    file.scope = kWholeScope;
    file.journal = last_journal_;
  }
}

void Ledger::start_journal() {
  journal_path_ = next_journal_path(run_.scope);
  journal_ = Descriptor(::open(journal_path_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!journal_ || ::flock(journal_.get(), LOCK_EX | LOCK_NB) != 0) fail_writing(journal_path_);
  unwritten_ = run_.header + '\n';
  for (std::size_t index = 0; index < run_.items.size(); ++index) {
    const Item& item = run_.items[index];
    if (!known_->line_of(index).empty() || item.name.empty()) continue;
    add_line(kClaimStamp, "", claim_record(item, item.name + run_.first_suffix));
    ++claims_;
    if (unwritten_.size() > kJournalBufferBytes) flush();
  }
  flush();
}

void Ledger::add_line(std::string_view stamp, std::string_view files, std::string_view record) {
  const std::string_view base = run_.kind == RunClaim::Kind::merge ? "" : std::string_view(run_.base);
  for (const std::string_view field : {stamp, files, base}) unwritten_.append(field).push_back('\t');
  unwritten_.append(record).push_back('\n');
}

void Ledger::append(std::size_t item, std::string_view stamp, std::string_view files,
                    std::string_view record) {
  add_line(stamp, files, record);
  appended_.push_back(item);
}

void Ledger::flush() { write_all(journal_.get(), std::exchange(unwritten_, {}), journal_path_); }

bool Ledger::folder_changed() const {
  const std::vector<LedgerFile> now = files_to_read();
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
  // A resume that found everything done has nothing to write.
  const LedgerFile& oldest = files_.front();
  const bool unchanged = files_.size() == 2 && oldest.path == state_path(run_.folder, run_.scope) &&
                         are_all_lines_of(lines, oldest);
  if (!unchanged)
    write_lines(state_path(run_.folder, run_.scope), run_.header, lines, files_, std::identity());
  const std::string manifest = manifest_path(run_.folder, run_.scope);
  if (!write_manifest) {
    ::unlink(manifest.c_str());  // An older one would now be false.
  } else if (!unchanged ||
             status_of(manifest).value_or(FileStatus{}).size != manifest_bytes(run_.header, lines)) {
    write_lines(manifest, run_.header, lines, files_,
                [](std::string_view line) { return LedgerLine(line).record; });
  }
  for (const LedgerFile& file : files_) {
    if (file.journal != 0 && !file.is_live && file.scope == run_.scope) ::unlink(file.path.c_str());
  }
}

}  // namespace tensorprep
