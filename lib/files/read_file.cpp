#include "lib/files/read_file.hpp"

#include <sys/mman.h>
#include <sys/stat.h>

#include "lib/common/parallel.hpp"
#include "lib/common/require.hpp"
#include "lib/files/input_stream.hpp"

namespace tensorprep {
namespace {

FileStatus in_own_terms(const struct stat& status) {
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

struct stat stat_of_opened(const Descriptor& file) {
  struct stat status {};
  if (!file || ::fstat(file.get(), &status) != 0) fail("{}", last_error());
  return status;
}

std::size_t size_of_opened(const Descriptor& file) {
  const struct stat status = stat_of_opened(file);
  require(!S_ISDIR(status.st_mode), "it is a folder, not a file");
  return status.st_size;
}

void read_piece(const Descriptor& file, std::uint64_t offset, std::span<std::byte> out) {
  while (!out.empty()) {
    const ssize_t got =
        TEMP_FAILURE_RETRY(::pread(file.get(), out.data(), out.size(), static_cast<off_t>(offset)));
    if (got <= 0) fail("{}", got == 0 ? "it became shorter while it was read" : last_error());
    offset += got;
    out = out.subspan(got);
  }
}

/// One thread copies a large file slowly, so from this size on its pieces are read on all of them.
constexpr std::size_t kParallelBytes = std::size_t{32} << 20;

void read_range(const Descriptor& file, std::uint64_t offset, std::span<std::byte> out) {
  constexpr std::size_t kPieceBytes = std::size_t{8} << 20;
  if (out.size() < kParallelBytes) return read_piece(file, offset, out);
  const std::size_t to_page = -reinterpret_cast<std::uintptr_t>(out.data()) % ::getpagesize();
  ::madvise(&out[to_page], out.size() - to_page, MADV_HUGEPAGE);
  for_each_index((out.size() + kPieceBytes - 1) / kPieceBytes, [&](std::size_t piece) {
    const std::size_t start = piece * kPieceBytes;
    read_piece(file, offset + start, out.subspan(start, std::min(kPieceBytes, out.size() - start)));
  });
}

Bytes read_to_end(const Descriptor& file, std::uint64_t max_bytes) {
  const std::size_t stated_size = size_of_opened(file);
  check_file_limit(stated_size, max_bytes);
  Bytes buffer(stated_size + 1 + kReadPadding);
  std::size_t size = 0;
  if (stated_size >= kParallelBytes && ::lseek(file.get(), 0, SEEK_CUR) == 0) {
    read_range(file, 0, buffer.as<std::byte>().first(stated_size));
    size = ::lseek(file.get(), static_cast<off_t>(stated_size), SEEK_SET);
  }
  while (true) {
    const ssize_t got =
        TEMP_FAILURE_RETRY(::read(file.get(), buffer.data() + size, buffer.size() - kReadPadding - size));
    if (got < 0) fail("{}", last_error());
    if (got == 0) break;
    size += got;
    check_file_limit(size, max_bytes);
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

Bytes read_file(const std::string& path, std::uint64_t max_bytes) {
  return read_to_end(open_to_read(path), max_bytes);
}

void read_file_range(const std::string& path, std::uint64_t file_size, std::uint64_t offset,
                     std::span<std::byte> out) {
  const Descriptor file = open_to_read(path);
  require(size_of_opened(file) == file_size, "it changed during the run");
  read_range(file, offset, out);
}

void read_file_range(const std::string& path, const FileStatus& expected, std::uint64_t offset,
                     std::span<std::byte> out) {
  const Descriptor file = open_to_read(path);
  const FileStatus now = in_own_terms(stat_of_opened(file));
  require(now.identity == expected.identity && now.modified == expected.modified && now.size == expected.size,
          "it changed during the run");
  read_range(file, offset, out);
}

Bytes read_standard_input() { return read_to_end(standard_input(), kMaxFileBytes); }

Bytes read_file_or_stdin(const std::string& path) {
  return path == "-" ? read_standard_input() : read_file(path);
}

std::optional<FileStatus> status_of(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return in_own_terms(status);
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
