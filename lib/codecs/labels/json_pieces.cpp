#include "lib/codecs/labels/json_pieces.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include "lib/common/parallel.hpp"
#include "lib/common/require.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

/// A quick way past numbers and names, which are most of the text.
constexpr auto kMatters = [] {
  std::array<bool, 256> matters{};
  for (const unsigned char letter : std::string_view(R"("\[]{})")) matters[letter] = true;
  return matters;
}();

constexpr int depth_change(char letter) {
  if (letter == '[' || letter == '{') return 1;
  return letter == ']' || letter == '}' ? -1 : 0;
}

/// What a stretch of text does to the nesting, if it starts outside a string and if it starts inside one.
struct Stretch {
  std::array<std::int64_t, 2> change{};
  std::array<std::int64_t, 2> lowest{};
  std::size_t odd_quotes = 0;
};

Stretch survey(std::string_view text) {
  Stretch stretch;
  auto& [change, lowest, odd_quotes] = stretch;
  for (std::size_t at = 0; at < text.size(); ++at) {
    if (!kMatters[static_cast<unsigned char>(text[at])]) continue;
    if (text[at] == '\\') {
      ++at;
    } else if (text[at] == '"') {
      odd_quotes ^= 1;
    } else if (const int step = depth_change(text[at]); step != 0) {
      lowest[odd_quotes] = std::min(lowest[odd_quotes], change[odd_quotes] += step);
    }
  }
  return stretch;
}

/// Follows the text letter by letter, where a survey does not tell enough.
struct Follower {
  std::string_view text;
  std::int64_t list_depth;
  std::int64_t depth = 0;
  std::size_t in_string = 0;
  std::size_t key_start = 0;
  std::string_view key;
  bool may_cut = false;

  /// A cut beside a stray comma would hide it.
  [[nodiscard]] bool is_between_objects(std::size_t comma) const {
    return trimmed(text.substr(0, comma)).ends_with('}') && trimmed(text.substr(comma + 1)).starts_with('{');
  }

  /// With `to_cut`, stops at the first comma between entries. Returns where it stopped.
  std::size_t follow(std::size_t at, std::size_t end, bool to_cut) {
    for (; at < end; ++at) {
      const char letter = text[at];
      if (letter == '\\') {
        ++at;
      } else if (letter == '"') {
        if (depth < list_depth && in_string == 0) key_start = at + 1;
        if (depth < list_depth && in_string != 0) key = text.substr(key_start, at - key_start);
        in_string ^= 1;
      } else if (in_string == 0) {
        if (to_cut && letter == ',' && depth == list_depth && may_cut && is_between_objects(at)) return at;
        depth += depth_change(letter);
        if (depth == list_depth && depth_change(letter) > 0)
          may_cut = letter == '[' && (list_depth == 1 || key == "images" || key == "annotations");
      }
    }
    return end;
  }
};

}  // namespace

std::vector<JsonPiece> cut_into_pieces(std::string_view text, std::size_t piece_bytes) {
  // A stretch starts at a comma, so that it cuts no escape in two.
  std::vector<std::size_t> starts;
  for (std::size_t at = 0; at < text.size(); at = text.find(',', at + piece_bytes)) starts.push_back(at);
  if (starts.size() < 2) return {{"", text, ""}};
  std::vector<Stretch> stretches(starts.size());
  starts.push_back(text.size());
  for_each_index(stretches.size(), [&](std::size_t index) {
    stretches[index] = survey(text.substr(starts[index], starts[index + 1] - starts[index]));
  });

  const bool is_list = text.starts_with('[');
  Follower place{text, is_list ? 1 : 2};
  std::vector<JsonPiece> pieces{{"", text, ""}};
  for (std::size_t index = 0; index < stretches.size(); ++index) {
    const Stretch& stretch = stretches[index];
    Follower ahead = place;
    if (const std::size_t cut = ahead.follow(starts[index], starts[index + 1], true);
        cut != starts[index + 1]) {
      JsonPiece& last = pieces.back();
      last.text.remove_suffix(text.size() - cut);
      last.closing = is_list ? "]" : "]}";
      pieces.push_back({is_list ? "[" : fmt::format("{{\"{}\":[", ahead.key), text.substr(cut + 1), ""});
    }
    if (place.depth + stretch.lowest[place.in_string] < place.list_depth) {
      place.follow(starts[index], starts[index + 1], false);
    } else {
      place.depth += stretch.change[place.in_string];
      place.in_string ^= stretch.odd_quotes;
    }
  }
  return pieces;
}

}  // namespace tensorprep
