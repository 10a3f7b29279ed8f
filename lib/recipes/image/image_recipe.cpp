#include "lib/recipes/image/image_recipe.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "kernels/jpeg/decode.hpp"
#include "lib/codecs/file_buffer.hpp"
#include "lib/codecs/image/jpeg_plan.hpp"
#include "lib/codecs/image/orientation.hpp"
#include "lib/codecs/image/png_writer.hpp"
#include "lib/recipes/image/array_picture.hpp"
#include "lib/recipes/image/augmentation.hpp"
#include "lib/recipes/image/level_expander.hpp"
#include "lib/recipes/image/plan_renderer.hpp"
#include "lib/recipes/image/planner.hpp"
#include "lib/recipes/image/side_arrays.hpp"
#include "lib/recipes/image/slices.hpp"

namespace tensorprep {
namespace {

class ImageRecipe : public Recipe {
 public:
  explicit ImageRecipe(ImageRecipeSettings valid)
      : settings(std::move(valid)), reading(reading_of(settings)), renderer(settings) {
    const bool pads_canvas = settings.stacks && settings.image.pad_to_largest;
    if (pads_canvas || (settings.image.pad_to_largest && settings.cuts_regions()))
      side_arrays = {{"pixel_mask", "pixel-mask"}};
    side_arrays = settings.side_arrays.value_or(side_arrays);
    layout.arrays = {settings.tensor_name};
    for (const SideArray& array : side_arrays) layout.arrays.push_back(array.name);
    layout.pads_rows = pads_canvas || (settings.stacks && settings.nests && settings.views);
    layout.stacking_advice = stacking_advice(settings.image);
    layout.has_many_files = settings.makes_pictures && (settings.cuts_regions() || settings.views);
    layout.first_file_number = 0;
    layout.files_are_masks = false;
    if (settings.image.dtype == DType::f32 && LevelExpander::can_expand(settings.image)) {
      level_renderer.emplace(LevelExpander::level_settings(settings));
      expander.emplace(settings);
    }
  }

  [[nodiscard]] std::unique_ptr<Task> plan(const Sample& sample, const Planning& planning) const override;

  ImageRecipeSettings settings;
  ImageReading reading;
  std::vector<SideArray> side_arrays;
  PlanRenderer renderer;
  /// These are set if an f32 tensor can stay 8-bit levels, a quarter of its size, until it is written.
  std::optional<PlanRenderer> level_renderer;
  std::optional<LevelExpander> expander;
};

/// Replaces the array of a result's packed 8-bit rows with a PNG file of each.
void encode_rows(const ImageRecipeSettings& settings, Result& result) {
  const Array rows = std::exchange(result.arrays, {}).front();
  const std::uint8_t* next = rows.data.data();
  for (const PlacedRegion& region : std::get<ImageReport>(result.report).regions) {
    const Size canvas = region.placement.canvas;
    const PixelFormat format = packed_format(settings.image.channels);
    ArrayInfo info{rows.info.name, Element::u8, {canvas.height, canvas.width}};
    if (format != PixelFormat::gray) info.shape.push_back(3);
    result.files.push_back({info, encode_picture_png(next, canvas, format)});
    next += info.bytes();
  }
}

class ImageTask : public Task {
 public:
  ImageTask(const ImageRecipe& recipe, const Sample& sample, const Planning& planning)
      : recipe_(recipe),
        content_(content_of(sample)),
        array_(ArrayPicture::of(*content_, recipe.reading)),
        file_bytes_(array_ ? 0 : checked_size_of(*content_)) {
    header_ = array_ ? array_->header : read_header(planning.max_eager_bytes);
    const ImageRecipeSettings& settings = recipe.settings;
    const std::optional<Shape>& padded = planning.padded_shape;
    const bool pads_canvas = padded && settings.image.pad_to_largest;
    const Size min_canvas = pads_canvas ? canvas_of(*padded, settings.image.layout) : Size{};
    std::vector<Region> cut = regions_of(settings, header_.size(), sample);
    augment(cut, settings, header_.size(), sample.position.value_or(0));
    rows_ = plan_rows(settings, header_.size(), header_.format, cut, min_canvas);
    rendered_ = tensor_ = plan_tensor(settings, rows_, padded && settings.nests ? padded->at(1) : 0);
    describe_arrays();
    if (settings.boxes && cut.empty()) drop_rows();
    require(!pads_canvas || !has_rows() || canvas_of(tensor_.shape, settings.image.layout) == min_canvas,
            "it changed during the run");
    std::vector<PlacedRegion> regions = rows_.regions();
    if (planning.may_defer_values) defer_values(regions);
    result.report = ImageReport{{header_.size(), header_.orientation, std::move(regions)},
                                settings.cuts_regions(),
                                settings.augmentation.is_on(),
                                rows_.groups.size()};
    // A whole batch is planned before any of it is loaded, by when this file would have left the cache. A
    // progressive file has to wait, since its coefficients need memory that is not reserved yet.
    if (planning.needs_shapes && file_.is_held() && header_.working_bytes == 0) plan_own_decoding();
  }

  [[nodiscard]] std::uint64_t memory() const override {
    // Our JPEG decoder gives RGBA, and works on a copy of the scan. Turning a picture upright takes a second
    // one.
    const int pixel_bytes = bytes_per_pixel(suits_own_decoder() ? PixelFormat::rgba : header_.format);
    const std::uint64_t pixels = header_.pixel_count() * pixel_bytes * (header_.orientation == 1 ? 1 : 2);
    return 2 * file_bytes_ + header_.working_bytes + pixels + (room.arrays.empty() ? rendered_bytes_ : 0) +
           other_bytes_;
  }

  void load() override {
    // Even a picture without rows is read, so that a resumed run has its checksum.
    if (!array_ && !jpeg_ && !file_.is_held()) read_rest_of_file();
    if (!has_rows()) return;
    if (!array_) start_decoding();
    for (std::size_t index = 0; index < recipe_.side_arrays.size(); ++index)
      result.arrays[index + 1] =
          make_side_array(recipe_.side_arrays[index], recipe_.settings, rows_, tensor_);
  }

  [[nodiscard]] bool is_nearly_loaded() const override {
    constexpr std::size_t kQuickToCopyBytes = std::size_t{1} << 20;
    return jpeg_ && jpeg_->data().size() <= kQuickToCopyBytes;
  }

  void run() override {
    if (!has_rows()) return;
    // Most files that the GPU declines are damaged, so they go straight to libjpeg.
    if (jpeg_ && (needs_cpu || !decode_with_own_decoder())) decode_with_library();
    jpeg_.reset();
    file_.release();
    std::byte* const given = room.find(0, Memory::host);
    Bytes& values = result.arrays[0].data;
    values = given != nullptr ? Bytes::borrowed({given, rendered_bytes_}) : Bytes(rendered_bytes_);
    renderer().render(
        {array_ ? array_->on_host() : picture_.view(), rows_, rendered_, values.as<std::byte>().data()});
  }

  void join(GpuBatch& batch) override {
    needs_cpu = !has_rows();
    if (!needs_cpu) batch.add(*this);
  }

  void complete() override {
    if (recipe_.settings.makes_pictures) encode_rows(recipe_.settings, result);
  }

  /// The plan has all that a dry run needs, except for the size of a PNG file.
  void measure() override {
    if (recipe_.settings.makes_pictures) Task::measure();
  }

  [[nodiscard]] double gpu_saving(const TaskTimes& times) const override {
    constexpr double kBytesPerSecond = 10e9;
    const auto moved = static_cast<double>(upload_bytes_ + rendered_bytes_);
    return times.run - kGpuSecondsPerTask - moved / kBytesPerSecond;
  }

  static void run_on_gpu(std::span<ImageTask* const> tasks, const GpuBatch& batch) {
    std::vector<JpegWork> jpegs;
    std::vector<std::size_t> scratch_bytes;
    for (const ImageTask* task : tasks) {
      if (task->jpeg_) jpegs.push_back({task->jpeg_.get(), task->wanted_pixels()});
      scratch_bytes.push_back(task->room.find(0, Memory::device) != nullptr ? 0 : task->rendered_bytes_);
    }
    const DecodedJpegs decoded = decode_jpegs_cuda(jpegs, batch.workspace);
    const std::vector<std::byte*> scratch = batch.workspace.allocate_each(scratch_bytes);
    std::map<const PlanRenderer*, std::vector<PlanRequest>> by_renderer;
    for (std::size_t index = 0, jpeg = 0; index < tasks.size(); ++index) {
      ImageTask& task = *tasks[index];
      std::byte* const out = scratch_bytes[index] == 0 ? task.room.arrays[0] : scratch[index];
      by_renderer[&task.renderer()].push_back(
          {task.jpeg_ ? decoded.pictures[jpeg++] : task.pixels_for(batch.workspace), task.rows_,
           task.rendered_, out});
      task.device_arrays = {{out, task.rendered_bytes_}};
    }
    for (const auto& [renderer, pictures] : by_renderer) renderer->render(pictures, batch.workspace);
    const std::vector<std::uint32_t> declined =
        batch.download(std::span<const std::uint32_t>(decoded.declined, jpegs.size()));
    auto verdict = declined.begin();
    for (ImageTask* task : tasks) {
      if (!task->jpeg_) continue;
      task->needs_cpu = *verdict++ != 0;
      task->note_jpeg_route(JpegRoute::gpu);
    }
  }

 private:
  ImageHeader read_header(std::uint64_t max_eager_bytes) {
    if (file_bytes_ <= max_eager_bytes) file_.read(*content_);
    return read_image_header(file_.is_held() ? FileView(file_.bytes()) : FileView(*content_),
                             recipe_.reading);
  }

  ImageView pixels_for(Workspace& workspace) { return array_ ? array_->for_gpu(workspace) : picture_.view(); }

  void describe_arrays() {
    const ImageRecipeSettings& settings = recipe_.settings;
    result.arrays = {{{settings.tensor_name, element_of(settings.image.dtype), tensor_.shape}}};
    rendered_bytes_ = result.arrays[0].info.bytes();
    for (const SideArray& array : recipe_.side_arrays) {
      result.arrays.push_back({describe_side_array(array, settings, rows_, tensor_)});
      other_bytes_ += result.arrays.back().info.bytes();
    }
    for (const Step& stage : rows_.stages) other_bytes_ += recipe_.renderer.stage_bytes(stage);
    check_result_limit(static_cast<double>(rendered_bytes_ + other_bytes_));
    // A PNG takes its filtered lines, their literals, and a few copies of what they are compressed to.
    if (settings.makes_pictures) other_bytes_ += 6 * rendered_bytes_;
  }

  /// For a picture in which nothing was found. Its arrays keep the other axes of a row of the whole picture.
  void drop_rows() {
    for (Array& array : result.arrays) array.info.shape[0] = 0;
    rows_ = {};
    rendered_bytes_ = other_bytes_ = 0;
  }

  [[nodiscard]] bool has_rows() const { return !rows_.groups.empty(); }

  /// Leaves a large tensor as levels, if each of its values is that of a level.
  void defer_values(std::span<const PlacedRegion> regions) {
    if (!recipe_.expander || is_float(header_.format) || rendered_bytes_ <= 4 * kPieceBytes) return;
    std::vector<Size> canvases;
    std::uint64_t written = 0;
    for (const PlacedRegion& region : regions) {
      if (!traits_of(region.filter).gives_levels()) return;
      written += values_of(recipe_.settings, canvases.emplace_back(region.placement.canvas));
    }
    if (written != result.arrays[0].info.count()) return;
    stays_levels_ = true;
    const int frames = recipe_.settings.patches ? patch_layout_of(recipe_.settings.patches).frames : 1;
    rendered_bytes_ = written / frames;
    for (std::int64_t& values : rendered_.group_values) values /= frames;
    result.arrays[0].expand = [&expander = *recipe_.expander, canvases](const Bytes& levels,
                                                                        const PieceSink& take) {
      const std::uint8_t* next = levels.data();
      for (const Size canvas : canvases) next = expander.expand(next, canvas, take);
    };
  }

  /// The plan was made from the header alone, and still has to hold for the file as it is now.
  void read_rest_of_file() {
    file_.read(*content_);
    const ImageHeader planned = std::exchange(header_, read_image_header(file_.bytes(), recipe_.reading));
    require(header_.stored == planned.stored && header_.orientation == planned.orientation &&
                header_.format == planned.format,
            "it changed during the run");
  }

  /// Lets go of a file that the plan holds all of, so that the next one is read into the same cached memory.
  void plan_own_decoding() {
    if (suits_own_decoder()) jpeg_ = plan_jpeg(file_.bytes(), header_);
    if (jpeg_ && jpeg_->trailing_bytes == 0) file_.recycle();
  }

  /// Only a JPEG that our decoder takes is left for the device to finish.
  void start_decoding() {
    if (!jpeg_) plan_own_decoding();
    if (file_.is_held()) warn_of_further_pictures(file_.bytes(), recipe_.reading, result.warnings);
    if (!jpeg_) decode_with_library();
    upload_bytes_ = jpeg_ ? jpeg_->data().size() : picture_.pixels.size();
  }

  [[nodiscard]] Rect wanted_pixels() const { return stored_rect(rows_.source_window(), header_); }

  /// Returns false if the decoder declines the file.
  bool decode_with_own_decoder() {
    ImageHeader decoded = header_;
    if (decoded.format != PixelFormat::gray) decoded.format = PixelFormat::rgba;
    const Bytes pixels(decoded.pixel_count() * bytes_per_pixel(decoded.format));
    if (!decode_jpeg_cpu(*jpeg_, pixels.data(), wanted_pixels())) return false;
    picture_ = {upright_pixels(pixels, decoded), decoded.size(), decoded.format};
    note_jpeg_route(JpegRoute::cpu);
    return true;
  }

  void decode_with_library() {
    jpeg_.reset();
    if (!file_.is_held()) read_rest_of_file();
    picture_ = decode_image(file_.bytes(), header_, recipe_.reading, result.warnings);
    if (header_.is_jpeg) note_jpeg_route(JpegRoute::libjpeg);
    file_.release();
  }

  void note_jpeg_route(JpegRoute route) { std::get<ImageReport>(result.report).jpeg_route = route; }

  [[nodiscard]] bool suits_own_decoder() const {
    return header_.is_common_jpeg && recipe_.settings.own_jpeg_decoder;
  }
  [[nodiscard]] const PlanRenderer& renderer() const {
    return stays_levels_ ? *recipe_.level_renderer : recipe_.renderer;
  }

  const ImageRecipe& recipe_;
  std::shared_ptr<const Part> content_;
  std::optional<ArrayPicture> array_;  // If this is set, there is no file.
  std::uint64_t file_bytes_;
  FileBuffer file_;  // Held from when it is read until it is decoded, or `jpeg_` holds all of it.
  ImageHeader header_;
  RowPlan rows_;
  TensorPlan tensor_;
  TensorPlan rendered_;  // The same, unless the tensor stays levels.
  bool stays_levels_ = false;
  std::size_t rendered_bytes_ = 0;
  std::uint64_t other_bytes_ = 0;  // Of the stages and the side arrays.
  Picture picture_;
  std::unique_ptr<JpegPlan> jpeg_;  // Takes the picture's place until either device decodes it.
  std::size_t upload_bytes_ = 0;
};

std::unique_ptr<Task> ImageRecipe::plan(const Sample& sample, const Planning& planning) const {
  return std::make_unique<ImageTask>(*this, sample, planning);
}

}  // namespace

std::shared_ptr<Recipe> make_image_recipe(const ImageRecipeSettings& settings) {
  validate(settings);
  return std::make_shared<ImageRecipe>(settings);
}

}  // namespace tensorprep
