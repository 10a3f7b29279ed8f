#pragma once

// The parts that the sources of a run make.

#include <mutex>

#include "lib/files/read_file.hpp"
#include "tensorprep/sample.hpp"

namespace tensorprep {

/// It holds no descriptor between reads, since a batch may have more samples than the process may have open
/// files.
class FilePart : public Part {
 public:
  explicit FilePart(std::string path) : path_(std::move(path)) {}

  [[nodiscard]] std::uint64_t size() const override;
  void read(std::uint64_t offset, std::span<std::byte> out) const override;

 private:
  std::string path_;
  mutable std::mutex mutex_;
  mutable std::optional<std::uint64_t> size_;
  mutable Bytes held_;  // All of a pipe, which has no size until it has been read, and cannot be read twice.
  mutable std::optional<std::string> pipe_fault_;
};

/// A plain file that many parts lie in.
struct SharedFile {
  std::string path;
  FileStatus status;  ///< As it was when they were found.
};

std::shared_ptr<const Part> range_part(std::shared_ptr<const SharedFile> file, std::uint64_t offset,
                                       std::uint64_t size);
std::shared_ptr<const Part> held_part(Bytes bytes);

/// `header`, and then `body`.
std::shared_ptr<const Part> part_after(Bytes header, std::shared_ptr<const Part> body);

/// Sets `checksum` whenever all of `part` has been read, at once or in pieces from its start on.
std::shared_ptr<const Part> noting_checksum(std::shared_ptr<const Part> part, std::string& checksum);

}  // namespace tensorprep
