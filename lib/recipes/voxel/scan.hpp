#pragma once

// One cloud's files, from their sizes to the points that the kernels take.

#include "lib/codecs/cloud/scan_files.hpp"
#include "lib/recipes/voxel/voxel_settings.hpp"

namespace tensorprep {

/// What has been read of a cloud.
struct Scan {
  std::vector<Bytes> values;      ///< Of the key frame, and then of each older sweep.
  std::vector<SweepWork> sweeps;  ///< One for each of `values`.
  MergePlan merge_plan;
  Bytes labels;  ///< An i32 for each point of `values`, if the settings ask for labels.
  std::optional<std::array<double, 3>> found_origin;
};

class CloudReader {
 public:
  /// @throws InputError if one of the files of points is missing, empty or too large.
  CloudReader(const Sample& sample, const VoxelRecipeSettings& settings);

  /// Of all files of points together.
  [[nodiscard]] std::uint64_t file_bytes() const { return file_bytes_; }

  /// As `max_points_of`, for all files together.
  [[nodiscard]] std::optional<std::size_t> max_points() const;

  /// @throws InputError, which names the file unless it is the sample's own.
  [[nodiscard]] Scan read(Warnings& warnings) const;

 private:
  /// Calls `step(file, older_sweep)`, with null for the key frame's.
  template <class Step>
  void for_each_file(const Step& step) const;

  [[nodiscard]] CloudReading reading_of(const NamedPart& file) const;
  [[nodiscard]] Camera read_camera() const;
  [[nodiscard]] Bytes read_labels(const std::vector<Bytes>& of_fields, std::size_t points,
                                  Warnings& warnings) const;

  const VoxelRecipeSettings& settings_;
  NamedPart key_frame_;
  std::shared_ptr<const ScanFiles> files_;
  int lag_column_ = -1;
  std::uint64_t file_bytes_ = 0;
};

}  // namespace tensorprep
