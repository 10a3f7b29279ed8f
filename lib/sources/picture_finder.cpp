#include "lib/sources/picture_finder.hpp"

#include "lib/codecs/file_kind.hpp"
#include "lib/codecs/image/image_file.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {

bool PictureFinder::recognises_start() {
  constexpr std::size_t kShortestPicture = 8;
  // Some cameras end a line before their first part's header too.
  if (stream_.peek(2).starts_with("\r\n")) stream_.skip(2);
  const FileKind kind = recognise(stream_.peek(kShortestPicture)).kind;
  return kind == FileKind::jpeg || kind == FileKind::png || kind == FileKind::pnm || begins_part_header();
}

std::optional<PictureFinder::Found> PictureFinder::next() {
  while (refused_bytes_ != 0 && !stream_.peek(1).empty()) {
    const std::size_t count = std::min(refused_bytes_, stream_.peek(1).size());
    stream_.skip(count);
    refused_bytes_ -= count;
  }
  for (skip_gap(); !stream_.peek(1).empty(); skip_gap()) {
    std::size_t length = 0;
    const std::optional<std::string> fault = input_fault_of(
        [&] { length = picture_length([&](std::size_t count) { return stream_.peek(count); }).value_or(0); });
    if (length == 0) {
      const std::uint64_t skipped = skip_to_picture();
      return Found{.fault =
                       fault.value_or(fmt::format("its {} bytes are no JPEG, PNG or PNM picture", skipped))};
    }
    // A PNM's length comes from its header alone, so one with too many pixels need never be held.
    if (const std::string_view start = stream_.peek(2); start.starts_with('P')) {
      if (const auto excess =
              input_fault_of([&] { read_image_header(start, {.max_pixels = max_pixels_}); })) {
        refused_bytes_ = length;
        return Found{.fault = *excess};
      }
    }
    const std::string_view picture = stream_.peek(length).substr(0, length);
    // A phone's JPEG is followed by its own previews and gain maps, which are no frames.
    const auto part = std::ranges::find(declared_, picture.size());
    if (part == declared_.end()) {
      declared_ = declared_part_lengths(picture);
      return Found{length};
    }
    declared_.erase(part);
    stream_.skip(picture.size());
  }
  return std::nullopt;
}

/// Passes over padding, and over the header that HTTP's multipart streams have before each picture.
void PictureFinder::skip_gap() {
  for (std::string_view text = stream_.peek(2); !text.empty(); text = stream_.peek(2)) {
    const bool is_fill = text.front() == '\xff' && !text.starts_with("\xff\xd8");
    if (text.front() == '\0') {
      // A recorder that reserves its file in advance may leave gigabytes of these.
      stream_.skip(std::min(text.find_first_not_of('\0'), text.size()));
    } else if (is_blank(text.front()) || is_fill) {
      stream_.skip(1);
    } else if (begins_part_header()) {
      skip_part_header();
    } else {
      break;
    }
  }
}

/// It is text, and ends with an empty line.
void PictureFinder::skip_part_header() {
  for (int line_ends = 0; line_ends < 2 && !stream_.peek(1).empty(); stream_.skip(1)) {
    const char letter = stream_.peek(1).front();
    if (!is_blank(letter) && (letter < ' ' || letter > '~')) break;
    if (letter != '\r') line_ends = letter == '\n' ? line_ends + 1 : 0;
  }
}

/// Returns how many bytes it passed over.
std::uint64_t PictureFinder::skip_to_picture() {
  const std::uint64_t start = stream_.position();
  do {
    stream_.skip(1);
    // PNM's two letters turn up too often by chance.
  } while (!stream_.peek(1).empty() && !stream_.peek(4).starts_with("\xff\xd8\xff") &&
           !stream_.peek(4).starts_with("\x89PNG"));
  return stream_.position() - start;
}

bool PictureFinder::begins_part_header() { return stream_.peek(2).starts_with(std::string(2, '-')); }

}  // namespace tensorprep
