#include "kernels/runtime/download_ring.hpp"

#include <algorithm>

#include "kernels/common/host_device.hpp"
#include "kernels/runtime/device.hpp"

namespace tensorprep {
namespace {

using Parts = DownloadRing::Parts;

constexpr std::size_t kSizeStep = std::size_t{2} << 20;

/// A larger item comes back into ordinary memory, which need not be kept.
constexpr std::size_t kLargestHalf = std::size_t{32} << 20;

std::size_t room_for(const Parts& parts) {
  std::size_t bytes = 0;
  for (const auto part : parts) bytes += round_up(part.size(), Workspace::kAlignment);
  return bytes;
}

/// Consecutive items on their way back.
struct Load {
  std::vector<Parts> items;
  std::unique_ptr<std::byte[]> oversize;  // NOLINT(modernize-avoid-c-arrays): left uninitialised.
};

/// Takes from `rest` what fits.
Load start_load(std::span<const Parts>& rest, PinnedBuffer& half, Stream stream) {
  Load load;
  if (rest.empty()) return load;
  const std::size_t room = std::max(half.size(), room_for(rest.front()));
  if (room > half.size())
    load.oversize = std::make_unique_for_overwrite<std::byte[]>(room);  // NOLINT(modernize-avoid-c-arrays)
  std::byte* const host = load.oversize ? load.oversize.get() : half.data();
  std::size_t used = 0;
  for (; !rest.empty() && used + room_for(rest.front()) <= room; rest = rest.subspan(1)) {
    Parts& parts = load.items.emplace_back();
    for (const auto part : rest.front()) {
      parts.emplace_back(host + used, part.size());
      copy_to_host(host + used, part.data(), part.size(), stream);
      used += round_up(part.size(), Workspace::kAlignment);
    }
  }
  half.mark(stream);
  return load;
}

}  // namespace

void DownloadRing::fetch(std::span<const Parts> items, Stream stream,
                         const std::function<void(std::size_t, const Parts&)>& take) {
  std::size_t wanted = kSizeStep;
  for (const Parts& parts : items) {
    if (room_for(parts) <= kLargestHalf) wanted = std::max(wanted, round_up(room_for(parts), kSizeStep));
  }
  for (std::optional<PinnedBuffer>& half : halves_) {
    if (!half || half->size() < wanted) half.emplace(wanted, PinnedBuffer::Waiting::sleeps);
  }
  std::size_t index = 0;
  Load current = start_load(items, *halves_[0], stream);
  for (std::size_t turn = 0; !current.items.empty(); turn ^= 1) {
    Load next = start_load(items, *halves_[turn ^ 1], stream);
    halves_[turn]->wait();
    for (const Parts& parts : current.items) take(index++, parts);
    current = std::move(next);
  }
}

}  // namespace tensorprep
