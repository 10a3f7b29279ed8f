#include "lib/sources/frames.hpp"

#include "lib/codecs/file_kind.hpp"
#include "lib/codecs/image/image_file.hpp"
#include "lib/codecs/tensor/npy.hpp"
#include "lib/files/input_stream.hpp"
#include "lib/files/paths.hpp"
#include "lib/files/read_file.hpp"
#include "lib/sources/file_part.hpp"
#include "lib/sources/picture_finder.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

constexpr std::size_t kSignatureBytes = 512;

/// The array's header, without regard to how many bytes follow it.
NpyLayout npy_layout_of(InputStream& stream) {
  constexpr std::size_t kLengthOffset = 8;
  const std::string_view start = stream.peek(kLengthOffset + 4);
  const std::size_t text_bytes =
      start.size() < kLengthOffset + 4 ? 0 : load<std::uint16_t>(&start[kLengthOffset]);
  return read_npy_layout(stream.peek(kLengthOffset + 4 + text_bytes), INT64_MAX);
}

bool holds_frames(const ArrayInfo& array) {
  return array.shape.size() == 4 && (array.shape[3] == 1 || array.shape[3] == 3);
}

class FrameUnpacker : public Unpacker {
 public:
  FrameUnpacker(Item input, FrameRules rules, std::function<bool()> should_stop)
      : input_(std::move(input)), rules_(std::move(rules)), should_stop_(std::move(should_stop)) {}

  std::optional<Entry> next() override {
    if (has_ended_) return std::nullopt;
    Entry entry{input_.frame(count_++)};
    try {
      if (!stream_) open();
      entry.sample = {input_.input, (this->*cut_)(entry.item.fault)};
      entry.holds_bytes = !file_;
      has_ended_ = !entry.sample.content && entry.item.fault.empty();
      require(!has_ended_ || count_ > 1, "the input holds no frames");
    } catch (const InputError& error) {
      entry.item.fault = error.what();
      has_ended_ = true;
    } catch (const std::bad_alloc&) {
      entry.item.fault = "there is not enough memory for it";
      has_ended_ = true;
    }
    return has_ended_ && entry.item.fault.empty() ? std::nullopt : std::optional(std::move(entry));
  }

  [[nodiscard]] bool may_wait() const override { return !file_; }

 private:
  using Frame = std::shared_ptr<const Part>;

  /// Finds out how the stream is cut into frames.
  void open() {
    stream_.emplace(input_.is_standard_input ? standard_input() : open_to_read(input_.input), should_stop_);
    const std::optional<FileStatus> status =
        input_.is_standard_input ? std::nullopt : status_of(input_.input);
    if (status && !status->is_special)
      file_ = std::make_shared<SharedFile>(SharedFile{input_.input, *status});
    if (rules_.raw) return open_raw(*rules_.raw);
    cut_ = &FrameUnpacker::cut_picture;
    if (stream_->peek(1).empty() || pictures_.emplace(*stream_, rules_.max_pixels).recognises_start()) return;
    if (stream_->peek(kY4mSignature.size()).starts_with(kY4mSignature)) return open_y4m();
    if (stream_->peek(kNpyMagic.size()).starts_with(kNpyMagic) && holds_frames(npy_layout_of(*stream_).info))
      return open_array();
    refuse_unless_one_picture();
    cut_ = &FrameUnpacker::cut_whole;
  }

  void open_raw(const RawFrame& raw) {
    cut_ = &FrameUnpacker::cut_fixed;
    frame_bytes_ = raw.bytes();
    const Recognised found =
        recognise(stream_->peek(std::min<std::uint64_t>(frame_bytes_, kSignatureBytes))
                      .substr(0, std::min<std::uint64_t>(frame_bytes_, kSignatureBytes)));
    // A short signature could be the first pixels, so it counts only beside a picture's name.
    const bool is_picture = !found.description.empty() && has_extension(input_.input, kImageExtensions);
    require(!found.is_certain && found.kind != FileKind::video && !is_picture,
            "it is {}, and `raw` is for frames without a header", found.description);
  }

  void open_y4m() {
    cut_ = &FrameUnpacker::cut_y4m;
    const std::string line = take_y4m_line();
    frame_bytes_ = read_y4m_header(line, rules_.max_pixels).frame.bytes();
    header_ = Bytes::copy_of(std::span<const char>(line + "\nFRAME\n"));
  }

  void open_array() {
    cut_ = &FrameUnpacker::cut_array;
    NpyLayout layout = npy_layout_of(*stream_);
    require(!layout.fortran_order, "its frames are in Fortran order; save numpy.ascontiguousarray of them");
    stream_->skip(layout.data_offset);
    Shape& shape = layout.info.shape;
    array_frames_ = shape.front();
    shape.erase(shape.begin());
    check_pixel_limit(shape[1], shape[0], rules_.max_pixels);
    frame_bytes_ = layout.info.bytes();
    std::string header = npy_header(layout.info);
    if (layout.big_endian) std::ranges::replace(header, '<', '>');
    header_ = Bytes::copy_of(std::span<const char>(header));
  }

  /// A stream that nothing here can cut may never end, so it is not read to its end first.
  void refuse_unless_one_picture() {
    // A TIFF does not say where it ends, so further ones would be lost without a warning.
    constexpr std::array kPictures{FileKind::gif, FileKind::webp, FileKind::bmp, FileKind::npy};
    const Recognised found = recognise(stream_->peek(kSignatureBytes));
    if (std::ranges::count(kPictures, found.kind) != 0) return;
    if (found.kind == FileKind::video) fail("{}", video_refusal(found.description, "FILE", rules_.command));
    require(found.description.empty(), "it is {}, not JPEG, PNG, PNM or Y4M frames", found.description);
    fail("it is not JPEG, PNG, PNM or Y4M frames; for frames without a header, give `raw`");
  }

  /// The next bytes. A plain file's are left there until a thread needs them.
  Frame take(std::uint64_t bytes) {
    const Frame part = file_ ? range_part(file_, stream_->position(), std::min(bytes, left_in_file()))
                             : held_part(stream_->take(bytes));
    require(part->size() == bytes, "the input is cut short: it ends {} bytes into this frame", part->size());
    if (file_) stream_->skip(bytes);
    return header_.size() == 0 ? part : part_after(header_, part);
  }

  [[nodiscard]] std::uint64_t left_in_file() const {
    return file_->status.size - std::min(file_->status.size, stream_->position());
  }
  bool is_at_end() { return file_ ? left_in_file() == 0 : stream_->peek(1).empty(); }

  // Each of these gives null at the end. One may instead set `fault`, if the frames after it can still be
  // found.

  Frame cut_fixed(std::string& /*fault*/) { return is_at_end() ? nullptr : take(frame_bytes_); }

  Frame cut_array(std::string& /*fault*/) {
    if (count_ <= array_frames_) return take(frame_bytes_);
    require(is_at_end(), "more bytes follow the array's last frame");
    return nullptr;
  }

  Frame cut_y4m(std::string& /*fault*/) {
    if (is_at_end()) return nullptr;
    require(take_y4m_line().starts_with("FRAME"), "the Y4M stream is damaged: no FRAME line comes before it");
    return take(frame_bytes_);
  }

  Frame cut_whole(std::string& /*fault*/) {
    if (is_at_end()) return nullptr;
    std::size_t size = 0;
    while (stream_->peek(size + 1).size() > size) size = stream_->peek(0).size();
    return take(size);
  }

  Frame cut_picture(std::string& fault) {
    const std::optional<PictureFinder::Found> found = pictures_ ? pictures_->next() : std::nullopt;
    if (found) fault = found->fault;
    return found && fault.empty() ? take(found->length) : nullptr;
  }

  std::string take_y4m_line() {
    std::string_view text;
    while (text.find('\n') == std::string_view::npos) {
      require(text.size() < kMaxY4mLineBytes, "the Y4M stream is damaged: a line has no end");
      const std::size_t wanted = text.size() + 1;
      text = stream_->peek(wanted).substr(0, kMaxY4mLineBytes);
      require(text.size() >= wanted, "the input is cut short: it ends within a line of Y4M");
    }
    std::string line(take_until(text, '\n'));
    stream_->skip(line.size() + 1);
    return line;
  }

  Item input_;
  FrameRules rules_;
  std::function<bool()> should_stop_;
  std::optional<InputStream> stream_;
  std::shared_ptr<const SharedFile> file_;  // Null for a pipe.
  Frame (FrameUnpacker::*cut_)(std::string& fault) = nullptr;
  Bytes header_;  // Makes a frame a file of its own.
  std::uint64_t frame_bytes_ = 0;
  std::int64_t array_frames_ = 0;
  std::optional<PictureFinder> pictures_;
  std::int64_t count_ = 0;
  bool has_ended_ = false;
};

std::string shell_word(std::string_view text) {
  std::string word = "'";
  for (const char letter : text) word += letter == '\'' ? "'\\''" : std::string(1, letter);
  return word + '\'';
}

/// None if the file cannot be read, which makes it fail in its turn.
std::optional<FileKind> kind_of_file(const std::string& path) {
  std::optional<FileKind> kind;
  input_fault_of(
      [&] { kind = recognise(InputStream(open_to_read(path), never_stop).peek(kSignatureBytes)).kind; });
  return kind;
}

bool is_array_of_frames(const std::string& path) {
  bool found = false;
  input_fault_of([&] {
    InputStream stream(open_to_read(path), never_stop);
    found = holds_frames(npy_layout_of(stream).info);
  });
  return found;
}

/// Bytes after the only picture, which are none themselves, do not count.
bool has_second_picture(const std::string& path, std::int64_t max_pixels) {
  int pictures = 0;
  input_fault_of([&] {
    InputStream stream(open_to_read(path), never_stop);
    PictureFinder finder(stream, max_pixels);
    for (std::optional<PictureFinder::Found> found; pictures < 2 && (found = finder.next());
         stream.skip(found->length))
      pictures += found->fault.empty() ? 1 : 0;
  });
  return pictures > 1;
}

}  // namespace

void classify_frames(Item& item, const FrameRules& rules) {
  const std::string extension = lower_case(extension_of(item.input));
  const bool is_mjpeg = extension == ".mjpeg" || extension == ".mjpg";
  const auto is_pipe = [&] { return status_of(item.input).value_or(FileStatus{}).is_special; };
  if (item.is_standard_input || rules.raw || extension == ".y4m" ||
      (is_mjpeg && (is_pipe() || kind_of_file(item.input) == FileKind::unknown ||
                    has_second_picture(item.input, rules.max_pixels))) ||
      (extension == ".npy" && !is_pipe() && is_array_of_frames(item.input))) {
    item.holds = Holds::frames;
  }
  if (!has_extension(item.input, kVideoExtensions) || is_pipe()) return;
  // Some of these formats have no signature. Raw frames have none either.
  const std::optional<FileKind> kind = kind_of_file(item.input);
  if (kind == FileKind::video || (kind == FileKind::unknown && !rules.raw)) {
    item.holds = Holds::one_sample;
    item.fault = video_refusal("a video", shell_word(item.input), rules.command);
  }
}

std::unique_ptr<Unpacker> unpack_frames(const Item& input, const FrameRules& rules,
                                        std::function<bool()> should_stop) {
  return std::make_unique<FrameUnpacker>(input, rules, std::move(should_stop));
}

}  // namespace tensorprep
