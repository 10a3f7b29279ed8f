#include "lib/files/atomic_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <filesystem>
#include <random>

#include "lib/common/require.hpp"

namespace tensorprep {
namespace {

// A temporary file is named PREFIX, its owner and a dash if it has one, a hash of the final name, and SUFFIX.
constexpr std::string_view kPrefix = ".tensorprep-";
constexpr std::string_view kSuffix = ".tmp";
constexpr std::size_t kGatherBytes = std::size_t{64} << 10;

/// Whoever held the lock before may have renamed or removed the file.
bool is_still_named(const Descriptor& file, const std::string& path) {
  struct stat held {};
  struct stat named {};
  return ::fstat(file.get(), &held) == 0 && ::lstat(path.c_str(), &named) == 0 && held.st_ino == named.st_ino;
}

}  // namespace

void FileOwner::check_folder() const {
  require<SystemError>(status_of(folder).value_or(FileStatus{}).identity == folder_identity,
                       "the output folder {} was moved or removed during the run", folder);
}

AtomicFile::AtomicFile(std::string path, const FileOwner* owner) : path_(std::move(path)), owner_(owner) {
  if (owner != nullptr) {
    open_temporary(owner->name, O_TRUNC);
    return;
  }
  open_locked();
  folder_ = Descriptor(::open((path_.substr(0, path_.rfind('/') + 1) + '.').c_str(), O_PATH | O_CLOEXEC));
}

AtomicFile::~AtomicFile() {
  if (temporary_.empty()) return;
  folder_ ? ::unlinkat(folder_.get(), &temporary_[temporary_.rfind('/') + 1], 0)
          : ::unlink(temporary_.c_str());
}

void AtomicFile::open_temporary(std::string_view owner_name, int more_flags) {
  const std::string_view folder = std::string_view(path_).substr(0, path_.rfind('/') + 1);
  const std::size_t name_hash = std::hash<std::string_view>()(std::string_view(path_).substr(folder.size()));
  temporary_ = fmt::format("{}{}{}{}{:016x}{}", folder, kPrefix, owner_name, owner_name.empty() ? "" : "-",
                           name_hash, kSuffix);
  const auto open = [&] {
    return Descriptor(
        ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC | more_flags, 0666));
  };
  file_ = open();
  if (!file_ && errno == ENOENT && !folder.empty()) {
    if (owner_ != nullptr) owner_->check_folder();
    create_folder(std::string(folder));
    file_ = open();
  }
  if (!file_) report_failure();
}

void AtomicFile::open_locked() {
  do {
    open_temporary("", 0);
    if (TEMP_FAILURE_RETRY(::flock(file_.get(), LOCK_EX)) != 0) {
      // This file system has no locks, so writers keep apart by names of their own.
      ::unlink(temporary_.c_str());
      return open_temporary(fmt::format("{:08x}", std::random_device()()), O_EXCL);
    }
  } while (!is_still_named(file_, temporary_));
  lock_ = Descriptor(::fcntl(file_.get(), F_DUPFD_CLOEXEC, 0));
  if (lock_ && (::lseek(file_.get(), 0, SEEK_END) == 0 ||
                (::ftruncate(file_.get(), 0) == 0 && ::lseek(file_.get(), 0, SEEK_SET) == 0)))
    return;
  const int cause = errno;
  ::unlink(temporary_.c_str());
  errno = cause;
  report_failure();
}

void AtomicFile::report_failure() const {
  const int cause = errno;
  if (owner_ != nullptr) owner_->check_folder();
  require<SystemError>(cause != ENOENT || !folder_,
                       "cannot write {}: its folder was moved or removed during the run", path_);
  errno = cause;
  fail_writing(path_);
}

void AtomicFile::write(std::string_view bytes) {
  if (gathered_.size() + bytes.size() > kGatherBytes) write_gathered();
  if (bytes.size() > kGatherBytes) return write_all(file_.get(), bytes, path_);
  gathered_.append(bytes);
}

void AtomicFile::write_gathered() {
  write_all(file_.get(), gathered_, path_);
  gathered_.clear();
}

void AtomicFile::rewrite_start(std::string_view bytes) {
  write_gathered();
  write_at(0, bytes);
}

void AtomicFile::write_at(std::uint64_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t written =
        TEMP_FAILURE_RETRY(::pwrite(file_.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset)));
    if (written < 0) report_failure();
    bytes.remove_prefix(written);
    offset += written;
  }
}

void AtomicFile::finish() {
  if (!file_) return;
  write_gathered();
  gathered_.shrink_to_fit();
  // Network file systems report a full disk on closing.
  if (::close(file_.release()) != 0) report_failure();
}

void AtomicFile::commit() {
  finish();
  if (::rename(temporary_.c_str(), path_.c_str()) != 0) report_failure();
  temporary_.clear();
  lock_ = Descriptor();
}

void FileRange::write(std::string_view bytes) {
  if (gathered_.size() + bytes.size() > kGatherBytes) finish();
  if (bytes.size() > kGatherBytes) return file_.write_at(std::exchange(next_, next_ + bytes.size()), bytes);
  gathered_.append(bytes);
}

void FileRange::rewrite_start(std::string_view bytes) {
  finish();
  file_.write_at(start_, bytes);
}

void FileRange::finish() {
  file_.write_at(std::exchange(next_, next_ + gathered_.size()), gathered_);
  gathered_.clear();
}

void commit_together(std::deque<AtomicFile>& files, std::span<const std::string> obsolete) {
  // Whatever can fail does so before anything of the older result is removed.
  std::vector<std::string> older;
  for (AtomicFile& file : files) {
    file.finish();
    struct stat status {};
    if ((files.size() == 1 && obsolete.empty()) || ::lstat(file.path().c_str(), &status) != 0) continue;
    errno = EISDIR;
    if (S_ISDIR(status.st_mode)) fail_writing(file.path());
    if (files.size() > 1) older.push_back(file.path());
  }
  older.insert(older.end(), obsolete.begin(), obsolete.end());
  for (const std::string& path : older) ::unlink(path.c_str());
  for (std::size_t index = files.size(); index > 0; --index) files[index - 1].commit();
}

void write_file(const std::string& path, std::string_view bytes, const FileOwner* owner) {
  AtomicFile file(path, owner);
  file.write(bytes);
  file.commit();
}

void create_folder(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  errno = error.value();
  if (error) fail_writing(path);
}

void remove_abandoned_files(const std::string& folder,
                            const std::function<bool(std::string_view)>& has_ended) {
  namespace fs = std::filesystem;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, error),
       end;
       !error && entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (!name.starts_with(kPrefix) || !name.ends_with(kSuffix)) continue;
    const std::string_view rest = std::string_view(name).substr(kPrefix.size());
    const std::size_t dash = rest.rfind('-');
    if (!has_ended(dash == std::string_view::npos ? "" : rest.substr(0, dash))) continue;
    const Descriptor file(::open(entry->path().c_str(), O_WRONLY | O_NOFOLLOW | O_CLOEXEC));
    if (file && ::flock(file.get(), LOCK_EX | LOCK_NB) == 0 && is_still_named(file, entry->path()))
      ::unlink(entry->path().c_str());
  }
}

}  // namespace tensorprep
