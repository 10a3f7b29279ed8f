#pragma once

#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string_view>

namespace tensorprep {

/// Zero bytes that follow a file that is read whole, for parsers that read ahead.
constexpr std::size_t kReadPadding = 64;

/// A buffer that starts uninitialised. Copies and slices share it.
class Bytes {
 public:
  Bytes() = default;
  explicit Bytes(std::size_t size) : data_(new std::uint8_t[size]), size_(size) {}

  template <class T>
  static Bytes copy_of(std::span<const T> values) {
    Bytes bytes(values.size_bytes());
    if (!values.empty()) std::memcpy(bytes.data(), values.data(), values.size_bytes());
    return bytes;
  }

  /// Memory that stays the caller's.
  static Bytes borrowed(std::span<const std::byte> memory) {
    Bytes bytes;
    bytes.data_ = {bytes.data_, reinterpret_cast<std::uint8_t*>(const_cast<std::byte*>(memory.data()))};
    bytes.size_ = memory.size();
    return bytes;
  }

  [[nodiscard]] std::uint8_t* data() const { return data_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::string_view text() const { return {reinterpret_cast<const char*>(data()), size_}; }

  template <class T>
  [[nodiscard]] std::span<T> as() const {
    return {reinterpret_cast<T*>(data()), size_ / sizeof(T)};
  }

  [[nodiscard]] Bytes slice(std::size_t offset, std::size_t size) const {
    Bytes part;
    part.data_ = {data_, data() + offset};
    part.size_ = size;
    return part;
  }

 private:
  std::shared_ptr<std::uint8_t[]> data_;  // NOLINT(modernize-avoid-c-arrays)
  std::size_t size_ = 0;
};

/// Reads a little-endian value from any address.
template <class T>
T load(const void* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

}  // namespace tensorprep
