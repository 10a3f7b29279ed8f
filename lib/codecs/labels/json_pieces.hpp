#pragma once

// A large annotation file is nearly all two lists. Cut between their entries, it is parsed on every core.

#include <string>
#include <string_view>
#include <vector>

namespace tensorprep {

/// `opening + text + closing` is a document of its own, if the whole is valid JSON.
struct JsonPiece {
  std::string opening;
  std::string_view text;
  std::string_view closing;
};

/// Cuts about every `piece_bytes`, within a top-level list or an object's "images" and "annotations".
std::vector<JsonPiece> cut_into_pieces(std::string_view text, std::size_t piece_bytes);

}  // namespace tensorprep
