#include "lib/codecs/labels/json_rows.hpp"

#include "lib/codecs/labels/json_pieces.hpp"
#include "lib/common/bytes.hpp"
#include "lib/common/limits.hpp"
#include "lib/common/parallel.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

constexpr std::size_t kPiecesInWindow = 64;
constexpr std::size_t kPiecesInRead = 4;

void append_range(const Part& table, std::uint64_t offset, std::size_t size, std::size_t step,
                  std::string& text) {
  text.resize(text.size() + size);
  const std::span room = std::as_writable_bytes(std::span(text)).last(size);
  for_each_index((size + step - 1) / step, [&](std::size_t index) {
    table.read(offset + index * step, room.subspan(index * step, std::min(step, size - index * step)));
  });
}

std::function<void()> read_piece(const JsonPiece& piece, const auto& read) try {
  // A new parser would have its pages cleared by the system for each piece.
  thread_local simdjson::dom::parser parser;
  thread_local std::string text;
  text.assign(piece.opening).append(piece.text).append(piece.closing).append(kReadPadding, ' ');
  return read(parser.parse(text.data(), text.size() - kReadPadding, false));
} catch (const simdjson::simdjson_error& error) {
  if (error.error() == simdjson::MEMALLOC) throw std::bad_alloc();
  fail("it is truncated, or is not a valid JSON list of objects");
}

}  // namespace

void read_row_pieces(const Part& table, std::size_t piece_bytes,
                     const std::function<std::function<void()>(simdjson::dom::array)>& read) {
  const std::uint64_t table_bytes = table.size();
  check_file_limit(table_bytes, kMaxJsonBytes);
  const std::size_t window_bytes = kPiecesInWindow * piece_bytes;
  std::string window;
  for (std::uint64_t at = 0; at == 0 || at < table_bytes; at += window_bytes) {
    require(window.size() <= window_bytes, "it is not a valid JSON list of short objects");
    append_range(table, at, std::min<std::uint64_t>(window_bytes, table_bytes - at),
                 kPiecesInRead * piece_bytes, window);
    if (at == 0) {
      const std::string_view text = trimmed(without_bom(window));
      require(text.starts_with('['), "it is not a JSON list");
      window.erase(0, text.data() - window.data());
    }
    std::vector<JsonPiece> pieces = cut_into_pieces(window, piece_bytes);
    // The last piece ends within a row, so it begins the next window.
    std::string rest;
    if (at + window_bytes < table_bytes) {
      rest.append(pieces.back().opening).append(pieces.back().text);
      pieces.pop_back();
    }
    std::vector<std::function<void()>> keepers(pieces.size());
    for_each_index(pieces.size(),
                   [&](std::size_t index) { keepers[index] = read_piece(pieces[index], read); });
    for (const std::function<void()>& keep : keepers) keep();
    window.assign(rest);
  }
}

}  // namespace tensorprep
