#include "lib/codecs/image/png_chunks.hpp"

#include <algorithm>

#include "lib/codecs/crc32.hpp"
#include "lib/codecs/image/exif.hpp"
#include "lib/codecs/image/inflate.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

constexpr std::string_view kSignature = "\x89PNG\r\n\x1a\n";
constexpr std::size_t kSignatureBytes = kSignature.size();
constexpr std::size_t kFramingBytes = 12;  // A chunk's length, type and checksum.

struct Chunk {
  std::string_view type;
  std::string_view data;
  std::string_view whole;  ///< With its length, type and checksum.
};

std::uint32_t number_at(std::string_view bytes, std::size_t offset) {
  return offset + 4 <= bytes.size() ? __builtin_bswap32(load<std::uint32_t>(&bytes[offset])) : 0;
}

enum class Pixels { skip, read };

/// Calls `visit` with each chunk up to IEND, for as long as it returns true. Returns where it stopped. Under
/// `skip`, the chunks that hold pixels come without their data.
template <class Visit>
std::size_t for_each_chunk(const FileView& file, const Visit& visit, Pixels pixels = Pixels::skip) {
  std::size_t at = kSignatureBytes;
  while (at + kFramingBytes <= file.size()) {
    const std::string_view start = file.substr(at, 8);
    const std::size_t length = std::min<std::size_t>(number_at(start, 0), file.size() - at - start.size());
    Chunk chunk{start.substr(4)};
    if (pixels == Pixels::read || (chunk.type != "IDAT" && chunk.type != "fdAT")) {
      chunk.whole = file.substr(at, kFramingBytes + length);
      chunk.data = chunk.whole.substr(start.size(), length);
    }
    at += kFramingBytes + length;
    if (chunk.type == "IEND" || !visit(chunk)) break;
  }
  return at;
}

bool is_intact(const Chunk& chunk) {
  const std::string_view checked = chunk.whole.substr(4, chunk.type.size() + chunk.data.size());
  return extend_crc32(0, checked.data(), checked.size()) == number_at(chunk.whole, 4 + checked.size());
}

/// Where the next picture begins, or else where the stream ends.
std::size_t next_signature(const Lookahead& stream, std::size_t from) {
  for (std::string_view text; (text = stream(from + kSignatureBytes)).size() >= from + kSignatureBytes;
       from = text.size() - kSignatureBytes + 1) {
    if (const std::size_t at = text.find(kSignature, from); at != std::string_view::npos) return at;
  }
  return stream(0).size();
}

/// Empty if it is damaged, or longer than Pillow would read.
std::string inflated(std::string_view packed) {
  const Bytes text(std::size_t{1} << 20);
  return std::string(text.text().substr(0, inflate_into(packed, text).value_or(0)));
}

/// The text of a tEXt, zTXt or iTXt chunk, after its keyword.
std::string text_of(const Chunk& chunk) {
  std::string_view rest = chunk.data;
  take_until(rest, '\0');
  if (chunk.type == "tEXt" || rest.size() < 2) return std::string(rest);
  if (chunk.type == "zTXt") return inflated(rest.substr(1));
  const bool is_packed = rest.front() != 0;
  rest.remove_prefix(2);
  take_until(rest, '\0');  // The language.
  take_until(rest, '\0');  // The keyword in that language.
  return is_packed ? inflated(rest) : std::string(rest);
}

/// ImageMagick and ExifTool store EXIF as three lines of heading, and then lines of hexadecimal.
std::string bytes_of_raw_profile(std::string_view profile) {
  for (int line = 0; line < 3; ++line) take_until(profile, '\n');
  std::string digits(profile);
  std::erase_if(digits, is_blank);
  return from_hex(digits);
}

int orientation_for_pillow(const FileView& file) {
  std::optional<std::string_view> exif;
  std::optional<Chunk> profile;
  std::optional<Chunk> xmp;
  bool has_pixels = false;
  const bool is_animated = png_frames(file) > 1;
  for_each_chunk(file, [&](const Chunk& chunk) {
    const bool is_text = chunk.type == "tEXt" || chunk.type == "zTXt" || chunk.type == "iTXt";
    const std::string_view keyword = is_text ? chunk.data.substr(0, chunk.data.find('\0')) : "";
    if (chunk.type == "eXIf") exif = chunk.data;
    if (chunk.type == "tEXt" && keyword == "exif")
      exif = chunk.data.substr(std::min(keyword.size() + 1, chunk.data.size()));
    if (keyword == "Raw profile type exif") profile = chunk;
    if (keyword == "XML:com.adobe.xmp") xmp = chunk;
    has_pixels |= chunk.type == "IDAT";
    return !(is_animated && has_pixels && chunk.type == "fcTL");  // It reads no further than the next frame.
  });
  const std::string from_profile = profile && !exif ? bytes_of_raw_profile(text_of(*profile)) : "";
  return pillow_orientation(exif.value_or(from_profile), xmp ? text_of(*xmp) : "");
}

int orientation_for_opencv(const FileView& file) {
  if (png_frames(file) > 1) return 1;
  std::string_view exif;
  for_each_chunk(file, [&](const Chunk& chunk) {
    if (chunk.type == "eXIf" && is_intact(chunk)) exif = chunk.data;
    return exif.empty();
  });
  return opencv_orientation({&exif, 1});
}

}  // namespace

void append_big_endian(std::string& text, std::uint32_t value) {
  for (int shift = 24; shift >= 0; shift -= 8) text.push_back(static_cast<char>(value >> shift));
}

void append_png_chunk(std::string& png, std::string_view type, std::string_view data) {
  append_big_endian(png, data.size());
  const std::size_t start = png.size();
  png.append(type).append(data);
  append_big_endian(png, extend_crc32(0, &png[start], png.size() - start));
}

std::size_t png_length(const Lookahead& stream) {
  const auto is_letter = [](unsigned char letter) { return std::isalpha(letter) != 0; };
  for (std::size_t at = kSignatureBytes;;) {
    std::string_view text = stream(at + kFramingBytes);
    if (text.size() < at + kFramingBytes) return at + kFramingBytes;
    if (!std::ranges::all_of(text.substr(at + 4, 4), is_letter)) return next_signature(stream, at);
    const std::size_t length = number_at(text, at);
    const std::size_t end = at + kFramingBytes + length;
    if (text.substr(at + 4, 4) == "IEND") return end;
    // A whole picture has at least its last chunk after this one, so this waits for nothing past it.
    text = stream(end + kSignatureBytes).substr(0, end + kSignatureBytes - 1);
    const std::size_t next = text.find(kSignature, at);
    if (next != std::string_view::npos &&
        (text.size() < end ||
         !is_intact({text.substr(at + 4, 4), text.substr(at + 8, length), text.substr(at)})))
      return next;
    at = end;
  }
}

std::size_t png_frames(const FileView& file) {
  std::size_t frames = 1;
  for_each_chunk(file, [&](const Chunk& chunk) {
    if (chunk.type == "acTL") frames = number_at(chunk.data, 0);
    return chunk.type != "IDAT";
  });
  return frames;
}

std::string_view png_transparency(std::string_view file) {
  std::string_view data;
  for_each_chunk(file, [&](const Chunk& chunk) {
    if (chunk.type != "tRNS") return true;
    require(is_intact(chunk), "the PNG stream is damaged: its tRNS chunk fails its checksum");
    data = chunk.data;
    return true;
  });
  return data;
}

std::string png_compressed_pixels(std::string_view file) {
  std::string stream;
  stream.reserve(file.size());
  bool has_begun = false;
  const std::size_t end = for_each_chunk(
      file,
      [&](const Chunk& chunk) {
        if (chunk.type != "IDAT") return !has_begun;
        has_begun = is_intact(chunk);
        stream.append(chunk.data);
        return has_begun;
      },
      Pixels::read);
  if (!has_begun || end > file.size()) stream.clear();
  return stream;
}

int png_orientation(const FileView& file, Loader loader) {
  return loader == Loader::pillow ? orientation_for_pillow(file) : orientation_for_opencv(file);
}

std::optional<AnimationFrame> frame_after_hidden_default(std::string_view file) {
  if (png_frames(file) <= 1) return std::nullopt;
  constexpr std::size_t kControlBytes = 26;
  std::vector<Chunk> kept;
  std::string_view control;
  bool is_default_hidden = false;
  for_each_chunk(
      file,
      [&](const Chunk& chunk) {
        if (chunk.type == "IHDR" || chunk.type == "PLTE") kept.push_back(chunk);
        // A frame's data is that of IDAT, after a sequence number.
        if (chunk.type == "fdAT" && chunk.data.size() > 4) kept.push_back({"IDAT", chunk.data.substr(4)});
        is_default_hidden |= chunk.type == "IDAT";
        if (chunk.type != "fcTL") return true;
        if (!control.empty()) return false;
        control = chunk.data;
        return is_default_hidden;
      },
      Pixels::read);
  if (!is_default_hidden) return std::nullopt;
  require(control.size() == kControlBytes && !kept.empty() && kept.front().data.size() > 8,
          "the PNG stream ends early or is damaged: its animation has no first frame");
  // The frame's width and height replace those of the header.
  const std::string header = std::string(control.substr(4, 8)).append(kept.front().data.substr(8));
  kept.front().data = header;
  kept.push_back({"IEND", ""});
  std::string png(file.substr(0, kSignatureBytes));
  for (const Chunk& chunk : kept) append_png_chunk(png, chunk.type, chunk.data);
  return AnimationFrame{Bytes::copy_of(std::span<const char>(png)), number_at(control, 12),
                        number_at(control, 16)};
}

}  // namespace tensorprep
