#include "lib/inspect/region_picture.hpp"

#include "lib/files/input_stream.hpp"
#include "lib/inspect/drawing.hpp"
#include "lib/inspect/rgb_picture.hpp"
#include "lib/recipes/image/image_table.hpp"
#include "lib/recipes/image/slices.hpp"
#include "lib/sinks/ledger_files.hpp"
#include "lib/sources/archive_members.hpp"
#include "lib/sources/box_file.hpp"
#include "lib/sources/frames.hpp"
#include "lib/text/json_document.hpp"

namespace tensorprep {
namespace {

/// Neighbouring slices overlap, so their outlines have to differ.
constexpr std::array<Colour, 7> kColours{{{255, 60, 60},
                                          {60, 255, 60},
                                          {60, 160, 255},
                                          {255, 230, 0},
                                          {255, 60, 255},
                                          {0, 255, 255},
                                          {255, 150, 0}}};

/// Black on the region's colour, in its top left corner.
void draw_number(const Picture& picture, Rect box, std::size_t number, int dot) {
  const std::string digits = std::to_string(number);
  fill(picture, {box.left, box.top, static_cast<int>(4 * digits.size() + 1) * dot, 7 * dot},
       kColours[number % kColours.size()]);
  draw_text(picture, box.left + dot, box.top + dot, digits, dot, {});
}

Picture with_outlines(const Picture& picture, std::span<const Rect> boxes) {
  const int line = 1 + std::max(picture.size.width, picture.size.height) / 640;
  for (std::size_t row = 0; row < boxes.size(); ++row) {
    const auto [left, top, width, height] = boxes[row];
    for (const Rect side : {Rect{left, top, width, line}, Rect{left, top + height - line, width, line},
                            Rect{left, top, line, height}, Rect{left + width - line, top, line, height}})
      fill(picture, side, kColours[row % kColours.size()]);
  }
  for (std::size_t row = 0; row < boxes.size(); ++row) draw_number(picture, boxes[row], row, 2 * line);
  return picture;
}

/// Reads the samples of records, which come in their inputs' order.
class RecordedInputs {
 public:
  explicit RecordedInputs(const ImageReading& reading) : reading_(reading) {}

  Picture read(const RecordSummary& record) {
    require(record.input != "-", "it cannot be read again");
    if (!record.within.is_in_container()) return decode_rgb(read_whole(*file_part(record.input)), reading_);
    if (std::exchange(input_, record.input) != record.input) {
      unpacker_ = record.within.is_frame() ? unpack_frames({record.input}, {reading_.frames.raw}, never_stop)
                                           : unpack_archive({record.input}, {{kImageExtensions}}, unused_);
    }
    while (const std::optional<Entry> entry = unpacker_->next()) {
      if (entry->item.within == record.within && entry->sample.content)
        return decode_rgb(read_whole(*entry->sample.content), reading_);
    }
    fail("it is not there");
  }

 private:
  ImageReading reading_;
  std::string input_;
  std::unique_ptr<Unpacker> unpacker_;
  Warnings unused_;
};

/// Only the settings that say how a file is read.
ImageReading reading_in(const nlohmann::json& settings) {
  SettingTexts texts;
  for (const char* name : {"loader", "exif", "alpha", "input-channels", "raw", "yuv", "yuv-range"}) {
    if (settings.contains(name)) texts[name] = setting_text(settings[name]);
  }
  ImageTable table(Framing::normalize);
  blamed_as<InputError>([&] { apply_settings(table.groups, texts); });
  return reading_of(table.settings);
}

std::vector<Rect> boxes_in(std::string_view record, Size picture) try {
  const nlohmann::json fields = parse_json_document(record);
  require(fields.at("source_size") == nlohmann::json{picture.width, picture.height}, "its size has changed");
  std::vector<Rect> boxes;
  for (const nlohmann::json& region : fields.at("regions")) {
    const auto [left, top, right, bottom] = region.at("box").get<std::array<int, 4>>();
    require(std::min(left, top) >= 0 && left < right && top < bottom && right <= picture.width &&
                bottom <= picture.height,
            "its record is damaged");
    boxes.push_back({left, top, right - left, bottom - top});
  }
  return boxes;
} catch (const nlohmann::json::exception&) {
  fail("its record is damaged");
}

}  // namespace

Picture draw_planned_regions(const std::string& path, const ImageRecipeSettings& settings) {
  const std::optional<BoxFile> file =
      settings.boxes ? std::optional(BoxFile(*settings.boxes, settings.box_margin)) : std::nullopt;
  return explained(path, [&] {
    const Picture picture = decode_rgb(read_whole(*file_part(path)), reading_of(settings));
    Entry entry{{path}};
    if (file) file->add_to(entry);
    std::vector<Rect> boxes;
    for (const Region& region : regions_of(settings, picture.size, entry.sample))
      boxes.push_back(region.crop.value_or(Rect{}));
    return with_outlines(picture, boxes);
  });
}

void draw_recorded_regions(const std::string& path, const Recorded& recorded, const std::string& drawing,
                           std::size_t most, const std::function<void(Picture, std::size_t)>& take) {
  namespace fs = std::filesystem;
  const std::string wanted = (fs::absolute(path) / "").lexically_normal();
  const fs::path folder = fs::path(recorded.manifest->path).parent_path();
  const LedgerFile manifest{.content = MappedFile(recorded.manifest->path)};
  std::vector<std::string_view> lines;
  std::size_t total = 0;
  const std::optional<FileStatus> replaced = status_of(drawing);
  manifest.for_each_line([&](std::string_view line) {
    const auto is_wanted = [&](const ListedOutput& output) {
      return (folder / output.path / output.member / "").native().starts_with(wanted);
    };
    const std::string input = replaced ? read_record(line).value_or(RecordSummary{}).input : "";
    require<SettingError>(!replaced || status_of(input) != replaced,
                          "writing {} would replace the picture {}", drawing, input);
    if (std::ranges::any_of(read_outputs(line), is_wanted) && total++ < most) lines.push_back(line);
  });
  RecordedInputs inputs(reading_in(*recorded.settings));
  for (const std::string_view line : lines) {
    const RecordSummary record = read_record(line).value_or(RecordSummary{});
    explained(record.label(), [&] {
      const Picture picture = inputs.read(record);
      take(with_outlines(picture, boxes_in(line, picture.size)), total);
    });
  }
}

}  // namespace tensorprep
