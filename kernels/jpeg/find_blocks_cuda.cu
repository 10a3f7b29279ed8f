// Finds the bit at which each block of a scan starts, and its DC coefficient.
//
// That looks serial, because a code's start is known only once the code before it has been
// read. But Huffman codes tend to self-synchronise. A decoder that starts at a wrong position reads nonsense
// for a while, and usually soon lands on a position that a correct decoder also passes: the same bit,
// coefficient and block of the MCU. From there on the two agree. So a wrong start often gives the right end,
// which lets threads share a scan that has been cut into pieces:
//
// 1. The start of each piece is guessed, by decoding up to it from an arbitrary earlier bit.
// 2. Each piece gets a dry run, which records where it ended and how many blocks it finished. Each piece
//    whose start differs from the end of the previous piece takes that end as its start, and is run again.
//    This repeats until no start changes. The start of a restart interval is known, so by induction every
//    start is then right. Each round settles at least one more piece of an interval, and
//    self-synchronisation usually settles them all in a few rounds.
// 3. A prefix sum over the dry runs gives each piece the index of its first block. The piece is run once
//    more, and this time stores the blocks' starts and checks for damage.
// 4. A prefix sum over the MCUs turns DC differences into DC coefficients.
//
// A barrier joins only the threads of one thread block. So step 2 is taken first within groups of pieces, and
// then by one thread block for each image, which has little left to do.

#include <cub/block/block_scan.cuh>

#include "kernels/jpeg/task.cuh"

namespace tensorprep {
namespace {

constexpr int kGroupPieces = 256;
constexpr int kImageThreads = 512;

/// Prefix sums that start again with each restart interval. The thread block takes kImageThreads elements at
/// a time, and every thread must call `sums_before` for each such turn.
template <std::size_t kCount>
class IntervalSums {
 public:
  using Values = std::array<std::uint32_t, kCount>;

  __device__ Values sums_before(const Values& own, bool restarts) {
    using PrefixSum = cub::BlockScan<Running, kImageThreads, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ typename PrefixSum::TempStorage storage;
    Running running{own, restarts};
    if (threadIdx.x == 0) running = Add()(of_earlier_turns_, running);
    PrefixSum(storage).InclusiveScan(running, running, Add(), of_earlier_turns_);
    __syncthreads();
    for (std::size_t at = 0; at < kCount; ++at) running.sums[at] -= own[at];
    return running.sums;
  }

 private:
  struct Running {
    Values sums;
    bool restarts;
  };

  struct Add {
    __device__ Running operator()(const Running& earlier, Running later) const {
      if (later.restarts) return later;
      for (std::size_t at = 0; at < kCount; ++at) later.sums[at] += earlier.sums[at];
      return {later.sums, earlier.restarts};
    }
  };

  Running of_earlier_turns_{};
};

/// Puts the tables into shared memory. Every thread of the thread block must call it.
__device__ BlockFinder finder_for(const JpegTask& task) {
  __shared__ HuffmanTables tables;
  __shared__ StepTables steps;
  copy_to_shared(tables, task.tables->huffman);
  __syncthreads();
  for (unsigned at = threadIdx.x; at < steps.size(); at += blockDim.x)
    steps[at] = BlockFinder::table_step(tables, at);
  __syncthreads();
  return {task.frame, tables, steps, task.scan, task.pieces};
}

__device__ void dry_run(const BlockFinder& finder, unsigned piece, DryRun& run) {
  const ScanState result = finder.dry_run(piece, run.start);
  run.end = result.position;
  run.blocks = result.blocks;
}

/// Step 2, for the pieces from `first` to `end`. Stale pieces are listed, in any order, so that few warps run
/// them all. Every thread of the thread block must call it. Returns false if it has given up.
__device__ bool synchronise_pieces(const BlockFinder& finder, const JpegTask& task, unsigned first,
                                   unsigned end) {
  __shared__ unsigned stale_count;
  // A flat area repeats one pattern of bits, which may take a round for each of its pieces. Past this many
  // rounds the CPU would have been quicker.
  const int max_rounds = min(max(task.frame.blocks() / 512, 100), 1000);
  DryRun* const runs = task.dry_runs;
  std::uint32_t* const stale = task.stale_pieces + first;
  for (int round = 0; round < max_rounds; ++round) {
    if (threadIdx.x == 0) stale_count = 0;
    __syncthreads();
    for (unsigned piece = first + 1 + threadIdx.x; piece < end; piece += blockDim.x) {
      if (runs[piece].start.equals(runs[piece - 1].end) || finder.begins_restart_interval(piece)) continue;
      runs[piece].start = runs[piece - 1].end;
      stale[atomicAdd(&stale_count, 1)] = piece;
    }
    __syncthreads();
    const unsigned count = stale_count;
    if (count == 0) return true;
    for (unsigned at = threadIdx.x; at < count; at += blockDim.x) dry_run(finder, stale[at], runs[stale[at]]);
    __syncthreads();
  }
  return false;
}

/// Steps 1 and 2 for one group of pieces. `blockIdx.y` selects the image.
__global__ __launch_bounds__(kGroupPieces) void synchronise_groups(const JpegTask* __restrict__ tasks) {
  const JpegTask& task = tasks[blockIdx.y];
  const unsigned first = blockIdx.x * kGroupPieces;
  const unsigned end = min(first + kGroupPieces, static_cast<unsigned>(task.pieces.size()));
  if (first >= end) return;
  const BlockFinder finder = finder_for(task);
  if (const unsigned piece = first + threadIdx.x; piece < end) {
    task.dry_runs[piece].start = finder.guess_start(piece);
    dry_run(finder, piece, task.dry_runs[piece]);
  }
  synchronise_pieces(finder, task, first, end);
}

/// The rest of step 2 for one image, and the prefix sum of step 3.
__global__ __launch_bounds__(kImageThreads) void synchronise_images(const JpegTask* __restrict__ tasks) {
  const JpegTask& task = tasks[blockIdx.x];
  const unsigned count = task.pieces.size();
  const BlockFinder finder = finder_for(task);
  const bool is_synchronised = synchronise_pieces(finder, task, 0, count);
  if (threadIdx.x == 0) *task.declined = is_synchronised ? 0 : 1;
  IntervalSums<1> blocks;
  for (unsigned first = 0; first < count; first += kImageThreads) {
    const unsigned piece = first + threadIdx.x;
    const bool exists = piece < count;
    const auto [before] = blocks.sums_before({exists ? task.dry_runs[piece].blocks : 0},
                                             exists && finder.begins_restart_interval(piece));
    if (exists) task.dry_runs[piece].blocks_before = before;
  }
}

/// The rest of step 3. `blockIdx.y` selects the image.
__global__ __launch_bounds__(kGroupPieces) void store_block_starts(const JpegTask* __restrict__ tasks) {
  const JpegTask& task = tasks[blockIdx.y];
  if (blockIdx.x * kGroupPieces >= task.pieces.size()) return;
  const BlockFinder finder = finder_for(task);
  const unsigned piece = blockIdx.x * kGroupPieces + threadIdx.x;
  if (piece >= task.pieces.size() || *task.declined != 0) return;
  const DryRun run = task.dry_runs[piece];
  if (!finder.store_starts(piece, run.start, run.blocks_before, task.starts)) atomicOr(task.declined, 1);
}

/// Step 4, for one image.
__global__ __launch_bounds__(kImageThreads) void decode_dc_coefficients(const JpegTask* __restrict__ tasks) {
  __shared__ HuffmanTables tables;
  const JpegTask& task = tasks[blockIdx.x];
  if (task.pieces.empty() || *task.declined != 0) return;
  copy_to_shared(tables, task.tables->huffman);
  __syncthreads();
  const JpegFrame frame = task.frame;
  const unsigned mcus = frame.mcu_count();
  const unsigned mcus_per_interval = task.pieces[0].end_block / frame.blocks_per_mcu();
  IntervalSums<3> predictors;
  for (unsigned first = 0; first < mcus; first += kImageThreads) {
    const unsigned mcu = first + threadIdx.x;
    BlockStart* const starts = task.starts + mcu * frame.blocks_per_mcu();
    const DcSums own = mcu < mcus ? read_dc_differences(frame, tables, task.scan, starts) : DcSums{};
    const DcSums before = predictors.sums_before(own, mcu % mcus_per_interval == 0);
    if (mcu < mcus) add_dc_predictors(frame, before, starts);
  }
}

}  // namespace

void find_blocks_cuda(std::span<const JpegTask> tasks, unsigned max_pieces, Stream stream) {
  const unsigned count = tasks.size();
  const dim3 groups(max_pieces / kGroupPieces + 1, count);
  synchronise_groups<<<groups, kGroupPieces, 0, stream>>>(tasks.data());
  synchronise_images<<<count, kImageThreads, 0, stream>>>(tasks.data());
  store_block_starts<<<groups, kGroupPieces, 0, stream>>>(tasks.data());
  decode_dc_coefficients<<<count, kImageThreads, 0, stream>>>(tasks.data());
}

}  // namespace tensorprep
