#pragma once

// What the kernels that decode JPEGs know about each image.

#include "kernels/jpeg/block_finder.hpp"
#include "kernels/jpeg/planes.hpp"
#include "tensorprep/stream.hpp"

namespace tensorprep {

/// The result of a piece's latest dry run.
struct DryRun {
  ScanPosition start;
  ScanPosition end;
  std::uint32_t blocks;
  std::uint32_t blocks_before;  ///< Of the earlier pieces of its restart interval.
};

/// One image's inputs, working memory and output. Every pointer is to device memory.
struct JpegTask {
  JpegFrame frame;
  const JpegTables* tables;
  std::span<const ScanPiece> pieces;
  const std::uint32_t* scan;
  const BlockCoefficients* coefficients;  ///< Null unless the host has done the Huffman decoding.
  DryRun* dry_runs;
  std::uint32_t* stale_pieces;  ///< Room to list every piece.
  BlockStart* starts;
  JpegPlanes planes;
  Rect quads;  ///< The wanted pixels, with the columns counted in quads.
  void* pixels;
  std::size_t pitch;  ///< In pixels.
  std::uint32_t* declined;
};

/// Every thread of the thread block must call this, and a barrier must follow it.
template <class T>
__device__ void copy_to_shared(T& to, const T& from) {
  static_assert(sizeof(T) % sizeof(uint4) == 0);
  for (unsigned at = threadIdx.x; at < sizeof(T) / sizeof(uint4); at += blockDim.x)
    reinterpret_cast<uint4*>(&to)[at] = __ldg(reinterpret_cast<const uint4*>(&from) + at);
}

/// Enqueues the kernels that set each task's `declined`, and unless it is declined, its `starts`. `tasks` lie
/// on the device, and none has more than `max_pieces`.
void find_blocks_cuda(std::span<const JpegTask> tasks, unsigned max_pieces, Stream stream);

}  // namespace tensorprep
