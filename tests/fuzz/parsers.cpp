#include "tests/fuzz/parsers.hpp"

#include <sys/mman.h>

#include "kernels/jpeg/decode.hpp"
#include "kernels/mask/masks.hpp"
#include "lib/codecs/cloud/columns.hpp"
#include "lib/codecs/cloud/formats.hpp"
#include "lib/codecs/cloud/kitti_calibration.hpp"
#include "lib/codecs/cloud/label_map.hpp"
#include "lib/codecs/cloud/nuscenes.hpp"
#include "lib/codecs/cloud/sweep_lines.hpp"
#include "lib/codecs/file_kind.hpp"
#include "lib/codecs/image/codecs.hpp"
#include "lib/codecs/image/jpeg_plan.hpp"
#include "lib/codecs/labels/class_names.hpp"
#include "lib/codecs/labels/coco_file.hpp"
#include "lib/codecs/labels/label_file.hpp"
#include "lib/codecs/labels/segment_picture.hpp"
#include "lib/codecs/labels/segmentation.hpp"
#include "lib/codecs/tensor/npy.hpp"
#include "lib/files/input_stream.hpp"
#include "lib/inspect/readers/stored_array.hpp"
#include "lib/recipes/image/image_table.hpp"
#include "lib/recipes/image/slices.hpp"
#include "lib/recipes/image/tensor_plan.hpp"
#include "lib/recipes/model/hugging_face.hpp"
#include "lib/recipes/model/openpcdet.hpp"
#include "lib/recipes/model/timm.hpp"
#include "lib/sinks/known_records.hpp"
#include "lib/sinks/stored_settings.hpp"
#include "lib/sources/archive_members.hpp"
#include "lib/sources/box_file.hpp"
#include "lib/sources/frames.hpp"
#include "lib/text/json_document.hpp"
#include "lib/text/text.hpp"
#include "lib/text/yaml_document.hpp"

namespace tensorprep::test {
namespace {

constexpr ImageReading kReading{.apply_exif = true, .max_pixels = 1 << 16};

/// For readers that take a path.
class FileInMemory {
 public:
  explicit FileInMemory(const Bytes& content) { write_all(file_.get(), content.text(), path); }

 private:
  Descriptor file_{::memfd_create("case", 0)};

 public:
  const std::string path = fmt::format("/proc/self/fd/{}", file_.get());
};

void read_values(const std::vector<StoredArray>& arrays) {
  for (const StoredArray& array : arrays)
    array.for_each_block([](std::span<const std::uint8_t> /*block*/) {});
}

/// The size of the file decides whether the origin is found, and whether there are labels.
template <auto kRead>
void cloud(const Bytes& file) {
  Warnings warnings;
  std::vector<StoredField> fields;
  kRead(file,
        {.fields = {"x", "y", "z", "intensity", "r", "gps_time", "extra"},
         .label_field = file.size() % 4 == 3 ? std::optional("intensity") : std::nullopt,
         .finds_origin = file.size() % 2 != 0,
         .stored_fields = &fields},
        warnings);
}

void npy(const Bytes& file) {
  const Array streamed = open_npy(FileInMemory(file).path).load();
  require<std::logic_error>(read_npy(file).data.text() == streamed.data.text(),
                            "two readers of npy disagree");
}

void npz(const Bytes& file) { read_values(open_npz(FileInMemory(file).path)); }

void safetensors(const Bytes& file) { read_values(open_safetensors(FileInMemory(file).path)); }

/// Reads each outline, and paints it under every rule.
void draw_objects(const LabelSet& labels, const std::function<Size(const Outline&)>& size_for) {
  const auto draw = [&](const Outline& outline) {
    const Size size = size_for(outline);
    check_pixel_limit(size.width, size.height, kReading.max_pixels);
    Shapes shapes;
    if (!outline.add_to(shapes, size).drawn) return;
    std::vector<std::uint8_t> canvas(static_cast<std::size_t>(size.width) * size.height);
    const Layer layer{0, 1};
    for (const Fill fill : {Fill::pycocotools, Fill::pillow, Fill::opencv}) {
      LayerResult result{};
      paint_scene_cpu(shapes.view(), {&layer, 1}, {size, {0, 1}, canvas.data()}, {.fill = fill},
                      {&result, 1});
      require<std::logic_error>(std::ranges::count(canvas, 1) == result.area,
                                "an area is not what was painted");
    }
  };
  for (const LabelledObject& annotation : labels.annotations) {
    draw(annotation.outline);
    std::ranges::for_each(annotation.later_outlines, draw);
  }
}

void coco(const Bytes& file) {
  constexpr std::size_t kPieceBytes = 40;
  const LabelSet labels = read_coco(file, kPieceBytes);
  if (labels.format != LabelFormat::coco) return;
  draw_objects(labels, [](const Outline& outline) {
    return size_of_rle(outline.text).value_or(Size{70, 20});
  });
}

void draw_on_own_image(const LabelSet& labels) {
  const auto side = [](std::int64_t stated) {
    return stated > 0 && stated <= INT32_MAX ? static_cast<int>(stated) : 37;
  };
  draw_objects(labels, [&](const Outline& /*outline*/) {
    return Size{side(labels.images.front().width), side(labels.images.front().height)};
  });
}

/// A format that has a file for each image.
template <LabelFormat kFormat>
void labels(const Bytes& file) {
  draw_on_own_image(read_labels(file, {kFormat, kReading.max_pixels}));
}

/// A panoptic file, a form feed, and the PNG of its segments.
void panoptic(const Bytes& file) {
  const std::size_t cut = file.text().find('\f');
  require(cut != std::string_view::npos, "it has no PNG");
  const LabelSet whole = read_labels(file.slice(0, cut), {LabelFormat::panoptic});
  draw_on_own_image(
      read_panoptic_png(file.slice(cut + 1, file.size() - cut - 1), kReading.max_pixels, whole.annotations));
}

void class_names(const Bytes& file) {
  input_fault_of([&] { read_name_lines(file.text()); });
  read_yaml_names(file.text());
}

/// Everything that a job does with an image file, under both loaders and with a background.
template <FileKind kKind>
void image(const Bytes& file) {
  require(recognise(file.text()).kind == kKind, "it is another format");
  for (const auto& [loader, alpha] :
       {std::pair(Loader::pillow, Alpha::drop), std::pair(Loader::opencv, Alpha::drop),
        std::pair(Loader::opencv, Alpha::white)}) {
    ImageReading reading = kReading;
    reading.loader = loader;
    reading.alpha = alpha;
    Warnings warnings;
    input_fault_of([&] {
      const ImageHeader header = read_image_header(file, reading);
      const ImageHeader from_ranges =
          read_image_header(FileView(*memory_part(std::as_bytes(std::span(file.text())))), reading);
      require<std::logic_error>(from_ranges.size() == header.size(), "two readings of the header disagree");
      warn_of_further_pictures(file, reading, warnings);
      decode_image(file, header, reading, warnings);
    });
  }
}

/// Markers, EXIF and the scan. What our decoder accepts, libjpeg must give too, without a word.
void jpeg(const Bytes& file) {
  image<FileKind::jpeg>(file);
  ImageHeader header = kJpegCodec.header(file, kReading);
  const std::unique_ptr<JpegPlan> plan = header.is_common_jpeg ? plan_jpeg(file, header) : nullptr;
  const std::size_t pixels = static_cast<std::size_t>(header.stored.width) * header.stored.height;
  const std::size_t channels = header.format == PixelFormat::gray ? 1 : 3;
  const Bytes ours(pixels * (channels == 1 ? 1 : 4));
  if (!plan || !decode_jpeg_cpu(*plan, ours.data())) return;
  Warnings warnings;
  Bytes theirs;
  try {
    theirs = kJpegCodec.decode(file, header, kReading, warnings);
  } catch (const Error& error) {
    fail<std::logic_error>("libjpeg refuses what was decoded: {}", error.what());
  }
  bool same = warnings.empty();
  for (std::size_t at = 0; at < theirs.size(); ++at)
    same &= theirs.data()[at] == ours.data()[channels == 1 ? at : at / 3 * 4 + at % 3];
  require<std::logic_error>(same, "libjpeg disagrees");
}

/// A headerless scan, with a layout that depends on its first byte.
void scan(const Bytes& file) {
  constexpr std::array kElements{Element::f16, Element::f32, Element::f64};
  Warnings warnings;
  read_cloud(file, "a.bin",
             {.fields = std::vector<std::string>(3 + file.data()[0] % 6),
              .headerless_element = kElements[file.data()[0] / 6 % 3]},
             warnings);
}

void manifest(const Bytes& file) {
  const LedgerFile ledger{.journal = 1, .content = MappedFile(FileInMemory(file).path)};
  const std::array items{Item{"a.jpg", "a"}, Item{"b.json", "b", {.image = "b.jpg"}}};
  const RunClaim run{"/nonexistent/", std::string(kWholeScope), std::string(ledger.header()), items, ".npy"};
  KnownRecords known(run);
  known.add(ledger, true);
  static_cast<void>(known.others());
  Warnings warnings;
  known.warn_of_second_outputs(warnings);
  ledger.for_each_line([](std::string_view line) {
    read_outputs(line);
    InputStamp::parse(LedgerLine(line).stamp);
  });
  settings_difference(comparable_header(ledger.header()), manifest_header("masks", Json{"{}"}));
  parse_json_document(without_shard(sharded_run(ledger.header())));
}

void read_every_entry(Unpacker& unpacker, const ImageReading& reading) {
  while (const std::optional<Entry> entry = unpacker.next()) {
    require<std::logic_error>(!entry->item.name.starts_with('/') &&
                                  !('/' + entry->item.name).ends_with("/..") &&
                                  ('/' + entry->item.name).find("/../") == std::string::npos,
                              "a name leads out of the folder");
    if (!entry->sample.content) continue;
    input_fault_of([&] {
      Warnings warnings;
      const Bytes content = read_whole(*entry->sample.content, 1 << 20);
      decode_image(content, read_image_header(content, reading), reading, warnings);
    });
  }
}

void frames(const Bytes& file) {
  const FileInMemory input(file);
  read_every_entry(*unpack_frames({input.path}, {.max_pixels = kReading.max_pixels}, never_stop), kReading);
}

void tar(const Bytes& file) {
  const FileInMemory input(file);
  Warnings remarks;
  read_every_entry(*unpack_archive({input.path}, {{kImageExtensions}, false, true}, remarks), kReading);
}

void boxes(const Bytes& file) {
  const BoxFile given(FileInMemory(file).path, 0.25);
  Entry entry{{"a.jpg"}};
  given.add_to(entry);
  clipped_to({64, 48}, entry.sample.regions);
}

/// A model's config, through to the plan of a few pictures.
void model(const Bytes& file) {
  const ModelFiles files{.config = parse_json_document(file.text())};
  require(files.config.is_object(), "it is not a JSON object");
  Warnings warnings;
  for (const Backend backend : {Backend::torchvision, Backend::pillow}) {
    ImageTable table(Framing::normalize);
    apply_settings(table.groups, files.config.contains("input_size")
                                     ? settings_of_timm(files.config)
                                     : settings_of_processor(files, backend, warnings));
    table.settle();
    for (const Size size : {Size{640, 480}, Size{3, 500}, Size{1, 1}})
      plan_tensor(table.settings, plan_rows(table.settings, size, PixelFormat::rgb, {}), 0);
  }
}

/// A label map, or an OpenPCDet config without bases.
void yaml(const Bytes& file) {
  input_fault_of([&] { read_label_map(file.text()); });
  translate_openpcdet(parse_yaml_document(file.text()));
}

void sweeps(const Bytes& file) { read_sweep_lines(file); }

/// The tables in the order in which they are read, with a form feed between them.
void nuscenes(const Bytes& file) {
  constexpr std::size_t kPieceBytes = 10;
  std::string_view rest = file.text();
  const NuScenes tables(
      [&](std::string_view name) {
        return NamedPart{std::string(name), memory_part(std::as_bytes(std::span(take_until(rest, '\f'))))};
      },
      kPieceBytes);
  for (const NuScenes::Moment& sample : tables.samples)
    static_cast<void>(tables.sweeps_of(sample, 4, SweepRule::openpcdet));
}

}  // namespace

const Names<Parser>& parsers() {
  static const Names<Parser> all{
      {"bmp", image<FileKind::bmp>},
      {"boxes", boxes},
      {"calibration", [](const Bytes& file) { read_kitti_calibration(file.text()); }},
      {"cityscapes", labels<LabelFormat::cityscapes>},
      {"coco", coco},
      {"frames", frames},
      {"gif", image<FileKind::gif>},
      {"jpeg", jpeg},
      {"labelme", labels<LabelFormat::labelme>},
      {"labelpng", labels<LabelFormat::png>},
      {"las", cloud<read_las>},
      {"manifest", manifest},
      {"model", model},
      {"names", class_names},
      {"npy", npy},
      {"npz", npz},
      {"nuscenes", nuscenes},
      {"panoptic", panoptic},
      {"pcd", cloud<read_pcd>},
      {"png", image<FileKind::png>},
      {"pnm", image<FileKind::pnm>},
      {"safetensors", safetensors},
      {"scan", scan},
      {"sweeps", sweeps},
      {"tar", tar},
      {"tiff", image<FileKind::tiff>},
      {"webp", image<FileKind::webp>},
      {"yaml", yaml},
      {"yolo", labels<LabelFormat::yolo>}};
  return all;
}

void try_parser(Parser parser, std::string_view content) try {
  const Bytes padded(content.size() + kReadPadding);
  std::fill(std::copy(content.begin(), content.end(), padded.data()), padded.data() + padded.size(), 0);
  if (!content.empty()) parser(padded.slice(0, content.size()));
} catch (const Error&) {
  return;
}

}  // namespace tensorprep::test
