#pragma once

#include "lib/sinks/output_options.hpp"
#include "lib/sources/listing.hpp"
#include "lib/text/json_writer.hpp"

namespace tensorprep {

/// Shares are consecutive, so that joining their manifests gives the input order. They take whole archives of
/// results where those hold `pack` items each, and otherwise whole archives and files of frames among the
/// inputs.
ItemRange share_of(std::span<const Item> items, const Shard& shard, std::size_t pack);

/// What `merge_shards` compares, to know that shards belong to one run.
JsonObject describe_shard(std::span<const Item> items, const Shard& shard, std::size_t pack);

struct MergeSummary {
  std::size_t shards = 0;  ///< 0 if the folder was merged already.
  std::size_t records = 0;
  std::size_t failed = 0;
};

/// Replaces the shards' manifests with the one that an unsharded run would have written.
/// With `expected` shards, rather than 0, a folder that was merged earlier does not count.
/// @throws Error naming the shards that are missing or do not match.
MergeSummary merge_shards(std::string folder, std::size_t expected);

}  // namespace tensorprep
