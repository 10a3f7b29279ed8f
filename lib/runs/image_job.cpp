#include "lib/engine/padding.hpp"
#include "lib/recipes/image/image_table.hpp"
#include "lib/runs/image_corrections.hpp"
#include "lib/runs/job.hpp"
#include "lib/sources/file_listing.hpp"

namespace tensorprep {
namespace {

/// The last is for `normalize` alone.
constexpr std::array<std::string_view, 17> kExtensions{".jpg", ".jpeg", ".jpe",  ".jfif", ".mpo", ".png",
                                                       ".gif", ".tga",  ".pnm",  ".pbm",  ".pgm", ".ppm",
                                                       ".tif", ".tiff", ".webp", ".bmp",  ".npy"};

/// Other formats of pictures, cameras' raw files, and videos.
constexpr auto kUnreadExtensions = std::to_array<std::string_view>(
    {".avif",  ".avifs", ".heic", ".heics", ".heif", ".hif",  ".jxl",   ".jxr",  ".jp2",  ".j2k",
     ".j2c",   ".jpf",   ".jpx",  ".jpc",   ".exr",  ".hdr",  ".pic",   ".psd",  ".psb",  ".dcm",
     ".dicom", ".svg",   ".pdf",  ".apng",  ".jif",  ".dib",  ".ico",   ".pam",  ".pfm",  ".pcx",
     ".qoi",   ".dds",   ".ras",  ".sgi",   ".nii",  ".nrrd", ".mha",   ".svs",  ".ndpi", ".czi",
     ".fits",  ".dng",   ".cr2",  ".cr3",   ".nef",  ".arw",  ".orf",   ".raf",  ".rw2",  ".mp4",
     ".m4v",   ".mov",   ".3gp",  ".avi",   ".mkv",  ".webm", ".mjpeg", ".mjpg", ".y4m",  ".pef",
     ".srw",   ".nrw",   ".mpg",  ".mpeg",  ".wmv",  ".flv",  ".mts",   ".m2ts"});

/// A BMP's two letters, with which a text may begin too, are left out.
constexpr std::array kContents{FileKind::jpeg, FileKind::png,  FileKind::gif,         FileKind::pnm,
                               FileKind::tiff, FileKind::webp, FileKind::unread_image};

class ImageJob : public Job {
 public:
  explicit ImageJob(Framing command) : command_(command), table_(command) {}

  SettingsTable& table() override { return table_; }
  [[nodiscard]] std::string_view noun() const override { return "image"; }
  [[nodiscard]] OutputDefaults output_defaults() const override { return {Format::npy}; }

  [[nodiscard]] std::vector<IdleSettings> idle_settings(const Destination& destination) const override {
    return {{"pad-to-largest", !destination.is_stack, "unless several images are stacked in one file"}};
  }

  Work prepare(const OutputOptions& options, const Destination& destination, Pipeline& pipeline) override {
    ImageRecipeSettings settings = table_.settings;
    settings.stacks = destination.is_stack;
    const std::size_t extensions = kExtensions.size() - (command_ == Framing::letterbox ? 1 : 0);
    const auto files = std::make_shared<FileListing>(
        options, InputKinds{std::span(kExtensions).first(extensions), kUnreadExtensions, kContents},
        place_of(destination));
    Work work{files, make_image_recipe(settings)};
    if (!work.recipe->layout.pads_rows) return work;

    // A stack is streamed, so its canvas has to be found first. Only if failures are skipped can one of them
    // matter to it.
    files->hold_pipes();
    const auto sample_at = [&](std::size_t item) { return files->sample(item); };
    std::vector<Shape> shapes = planned_shapes(files->items.size(), sample_at, *work.recipe, pipeline);
    if (options.skip_failed && !options.dry_run) {
      for (const auto& [item, error] : drop_failing_largest(shapes, sample_at, *work.recipe, pipeline))
        files->items[item].fault = error;
    }
    work.padded_shape = padded_shape_of(shapes);
    return work;
  }

  [[nodiscard]] bool was_corrected(const Item& item, int revision, std::string_view record) const override {
    return image_was_corrected(item.input, reading_of(table_.settings), revision, record);
  }

 private:
  Framing command_;
  ImageTable table_;
};

}  // namespace

std::unique_ptr<Job> make_letterbox_job() { return std::make_unique<ImageJob>(Framing::letterbox); }
std::unique_ptr<Job> make_normalize_job() { return std::make_unique<ImageJob>(Framing::normalize); }

}  // namespace tensorprep
