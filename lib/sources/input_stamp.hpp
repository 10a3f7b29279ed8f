#pragma once

#include <functional>
#include <string>

#include "lib/files/read_file.hpp"
#include "tensorprep/sample.hpp"

namespace tensorprep {

/// What a resumed run compares, to know that an input is the one that gave an output.
///
/// Size and time are not enough: two versions of a data set that were unpacked or generated together can
/// share both. So a file that is no longer the very same inode is read, and must have the same checksum.
struct InputStamp {
  std::string size_and_time;  ///< Empty for an input that is missing, or that cannot be read twice.
  std::string inode;          ///< Its number and ctime. Empty where the checksum is always at hand.
  std::string checksum;       ///< Empty until the input has been read. Release 1.0 stored only size and time.
  /// Of the arithmetic that made the output. It is stored with the stamp, and `matches` does not look at it.
  int revision = 0;

  static InputStamp of_status(const std::optional<FileStatus>& status);
  static InputStamp of_file(const std::string& path) { return of_status(status_of(path)); }
  static InputStamp parse(std::string_view text);
  [[nodiscard]] std::string text() const;

  /// Whether the input of this stamp has the content that `earlier` was taken of.
  [[nodiscard]] bool matches(const InputStamp& earlier,
                             const std::function<std::string()>& read_checksum) const;
};

/// A CRC-32 as a checksum is stored.
std::string crc_text(std::uint32_t crc);

std::string checksum_of(std::string_view bytes);

/// The part is read in pieces, because no memory has been reserved for an input that may be done already.
std::string checksum_of(const Part& part);

}  // namespace tensorprep
