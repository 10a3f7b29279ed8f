#include "lib/codecs/file_view.hpp"

#include <algorithm>

#include "lib/common/require.hpp"

namespace tensorprep {
namespace {

/// A caller's part may throw its own library's exceptions, such as an HTTP client's. They are faults of that
/// one sample too.
template <class Call>
auto call_part(const Call& call) try {
  return call();
} catch (const SystemError&) {
  throw;
} catch (const std::bad_alloc&) {
  throw;
} catch (const std::exception& error) {
  fail("{}", *error.what() != '\0' ? error.what() : "it cannot be read");
} catch (...) {
  fail("it cannot be read");  // Some libraries' exceptions, such as HDF5's, are not of the standard class.
}

}  // namespace

std::uint64_t checked_size_of(const Part& part, std::uint64_t max_bytes) {
  const std::uint64_t size = call_part([&] { return part.size(); });
  require(size > 0, "the file is empty");
  check_file_limit(size, max_bytes);
  return size;
}

Bytes read_whole(const Part& part, std::uint64_t max_bytes) {
  return read_whole_into(part, Bytes(checked_size_of(part, max_bytes) + kReadPadding));
}

Bytes read_whole_into(const Part& part, const Bytes& padded) {
  const std::size_t size = padded.size() - kReadPadding;
  call_part([&] { part.read(0, padded.as<std::byte>().first(size)); });
  std::fill_n(padded.data() + size, kReadPadding, 0);
  return padded.slice(0, size);
}

std::string_view FileView::substr(std::uint64_t offset, std::uint64_t count) const {
  constexpr std::uint64_t kMinRangeBytes = 256;  // Enough for the next few fields too.
  offset = std::min(offset, size_);
  count = std::min(count, size_ - offset);
  if (count == 0) return {};
  if (offset < window_offset_ || offset + count > window_offset_ + window_.size()) {
    // A damaged header can name the same bytes again and again. Then the file is read whole, once.
    const bool reads_all = bytes_read_ > size_;
    window_offset_ = reads_all ? 0 : offset;
    const Bytes& range =
        ranges_.emplace_back(reads_all ? size_ : std::min(std::max(count, kMinRangeBytes), size_ - offset));
    window_ = {};
    call_part([&] { part_->read(window_offset_, range.as<std::byte>()); });
    window_ = range.text();
    bytes_read_ += range.size();
  }
  return window_.substr(offset - window_offset_, count);
}

Bytes FileView::start(std::uint64_t count) const {
  return Bytes::borrowed(std::as_bytes(std::span(substr(0, part_ == nullptr ? size_ : count))));
}

}  // namespace tensorprep
