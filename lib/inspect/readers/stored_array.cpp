#include "lib/inspect/readers/stored_array.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>

#include "lib/codecs/tensor/npy.hpp"
#include "lib/common/require.hpp"
#include "lib/files/descriptor.hpp"
#include "lib/inspect/readers/archive_reader.hpp"

namespace tensorprep {

Array StoredArray::load() const {
  Array array = allocate_array(info);
  open(0)(array.data.as<std::uint8_t>());
  return array;
}

StoredArray StoredArray::slice(std::int64_t first, std::int64_t count) const {
  ArrayInfo part = info;
  part.shape.at(0) = first;
  const std::uint64_t start = part.bytes();
  part.shape[0] = count;
  return {part, [whole = open, start](std::uint64_t offset) { return whole(start + offset); }};
}

void StoredArray::for_each_block(const std::function<void(std::span<const std::uint8_t>)>& take) const {
  const Bytes buffer(kBlockValuesRead * info_of(info.element).bytes);
  const ByteReader read = open(0);
  for (std::uint64_t left = info.bytes(); left != 0;) {
    const auto block = buffer.as<std::uint8_t>().first(std::min<std::uint64_t>(left, buffer.size()));
    read(block);
    take(block);
    left -= block.size();
  }
}

StoredArray held_in_memory(const Array& array) {
  return {array.info, [data = array.data](std::uint64_t offset) -> ByteReader {
            return [data, offset](std::span<std::uint8_t> out) mutable {
              std::copy_n(data.data() + std::exchange(offset, offset + out.size()), out.size(), out.data());
            };
          }};
}

StoredArray bytes_of_file(const std::string& path) {
  if (const std::optional<MemberPath> inside = member_path(path)) {
    std::optional<StoredArray> member = bytes_of_member(*inside);
    if (!member) fail("its archive has no such member");
    return std::move(*member);
  }
  const auto file = std::make_shared<Descriptor>(open_to_read(path, O_NONBLOCK));
  struct stat status {};
  if (!*file || ::fstat(file->get(), &status) != 0) fail("{}", last_error());
  require(!S_ISFIFO(status.st_mode), "it is a pipe, which cannot be read twice; save it to a file first");
  require(S_ISREG(status.st_mode), "it is not a plain file");
  return {{"", Element::u8, {status.st_size}}, [file](std::uint64_t offset) -> ByteReader {
            return [file, offset](std::span<std::uint8_t> out) mutable {
              while (!out.empty()) {
                const ssize_t got = TEMP_FAILURE_RETRY(
                    ::pread(file->get(), out.data(), out.size(), static_cast<off_t>(offset)));
                if (got <= 0) fail("{}", got == 0 ? "it is cut short" : last_error());
                offset += got;
                out = out.subspan(got);
              }
            };
          }};
}

StoredArray open_npy(const std::string& path) { return open_npy_within(bytes_of_file(path)); }

StoredArray open_npy_within(const StoredArray& bytes) {
  constexpr std::int64_t kLongestHeader = 1 << 16;
  const std::int64_t size = bytes.info.shape[0];
  const NpyLayout layout =
      read_npy_layout(bytes.slice(0, std::min(size, kLongestHeader)).load().data.text(), size);
  const auto values = bytes.slice(static_cast<std::int64_t>(layout.data_offset),
                                  static_cast<std::int64_t>(layout.info.bytes()));
  return {layout.info, [values, layout](std::uint64_t offset) -> ByteReader {
            // Such an array's rows are spread through the whole of it.
            if (layout.fortran_order)
              return held_in_memory({layout.info, in_plain_order(values.load().data, layout)}).open(offset);
            const std::size_t width = layout.big_endian ? info_of(layout.info.element).bytes : 1;
            return [read = values.open(offset), width](std::span<std::uint8_t> out) {
              read(out);
              for (std::size_t at = 0; width > 1 && at < out.size(); at += width)
                std::reverse(&out[at], &out[at] + width);
            };
          }};
}

}  // namespace tensorprep
