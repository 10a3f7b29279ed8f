#include "kernels/voxel/segmentation.hpp"

#include <algorithm>
#include <vector>

namespace tensorprep {
namespace {

std::int32_t most_frequent(std::span<std::int32_t> labels) {
  // Nearly every voxel lies within one object.
  if (std::ranges::count(labels, labels[0]) * 2 > std::ssize(labels)) return labels[0];
  std::ranges::sort(labels);
  std::span<std::int32_t> longest;
  for (auto run = labels.begin(); run != labels.end();) {
    const auto end = std::upper_bound(run, labels.end(), *run);
    if (end - run > std::ssize(longest)) longest = {run, end};
    run = end;
  }
  return longest[0];
}

}  // namespace

void segment_cpu(const VoxelGroups& groups, const SegmentationWork& work) {
  if (work.point_index != nullptr) {
    std::fill_n(work.point_index, work.read_points, -1);
    for (const KeptPoint& kept : groups.kept) work.point_index[work.read_number(kept.point)] = kept.voxel;
  }
  if (work.labels == nullptr) return;
  const std::vector<std::uint32_t> starts = voxel_starts(groups.voxels);
  std::vector<std::int32_t> by_voxel(groups.kept.size());
  for (const KeptPoint& kept : groups.kept)
    by_voxel[starts[kept.voxel] + kept.slot] = work.labels[work.read_number(kept.point)];
  for (std::size_t voxel = 0; voxel < starts.size(); ++voxel)
    work.voxel_labels[voxel] =
        most_frequent(std::span(by_voxel).subspan(starts[voxel], groups.voxels[voxel].points));
}

void cap_points_cpu(VoxelGroups& groups, std::int32_t max_points) {
  const auto over = std::ranges::remove_if(groups.kept, [&](const KeptPoint& kept) {
    return kept.slot >= static_cast<std::uint32_t>(max_points);
  });
  groups.kept = {groups.kept.begin(), over.begin()};
  groups.counts.over_max_points = static_cast<std::int32_t>(over.size());
  groups.counts.kept = static_cast<std::int32_t>(groups.kept.size());
  for (FoundVoxel& voxel : groups.voxels) voxel.points = std::min(voxel.points, max_points);
}

}  // namespace tensorprep
