#include "lib/sources/input_stamp.hpp"

#include <fmt/format.h>

#include "lib/codecs/crc32.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {

std::string crc_text(std::uint32_t crc) { return fmt::format("{:08x}", crc); }

InputStamp InputStamp::of_status(const std::optional<FileStatus>& status) {
  if (!status || status->is_special) return {};
  return {fmt::format("{}@{}", status->size, status->modified),
          fmt::format("{:x}@{:x}", status->identity.second, status->changed)};
}

InputStamp InputStamp::parse(std::string_view text) {
  const auto next = [&] { return std::string(take_until(text, '/')); };
  return {next(), next(), next(), static_cast<int>(parse_integer(next()).value_or(0))};
}

std::string InputStamp::text() const {
  return size_and_time.empty() ? "" : fmt::format("{}/{}/{}/{}", size_and_time, inode, checksum, revision);
}

bool InputStamp::matches(const InputStamp& earlier, const std::function<std::string()>& read_checksum) const {
  if (size_and_time.empty() || size_and_time != earlier.size_and_time) return false;
  if (earlier.checksum.empty() || (!inode.empty() && inode == earlier.inode)) return true;
  return earlier.checksum == read_checksum();
}

std::string checksum_of(std::string_view bytes) {
  return crc_text(extend_crc32(0, bytes.data(), bytes.size()));
}

std::string checksum_of(const Part& part) {
  const std::uint64_t size = part.size();
  const Bytes buffer(std::min<std::uint64_t>(size, 1 << 20));
  std::uint32_t crc = 0;
  for (std::uint64_t at = 0; at < size; at += buffer.size()) {
    const std::span piece = buffer.as<std::byte>().first(std::min(buffer.size(), size - at));
    part.read(at, piece);
    crc = extend_crc32(crc, piece.data(), piece.size());
  }
  return crc_text(crc);
}

}  // namespace tensorprep
