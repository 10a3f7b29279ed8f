#pragma once

#include <mutex>

#include "lib/common/bytes.hpp"
#include "tensorprep/sample.hpp"

namespace tensorprep {

/// It holds no descriptor between reads, since a batch may have more samples than the process may have open
/// files.
class FilePart : public Part {
 public:
  /// If `checksum` is not null, it is set whenever the whole file has been read.
  explicit FilePart(std::string path, std::string* checksum = nullptr)
      : path_(std::move(path)), checksum_(checksum) {}

  [[nodiscard]] std::uint64_t size() const override;
  void read(std::uint64_t offset, std::span<std::byte> out) const override;

 private:
  std::string path_;
  std::string* checksum_;
  mutable std::mutex mutex_;
  mutable std::optional<std::uint64_t> size_;
  mutable Bytes held_;  // All of a pipe, which has no size until it has been read, and cannot be read twice.
  mutable std::optional<std::string> pipe_fault_;
};

}  // namespace tensorprep
