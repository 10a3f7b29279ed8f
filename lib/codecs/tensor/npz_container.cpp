// An uncompressed ZIP of npy files. Sizes are always in ZIP64 fields, so a stack can pass 4 GiB
// without moving, and the date is fixed.

#include <zlib.h>

#include "lib/codecs/crc32.hpp"
#include "lib/codecs/tensor/container.hpp"
#include "lib/codecs/tensor/npy.hpp"

namespace tensorprep {
namespace {

constexpr std::uint64_t kZip64Version = 45;
constexpr std::uint64_t kUtf8Names = 1 << 11;
constexpr std::uint64_t kFirstOfJanuary1980 = 0x21;
constexpr std::uint64_t kSeeZip64 = 0xffffffff;

struct Field {
  std::uint64_t value;
  int bytes;
};

std::string packed(std::initializer_list<Field> fields) {
  std::string text;
  for (const Field& field : fields) append_little_endian(text, field.value, field.bytes);
  return text;
}

std::string end_records(std::uint64_t members, std::uint64_t directory_offset,
                        std::uint64_t directory_bytes) {
  return "PK\6\6" +
         packed({{44, 8},
                 {kZip64Version, 2},
                 {kZip64Version, 2},
                 {0, 8},
                 {members, 8},
                 {members, 8},
                 {directory_bytes, 8},
                 {directory_offset, 8}}) +
         "PK\6\7" + packed({{0, 4}, {directory_offset + directory_bytes, 8}, {1, 4}}) + "PK\5\6" +
         packed({{0, 4},
                 {members, 2},
                 {members, 2},
                 {directory_bytes, 4},
                 {std::min(directory_offset, kSeeZip64), 4},
                 {0, 2}});
}

}  // namespace

Container npz_container(std::span<const ArrayInfo> arrays, std::span<const std::uint32_t> crcs) {
  Container container;
  std::string directory;
  std::uint64_t offset = 0;
  for (std::size_t index = 0; index < arrays.size(); ++index) {
    const std::string name = arrays[index].name + ".npy";
    const std::string header = npy_header(arrays[index]);
    const std::uint64_t values = arrays[index].bytes();
    const std::uint64_t size = header.size() + values;
    const std::uint64_t crc = crc32_combine(extend_crc32(0, header.data(), header.size()), crcs[index],
                                            static_cast<z_off_t>(values));
    const std::string common = packed({{kZip64Version, 2},
                                       {kUtf8Names, 2},
                                       {0, 4},
                                       {kFirstOfJanuary1980, 2},
                                       {crc, 4},
                                       {kSeeZip64, 4},
                                       {kSeeZip64, 4},
                                       {name.size(), 2}});
    std::string local = fmt::format("PK\3\4{}{}{}{}{}", common, packed({{20, 2}}), name,
                                    packed({{1, 2}, {16, 2}, {size, 8}, {size, 8}}), header);
    directory += fmt::format("PK\1\2{}{}{}{}{}", packed({{kZip64Version, 2}}), common,
                             packed({{28, 2}, {0, 6}, {0, 4}, {kSeeZip64, 4}}), name,
                             packed({{1, 2}, {24, 2}, {size, 8}, {size, 8}, {offset, 8}}));
    offset += local.size() + values;
    container.members.push_back({index, std::move(local)});
  }
  container.after = directory + end_records(arrays.size(), offset, directory.size());
  return container;
}

}  // namespace tensorprep
