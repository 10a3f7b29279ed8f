#include "app/job_command.hpp"
#include "lib/jobs/voxel_job.hpp"
#include "lib/voxel/planner.hpp"
#include "lib/voxel/presets.hpp"

namespace tensorprep {
namespace {

class VoxelizeCommand : public JobCommand {
 public:
  VoxelizeCommand() {
    name = "voxelize";
    description = "Group point clouds into voxels or pillars, as spconv does";
    examples = {"scan.pcd", "velodyne/ voxels/ --preset kitti-second --features mean",
                "scan.pcd out.npz --range auto --voxel-size 0.1,0.1,0.1"};
    start_from(voxel_presets().front().value);
    groups = {{"Grid", grid_flags()}, {"Points", point_flags()}, {"Results", result_flags()}};
    add_run_flags();
  }

 private:
  void start_from(const VoxelPreset& preset) {
    voxel_ = preset.settings;
    reading_.fields = preset.fields;
  }

  std::vector<Flag> grid_flags() {
    const auto chosen = [this] { settings_.grid_was_chosen = true; };
    const Flag preset{"preset",
                      "NAME",
                      "The grid, caps and fields; the first is the default: " + list_names(voxel_presets()),
                      [this](std::string_view text) { start_from(value_named(voxel_presets(), text)); },
                      nullptr,
                      0,
                      true};
    Flag range = reals_flag("range", "x0,y0,z0,x1,y1,z1|auto",
                            "The grid's corners, or auto to fit each cloud", voxel_.range);
    range.set = [this, set = range.set](std::string_view text) {
      settings_.fits_range = text == "auto";
      if (!settings_.fits_range) set(text);
    };
    range.get = [this, get = range.get] { return settings_.fits_range ? to_json("auto") : get(); };
    return {and_then(preset, chosen), and_then(range, chosen),
            reals_flag("voxel-size", "x,y,z", "A cell's size", voxel_.voxel_size),
            whole_flag("max-points-per-voxel", "A voxel keeps its first N points",
                       voxel_.max_points_per_voxel, 1, kMostPointsPerVoxel),
            whole_flag("max-voxels", "The first N voxels are kept", voxel_.max_voxels, 1, INT32_MAX)};
  }

  void set_point_values(std::string_view text) {
    const auto count = static_cast<std::size_t>(whole_number(text, 3, kMostPointValues));
    std::vector<std::string>& fields = reading_.fields;
    require(!reading_.fields_are_required || fields.size() == count, "--fields names {} values, not {}",
            fields.size(), count);
    while (fields.size() < count) fields.push_back(fmt::format("value{}", fields.size() + 1));
    fields.resize(count);
  }

  std::vector<Flag> point_flags() {
    const auto set_fields = [this](std::string_view text) {
      reading_.fields = comma_list(text);
      reading_.fields_are_required = true;
    };
    const auto set_origin = [this](std::string_view text) {
      const std::vector<double> origin = real_numbers(text, 3);
      reading_.origin = {origin[0], origin[1], origin[2]};
    };
    return {
        {"fields", "a,b,...", "Columns of a PCD or PLY, beginning with x,y,z", set_fields,
         [this] { return to_json(reading_.fields); }},
        switch_flag("fill-missing-fields", "Fill a field that a file lacks with 0, as for a preset's",
                    reading_.fields_are_required, true),
        {"point-values", "N", "Values in each point of a .bin or .npy",
         [this](std::string_view text) { set_point_values(text); }},
        choice_flag("point-dtype", "Of a .bin's values", reading_.headerless_element,
                    {{"f32", Element::f32}, {"f16", Element::f16}}),
        {"origin", "x,y,z", "Subtracted from every point in f64", set_origin,
         [this] { return reading_.origin ? std::optional(to_json(*reading_.origin)) : std::nullopt; }},
        {"intensity-scale", "F", "Multiplies the intensity; 1/255 may be written so",
         [this](std::string_view text) { reading_.intensity_scale = static_cast<float>(real_number(text)); },
         [this] {
           return reading_.intensity_scale ? std::optional(to_json(*reading_.intensity_scale)) : std::nullopt;
         }}};
  }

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
    voxel_.point_values = static_cast<int>(reading_.fields.size());
    voxel_.rows = pads_ ? VoxelRows::padded : VoxelRows::packed;
    plan_voxels(voxel_);
    if (!settings_.fits_range) grid_of(voxel_);
    require(!reading_.intensity_scale || voxel_.point_values > 3,
            "--intensity-scale needs points with a fourth value");
  }

  [[nodiscard]] OutputDefaults output_defaults() const override { return {Format::npz}; }
  [[nodiscard]] std::unique_ptr<Job> make_job(const Destination& destination) const override {
    return make_voxel_job(settings_, options(), destination);
  }

  VoxelJobSettings settings_;
  VoxelSettings& voxel_ = settings_.voxel;
  CloudReading& reading_ = settings_.reading;
  bool pads_ = false;
};

}  // namespace

std::unique_ptr<Command> make_voxelize_command() { return std::make_unique<VoxelizeCommand>(); }

}  // namespace tensorprep
