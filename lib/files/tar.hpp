#pragma once

// Tar archives, through libarchive.

#include <optional>
#include <string>

#include "lib/files/read_file.hpp"

namespace tensorprep {

struct TarMember {
  enum class Kind { file, link, other };

  std::string name;  ///< As stored, but without a leading `./`.
  Kind kind = Kind::file;
  std::uint64_t size = 0;
  /// Where its bytes lie in the archive's file. None if they are compressed or sparse, and only `read` gives
  /// them.
  std::optional<std::uint64_t> offset;
};

/// Reads a plain file that holds a tar archive, which may be compressed by gzip. Each call throws InputError,
/// without the path, if the archive is damaged or cut short.
class TarReader {
 public:
  explicit TarReader(const std::string& path);
  ~TarReader();
  TarReader(const TarReader&) = delete;
  TarReader& operator=(const TarReader&) = delete;

  /// None after the last. Folders are passed over.
  std::optional<TarMember> next();

  /// The bytes of the member that `next` gave last.
  Bytes read();

  [[nodiscard]] bool is_compressed() const;
  [[nodiscard]] const FileStatus& file_status() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

/// A member's bytes are padded with zeros to a multiple of this, and two blocks of zeros end an archive.
constexpr std::uint64_t kTarBlockBytes = 512;

/// What comes before a file's bytes. It has no time, owner or anything else that would differ between runs.
std::string tar_header(const std::string& name, std::uint64_t size);

}  // namespace tensorprep
