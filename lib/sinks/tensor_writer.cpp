#include "lib/sinks/tensor_writer.hpp"
#include "lib/codecs/crc32.hpp"

#include <algorithm>
#include <filesystem>

namespace tensorprep {
namespace {

std::uint32_t continue_crc(Format format, std::uint32_t crc, std::string_view bytes) {
  return format == Format::npz && !bytes.empty() ? extend_crc32(crc, bytes.data(), bytes.size()) : crc;
}

std::uint64_t file_bytes(const Container& container, std::span<const ArrayInfo> arrays) {
  std::uint64_t bytes = container.after.size();
  for (const Container::Member& member : container.members)
    bytes += member.before.size() + arrays[member.array].bytes();
  return bytes;
}

}  // namespace

std::uint64_t tensor_file_bytes(Format format, std::span<const ArrayInfo> arrays) {
  return file_bytes(container_for(format, arrays, std::vector<std::uint32_t>(arrays.size())), arrays);
}

template <class File>
std::uint64_t write_tensor_file(File& file, Format format, std::span<const Array> arrays) {
  std::vector<ArrayInfo> infos(arrays.size());
  std::transform(arrays.begin(), arrays.end(), infos.begin(), [](const Array& array) { return array.info; });
  std::vector<std::uint32_t> crcs(arrays.size());
  const Container::Member first = container_for(format, infos, crcs).members.front();
  file.write(first.before);
  for (std::size_t index = 0; index < arrays.size(); ++index) {
    if (index != first.array && format != Format::npz) continue;
    arrays[index].for_each_piece([&](std::string_view piece) {
      crcs[index] = continue_crc(format, crcs[index], piece);
      if (index == first.array) file.write(piece);
    });
  }
  const Container container = container_for(format, infos, crcs);
  for (const Container::Member& member : std::span(container.members).subspan(1)) {
    file.write(member.before);
    arrays[member.array].for_each_piece([&](std::string_view piece) { file.write(piece); });
  }
  file.write(container.after);
  if (format == Format::npz) file.rewrite_start(container.members.front().before);
  file.finish();
  return file_bytes(container, infos);
}

template std::uint64_t write_tensor_file(AtomicFile&, Format, std::span<const Array>);
template std::uint64_t write_tensor_file(FileRange&, Format, std::span<const Array>);

void TensorStack::write(std::string_view bytes) {
  if (file_ != nullptr) return file_->write(bytes);
  write_all(STDOUT_FILENO, bytes, "standard output");
}

void TensorStack::append(std::span<const Array> arrays) {
  if (arrays_.empty()) {
    for (const Array& array : arrays) {
      arrays_.emplace_back(array.info).shape.at(0) = 0;
      waiting_.emplace_back(file_ != nullptr
                                ? file_->path()
                                : (std::filesystem::temp_directory_path() / "standard output").string());
    }
    crcs_.resize(arrays.size());
    const Container::Member first = container_for(format_, arrays_, crcs_).members.front();
    streamed_ = first.array;
    write(first.before);
  }
  for (std::size_t index = 0; index < arrays.size(); ++index) {
    arrays_[index].shape[0] += arrays[index].info.shape[0];
    arrays[index].for_each_piece([&](std::string_view piece) {
      crcs_[index] = continue_crc(format_, crcs_[index], piece);
      if (index == streamed_ || interleaves_) {
        write(piece);
      } else {
        waiting_[index].write(piece);
      }
    });
  }
}

void TensorStack::finish() {
  const Container container = container_for(format_, arrays_, crcs_);
  for (const Container::Member& member : std::span(container.members).subspan(1)) {
    write(member.before);
    waiting_[member.array].drain([&](std::string_view bytes) { write(bytes); });
  }
  write(container.after);
  if (file_ != nullptr) file_->rewrite_start(container.members.front().before);
}

}  // namespace tensorprep
