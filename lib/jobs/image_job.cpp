#include "lib/jobs/image_job.hpp"

#include <algorithm>
#include <map>

#include "kernels/jpeg/decode.hpp"
#include "lib/batch/inputs.hpp"
#include "lib/codecs/image/jpeg_plan.hpp"
#include "lib/codecs/image/orientation.hpp"
#include "lib/common/parallel.hpp"
#include "lib/files/read_file.hpp"
#include "lib/recipes/image/geometry.hpp"
#include "lib/recipes/image/level_expander.hpp"
#include "lib/recipes/image/planner.hpp"
#include "lib/recipes/image/renderer.hpp"
#include "lib/recipes/image/settings.hpp"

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
     ".m4v",   ".mov",   ".3gp",  ".avi",   ".mkv",  ".webm", ".mjpeg", ".mjpg", ".y4m"});

enum Decoder { kDecodedOnGpu, kDecodedOnCpu, kDecodedByLibjpeg };

class ImageJob : public Job {
 public:
  ImageJob(ImageJobSettings job_settings, const RunOptions& options, const Destination& destination)
      : settings(std::move(job_settings)),
        reading{settings.image.loader, settings.image.apply_exif, settings.max_pixels,
                settings.arrays_are_bgr},
        renderer(settings.image),
        writes_folder(destination.is_folder) {
    const bool pads = settings.image.framing == Framing::letterbox;
    items = find_inputs(
        options, {std::span(kExtensions).first(kExtensions.size() - (pads ? 1 : 0)), kUnreadExtensions},
        destination, remarks);
    traits = {.noun = "image", .arrays = {settings.tensor_name}};
    traits.stacking_advice = pads ? message("give `size` without `stride`, or `pad-to-largest`")
                                  : message("give `size` or `crop`");
    if (destination.is_stack && settings.image.pad_to_largest) {
      common_canvas = largest_canvas();
      traits.arrays.emplace_back("pixel_mask");
    }
    if (destination.is_folder && settings.image.dtype == DType::f32 &&
        LevelExpander::can_expand(settings.image)) {
      ImageSettings as_levels = settings.image;
      as_levels.dtype = DType::u8;
      level_renderer.emplace(as_levels);
      expander.emplace(settings.image);
    }
  }

  [[nodiscard]] std::unique_ptr<Task> open(std::size_t index) const override;
  void run_on_gpu(const GpuBatch& batch) const override;

  [[nodiscard]] std::string describe_for_stats(Tally tally) const override {
    return fmt::format("JPEG files decoded: {} on the GPU, {} on the CPU, {} by libjpeg-turbo",
                       tally[kDecodedOnGpu], tally[kDecodedOnCpu], tally[kDecodedByLibjpeg]);
  }

  ImageJobSettings settings;
  ImageReading reading;
  ImageRenderer renderer;
  bool writes_folder;
  /// Set if tensors may stay 8-bit levels, a quarter of their size, until they are written.
  std::optional<ImageRenderer> level_renderer;
  std::optional<LevelExpander> expander;
  std::optional<Size> common_canvas;

 private:
  [[nodiscard]] Size largest_canvas() const;
};

class PictureTask : public Task {
 public:
  PictureTask(const ImageJob& job, const std::string& path)
      : job_(job),
        file_(read_file(path)),
        header_(read_image_header(file_, job.reading)),
        placement_(place_image(job.settings.image, header_.size())) {
    check_format(job.settings.image, placement_, header_.format);
    if (const std::optional<Size> common = job.common_canvas) {
      require(placement_.canvas.width <= common->width && placement_.canvas.height <= common->height,
              "it changed during the run");
      placement_.canvas = *common;
    }
    check_result_limit(
        static_cast<double>(tensor().bytes() + (job.common_canvas ? pixel_mask().bytes() : 0)));
  }

  [[nodiscard]] std::uint64_t memory() const override {
    const std::uint64_t pixels = pixel_count(header_.stored) *
                                 bytes_per_pixel(suits_own_decoder() ? PixelFormat::rgba : header_.format);
    return 2 * file_.size() + pixels * (header_.orientation == 1 ? 1 : 2) + rendered_bytes() +
           (job_.common_canvas ? pixel_mask().bytes() : 0);
  }

  void load() override {
    if (job_.writes_folder) result.input_checksum = checksum_of(file_.text());
    if (suits_own_decoder()) jpeg_ = plan_jpeg(file_, header_);
    if (!jpeg_ || jpeg_->trailing_bytes != 0) warn_of_further_pictures(file_, job_.reading, result.warnings);
    if (!jpeg_) decode_with_library();
    upload_bytes_ = jpeg_ ? jpeg_->scan.size() : picture_.pixels.size();
    describe();
    if (job_.common_canvas) fill_pixel_mask(result.arrays[1] = allocate_array(pixel_mask()));
  }

  void run() override {
    // Our decoder declines the same files on both devices.
    if (jpeg_ && (needs_cpu || !decode_planned_jpeg())) decode_with_library();
    jpeg_.reset();
    file_ = {};
    result.arrays[0].data = Bytes(rendered_bytes());
    renderer().render(picture(), request(picture(), result.arrays[0].data.data()).regions.front());
  }

  void measure() override { describe(); }

  [[nodiscard]] double gpu_saving(const TaskTimes& times) const override {
    constexpr double kBytesPerSecond = 10e9;
    const auto moved = static_cast<double>(upload_bytes_ + rendered_bytes());
    return times.run - kGpuSecondsPerTask - moved / kBytesPerSecond;
  }

  [[nodiscard]] const ImageRenderer& renderer() const {
    return stays_levels() ? *job_.level_renderer : job_.renderer;
  }
  [[nodiscard]] std::size_t rendered_bytes() const {
    return stays_levels() ? tensor().count() : tensor().bytes();
  }
  [[nodiscard]] Size canvas() const { return placement_.canvas; }
  [[nodiscard]] const JpegPlan* jpeg() const { return jpeg_.get(); }
  [[nodiscard]] ImageView picture() const { return picture_.view(); }
  [[nodiscard]] ImageRequest request(const ImageView& image, void* out) const {
    return {image, {{whole_picture(placement_, job_.settings.image.filter), out}}};
  }

  [[nodiscard]] ArrayInfo tensor() const {
    const auto shape = tensor_shape(job_.settings.image, placement_.canvas, 1);
    return {job_.settings.tensor_name, element_of(job_.settings.image.dtype), {shape.begin(), shape.end()}};
  }

 private:
  bool decode_planned_jpeg() {
    ImageHeader decoded = header_;
    if (decoded.format != PixelFormat::gray) decoded.format = PixelFormat::rgba;
    const Bytes pixels(pixel_count(decoded.stored) * bytes_per_pixel(decoded.format));
    if (!decode_jpeg_cpu(*jpeg_, pixels.data())) return false;
    picture_ = {upright_pixels(pixels, decoded), decoded.size(), decoded.format};
    result.tally[kDecodedOnCpu] = 1;
    return true;
  }

  void decode_with_library() {
    picture_ = decode_image(file_, header_, job_.reading, result.warnings);
    result.tally[kDecodedByLibjpeg] = header_.is_jpeg ? 1 : 0;
    file_ = {};
  }

  [[nodiscard]] bool stays_levels() const {
    return job_.expander && !is_float(header_.format) && tensor().bytes() > 4 * kPieceBytes;
  }

  [[nodiscard]] bool suits_own_decoder() const {
    return header_.is_common_jpeg && job_.settings.own_jpeg_decoder;
  }

  [[nodiscard]] ArrayInfo pixel_mask() const {
    return {"pixel_mask", Element::i64, {1, canvas().height, canvas().width}};
  }

  void fill_pixel_mask(const Array& mask) const {
    const std::span<std::int64_t> values = mask.data.as<std::int64_t>();
    std::fill(values.begin(), values.end(), 0);
    for (std::size_t y = 0; y < static_cast<std::size_t>(placement_.resized.height); ++y) {
      std::fill_n(&values[(placement_.top + y) * canvas().width + placement_.left], placement_.resized.width,
                  1);
    }
  }

  void describe() {
    const auto pair = [](Size size) { return std::array{size.width, size.height}; };
    result.facts.add("source_size", pair(placement_.source)).add("resized", pair(placement_.resized));
    result.facts.add("offset", std::array{placement_.left, placement_.top})
        .add("orientation", header_.orientation);
    result.facts.add("to_source", placement_.to_source);
    result.arrays = {{tensor(), {}}};
    if (stays_levels()) {
      result.arrays[0].expand = [&expander = *job_.expander, size = canvas()](const Bytes& levels,
                                                                              const PieceSink& take) {
        expander.expand(levels.data(), size, take);
      };
    }
    if (job_.common_canvas) result.arrays.push_back({pixel_mask(), {}});
  }

  const ImageJob& job_;
  Bytes file_;
  ImageHeader header_;
  Placement placement_;
  Picture picture_;
  std::unique_ptr<JpegPlan> jpeg_;  // Instead of the picture, until either device decodes it.
  std::size_t upload_bytes_ = 0;
};

std::unique_ptr<Task> ImageJob::open(std::size_t index) const {
  return std::make_unique<PictureTask>(*this, items[index].input);
}

void ImageJob::run_on_gpu(const GpuBatch& batch) const {
  const auto task = [&](std::size_t index) -> PictureTask& {
    return static_cast<PictureTask&>(*batch.tasks[index]);
  };
  std::vector<const JpegPlan*> jpegs;
  std::vector<std::size_t> sizes;
  for (std::size_t index = 0; index < batch.tasks.size(); ++index) {
    if (task(index).jpeg() != nullptr) jpegs.push_back(task(index).jpeg());
    sizes.push_back(task(index).rendered_bytes());
  }
  const DecodedJpegs decoded = decode_jpegs_cuda(jpegs, batch.workspace);
  const std::vector<std::byte*> tensors = batch.workspace.allocate_each(sizes);
  std::map<const ImageRenderer*, std::vector<ImageRequest>> requests;
  for (std::size_t index = 0, jpeg = 0; index < batch.tasks.size(); ++index) {
    const ImageView image = task(index).jpeg() == nullptr ? task(index).picture() : decoded.pictures[jpeg++];
    requests[&task(index).renderer()].push_back(task(index).request(image, tensors[index]));
    task(index).device_arrays = {{tensors[index], sizes[index]}};
  }
  for (const auto& [own_renderer, own] : requests) own_renderer->render(own, batch.workspace);
  const std::vector<std::uint32_t> declined = batch.download(std::span(decoded.declined, jpegs.size()));
  for (std::size_t index = 0, jpeg = 0; index < batch.tasks.size(); ++index) {
    if (task(index).jpeg() == nullptr) continue;
    task(index).needs_cpu = declined[jpeg++] != 0;
    task(index).result.tally[kDecodedOnGpu] = task(index).needs_cpu ? 0 : 1;
  }
}

/// A stack is streamed, so its size has to be found first, from the headers.
Size ImageJob::largest_canvas() const {
  std::vector<Size> canvases(items.size());
  for_each_index(items.size(), [&](std::size_t index) {
    // An input that fails here fails again, and is reported, in its turn.
    input_fault_of([&] { canvases[index] = PictureTask(*this, items[index].input).canvas(); });
  });
  Size largest;
  for (const Size canvas : canvases)
    largest = {std::max(largest.width, canvas.width), std::max(largest.height, canvas.height)};
  return largest;
}

}  // namespace

std::unique_ptr<Job> make_image_job(const ImageJobSettings& settings, const RunOptions& options,
                                    const Destination& destination) {
  return std::make_unique<ImageJob>(settings, options, destination);
}

}  // namespace tensorprep
