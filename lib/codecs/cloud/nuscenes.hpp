#pragma once

// What the tables of nuScenes say of the lidar on the roof, LIDAR_TOP.

#include <functional>
#include <vector>

#include "lib/codecs/cloud/scan_files.hpp"
#include "lib/codecs/cloud/transforms.hpp"
#include "tensorprep/views.hpp"

namespace tensorprep {

class NuScenes {
 public:
  /// A row of sample_data.
  struct Turn {
    std::string filename;  ///< Below the data set's folder.
    double timestamp = 0;  ///< In microseconds.
    Pose mounting;
    std::optional<Pose> ego;
    bool has_previous = false;
    std::optional<std::size_t> previous;  ///< Its place in `turns`, if the table has it.
  };

  /// A row of sample.
  struct Moment {
    std::string token;
    double timestamp = 0;
    std::optional<std::size_t> key_frame;  ///< Its place in `turns`.
  };

  /// Gives a table by the name of its file, such as "sample.json".
  using OpenTable = std::function<NamedPart(std::string_view)>;

  /// A thread parses about `piece_bytes` at a time. @throws InputError naming the table.
  explicit NuScenes(const OpenTable& open, std::size_t piece_bytes = 1 << 18);

  /// The key frame and the sweeps before it, newest first. Where the scene began too recently for `count` in
  /// all, `rule` says what fills the gap. @throws InputError if the tables lack a row that it needs.
  [[nodiscard]] std::vector<ListedSweep> sweeps_of(const Moment& sample, std::size_t count,
                                                   SweepRule rule) const;

  std::vector<Moment> samples;
  std::vector<Turn> turns;
};

}  // namespace tensorprep
