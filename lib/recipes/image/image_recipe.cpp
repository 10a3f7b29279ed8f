#include "lib/recipes/image/image_recipe.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "kernels/jpeg/decode.hpp"
#include "lib/codecs/image/jpeg_plan.hpp"
#include "lib/codecs/image/orientation.hpp"
#include "lib/recipes/image/geometry.hpp"
#include "lib/recipes/image/level_expander.hpp"
#include "lib/recipes/image/planner.hpp"
#include "lib/recipes/image/renderer.hpp"
#include "lib/recipes/image/settings.hpp"

namespace tensorprep {
namespace {

constexpr const char* kPixelMaskName = "pixel_mask";

class ImageRecipe : public Recipe {
 public:
  explicit ImageRecipe(ImageRecipeSettings valid)
      : settings(std::move(valid)), reading(reading_of(settings)), renderer(settings.image) {
    layout.arrays = {settings.tensor_name};
    layout.pads_rows = settings.image.pad_to_largest;
    if (layout.pads_rows) layout.arrays.emplace_back(kPixelMaskName);
    layout.stacking_advice = settings.image.framing == Framing::letterbox
                                 ? message("give `size` without `stride`, or `pad-to-largest`")
                                 : message("give `size` or `crop`");
    if (settings.image.dtype == DType::f32 && LevelExpander::can_expand(settings.image)) {
      ImageSettings as_levels = settings.image;
      as_levels.dtype = DType::u8;
      level_renderer.emplace(as_levels);
      expander.emplace(settings.image);
    }
  }

  [[nodiscard]] std::unique_ptr<Task> plan(const Sample& sample, const Planning& planning) const override;

  ImageRecipeSettings settings;
  ImageReading reading;
  ImageRenderer renderer;
  /// These are set if an f32 tensor can stay 8-bit levels, a quarter of its size, until it is written.
  std::optional<ImageRenderer> level_renderer;
  std::optional<LevelExpander> expander;
};

Size canvas_of(const Shape& shape, Layout layout) {
  const std::size_t height_axis = layout == Layout::nhwc ? 1 : 2;
  return {static_cast<int>(shape[height_axis + 1]), static_cast<int>(shape[height_axis])};
}

/// Sets 1 where a row has the picture, and 0 where it has padding.
void fill_pixel_mask(const Array& mask, std::span<const PlacedRegion> regions) {
  const std::span<std::int64_t> values = mask.data.as<std::int64_t>();
  std::ranges::fill(values, 0);
  std::int64_t* plane = values.data();
  for (const PlacedRegion& region : regions) {
    const Placement& place = region.placement;
    const int left = region.flip ? place.canvas.width - place.left - place.resized.width : place.left;
    for (std::int64_t y = place.top; y < place.top + place.resized.height; ++y)
      std::fill_n(plane + y * place.canvas.width + left, place.resized.width, 1);
    plane += pixel_count(place.canvas);
  }
}

class ImageTask : public Task {
 public:
  ImageTask(const ImageRecipe& recipe, const Sample& sample, const Planning& planning)
      : recipe_(recipe), content_(content_of(sample)), file_bytes_(checked_size_of(*content_)) {
    if (file_bytes_ <= planning.max_eager_bytes) file_ = read_whole(*content_);
    header_ = read_image_header(file_.size() != 0 ? FileView(file_) : FileView(*content_), recipe.reading);
    const ImageSettings& settings = recipe.settings.image;
    const Size padded = planning.padded_shape ? canvas_of(*planning.padded_shape, settings.layout) : Size{};
    regions_ = place_regions(settings, header_.size(), header_.format, sample.regions, padded);
    canvas_ = regions_.front().placement.canvas;
    require(!planning.padded_shape || canvas_ == padded, "it changed during the run");
    describe_arrays(planning.may_defer_values);
    result.report = ImageReport{{header_.size(), header_.orientation, regions_}};
  }

  [[nodiscard]] std::uint64_t memory() const override {
    // Our JPEG decoder gives RGBA, and works on a copy of the scan. Turning a picture upright takes a second
    // one.
    const int pixel_bytes = bytes_per_pixel(suits_own_decoder() ? PixelFormat::rgba : header_.format);
    const std::uint64_t pixels = header_.pixel_count() * pixel_bytes * (header_.orientation == 1 ? 1 : 2);
    const std::uint64_t mask = recipe_.layout.pads_rows ? result.arrays[1].info.bytes() : 0;
    return 2 * file_bytes_ + header_.working_bytes + pixels + (room.arrays.empty() ? rendered_bytes() : 0) +
           mask;
  }

  void load() override {
    if (file_.size() == 0) read_rest_of_file();
    if (suits_own_decoder()) jpeg_ = plan_jpeg(file_, header_);
    if (!jpeg_ || jpeg_->trailing_bytes != 0)
      warn_of_further_pictures(file_, recipe_.reading, result.warnings);
    if (!jpeg_) decode_with_library();
    upload_bytes_ = jpeg_ ? jpeg_->scan.size() : picture_.pixels.size();
    if (recipe_.layout.pads_rows)
      fill_pixel_mask(result.arrays[1] = allocate_array(result.arrays[1].info), regions_);
  }

  void run() override {
    // Our decoder declines the same files on both devices, so one that the GPU has declined goes straight to
    // libjpeg.
    if (jpeg_ && (needs_cpu || !decode_with_own_decoder())) decode_with_library();
    jpeg_.reset();
    file_ = {};
    std::byte* const given = room.find(0, Memory::host);
    Bytes& values = result.arrays[0].data;
    values = given != nullptr ? Bytes::borrowed({given, rendered_bytes()}) : Bytes(rendered_bytes());
    for (const RegionRequest& request : requests(values.as<std::byte>().data()))
      renderer().render(picture_.view(), request);
  }

  void join(GpuBatch& batch) override { batch.add(*this); }

  /// The plan has all that a dry run needs.
  void measure() override {}

  [[nodiscard]] double gpu_saving(const TaskTimes& times) const override {
    constexpr double kBytesPerSecond = 10e9;
    const auto moved = static_cast<double>(upload_bytes_ + rendered_bytes());
    return times.run - kGpuSecondsPerTask - moved / kBytesPerSecond;
  }

  static void run_on_gpu(std::span<ImageTask* const> tasks, const GpuBatch& batch) {
    std::vector<const JpegPlan*> jpegs;
    std::vector<std::size_t> scratch_bytes;
    for (const ImageTask* task : tasks) {
      if (task->jpeg_) jpegs.push_back(task->jpeg_.get());
      scratch_bytes.push_back(task->room.find(0, Memory::device) != nullptr ? 0 : task->rendered_bytes());
    }
    const DecodedJpegs decoded = decode_jpegs_cuda(jpegs, batch.workspace);
    const std::vector<std::byte*> scratch = batch.workspace.allocate_each(scratch_bytes);
    std::map<const ImageRenderer*, std::vector<ImageRequest>> by_renderer;
    for (std::size_t index = 0, jpeg = 0; index < tasks.size(); ++index) {
      ImageTask& task = *tasks[index];
      std::byte* const out = scratch_bytes[index] == 0 ? task.room.arrays[0] : scratch[index];
      by_renderer[&task.renderer()].push_back(
          {task.jpeg_ ? decoded.pictures[jpeg++] : task.picture_.view(), task.requests(out)});
      task.device_arrays = {{out, task.rendered_bytes()}};
    }
    for (const auto& [renderer, pictures] : by_renderer) renderer->render(pictures, batch.workspace);
    const std::vector<std::uint32_t> declined = batch.download(std::span(decoded.declined, jpegs.size()));
    auto verdict = declined.begin();
    for (ImageTask* task : tasks) {
      if (!task->jpeg_) continue;
      task->needs_cpu = *verdict++ != 0;
      task->note_jpeg_route(JpegRoute::gpu);
    }
  }

 private:
  void describe_arrays(bool may_defer_values) {
    const ImageRecipeSettings& settings = recipe_.settings;
    const auto shape = tensor_shape(settings.image, canvas_, regions_.size());
    const ArrayInfo tensor{
        settings.tensor_name, element_of(settings.image.dtype), {shape.begin(), shape.end()}};
    const ArrayInfo mask{kPixelMaskName, Element::i64, {shape[0], canvas_.height, canvas_.width}};
    check_result_limit(static_cast<double>(tensor.bytes() + (recipe_.layout.pads_rows ? mask.bytes() : 0)));
    result.arrays = {{tensor}};
    if (recipe_.layout.pads_rows) result.arrays.push_back({mask});

    const auto gives_levels = [](const PlacedRegion& region) { return traits_of(region.filter).gives_levels(); };
    stays_levels_ = may_defer_values && recipe_.expander && !is_float(header_.format) &&
                    std::ranges::all_of(regions_, gives_levels) && tensor.bytes() > 4 * kPieceBytes;
    row_bytes_ = (stays_levels_ ? tensor.count() : tensor.bytes()) / regions_.size();
    if (!stays_levels_) return;
    result.arrays[0].expand = [&expander = *recipe_.expander, canvas = canvas_, row = row_bytes_](
                                  const Bytes& levels, const PieceSink& take) {
      for (std::size_t at = 0; at < levels.size(); at += row)
        expander.expand(levels.data() + at, canvas, take);
    };
  }

  /// The plan was made from the header alone, and still has to hold for the file as it is now.
  void read_rest_of_file() {
    file_ = read_whole(*content_);
    const ImageHeader planned = std::exchange(header_, read_image_header(file_, recipe_.reading));
    require(header_.stored == planned.stored && header_.orientation == planned.orientation &&
                header_.format == planned.format,
            "it changed during the run");
  }

  /// Returns false if the decoder declines the file.
  bool decode_with_own_decoder() {
    ImageHeader decoded = header_;
    if (decoded.format != PixelFormat::gray) decoded.format = PixelFormat::rgba;
    const Bytes pixels(decoded.pixel_count() * bytes_per_pixel(decoded.format));
    if (!decode_jpeg_cpu(*jpeg_, pixels.data())) return false;
    picture_ = {upright_pixels(pixels, decoded), decoded.size(), decoded.format};
    note_jpeg_route(JpegRoute::cpu);
    return true;
  }

  void decode_with_library() {
    picture_ = decode_image(file_, header_, recipe_.reading, result.warnings);
    if (header_.is_jpeg) note_jpeg_route(JpegRoute::libjpeg);
    file_ = {};
  }

  void note_jpeg_route(JpegRoute route) { std::get<ImageReport>(result.report).jpeg_route = route; }

  [[nodiscard]] std::vector<RegionRequest> requests(std::byte* out) const {
    std::vector<RegionRequest> rows;
    rows.reserve(regions_.size());
    for (const PlacedRegion& region : regions_) rows.push_back({region, out + rows.size() * row_bytes_});
    return rows;
  }

  [[nodiscard]] bool suits_own_decoder() const {
    return header_.is_common_jpeg && recipe_.settings.own_jpeg_decoder;
  }
  [[nodiscard]] const ImageRenderer& renderer() const {
    return stays_levels_ ? *recipe_.level_renderer : recipe_.renderer;
  }
  [[nodiscard]] std::size_t rendered_bytes() const { return row_bytes_ * regions_.size(); }

  const ImageRecipe& recipe_;
  std::shared_ptr<const Part> content_;
  std::uint64_t file_bytes_;
  Bytes file_;  // Held from when it is read until it is decoded.
  ImageHeader header_;
  std::vector<PlacedRegion> regions_;
  Size canvas_;
  bool stays_levels_ = false;
  std::size_t row_bytes_ = 0;  // Of one region, as it is rendered.
  Picture picture_;
  std::unique_ptr<JpegPlan> jpeg_;  // Takes the picture's place until either device decodes it.
  std::size_t upload_bytes_ = 0;
};

std::unique_ptr<Task> ImageRecipe::plan(const Sample& sample, const Planning& planning) const {
  return std::make_unique<ImageTask>(*this, sample, planning);
}

}  // namespace

std::shared_ptr<Recipe> make_image_recipe(const ImageRecipeSettings& settings) {
  validate(settings.image);
  return std::make_shared<ImageRecipe>(settings);
}

}  // namespace tensorprep
