#include "lib/batch/ledger_files.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <filesystem>

#include "lib/batch/destination.hpp"
#include "lib/io/file/atomic_file.hpp"
#include "lib/io/text/text.hpp"

namespace tensorprep {
namespace {

namespace fs = std::filesystem;

bool is_locked(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  return file && ::flock(file.get(), LOCK_SH | LOCK_NB) != 0;
}

std::string lock_path(const std::string& folder) { return folder + ".tensorprep/lock"; }

LedgerFile open_ledger_file(const std::string& path, std::string_view scope, std::uint64_t journal) {
  try {
    return {path,
            std::string(scope),
            journal,
            journal != 0 && is_locked(path),
            status_of(path).value_or(FileStatus{}),
            MappedFile(path)};
  } catch (const Error& error) {
    fail<SystemError>("cannot read {}: {}", path, error.what());
  }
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
  for (std::string_view rest = files; found && !found->ok && !rest.empty();)
    found->older_paths.push_back(from_hex(take_until(rest, ',')));
  return found;
}

std::string_view LedgerFile::header() const {
  return trimmed(content.text().substr(0, content.text().find('\n')));
}

void LedgerFile::for_each_line(const std::function<void(std::string_view)>& visit) const {
  std::string_view text = content.text().substr(0, content.text().rfind('\n') + 1);
  take_until(text, '\n');
  for (std::size_t count = 1; !text.empty(); ++count) {
    visit(take_until(text, '\n'));
    if (count % kLinesInMemory == 0) content.release();
  }
}

std::vector<LedgerFile> list_ledger_files(const std::string& folder) {
  std::vector<LedgerFile> files;
  bool has_whole_state = false;
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder + ".tensorprep", absent)) {
    const std::string name = entry.path().filename();
    const std::string_view stem = without_extension(name);
    if (name.ends_with(".state")) {
      files.push_back(open_ledger_file(entry.path(), stem, 0));
      has_whole_state |= stem == kWholeScope;
    } else if (name.ends_with(".journal") && !extension_of(stem).empty()) {
      files.push_back(open_ledger_file(entry.path(), without_extension(stem),
                                       parse_integer(extension_of(stem).substr(1)).value_or(1)));
    }
  }
  // A folder that was copied without its hidden files still has its records.
  const std::string manifest = manifest_path(folder, kWholeScope);
  if (!has_whole_state && status_of(manifest)) files.push_back(open_ledger_file(manifest, kWholeScope, 0));
  std::sort(files.begin(), files.end(), [](const LedgerFile& a, const LedgerFile& b) {
    return std::tie(a.scope, a.journal) < std::tie(b.scope, b.journal);
  });
  return files;
}

Descriptor lock_folder(const std::string& folder) {
  create_folder(folder);
  create_folder(folder + ".tensorprep");
  const std::string path = lock_path(folder);
  Descriptor lock(::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666));
  if (!lock || TEMP_FAILURE_RETRY(::flock(lock.get(), LOCK_EX)) != 0) fail_writing(path);
  return lock;
}

Descriptor lock_folder_to_read(const std::string& folder) {
  Descriptor lock(::open(lock_path(folder).c_str(), O_RDONLY | O_CLOEXEC));
  if (lock) TEMP_FAILURE_RETRY(::flock(lock.get(), LOCK_SH));
  return lock;
}

}  // namespace tensorprep
