#pragma once

// Clouds that are each made of a key frame and the sweeps before it.

#include "lib/sources/listing.hpp"
#include "tensorprep/views.hpp"

namespace tensorprep {

/// A cloud for each line of the file. With `lidar2sensor`, each transform goes `through_lidar2sensor`.
/// @throws InputError naming the file, if it lists no clouds at all.
std::shared_ptr<Listing> list_sweep_file(const std::string& path, bool lidar2sensor);

/// A cloud of up to `count` sweeps for each sample in the tables of `folder`, which lies in the data set's
/// own.
/// @throws InputError naming the table; Interrupted once `should_stop` says so.
std::shared_ptr<Listing> list_nuscenes(const std::string& folder, int count, SweepRule rule,
                                       bool lidar2sensor, const std::function<bool()>& should_stop);

}  // namespace tensorprep
