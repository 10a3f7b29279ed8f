#include "lib/io/file/atomic_file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <filesystem>

#include "lib/common/require.hpp"

namespace tensorprep {
namespace {

constexpr std::string_view kPrefix = ".tensorprep-";
constexpr std::string_view kSuffix = ".tmp";
constexpr std::size_t kGatherBytes = std::size_t{64} << 10;

/// Whoever held the lock before may have renamed or removed the file.
bool is_still_named(const Descriptor& file, const std::string& path, struct stat& held) {
  struct stat named {};
  return ::fstat(file.get(), &held) == 0 && ::lstat(path.c_str(), &named) == 0 && held.st_ino == named.st_ino;
}

}  // namespace

AtomicFile::AtomicFile(std::string path) : path_(std::move(path)) {
  const std::string_view folder = std::string_view(path_).substr(0, path_.rfind('/') + 1);
  const std::size_t name_hash = std::hash<std::string_view>()(std::string_view(path_).substr(folder.size()));
  temporary_ = fmt::format("{}{}{:016x}{}", folder, kPrefix, name_hash, kSuffix);
  const auto open = [&] {
    return Descriptor(::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666));
  };
  struct stat held {};
  do {
    file_ = open();
    if (!file_ && errno == ENOENT && !folder.empty()) {
      create_folder(std::string(folder));
      file_ = open();
    }
    if (!file_ || TEMP_FAILURE_RETRY(::flock(file_.get(), LOCK_EX)) != 0) fail_writing(path_);
  } while (!is_still_named(file_, temporary_, held));
  if (held.st_size != 0 && ::ftruncate(file_.get(), 0) != 0) fail_writing(path_);
}

AtomicFile::~AtomicFile() {
  if (file_) ::unlink(temporary_.c_str());
}

void AtomicFile::write(std::string_view bytes) {
  flushed_ = false;
  if (gathered_.size() + bytes.size() > kGatherBytes) write_gathered();
  if (bytes.size() > kGatherBytes) return write_all(file_.get(), bytes, path_);
  gathered_.append(bytes);
}

void AtomicFile::write_gathered() {
  write_all(file_.get(), gathered_, path_);
  gathered_.clear();
}

void AtomicFile::rewrite_start(std::string_view bytes) {
  flushed_ = false;
  write_gathered();
  if (::pwrite(file_.get(), bytes.data(), bytes.size(), 0) != static_cast<ssize_t>(bytes.size()))
    fail_writing(path_);
}

void AtomicFile::flush() {
  if (flushed_) return;
  write_gathered();
  // Network file systems report a full disk on closing. Closing a duplicate keeps the lock.
  if (::close(::dup(file_.get())) != 0) fail_writing(path_);
  flushed_ = true;
}

void AtomicFile::commit() {
  flush();
  if (::rename(temporary_.c_str(), path_.c_str()) != 0) fail_writing(path_);
  file_ = Descriptor();
}

void write_file(const std::string& path, std::string_view bytes) {
  AtomicFile file(path);
  file.write(bytes);
  file.commit();
}

void create_folder(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  errno = error.value();
  if (error) fail_writing(path);
}

void remove_abandoned_files(const std::string& folder) {
  namespace fs = std::filesystem;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, fs::directory_options::skip_permission_denied, error),
       end;
       !error && entry != end; entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (!name.starts_with(kPrefix) || !name.ends_with(kSuffix)) continue;
    const Descriptor file(::open(entry->path().c_str(), O_WRONLY | O_NOFOLLOW | O_CLOEXEC));
    struct stat held {};
    if (file && ::flock(file.get(), LOCK_EX | LOCK_NB) == 0 && is_still_named(file, entry->path(), held)) {
      ::unlink(entry->path().c_str());
    }
  }
}

}  // namespace tensorprep
