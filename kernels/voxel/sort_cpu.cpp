// torchsparse's order of voxels, made from the order of first appearance.

#include <bit>
#include <numeric>

#include "kernels/voxel/voxelize.hpp"

namespace tensorprep {
namespace {

/// The voxels' numbers in the order of their keys, by a radix sort from the lowest digit up.
std::vector<std::uint32_t> order_by_key(std::span<const FoundVoxel> voxels, int key_bits) {
  constexpr int kDigitBits = 11;
  std::vector<std::uint32_t> order(voxels.size());
  std::vector<std::uint32_t> next(voxels.size());
  std::iota(order.begin(), order.end(), 0);
  for (int shift = 0; shift < key_bits; shift += kDigitBits) {
    const auto digit = [&](const FoundVoxel& voxel) { return (voxel.key >> shift) % (1 << kDigitBits); };
    std::array<std::uint32_t, 1 << kDigitBits> places{};
    for (const FoundVoxel& voxel : voxels) ++places[digit(voxel)];
    std::exclusive_scan(places.begin(), places.end(), places.begin(), 0U);
    for (const std::uint32_t voxel : order) next[places[digit(voxels[voxel])]++] = voxel;
    order.swap(next);
  }
  return order;
}

}  // namespace

std::vector<std::uint32_t> voxel_starts(std::span<const FoundVoxel> voxels) {
  std::vector<std::uint32_t> starts(voxels.size());
  std::transform_exclusive_scan(voxels.begin(), voxels.end(), starts.begin(), 0U, std::plus(),
                                [](const FoundVoxel& voxel) -> std::uint32_t { return voxel.points; });
  return starts;
}

void sort_voxels_cpu(VoxelGroups& groups, const VoxelGrid& grid) {
  std::vector<std::uint32_t> numbers(groups.voxels.size());
  {
    const std::vector<std::uint32_t> order =
        order_by_key(groups.voxels, static_cast<int>(std::bit_width(grid.cell_count())));
    const std::vector<FoundVoxel> unsorted(groups.voxels.begin(), groups.voxels.end());
    for (std::uint32_t number = 0; number < order.size(); ++number) {
      groups.voxels[number] = unsorted[order[number]];
      numbers[order[number]] = number;
    }
  }
  const std::vector<std::uint32_t> starts = voxel_starts(groups.voxels);
  for (KeptPoint kept : std::vector(groups.kept.begin(), groups.kept.end())) {
    kept.voxel = numbers[kept.voxel];
    groups.kept[starts[kept.voxel] + kept.slot] = kept;
  }
}

}  // namespace tensorprep
