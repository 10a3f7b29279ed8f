#include "lib/runs/image_corrections.hpp"

#include <algorithm>

#include "lib/codecs/file_kind.hpp"
#include "lib/codecs/image/png_chunks.hpp"
#include "lib/text/json_document.hpp"

namespace tensorprep {
namespace {

struct OlderResult {
  const FileView& file;
  FileKind kind;
  const ImageReading& reading;
  nlohmann::json record;
};

struct Correction {
  int revision;
  bool (*concerns)(const OlderResult&);
};

constexpr auto kCorrections = std::to_array<Correction>({
    // TIFF, BMP, GIF and TGA follow the two loaders' own readers. A TGA has no signature.
    {1,
     [](const OlderResult& older) {
       return older.kind == FileKind::tiff || older.kind == FileKind::bmp || older.kind == FileKind::gif ||
              older.kind == FileKind::unknown;
     }},
    // An orientation is found in more places.
    {1,
     [](const OlderResult& older) {
       return older.record.value("orientation", nlohmann::json()) !=
              read_image_header(older.file, older.reading).orientation;
     }},
    // OpenCV gives an animation's first frame, and not its hidden default image.
    {1, [](const OlderResult& older) { return older.kind == FileKind::png && png_frames(older.file) > 1; }},
    // A JPEG whose download stopped, and left zeros, is refused.
    {1,
     [](const OlderResult& older) {
       return older.kind == FileKind::jpeg && older.file.substr(older.file.size() - 1, 1).front() == 0;
     }},
});

}  // namespace

bool image_was_corrected(const std::string& path, const ImageReading& reading, int revision,
                         std::string_view record) {
  const std::shared_ptr<const Part> content = file_part(path);
  const FileView file(*content);
  const OlderResult older{file, recognise(file.start().text()).kind, reading, parse_json_document(record)};
  return std::ranges::any_of(kCorrections, [&](const Correction& correction) {
    return correction.revision > revision && correction.concerns(older);
  });
}

}  // namespace tensorprep
