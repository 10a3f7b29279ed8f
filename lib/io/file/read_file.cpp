#include "lib/io/file/read_file.hpp"

#include <sys/mman.h>
#include <sys/stat.h>

#include <atomic>

#include "lib/common/parallel.hpp"
#include "lib/common/require.hpp"
#include "lib/io/file/descriptor.hpp"

namespace tensorprep {
namespace {

std::size_t size_of_opened(const Descriptor& file) {
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0) fail("{}", last_error());
  require(!S_ISDIR(status.st_mode), "it is a folder, not a file");
  return status.st_size;
}

/// One thread copies a large file slowly. Returns how much was read, which may be nothing, and seeks there.
std::size_t read_in_parallel(const Descriptor& file, std::span<char> buffer) {
  constexpr std::size_t kPart = std::size_t{8} << 20;
  const std::size_t parts = buffer.size() / kPart;
  if (parts < 4 || ::lseek(file.get(), 0, SEEK_CUR) != 0) return 0;
  const std::size_t to_page = -reinterpret_cast<std::uintptr_t>(buffer.data()) % ::getpagesize();
  ::madvise(&buffer[to_page], buffer.size() - to_page, MADV_HUGEPAGE);
  std::atomic<bool> whole = true;
  for_each_index(parts, [&](std::size_t part) {
    if (::pread(file.get(), &buffer[part * kPart], kPart, static_cast<off_t>(part * kPart)) != kPart)
      whole = false;
  });
  return whole && ::lseek(file.get(), static_cast<off_t>(parts * kPart), SEEK_SET) > 0 ? parts * kPart : 0;
}

Bytes read_to_end(const Descriptor& file, std::uint64_t most_bytes) {
  const std::size_t stated_size = size_of_opened(file);
  const auto check_size = [&](std::uint64_t size) {
    require(size <= most_bytes, "it is larger than the limit of {} MiB", (most_bytes + 1) >> 20);
  };
  check_size(stated_size);
  Bytes buffer(stated_size + 1 + kReadPadding);
  std::size_t size = read_in_parallel(file, buffer.as<char>().first(stated_size));
  while (true) {
    const ssize_t got =
        TEMP_FAILURE_RETRY(::read(file.get(), buffer.data() + size, buffer.size() - kReadPadding - size));
    if (got < 0) fail("{}", last_error());
    if (got == 0) break;
    size += got;
    check_size(size);
    if (size + kReadPadding == buffer.size()) {  // A pipe, whose length is not known.
      const Bytes larger(2 * buffer.size());
      std::memcpy(larger.data(), buffer.data(), size);
      buffer = larger;
    }
  }
  require(size > 0, "the file is empty");
  std::memset(buffer.data() + size, 0, kReadPadding);
  return buffer.slice(0, size);
}

}  // namespace

Bytes read_file(const std::string& path, std::uint64_t most_bytes) {
  return read_to_end(open_to_read(path), most_bytes);
}

Bytes read_file_or_stdin(const std::string& path) {
  return read_to_end(path == "-" ? Descriptor(::dup(STDIN_FILENO)) : open_to_read(path), kMostFileBytes);
}

std::optional<FileStatus> status_of(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  const auto nanoseconds = [](const timespec& time) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(time.tv_sec) * 1'000'000'000 + time.tv_nsec);
  };
  return FileStatus{.size = static_cast<std::uint64_t>(status.st_size),
                    .modified = nanoseconds(status.st_mtim),
                    .changed = nanoseconds(status.st_ctim),
                    .identity = {status.st_dev, status.st_ino},
                    .is_folder = S_ISDIR(status.st_mode),
                    .is_special = !S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode)};
}

bool would_change(const std::string& path, std::string_view content) {
  const std::optional<FileStatus> status = status_of(path);
  return status && (status->size != content.size() || read_file(path).text() != content);
}

MappedFile::MappedFile(const std::string& path) {
  const Descriptor file = open_to_read(path);
  size_ = size_of_opened(file);
  if (size_ == 0) return;
  void* address = ::mmap(nullptr, size_, PROT_READ, MAP_PRIVATE, file.get(), 0);
  if (address == MAP_FAILED) fail("{}", last_error());
  data_.reset(static_cast<char*>(address), [size = size_](char* start) { ::munmap(start, size); });
}

void MappedFile::release() const { ::madvise(data_.get(), size_, MADV_DONTNEED); }

}  // namespace tensorprep
