#pragma once

// One cloud's way to its voxels. cloud_task.cpp plans it and has the CPU's route, and cloud_task_gpu.cpp has
// the GPU's.

#include <mutex>

#include "kernels/voxel/voxelize.hpp"
#include "lib/recipes/recipe.hpp"
#include "lib/recipes/voxel/scan.hpp"

namespace tensorprep {

class VoxelRecipe : public Recipe {
 public:
  explicit VoxelRecipe(VoxelRecipeSettings given);

  [[nodiscard]] std::unique_ptr<Task> plan(const Sample& sample, const Planning& planning) const override;

  [[nodiscard]] std::vector<Array> arrays(std::size_t rows, std::size_t read_points) const;

  [[nodiscard]] double bytes_of(std::size_t rows) const {
    return static_cast<double>(rows) * static_cast<double>(voxel_plan.row_bytes());
  }

  [[nodiscard]] bool segments() const { return settings.labelling.adds_point_index || settings.has_labels(); }

  VoxelRecipeSettings settings;
  VoxelPlan voxel_plan;
  /// Held while a plan has to read a large cloud, for which no memory has been reserved yet.
  mutable std::mutex counting_mutex;
};

class CloudTask : public Task {
 public:
  CloudTask(const VoxelRecipe& recipe, const Sample& sample, const Planning& planning);

  [[nodiscard]] std::uint64_t memory() const override;
  void load() override;
  void run() override;
  void join(GpuBatch& batch) override { batch.add(*this); }
  [[nodiscard]] double gpu_saving(const TaskTimes& times) const override;

  static void run_on_gpu(std::span<CloudTask* const> tasks, const GpuBatch& batch);

 private:
  /// What the task holds from `load` on. The parts after `scan` are made when the host first needs them.
  struct Points {
    Scan scan;
    Bytes merged;
    std::optional<std::uint32_t> merged_count;
    Bytes read_numbers;
    std::shared_ptr<VoxelGroups> groups;
  };

  [[nodiscard]] std::size_t read_count() const { return points_of(points_.scan.sweeps); }
  [[nodiscard]] bool needs_read_numbers() const { return settings_.filters_points() && recipe_.segments(); }

  /// Gives the arrays the most rows that they could have, without keeping any points.
  void plan_rows();
  void read_points();
  void report(const VoxelCounts& counts);

  std::span<const float> values_on_host();
  CloudWork cloud_on_host();
  /// For segmentation they have no cap on a voxel's points yet.
  std::shared_ptr<VoxelGroups> groups_on_host();
  void segment_on_host(VoxelGroups& groups);

  [[nodiscard]] CloudWork cloud_on_gpu(std::uint32_t* read_numbers, Workspace& workspace) const;
  /// Takes the result whose rows begin at `row` of a launch's.
  void take_rows(const VoxelBuffers& device, std::size_t row, const VoxelCounts& counts);
  /// `coords` begin with the cloud's own.
  void segment_on_gpu(const CloudWork& cloud, std::span<const std::int32_t> coords, const VoxelCounts& counts,
                      const std::uint32_t* read_numbers, Workspace& workspace);

  const VoxelRecipe& recipe_;
  const VoxelRecipeSettings& settings_;
  const VoxelPlan& plan_;
  CloudReader reader_;
  bool defers_values_;  // Voxels are mostly zeros, so they stay lists of points until they are written.
  std::optional<std::size_t> max_points_;  // Known only of large files, which are not read while planning.
  Points points_;
  VoxelGrid grid_;
  std::size_t max_rows_ = 0;
};

}  // namespace tensorprep
