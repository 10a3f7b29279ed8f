#pragma once

#include "lib/inspect/result_file.hpp"

namespace tensorprep {

/// SHA-256, in hexadecimal, of a file's types, shapes and values. Users keep these, so the recipe, which is
/// in docs/checking.md, can never change.
std::string digest_of(std::span<const ResultArray> arrays);

struct DigestLine {
  std::string digest;
  std::string path;
};

/// As `sha256sum` writes and reads them, odd names included. Control characters are escaped as `\xNN`.
std::string to_text(const DigestLine& line);
std::vector<DigestLine> read_digest_lines(std::string_view text);

}  // namespace tensorprep
