#include "lib/io/tensor/tensor_writer.hpp"

#include <libdeflate.h>

#include <filesystem>

namespace tensorprep {
namespace {

std::uint32_t continue_crc(Format format, std::uint32_t crc, const Bytes& bytes) {
  return format == Format::npz && bytes.size() != 0 ? libdeflate_crc32(crc, bytes.data(), bytes.size()) : crc;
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

std::uint64_t write_tensor_file(const std::string& path, Format format, std::span<const Array> arrays) {
  std::vector<ArrayInfo> infos;
  std::vector<std::uint32_t> crcs;
  for (const Array& array : arrays) {
    infos.push_back(array.info);
    crcs.push_back(continue_crc(format, 0, array.data));
  }
  const Container container = container_for(format, infos, crcs);
  AtomicFile file(path);
  for (const Container::Member& member : container.members) {
    file.write(member.before);
    file.write(arrays[member.array].data.text());
  }
  file.write(container.after);
  file.commit();
  return file_bytes(container, infos);
}

TensorStack::TensorStack(std::string path, Format format) : path_(std::move(path)), format_(format) {
  if (path_ != kStandardOutput) file_.emplace(path_);
}

void TensorStack::write(std::string_view bytes) {
  if (file_) return file_->write(bytes);
  write_all(STDOUT_FILENO, bytes, "standard output");
}

void TensorStack::append(std::span<const Array> arrays) {
  if (arrays_.empty()) {
    for (const Array& array : arrays) {
      arrays_.emplace_back(array.info).shape.at(0) = 0;
      waiting_.emplace_back(file_ ? path_
                                  : (std::filesystem::temp_directory_path() / "standard output").string());
    }
    crcs_.resize(arrays.size());
    const Container::Member first = container_for(format_, arrays_, crcs_).members.front();
    streamed_ = first.array;
    write(first.before);
  }
  for (std::size_t index = 0; index < arrays.size(); ++index) {
    arrays_[index].shape[0] += arrays[index].info.shape[0];
    crcs_[index] = continue_crc(format_, crcs_[index], arrays[index].data);
    if (index == streamed_) {
      write(arrays[index].data.text());
    } else {
      waiting_[index].write(arrays[index].data.text());
    }
  }
}

void TensorStack::finish() {
  const Container container = container_for(format_, arrays_, crcs_);
  for (const Container::Member& member : std::span(container.members).subspan(1)) {
    write(member.before);
    waiting_[member.array].drain([&](std::string_view bytes) { write(bytes); });
  }
  write(container.after);
  if (!file_) return;
  file_->rewrite_start(container.members.front().before);
  file_->flush();
}

void TensorStack::commit() {
  if (file_) file_->commit();
}

}  // namespace tensorprep
