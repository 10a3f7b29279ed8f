#include "lib/sources/file_part.hpp"

#include "lib/files/descriptor.hpp"
#include "lib/files/read_file.hpp"
#include "lib/sources/input_stamp.hpp"

namespace tensorprep {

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
  const bool reads_all = out.size() == size();
  if (held_.size() != 0) {
    std::ranges::copy(held_.as<std::byte>().subspan(offset, out.size()), out.begin());
  } else {
    read_file_range(path_, size(), offset, out);
  }
  if (reads_all && checksum_ != nullptr) *checksum_ = checksum_of(Bytes::borrowed(out).text());
}

std::shared_ptr<const Part> file_part(std::string path) {
  return std::make_shared<FilePart>(std::move(path));
}

}  // namespace tensorprep
