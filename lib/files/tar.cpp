#include "lib/files/tar.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <fcntl.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <clocale>
#include <utility>

#include "lib/common/limits.hpp"
#include "lib/files/descriptor.hpp"
#include "lib/files/module.hpp"
#include "lib/files/read_file.hpp"

#define LIBARCHIVE(function) TENSORPREP_FROM_MODULE("archive", "tar archives", function)

namespace tensorprep {
namespace {

template <class Object, class Free>
auto owned(Object* object, Free free) {
  if (object == nullptr) throw std::bad_alloc();
  return std::shared_ptr<Object>(object, free);
}

}  // namespace

/// zlib decompresses, and not libarchive, which does not compare gzip's checksum.
class TarReader::State {
 public:
  explicit State(const std::string& path) : file_(open_to_read(path, O_NONBLOCK)) {
    const std::optional<FileStatus> status = file_ ? status_of(path) : std::nullopt;
    if (!status) fail("{}", last_error());
    require(!status->is_special, "it is a pipe or device, and an archive must be a plain file");
    file_status = *status;
    require(status->size != 0, "the file is empty");
    gzip_ = owned(::gzdopen(::dup(file_.get()), "rb"), ::gzclose);
    ::gzbuffer(gzip_.get(), kCompressedPieceBytes);
    is_compressed = ::gzdirect(gzip_.get()) == 0;

    archive_ = owned(LIBARCHIVE(archive_read_new)(), LIBARCHIVE(archive_read_free));
    LIBARCHIVE(archive_read_support_format_tar)(archive_.get());
    // Otherwise a block of zeros, as damage leaves or as lies between two joined archives, would pass for the
    // end. And a Mac's hidden members stay members on any system.
    LIBARCHIVE(archive_read_set_options)(archive_.get(), "read_concatenated_archives,!mac-ext");
    if (LIBARCHIVE(archive_read_open2)(archive_.get(), this, nullptr, read_piece, skip, nullptr) !=
        ARCHIVE_OK)
      fail("{}", fault_.empty() ? "it is not a tar archive" : fault_);
  }

  std::optional<TarMember> next() {
    for (archive_entry* entry = nullptr;;) {
      const int status = read_header(&entry);
      const std::int64_t position = LIBARCHIVE(archive_filter_bytes)(archive_.get(), 0);
      if (status != ARCHIVE_OK) {
        if (status != ARCHIVE_EOF || !fault_.empty()) fail_after_last();
        require(position > LIBARCHIVE(archive_read_header_position)(archive_.get()),
                "the archive is cut short{}", after_last());
        return std::nullopt;
      }
      const char* const name = LIBARCHIVE(archive_entry_pathname)(entry);
      if (name == nullptr) fail_after_last();
      last_ = {name, kind_of(entry), static_cast<std::uint64_t>(LIBARCHIVE(archive_entry_size)(entry))};
      while (last_.name.starts_with("./")) last_.name.erase(0, 2);
      if (!is_compressed && LIBARCHIVE(archive_entry_sparse_count)(entry) == 0) last_.offset = position;
      if (LIBARCHIVE(archive_entry_filetype)(entry) != AE_IFDIR) return last_;
    }
  }

  Bytes read() {
    check_file_limit(last_.size);
    const Bytes padded(last_.size + kReadPadding);
    std::size_t done = 0;
    while (done < last_.size) {
      const la_ssize_t got =
          LIBARCHIVE(archive_read_data)(archive_.get(), padded.data() + done, last_.size - done);
      require(got >= 0, "{}", fault_.empty() ? "the archive is cut short within it" : fault_);
      if (got == 0) break;  // The rest is a hole at the end of a sparse file.
      done += got;
    }
    std::fill(padded.data() + done, padded.data() + padded.size(), 0);
    return padded.slice(0, last_.size);
  }

  bool is_compressed = false;
  FileStatus file_status;

 private:
  static constexpr unsigned kCompressedPieceBytes = 1 << 17;
  /// Of a plain archive only the headers are read here, and this holds one with a long name or a small
  /// member.
  static constexpr std::size_t kPlainPieceBytes = 4096;

  /// In the C locale, a name keeps its bytes. In Python's, libarchive would recode it and compose its
  /// accents.
  int read_header(archive_entry** entry) {
    static const locale_t c_locale = ::newlocale(LC_ALL_MASK, "C", nullptr);
    const locale_t callers = ::uselocale(c_locale);
    const int status = LIBARCHIVE(archive_read_next_header)(archive_.get(), entry);
    ::uselocale(callers);
    // This warning says that a name is not ASCII. The others are about damage, which may have cost the member
    // its name or its size.
    return status == ARCHIVE_WARN && LIBARCHIVE(archive_errno)(archive_.get()) == EILSEQ ? ARCHIVE_OK
                                                                                         : status;
  }

  static TarMember::Kind kind_of(archive_entry* entry) {
    const auto type = LIBARCHIVE(archive_entry_filetype)(entry);
    if (type == AE_IFLNK || LIBARCHIVE(archive_entry_hardlink)(entry) != nullptr)
      return TarMember::Kind::link;
    return type == AE_IFREG ? TarMember::Kind::file : TarMember::Kind::other;
  }

  static la_ssize_t read_piece(archive* /*reader*/, void* self, const void** piece) {
    State& state = *static_cast<State*>(self);
    *piece = state.buffer_.data();
    const la_ssize_t got = state.is_compressed ? state.inflate_piece() : state.read_plain_piece();
    state.offset_ += std::max<la_ssize_t>(got, 0);
    return got;
  }

  la_ssize_t read_plain_piece() {
    const ssize_t got = TEMP_FAILURE_RETRY(
        ::pread(file_.get(), buffer_.data(), kPlainPieceBytes, static_cast<off_t>(offset_)));
    if (got < 0) fault_ = last_error();
    return got;
  }

  la_ssize_t inflate_piece() {
    const int got = ::gzread(gzip_.get(), buffer_.data(), kCompressedPieceBytes);
    int code = Z_OK;
    ::gzerror(gzip_.get(), &code);
    // Newer versions of zlib report a missing end only with the last bytes, and forget it at the next call.
    if (code != Z_OK) gzip_error_ = code;
    if (got > 0 || gzip_error_ == Z_OK) return got;
    fault_ = gzip_error_ == Z_BUF_ERROR
                 ? "the archive is cut short"
                 : "the archive's gzip stream is damaged, so earlier members may be wrong too";
    return -1;
  }

  static la_int64_t skip(archive* /*reader*/, void* self, la_int64_t wanted) {
    State& state = *static_cast<State*>(self);
    const std::uint64_t left = state.file_status.size - std::min(state.offset_, state.file_status.size);
    const std::uint64_t skipped = state.is_compressed ? 0 : std::min<std::uint64_t>(wanted, left);
    state.offset_ += skipped;
    return static_cast<la_int64_t>(skipped);
  }

  [[nodiscard]] std::string after_last() const { return last_.name.empty() ? "" : " after " + last_.name; }

  [[noreturn]] void fail_after_last() const {
    if (!fault_.empty())
      fail("{}{}", fault_, last_.name.empty() ? "" : " (it was read up to " + last_.name + ")");
    const char* const cause = LIBARCHIVE(archive_error_string)(archive_.get());
    fail("the archive is damaged or cut short{} ({})", after_last(), cause == nullptr ? "no name" : cause);
  }

  Descriptor file_;
  std::shared_ptr<gzFile_s> gzip_;
  int gzip_error_ = Z_OK;
  Bytes buffer_{kCompressedPieceBytes};
  std::uint64_t offset_ = 0;  // Of the next piece, in the uncompressed archive.
  std::string fault_;         // Why a piece could not be read.
  std::shared_ptr<archive> archive_;
  TarMember last_;
};

TarReader::TarReader(const std::string& path) : state_(std::make_unique<State>(path)) {}
TarReader::~TarReader() = default;
std::optional<TarMember> TarReader::next() { return state_->next(); }
Bytes TarReader::read() { return state_->read(); }
bool TarReader::is_compressed() const { return state_->is_compressed; }
const FileStatus& TarReader::file_status() const { return state_->file_status; }

std::string tar_header(const std::string& name, std::uint64_t size) {
  const auto entry = owned(LIBARCHIVE(archive_entry_new)(), LIBARCHIVE(archive_entry_free));
  LIBARCHIVE(archive_entry_copy_pathname)(entry.get(), name.c_str());
  LIBARCHIVE(archive_entry_set_mode)(entry.get(), AE_IFREG | 0644);
  LIBARCHIVE(archive_entry_set_size)(entry.get(), static_cast<la_int64_t>(size));

  struct Output {
    std::string header;
    bool is_whole = false;
  } output;
  // Freeing the writer would add zeros for the member's bytes, and an end. It gives that up at the first
  // refusal.
  const auto collect = [](archive* /*writer*/, void* target, const void* bytes,
                          std::size_t count) -> la_ssize_t {
    auto& [header, is_whole] = *static_cast<Output*>(target);
    if (is_whole) return -1;
    header.append(static_cast<const char*>(bytes), count);
    return static_cast<la_ssize_t>(count);
  };
  const auto writer = owned(LIBARCHIVE(archive_write_new)(), LIBARCHIVE(archive_write_free));
  // GNU's dialect stores a name of any length as its bytes, whatever the locale is.
  LIBARCHIVE(archive_write_set_format_gnutar)(writer.get());
  LIBARCHIVE(archive_write_set_bytes_per_block)(writer.get(), 0);
  LIBARCHIVE(archive_write_open)(writer.get(), &output, nullptr, collect, nullptr);
  const int status = LIBARCHIVE(archive_write_header)(writer.get(), entry.get());
  output.is_whole = true;
  require(status == ARCHIVE_OK, "{} cannot be a member of an archive", name);
  return output.header;
}

}  // namespace tensorprep
