#include "lib/sinks/ledger_files.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>

#include "lib/files/atomic_file.hpp"
#include "lib/files/paths.hpp"
#include "lib/files/walk_folder.hpp"
#include "lib/sinks/stored_settings.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

bool is_locked(const std::string& path) {
  const Descriptor file = open_to_read(path);
  return file && ::flock(file.get(), LOCK_SH | LOCK_NB) != 0;
}

std::string lock_path(const std::string& folder) { return state_folder(folder) + "lock"; }

/// A power cut can leave a file short or full of zeros. A journal may end anywhere, once it has its header.
bool is_damaged(const LedgerFile& file) {
  const std::string_view text = file.content.text();
  if (file.path.ends_with(".jsonl")) return text.empty() || text.starts_with('\0');
  if (!text.starts_with("{\"manifest\":") || text.find('\n') == std::string_view::npos) return true;
  return file.journal == 0 && (!text.ends_with('\n') || has_zero_fill(file.content));
}

void add_ledger_file(const std::string& path, std::string_view scope, std::uint64_t journal,
                     std::vector<LedgerFile>& files) {
  const std::optional<std::string> fault = input_fault_of([&] {
    LedgerFile& file = files.emplace_back(
        LedgerFile{path, std::string(scope), journal, journal != 0 && is_locked(run_lock_path(path)),
                   status_of(path).value_or(FileStatus{}), MappedFile(path)});
    file.is_damaged = is_damaged(file);
  });
  // Where locks do not reach across machines, a shard may have ended and removed its journal meanwhile.
  if (fault && status_of(path)) fail<SystemError>("cannot read {}: {}", path, *fault);
}

}  // namespace

std::string scope_of(const std::optional<Shard>& shard) {
  return shard ? fmt::format("{}.{}-of-{}", kWholeScope, shard->index, shard->count)
               : std::string(kWholeScope);
}

std::optional<Shard> shard_of(std::string_view scope) {
  std::string_view rest = scope;
  take_until(rest, '.');
  const std::optional<std::int64_t> index = parse_integer(take_until(rest, '-'));
  take_until(rest, '-');
  const std::optional<std::int64_t> count = parse_integer(rest);
  if (!index || !count || *index < 0 || *index >= *count) return std::nullopt;
  const Shard shard{static_cast<std::size_t>(*index), static_cast<std::size_t>(*count)};
  return scope_of(shard) == scope ? std::optional(shard) : std::nullopt;
}

std::string run_lock_path(std::string_view journal_path) {
  return fmt::format("{}.lock", without_extension(journal_path));
}

std::string read_mark(const std::string& path) {
  std::string content;
  input_fault_of([&] { content = read_file(path).text(); });
  return content;
}

bool has_zero_fill(const MappedFile& file) {
  for (std::size_t at = 0; at < file.text().size(); at += kBytesInMemory) {
    if (file.text().substr(at, kBytesInMemory).find('\0') != std::string_view::npos) return true;
    if (file.text().size() > kBytesInMemory) file.release();
  }
  return false;
}

LedgerLine::LedgerLine(std::string_view line) {
  if (!line.starts_with('{')) {
    stamp = take_until(line, '\t');
    files = take_until(line, '\t');
    base = take_until(line, '\t');
  }
  record = trimmed(line);
}

std::optional<RecordSummary> LedgerLine::summary() const {
  std::optional<RecordSummary> found = read_record(record);
  for (std::string_view rest = files; found && !found->ok && stamp != kClaimStamp && !rest.empty();)
    found->older_paths.push_back(from_hex(take_until(rest, ',')));
  return found;
}

std::optional<std::uint64_t> LedgerLine::size_of_file(std::size_t index) const {
  // A quotation mark within a record's texts is escaped, so only the record's own key can match.
  if (record.find(R"("status":"ok")") == std::string_view::npos) return std::nullopt;
  std::string_view rest = files;
  for (; index != 0; --index) take_until(rest, ',');
  return parse_integer(take_until(rest, ','));
}

std::string_view LedgerFile::header() const {
  return trimmed(content.text().substr(0, content.text().find('\n')));
}

const std::string& LedgerFile::comparable_header() const {
  if (comparable.empty()) comparable = tensorprep::comparable_header(header());
  return comparable;
}

void LedgerFile::for_each_line(const std::function<void(std::string_view)>& visit) const {
  std::string_view text = content.text().substr(0, content.text().rfind('\n') + 1);
  take_until(text, '\n');
  for (std::size_t left_at_release = text.size(); !text.empty();) {
    visit(take_until(text, '\n'));
    if (left_at_release - text.size() < kBytesInMemory) continue;
    left_at_release = text.size();
    content.release();
  }
}

std::vector<LedgerFile> list_ledger_files(const std::string& folder, std::string_view only_shard) {
  std::vector<LedgerFile> files;
  list_folder(state_folder(folder), [&](std::string_view name, int /*type*/) {
    const bool is_journal = name.ends_with(".journal") && !extension_of(without_extension(name)).empty();
    if (!is_journal && !name.ends_with(".state")) return;
    const std::string_view stem = without_extension(name);
    const std::string_view scope = is_journal ? without_extension(stem) : stem;
    if (!only_shard.empty() && scope != only_shard && scope != kWholeScope) return;
    add_ledger_file(state_folder(folder).append(name), scope,
                    is_journal ? parse_integer(extension_of(stem).substr(1)).value_or(1) : 0, files);
  });
  // A folder that was copied without its hidden files, or whose state is damaged, still has its records.
  const bool has_whole_state = std::ranges::any_of(files, [](const LedgerFile& file) {
    return file.scope == kWholeScope && file.journal == 0 && !file.is_damaged;
  });
  if (!has_whole_state) add_ledger_file(manifest_path(folder, kWholeScope), kWholeScope, 0, files);
  std::sort(files.begin(), files.end(), [](const LedgerFile& a, const LedgerFile& b) {
    return std::tie(a.scope, a.journal) < std::tie(b.scope, b.journal);
  });
  return files;
}

std::vector<std::string> recorded_stack_files(const std::string& stack) {
  const std::string manifest = stack + ".jsonl";
  const std::optional<FileStatus> status = status_of(manifest);
  if (!status || status->is_folder || status->is_special) return {};
  std::vector<std::string> paths;
  input_fault_of([&] {
    // Every row of a stack is in the same files, so the first record that has any will do.
    const MappedFile content(manifest);
    for (std::string_view rest = content.text(); paths.empty() && !rest.empty();)
      paths = read_record(take_until(rest, '\n')).value_or(RecordSummary{}).paths;
  });
  for (std::string& path : paths) path.insert(0, stack, 0, stack.rfind('/') + 1);
  return paths;
}

Descriptor lock_folder(const std::string& folder) {
  create_folder(folder);
  create_folder(state_folder(folder));
  const std::string path = lock_path(folder);
  Descriptor lock(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!lock) fail_writing(path);
  if (TEMP_FAILURE_RETRY(::flock(lock.get(), LOCK_EX)) != 0) {
    fail<SystemError>("cannot lock {}: {}; a folder of results needs a file system that offers flock", path,
                      last_error());
  }
  return lock;
}

Descriptor lock_folder_to_read(const std::string& folder) {
  Descriptor lock = open_to_read(lock_path(folder));
  if (lock) TEMP_FAILURE_RETRY(::flock(lock.get(), LOCK_SH));
  return lock;
}

}  // namespace tensorprep
