#include "lib/codecs/image/tiff_decoder.hpp"

#include <array>
#include <cstdio>

#include "lib/codecs/image/tiff_tags.hpp"

namespace tensorprep {
namespace {

std::string formatted(const char* format, va_list arguments) {
  std::array<char, 200> text{};
  std::vsnprintf(text.data(), text.size(), format, arguments);
  return text.data();
}

}  // namespace

TiffDecoder::TiffDecoder(const Bytes& file, const ImageReading& reading) : file_(file) {
  constexpr std::int64_t kMaxPixelBytes = 8;
  constexpr std::int64_t kRoomForTables = std::int64_t{64} << 20;
  open(kMaxPixelBytes * reading.max_pixels + std::max<std::int64_t>(kRoomForTables, std::ssize(file.text())));
  require(tiff_ != nullptr, "the TIFF file is truncated or damaged: {}", first_fault_);
  first_fault_.clear();  // A file that opens has had only its lesser tags complained of.
  read_layout();
  // Pillow takes an undeclared fourth band for alpha, and for premultiplied alpha in compressed planes.
  if (reading.alpha != Alpha::drop && layout_.photometric == PHOTOMETRIC_RGB && layout_.samples == 4 &&
      !tiff_number(file, TiffTag::extra_samples)) {
    const bool is_premultiplied = layout_.is_planar && layout_.compression != COMPRESSION_NONE;
    layout_.extra_samples = {is_premultiplied ? EXTRASAMPLE_ASSOCALPHA : EXTRASAMPLE_UNASSALPHA};
  }
  explained("a tile of it", [&] {
    check_pixel_limit(static_cast<std::int64_t>(layout_.block_width),
                      static_cast<std::int64_t>(layout_.block_height),
                      std::max(reading.max_pixels, std::int64_t{1} << 20));
  });
}

void TiffDecoder::open(std::int64_t max_allocation) {
  const std::unique_ptr<TIFFOpenOptions, decltype(&TIFFOpenOptionsFree)> options(
      LIBTIFF(TIFFOpenOptionsAlloc)(), LIBTIFF(TIFFOpenOptionsFree));
  if (options == nullptr) throw std::bad_alloc();
  LIBTIFF(TIFFOpenOptionsSetErrorHandlerExtR)(options.get(), on_error, this);
  LIBTIFF(TIFFOpenOptionsSetWarningHandlerExtR)(options.get(), on_warning, this);
  LIBTIFF(TIFFOpenOptionsSetMaxSingleMemAlloc)(options.get(), max_allocation);
  static constexpr auto kSelf = [](thandle_t self) -> TiffDecoder& {
    return *static_cast<TiffDecoder*>(self);
  };
  const auto read = [](thandle_t self, void* to, tmsize_t wanted) -> tmsize_t {
    const std::string_view text = kSelf(self).file_.text();
    const std::size_t given =
        text.copy(static_cast<char*>(to), wanted, std::min(kSelf(self).position_, text.size()));
    kSelf(self).position_ += given;
    return static_cast<tmsize_t>(given);
  };
  const auto seek = [](thandle_t self, toff_t offset, int whence) -> toff_t {
    if (whence == SEEK_CUR) offset += kSelf(self).position_;
    if (whence == SEEK_END) offset += kSelf(self).file_.size();
    return kSelf(self).position_ = offset;
  };
  // Mapping spares a copy of each strip. Without it, libtiff 4.5 also refuses uncompressed tiles of most
  // sizes.
  const auto map = [](thandle_t self, void** start, toff_t* size) {
    *start = kSelf(self).file_.data();
    *size = kSelf(self).file_.size();
    return 1;
  };
  tiff_.get_deleter() = LIBTIFF(TIFFClose);
  tiff_.reset(LIBTIFF(TIFFClientOpenExt)(
      "TIFF", "r", this, read, [](thandle_t, void*, tmsize_t) -> tmsize_t { return -1; }, seek,
      [](thandle_t) { return 0; }, [](thandle_t self) -> toff_t { return kSelf(self).file_.size(); }, map,
      [](thandle_t, void*, toff_t) {}, options.get()));
}

void TiffDecoder::read_layout() {
  const auto short_tag = [&](std::uint32_t tag, std::uint16_t absent = 0) -> int {
    LIBTIFF(TIFFGetFieldDefaulted)(handle(), tag, &absent);
    return absent;
  };
  const auto long_tag = [&](std::uint32_t tag) -> std::size_t {
    std::uint32_t value = 0;
    LIBTIFF(TIFFGetFieldDefaulted)(handle(), tag, &value);
    return value;
  };
  layout_.width = long_tag(TIFFTAG_IMAGEWIDTH);
  layout_.height = long_tag(TIFFTAG_IMAGELENGTH);
  layout_.is_tiled = LIBTIFF(TIFFIsTiled)(handle()) != 0;
  layout_.block_width = layout_.is_tiled ? long_tag(TIFFTAG_TILEWIDTH) : layout_.width;
  layout_.block_height = layout_.is_tiled ? long_tag(TIFFTAG_TILELENGTH)
                                          : std::min(long_tag(TIFFTAG_ROWSPERSTRIP), layout_.height);
  layout_.is_planar = short_tag(TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE;
  layout_.is_reduced_copy = (long_tag(TIFFTAG_SUBFILETYPE) & FILETYPE_REDUCEDIMAGE) != 0;
  layout_.bits = short_tag(TIFFTAG_BITSPERSAMPLE);
  layout_.samples = short_tag(TIFFTAG_SAMPLESPERPIXEL);
  layout_.photometric = short_tag(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISWHITE);
  layout_.sample_format = short_tag(TIFFTAG_SAMPLEFORMAT);
  layout_.compression = short_tag(TIFFTAG_COMPRESSION);
  layout_.fill_order = short_tag(TIFFTAG_FILLORDER);
  std::uint16_t extras = 0;
  const std::uint16_t* kinds = nullptr;
  if (LIBTIFF(TIFFGetField)(handle(), TIFFTAG_EXTRASAMPLES, &extras, &kinds) != 0 && kinds != nullptr)
    layout_.extra_samples.assign(kinds, kinds + extras);
}

void TiffDecoder::check(bool succeeded) const {
  require(succeeded && first_fault_.empty(), "the TIFF file is truncated or damaged{}{}",
          first_fault_.empty() ? "" : ": ", first_fault_);
}

// NOLINTNEXTLINE(readability-make-member-function-const): it moves libtiff off the first page.
std::size_t TiffDecoder::count_pages() {
  constexpr int kMaxCounted = 1000;
  std::size_t pages = 1;
  for (int read = 1; read < kMaxCounted && LIBTIFF(TIFFLastDirectory)(handle()) == 0 &&
                     LIBTIFF(TIFFReadDirectory)(handle()) != 0;
       ++read) {
    std::uint32_t kind = 0;
    LIBTIFF(TIFFGetField)(handle(), TIFFTAG_SUBFILETYPE, &kind);
    if ((kind & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0) ++pages;
  }
  return pages;
}

int TiffDecoder::on_error(TIFF* /*tiff*/, void* self, const char* /*source*/, const char* format,
                          va_list arguments) {
  std::string& first = static_cast<TiffDecoder*>(self)->first_fault_;
  if (first.empty()) first = formatted(format, arguments);
  return 1;  // It is handled, so libtiff prints nothing.
}

/// What libjpeg says of damaged data reaches libtiff's users as a warning.
int TiffDecoder::on_warning(TIFF* /*tiff*/, void* self, const char* source, const char* format,
                            va_list arguments) {
  std::string& first = static_cast<TiffDecoder*>(self)->first_fault_;
  if (!first.empty() || source == nullptr || std::string_view(source) != "JPEGLib") return 1;
  const std::string message = formatted(format, arguments);
  const bool only_stray_bytes = message.find("extraneous") != std::string::npos;
  if (message.starts_with("Premature") || (message.starts_with("Corrupt") && !only_stray_bytes))
    first = message;
  return 1;
}

}  // namespace tensorprep
