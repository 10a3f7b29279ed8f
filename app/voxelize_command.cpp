#include "app/cloud_flags.hpp"
#include "app/job_command.hpp"

namespace tensorprep {
namespace {

class VoxelizeCommand : public JobCommand {
 public:
  VoxelizeCommand() {
    name = "voxelize";
    description = "Group point clouds into voxels or pillars, as spconv does";
    examples = {"scan.pcd", "velodyne/ voxels/ --preset kitti-second --features mean",
                "scan.pcd out.npz --range auto --voxel-size 0.1,0.1,0.1"};
    groups = {{"Grid", flags_.grid_flags()}, {"Points", flags_.point_flags()}, {"Results", result_flags()}};
    add_run_flags();
  }

 private:
  std::vector<Flag> result_flags() {
    return {choice_flag("features", "What a voxel holds", voxel_.features,
                        {{"raw", VoxelFeatures::raw},
                         {"mean", VoxelFeatures::mean},
                         {"pillar", VoxelFeatures::pillar},
                         {"pillar-legacy", VoxelFeatures::pillar_legacy},
                         {"dynamic", VoxelFeatures::dynamic}}),
            switch_flag("pad-voxels", "Fixed, zero-filled shapes for TensorRT, with num_voxels", pads_),
            choice_flag("dtype", "Of the voxels", voxel_.dtype, {{"f32", DType::f32}, {"f16", DType::f16}})};
  }

  void settle() override {
    voxel_.rows = pads_ ? VoxelRows::padded : VoxelRows::packed;
    flags_.settle();
  }

  [[nodiscard]] OutputDefaults output_defaults() const override { return {Format::npz}; }
  [[nodiscard]] std::unique_ptr<Job> make_job(const Destination& destination) override {
    return make_voxel_job(flags_.settings, options(), destination);
  }

  [[nodiscard]] std::vector<IdleFlags> idle_flags(const Destination& /*destination*/) const override {
    return {{"max-points-per-voxel max-voxels", voxel_.features == VoxelFeatures::dynamic,
             "under --features dynamic, which keeps every point"}};
  }

  CloudFlags flags_;
  VoxelSettings& voxel_ = flags_.settings.voxel;
  bool pads_ = false;
};

}  // namespace

std::unique_ptr<Command> make_voxelize_command() { return std::make_unique<VoxelizeCommand>(); }

}  // namespace tensorprep
