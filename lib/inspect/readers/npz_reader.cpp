// A ZIP archive of npy files, stored or deflated, with or without ZIP64.

#include <zlib.h>

#include <algorithm>
#include <utility>

#include "lib/codecs/crc32.hpp"
#include "lib/common/require.hpp"
#include "lib/inspect/readers/stored_array.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

constexpr std::uint32_t kSeeZip64 = 0xffffffff;
constexpr std::size_t kBufferBytes = std::size_t{1} << 16;

void require_fit(bool fits) {
  require(fits, "it is cut short or damaged: its ZIP directory does not fit it");
}

StoredArray part_of(const StoredArray& file, std::uint64_t offset, std::uint64_t size) {
  require_fit(offset <= file.info.bytes() && size <= file.info.bytes() - offset);
  return file.slice(static_cast<std::int64_t>(offset), static_cast<std::int64_t>(size));
}

template <class Number>
Number field(std::string_view record, std::size_t offset) {
  require_fit(offset + sizeof(Number) <= record.size());
  return load<Number>(record.data() + offset);
}

Bytes read_directory(const StoredArray& file) {
  constexpr std::uint64_t kLongestEnd = 0xffff + 22 + 20;  // With a comment, and ZIP64's pointer before it.
  constexpr std::uint64_t kLongestDirectory = 1 << 26;
  const std::uint64_t tail_bytes = std::min(file.info.bytes(), kLongestEnd);
  const Bytes tail = part_of(file, file.info.bytes() - tail_bytes, tail_bytes).load().data;
  const std::size_t end = tail.text().rfind("PK\5\6");
  require(end != std::string_view::npos, "it is cut short or is no npz file: it has no ZIP directory");
  std::uint64_t size = field<std::uint32_t>(tail.text(), end + 12);
  std::uint64_t offset = field<std::uint32_t>(tail.text(), end + 16);
  if (end >= 20 && tail.text().substr(end - 20).starts_with("PK\6\7")) {
    const Bytes record = part_of(file, field<std::uint64_t>(tail.text(), end - 12), 56).load().data;
    size = field<std::uint64_t>(record.text(), 40);
    offset = field<std::uint64_t>(record.text(), 48);
  }
  require(size <= kLongestDirectory, "its ZIP directory is larger than the limit of 64 MiB");
  return part_of(file, offset, size).load().data;
}

struct Member {
  std::string name;
  int method;
  std::uint32_t crc;
  std::uint64_t size;
  std::uint64_t packed_size;
  std::uint64_t offset;
};

Member take_member(std::string_view& directory) {
  constexpr std::size_t kFixedBytes = 46;
  const std::size_t name_bytes = field<std::uint16_t>(directory, 28);
  const std::size_t extra_bytes = field<std::uint16_t>(directory, 30);
  const std::size_t bytes = kFixedBytes + name_bytes + extra_bytes + field<std::uint16_t>(directory, 32);
  require_fit(directory.starts_with("PK\1\2") && bytes <= directory.size());
  require((field<std::uint16_t>(directory, 8) & 1) == 0, "it is encrypted");
  Member member{std::string(directory.substr(kFixedBytes, name_bytes)),
                field<std::uint16_t>(directory, 10),
                field<std::uint32_t>(directory, 16),
                field<std::uint32_t>(directory, 24),
                field<std::uint32_t>(directory, 20),
                field<std::uint32_t>(directory, 42)};
  const std::string_view extra = directory.substr(kFixedBytes + name_bytes, extra_bytes);
  for (std::size_t at = 0; at + 4 <= extra.size(); at += 4 + field<std::uint16_t>(extra, at + 2)) {
    std::size_t next = at + 4;
    for (std::uint64_t* number : {&member.size, &member.packed_size, &member.offset}) {
      if (field<std::uint16_t>(extra, at) == 1 && *number == kSeeZip64)
        *number = field<std::uint64_t>(extra, std::exchange(next, next + 8));
    }
  }
  directory.remove_prefix(bytes);
  return member;
}

/// Reads a member from its start, and checks its CRC on reaching its end.
class MemberReader {
 public:
  MemberReader(Member member, const StoredArray& packed)
      : member_(std::move(member)), read_packed_(packed.open(0)) {
    if (inflateInit2(&stream_, -MAX_WBITS) != Z_OK) throw std::bad_alloc();
  }
  ~MemberReader() { inflateEnd(&stream_); }
  MemberReader(const MemberReader&) = delete;
  MemberReader& operator=(const MemberReader&) = delete;

  void skip(std::uint64_t bytes) {
    const Bytes unwanted(kBufferBytes);
    for (std::uint64_t done = 0; done < bytes; done += kBufferBytes)
      read(unwanted.as<std::uint8_t>().first(std::min<std::uint64_t>(bytes - done, kBufferBytes)));
  }

  void read(std::span<std::uint8_t> out) {
    if (out.empty()) return;
    member_.method == 0 ? read_packed_(out) : inflate_into(out);
    crc_ = extend_crc32(crc_, out.data(), out.size());
    member_.size -= out.size();
    require(member_.size != 0 || crc_ == member_.crc, "'{}' is damaged: its checksum is wrong",
            excerpt(member_.name));
  }

 private:
  void inflate_into(std::span<std::uint8_t> out) {
    while (!out.empty()) {
      if (stream_.avail_in == 0) {
        stream_.next_in = buffer_.data();
        stream_.avail_in = std::min<std::uint64_t>(member_.packed_size, kBufferBytes);
        member_.packed_size -= stream_.avail_in;
        read_packed_({buffer_.data(), stream_.avail_in});
      }
      stream_.next_out = out.data();
      stream_.avail_out = std::min<std::size_t>(out.size(), UINT32_MAX);
      const int status = inflate(&stream_, Z_NO_FLUSH);
      out = out.subspan(stream_.next_out - out.data());
      require(status == Z_OK || (status == Z_STREAM_END && out.empty()),
              "'{}' is damaged: it cannot be inflated", excerpt(member_.name));
    }
  }

  Member member_;  // Its sizes count down.
  ByteReader read_packed_;
  Bytes buffer_{kBufferBytes};
  z_stream stream_{};
  std::uint32_t crc_ = 0;
};

StoredArray open_member(const StoredArray& file, const Member& member) {
  constexpr std::size_t kFixedBytes = 30;
  constexpr std::uint64_t kBestRatio = 1032;  // Of deflate.
  const Bytes local = part_of(file, member.offset, kFixedBytes).load().data;
  const std::uint64_t start = member.offset + kFixedBytes + field<std::uint16_t>(local.text(), 26) +
                              field<std::uint16_t>(local.text(), 28);
  const StoredArray packed = part_of(file, start, member.packed_size);
  require(member.method == 0 || member.method == Z_DEFLATED,
          "it is compressed by ZIP method {}, not by deflate", member.method);
  require_fit(member.size <= member.packed_size * (member.method == 0 ? 1 : kBestRatio));
  return {{"", Element::u8, {static_cast<std::int64_t>(member.size)}},
          [member, packed](std::uint64_t offset) -> ByteReader {
            // A stored member is entered in its middle unchecked; a whole read starts just after the npy
            // header.
            if (member.method == 0 && offset > kBufferBytes) return packed.open(offset);
            const auto reader = std::make_shared<MemberReader>(member, packed);
            reader->skip(offset);
            return [reader](std::span<std::uint8_t> out) { reader->read(out); };
          }};
}

}  // namespace

std::vector<StoredArray> open_npz(const std::string& path, const std::optional<std::string>& wanted) {
  const StoredArray file = bytes_of_file(path);
  const Bytes directory = read_directory(file);
  std::vector<StoredArray> arrays;
  for (std::string_view rest = directory.text(); !rest.empty();) {
    const Member member = take_member(rest);
    require(!member.name.ends_with(".pkl"),
            "it is a PyTorch pickle, which only Python can read; save it with numpy.save or safetensors");
    require(member.name.ends_with(".npy"), "it is a ZIP archive that holds '{}', not only arrays",
            excerpt(member.name));
    const std::string name = member.name.substr(0, member.name.size() - 4);
    try {
      arrays.push_back(open_npy_within(open_member(file, member)));
      arrays.back().info.name = name;
    } catch (const Error& error) {
      require(wanted.value_or(name) != name, "{}: {}", excerpt(member.name), error.what());
    }
  }
  return arrays;
}

}  // namespace tensorprep
