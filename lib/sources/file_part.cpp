#include "lib/sources/file_part.hpp"

#include "lib/codecs/crc32.hpp"
#include "lib/files/descriptor.hpp"
#include "lib/files/read_file.hpp"
#include "lib/sources/input_stamp.hpp"

namespace tensorprep {
namespace {

template <class Size, class Read>
std::shared_ptr<const Part> part_of(Size size, Read read) {
  class Made : public Part {
   public:
    Made(Size measure, Read fill) : size_(std::move(measure)), read_(std::move(fill)) {}

    [[nodiscard]] std::uint64_t size() const override { return size_(); }
    void read(std::uint64_t offset, std::span<std::byte> out) const override { read_(offset, out); }

   private:
    Size size_;
    Read read_;
  };
  return std::make_shared<Made>(std::move(size), std::move(read));
}

}  // namespace

std::uint64_t FilePart::size() const {
  const std::scoped_lock lock(mutex_);
  if (size_) return *size_;
  if (pipe_fault_) fail("{}", *pipe_fault_);
  const std::optional<FileStatus> status = status_of(path_);
  if (!status) fail("{}", last_error());
  const bool has_size = !status->is_special && !status->is_folder && status->size != 0;
  if (!has_size) pipe_fault_ = input_fault_of([&] { held_ = read_file(path_); });
  if (pipe_fault_) fail("{}", *pipe_fault_);
  return size_.emplace(has_size ? status->size : held_.size());
}

void FilePart::read(std::uint64_t offset, std::span<std::byte> out) const {
  const std::uint64_t whole = size();
  if (held_.size() != 0) {
    std::ranges::copy(held_.as<std::byte>().subspan(offset, out.size()), out.begin());
  } else {
    read_file_range(path_, whole, offset, out);
  }
}

std::shared_ptr<const Part> file_part(std::string path) {
  return std::make_shared<FilePart>(std::move(path));
}

std::shared_ptr<const Part> range_part(std::shared_ptr<const SharedFile> file, std::uint64_t offset,
                                       std::uint64_t size) {
  return part_of([size] { return size; },
                 [file = std::move(file), offset](std::uint64_t from, std::span<std::byte> out) {
                   read_file_range(file->path, file->status, offset + from, out);
                 });
}

std::shared_ptr<const Part> held_part(Bytes bytes) {
  const std::uint64_t size = bytes.size();
  return part_of([size] { return size; },
                 [bytes = std::move(bytes)](std::uint64_t from, std::span<std::byte> out) {
                   std::ranges::copy(bytes.as<std::byte>().subspan(from, out.size()), out.begin());
                 });
}

std::shared_ptr<const Part> part_after(Bytes header, std::shared_ptr<const Part> body) {
  const std::uint64_t size = header.size() + body->size();
  return part_of(
      [size] { return size; },
      [header = std::move(header), body = std::move(body)](std::uint64_t from, std::span<std::byte> out) {
        const std::size_t start = std::min<std::uint64_t>(from, header.size());
        const std::size_t count = std::min(header.size() - start, out.size());
        if (count != 0) std::memcpy(out.data(), header.data() + start, count);
        if (count < out.size()) body->read(from + count - header.size(), out.subspan(count));
      });
}

std::shared_ptr<const Part> noting_checksum(std::shared_ptr<const Part> part, std::string& checksum) {
  struct Progress {
    std::mutex mutex;
    std::uint64_t bytes = 0;
    std::uint32_t crc = 0;
  };
  const Part* const inner = part.get();
  return part_of([inner] { return inner->size(); },
                 [part = std::move(part), &checksum, seen = std::make_shared<Progress>()](
                     std::uint64_t from, std::span<std::byte> out) {
                   part->read(from, out);
                   const std::scoped_lock lock(seen->mutex);
                   if (from == 0) seen->bytes = seen->crc = 0;
                   if (from > seen->bytes || from + out.size() <= seen->bytes) return;
                   const std::span fresh = out.subspan(seen->bytes - from);
                   seen->crc = extend_crc32(seen->crc, fresh.data(), fresh.size());
                   seen->bytes += fresh.size();
                   if (seen->bytes == part->size()) checksum = crc_text(seen->crc);
                 });
}

}  // namespace tensorprep
