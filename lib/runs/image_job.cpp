#include "lib/recipes/image/image_table.hpp"
#include "lib/runs/image_corrections.hpp"
#include "lib/runs/job.hpp"
#include "lib/runs/padded_shape.hpp"

namespace tensorprep {
namespace {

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
constexpr std::array kContents{FileKind::jpeg, FileKind::png,   FileKind::gif,
                               FileKind::pnm,  FileKind::tiff,  FileKind::webp,
                               FileKind::y4m,  FileKind::video, FileKind::unread_image};

class ImageJob : public Job {
 public:
  explicit ImageJob(Framing command) : command_(command), table_(command) {}

  SettingsTable& table() override { return table_; }
  [[nodiscard]] std::string_view noun() const override { return "image"; }
  [[nodiscard]] OutputDefaults output_defaults() const override { return {.makes_pictures = true}; }

  [[nodiscard]] std::vector<IdleSettings> idle_settings(const Destination& destination) const override {
    const std::optional<RawFrame>& raw = table_.settings.frames.raw;
    const bool may_read_yuv = raw ? is_yuv(raw->format) : files_->has_frames || files_->is_growing;
    return {
        {"pad-to-largest", !destination.stacks(*files_) && !table_.settings.cuts_regions(),
         "unless several images are stacked in one file"},
        {"yuv yuv-range", !may_read_yuv, "without frames of 4:2:0", WhenIdle::refuse},
        {"dtype layout divisor multiplier multiplier-f64 mean std reciprocal-std fused-rescale second-std "
         "patches nest arrays",
         destination.format == Format::png, "on a PNG, which has the pixels before conversion",
         WhenIdle::refuse}};
  }

  Work prepare(const OutputOptions& options, const Destination& destination, Pipeline& pipeline) override {
    if (destination.format != Format::png) table_.check_conversion();
    const auto recipe_for = [&](bool stacks) {
      ImageRecipeSettings settings = table_.settings;
      settings.stacks = stacks;
      return make_image_recipe(destination.format == Format::png ? as_pictures(settings) : settings);
    };
    const ResultLayout layout = recipe_for(destination.is_stack)->layout;
    FileRules rules = file_rules();
    // Rows can go out before the list has ended, unless later inputs could change them or come between them.
    rules.follows_list = options.list == "-" && destination.is_stack && !options.dry_run &&
                         layout.arrays.size() == 1 && !layout.pads_rows;
    files_ = std::make_shared<FileListing>(options, std::move(rules), place_of(destination));
    const std::shared_ptr<Recipe> recipe = recipe_for(destination.stacks(*files_));
    return {files_, recipe,
            recipe->layout.pads_rows ? padded_shape(*recipe, options, pipeline) : std::nullopt};
  }

  [[nodiscard]] bool was_corrected(const Item& item, int revision, std::string_view record) const override {
    return item.within.is_in_container() ||
           image_was_corrected(item.input, reading_of(table_.settings), revision, record);
  }

  [[nodiscard]] std::shared_ptr<const Recipe> batch_recipe(const BatchUse& use) const override {
    table_.check_conversion();
    ImageRecipeSettings settings = table_.settings;
    settings.stacks = use.stacks;
    if (use.seed_and_epoch)
      std::tie(settings.augmentation.seed, settings.augmentation.epoch) = *use.seed_and_epoch;
    return make_image_recipe(settings);
  }

  [[nodiscard]] FileRules file_rules() const override {
    const ImageRecipeSettings& settings = table_.settings;
    const bool is_letterbox = command_ == Framing::letterbox;
    FileRules rules{
        {image_extensions(is_letterbox), kUnreadExtensions, kContents},
        FrameRules{settings.frames.raw, settings.max_pixels, is_letterbox ? "letterbox" : "normalize"}};
    if (settings.boxes && !settings.boxes_are_given)
      rules.boxes.emplace(*settings.boxes, settings.box_margin);
    rules.results_depend_on_position = settings.augmentation.is_on();
    return rules;
  }

 private:
  /// A stack is streamed, so its canvas has to be found first. The frames of a pipe cannot be looked at
  /// before, and so are not padded.
  std::optional<Shape> padded_shape(Recipe& recipe, const OutputOptions& options, Pipeline& pipeline) {
    files_->list_contents();
    if (std::ranges::count(files_->items, Holds::frames, &Item::holds) != 0) {
      recipe.layout.stacking_advice =
          "the frames of a pipe cannot be padded to the largest, so save them to a file first";
      return std::nullopt;
    }
    files_->hold_pipes();
    return padded_shape_of_items(*files_, recipe, options, pipeline);
  }

  Framing command_;
  ImageTable table_;
  std::shared_ptr<FileListing> files_;
};

}  // namespace

std::unique_ptr<Job> make_letterbox_job() { return std::make_unique<ImageJob>(Framing::letterbox); }
std::unique_ptr<Job> make_normalize_job() { return std::make_unique<ImageJob>(Framing::normalize); }

}  // namespace tensorprep
