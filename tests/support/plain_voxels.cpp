#include "tests/support/plain_voxels.hpp"

#include <climits>
#include <cmath>
#include <map>

#include "kernels/common/float_bits.hpp"

namespace tensorprep::test {
namespace {

using Index = std::array<int, 3>;
using Point = std::span<const float>;
constexpr Index kNoCell{-1, -1, -1};

class PlainVoxelizer {
 public:
  PlainVoxelizer(const VoxelSettings& settings, VoxelArrays& out)
      : settings_(settings), dynamic_(settings.features == VoxelFeatures::dynamic), out_(out) {}

  void add(Point point) {
    ++counts_.points;
    const Index cell = cell_of(point);
    if (dynamic_) put_row(point, cell);
    if (cell == kNoCell) return;
    if (!numbers_.contains(cell) && std::ssize(voxels_) < (dynamic_ ? INT_MAX : settings_.max_voxels)) {
      numbers_[cell] = voxels_.size();
      voxels_.push_back({cell, {}});
    }
    if (!numbers_.contains(cell)) {
      ++counts_.over_max_voxels;
    } else if (std::vector<Point>& kept = voxels_[numbers_[cell]].second;
               dynamic_ || std::ssize(kept) < settings_.max_points_per_voxel) {
      kept.push_back(point);
      ++counts_.kept;
    } else {
      ++counts_.over_max_points;
    }
  }

  void finish(std::size_t least_rows) {
    counts_.voxels = static_cast<int>(voxels_.size());
    for (std::size_t row = counts_.points; dynamic_ && row < least_rows; ++row)
      put_row(std::vector<float>(settings_.point_values), kNoCell);
    if (settings_.rows == VoxelRows::padded) voxels_.resize(settings_.max_voxels);
    for (const auto& [cell, points] : voxels_) {
      if (!dynamic_) put_voxel(cell, points);
    }
    out_.counts.push_back(counts_);
  }

 private:
  Index cell_of(Point point) {
    if (!std::isfinite(point[0]) || !std::isfinite(point[1]) || !std::isfinite(point[2]))
      return ++counts_.non_finite, kNoCell;
    Index cell{};
    for (int axis = 0; axis < 3; ++axis) {
      const float index = std::floor((point[axis] - settings_.range[axis]) / settings_.voxel_size[axis]);
      if (index < 0 || index >= std::round((settings_.range[3 + axis] - settings_.range[axis]) /
                                           settings_.voxel_size[axis])) {
        return ++counts_.outside, kNoCell;
      }
      cell[axis] = static_cast<int>(index);
    }
    return cell;
  }

  void put_row(Point values, const Index& cell) {
    for (const float value : values) {
      const std::uint32_t bits = settings_.dtype == DType::f32 ? bits_of(value) : to_f16(value);
      const auto* bytes = reinterpret_cast<const std::byte*>(&bits);
      out_.voxels.insert(out_.voxels.end(), bytes, bytes + size_of(settings_.dtype));
    }
    if (settings_.rows != VoxelRows::packed)
      out_.coords.push_back(settings_.rows == VoxelRows::indexed ? static_cast<int>(out_.counts.size()) : 0);
    out_.coords.insert(out_.coords.end(), cell.rbegin(), cell.rend());
  }

  void put_voxel(const Index& cell, const std::vector<Point>& points) {
    std::vector<float> mean(settings_.point_values);
    for (std::size_t column = 0; column < mean.size() && !points.empty(); ++column) {
      for (const Point point : points) mean[column] += point[column];
      mean[column] = with_quiet_nan(mean[column] / static_cast<float>(points.size()));
    }
    const bool raw = settings_.features == VoxelFeatures::raw || settings_.features == VoxelFeatures::first;
    const int centred_axes = settings_.features == VoxelFeatures::pillar_xy ? 2 : 3;
    std::vector<float> row;
    for (const Point point : points) {
      const std::size_t start = row.size();
      row.insert(row.end(), point.begin(), point.end());
      for (int axis = 0; axis < 3 && !raw; ++axis) row.push_back(point[axis] - mean[axis]);
      for (int axis = 0; axis < centred_axes && !raw; ++axis) {
        const float size = settings_.voxel_size[axis];
        row.push_back(point[axis] -
                      (size / 2 + static_cast<float>(cell[axis]) * size + settings_.range[axis]));
        if (settings_.features == VoxelFeatures::pillar_legacy) row[start + axis] = row.back();
      }
    }
    const bool has_one_slot =
        settings_.features == VoxelFeatures::first || settings_.features == VoxelFeatures::mean;
    row.resize((has_one_slot ? 1 : settings_.max_points_per_voxel) *
               (mean.size() + (raw ? 0 : 3 + centred_axes)));
    put_row(settings_.features == VoxelFeatures::mean ? mean : row, cell);
    out_.num_points.push_back(static_cast<int>(points.size()));
  }

  const VoxelSettings& settings_;
  bool dynamic_;
  VoxelArrays& out_;
  VoxelCounts counts_;
  std::map<Index, std::size_t> numbers_;
  std::vector<std::pair<Index, std::vector<Point>>> voxels_;
};

}  // namespace

VoxelArrays plain_voxelize(const std::vector<std::vector<float>>& clouds, const VoxelSettings& settings,
                           std::size_t least_rows) {
  VoxelArrays out;
  for (const std::vector<float>& cloud : clouds) {
    PlainVoxelizer voxelizer(settings, out);
    for (std::size_t at = 0; at < cloud.size(); at += settings.point_values)
      voxelizer.add(Point(cloud).subspan(at, settings.point_values));
    voxelizer.finish(least_rows);
  }
  return out;
}

}  // namespace tensorprep::test
