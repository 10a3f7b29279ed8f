// Decodes a batch of JPEGs with three kernels: Huffman decoding, the IDCT, and chroma upsampling with colour
// conversion.
//
// Huffman decoding looks serial, because a code's start is known only once the code before it has been read.
// But Huffman codes tend to self-synchronise. A decoder that starts at a wrong position reads nonsense for a
// while, and usually soon lands on a position that a correct decoder also passes: the same bit, coefficient
// and block of the MCU. From there on the two agree. So a wrong start often gives the right end, which lets
// threads share a scan that has been cut into pieces:
//
// 1. Each piece gets a dry run, from the guess that an MCU starts at its first bit. The run stores no
//    coefficients. It records where it ended, how many blocks it finished and the sums of its DC differences.
// 2. Each piece whose start differs from the end of the previous piece takes that end as its start, and is
//    run again. This repeats until no start changes. The first piece of a restart interval does start with an
//    MCU, so by induction every start is then right. Each round settles at least one more piece of an
//    interval, and self-synchronisation usually settles them all in a few rounds.
// 3. A prefix sum over the dry runs gives each piece the index of its first block and its DC predictors.
// 4. Each piece is decoded once more, and this time stores its coefficients and checks for damage.

#include <cub/block/block_scan.cuh>

#include "kernels/jpeg/block.hpp"
#include "kernels/jpeg/decode.hpp"
#include "kernels/jpeg/entropy.hpp"
#include "kernels/jpeg/pixel.hpp"
#include "kernels/runtime/cuda_check.hpp"

namespace tensorprep {
namespace {

constexpr int kIdctThreads = 128;
constexpr int kPixelThreads = 256;
constexpr int kPixelsPerThread = 8;

/// The result of a piece's latest dry run.
struct DryRun {
  ScanPosition start;
  ScanPosition end;
  ScanSums sums;
  bool is_stale;  ///< The piece has yet to be run from `start`.
};

/// One image's inputs, working memory and output. Every pointer is to device memory.
struct JpegTask {
  JpegFrame frame;
  const JpegTables* tables;
  std::span<const ScanPiece> pieces;
  const std::uint32_t* scan;
  DryRun* dry_runs;
  BlockCoefficients* blocks;
  std::uint64_t* planes;
  void* pixels;
};

/// An element of a segmented prefix sum, which starts again with each restart interval.
struct RunningSums {
  ScanSums sums;
  bool restarts;
};

struct AddWithinInterval {
  __device__ RunningSums operator()(const RunningSums& earlier, const RunningSums& later) const {
    return later.restarts ? later : RunningSums{earlier.sums.plus(later.sums), earlier.restarts};
  }
};

/// Steps 1 and 2: repeats dry runs until each piece starts where the previous one ends. Returns false if
/// kMaxSyncRounds are not enough. Every thread of the thread block must call it.
__device__ bool synchronise_pieces(const PieceDecoder& decoder, const JpegTask& task) {
  const unsigned count = task.pieces.size();
  for (unsigned piece = threadIdx.x; piece < count; piece += kScanThreads)
    task.dry_runs[piece] = {{task.pieces[piece].begin_bit}, {}, {}, true};
  for (int round = 0; round < kMaxSyncRounds; ++round) {
    for (unsigned piece = threadIdx.x; piece < count; piece += kScanThreads) {
      DryRun& run = task.dry_runs[piece];
      if (!run.is_stale) continue;
      const ScanState result = decoder.dry_run(piece, run.start);
      run = {run.start, result.position, result.sums, false};
    }
    __syncthreads();
    bool any_stale = false;
    for (unsigned piece = threadIdx.x; piece < count; piece += kScanThreads) {
      DryRun& run = task.dry_runs[piece];
      if (decoder.begins_restart_interval(piece) || run.start.equals(task.dry_runs[piece - 1].end)) continue;
      run.start = task.dry_runs[piece - 1].end;
      run.is_stale = any_stale = true;
    }
    if (__syncthreads_or(any_stale) == 0) return true;
  }
  return false;
}

/// Decodes one image in each thread block, so that a barrier is enough to separate the rounds.
__global__ __launch_bounds__(kScanThreads) void decode_huffman(const JpegTask* tasks,
                                                               std::uint32_t* declined) {
  using PrefixSum = cub::BlockScan<RunningSums, kScanThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ PrefixSum::TempStorage prefix_storage;
  __shared__ HuffmanTables tables;
  const JpegTask task = tasks[blockIdx.x];
  for (unsigned at = threadIdx.x; at < sizeof tables / sizeof(uint4); at += kScanThreads)
    reinterpret_cast<uint4*>(&tables)[at] = reinterpret_cast<const uint4*>(&task.tables->huffman)[at];
  __syncthreads();

  const PieceDecoder decoder(task.frame, tables, task.scan, task.pieces);
  const bool is_synchronised = synchronise_pieces(decoder, task);
  bool is_valid = is_synchronised;
  // Steps 3 and 4 take kScanThreads pieces at a time. `carried` brings in the sums of the earlier pieces.
  RunningSums carried{};
  for (unsigned first = 0; is_synchronised && first < task.pieces.size(); first += kScanThreads) {
    const unsigned piece = first + threadIdx.x;
    const bool exists = piece < task.pieces.size();
    const DryRun run = exists ? task.dry_runs[piece] : DryRun{};
    RunningSums running{run.sums, exists && decoder.begins_restart_interval(piece)};
    if (threadIdx.x == 0) running = AddWithinInterval()(carried, running);
    PrefixSum(prefix_storage).InclusiveScan(running, running, AddWithinInterval(), carried);
    if (exists) {
      is_valid &= decoder.decode(piece, run.start, running.sums.minus(run.sums),
                                 reinterpret_cast<std::int16_t*>(task.blocks));
    }
    __syncthreads();
  }
  if (!is_valid) atomicOr(&declined[blockIdx.x], 1);
}

/// Each thread dequantises and transforms one 8x8 block. `blockIdx.y` selects the image.
__global__ __launch_bounds__(kIdctThreads) void reconstruct_blocks(const JpegTask* tasks,
                                                                   std::uint32_t* declined) {
  const JpegTask task = tasks[blockIdx.y];
  const int index = blockIdx.x * kIdctThreads + threadIdx.x;
  if (index < task.frame.blocks() &&
      !reconstruct_block(task.frame, *task.tables, task.blocks, index, task.planes))
    atomicOr(&declined[blockIdx.y], 1);
}

/// Each thread writes up to kPixelsPerThread pixels of the upright picture. `blockIdx.y` selects the image.
__global__ __launch_bounds__(kPixelThreads) void upsample_and_convert(const JpegTask* tasks) {
  const JpegTask task = tasks[blockIdx.y];
  const JpegPlanes planes(task.frame, reinterpret_cast<const std::uint8_t*>(task.planes));
  const Size size = task.frame.upright();
  const unsigned first = blockIdx.x * kPixelThreads * kPixelsPerThread;
  const unsigned end =
      min(first + kPixelThreads * kPixelsPerThread, static_cast<unsigned>(size.width * size.height));
  for (unsigned at = first + threadIdx.x; at < end; at += kPixelThreads) {
    const std::uint32_t pixel = planes.pixel(at % size.width, at / size.width);
    if (task.frame.components == 1) {
      static_cast<std::uint8_t*>(task.pixels)[at] = pixel;
    } else {
      static_cast<std::uint32_t*>(task.pixels)[at] = pixel;
    }
  }
}

}  // namespace

DecodedJpegs decode_jpegs_cuda(std::span<const JpegPlan* const> plans, Workspace& workspace) {
  if (plans.empty()) return {};
  DecodedJpegs decoded;
  std::vector<std::span<const std::byte>> inputs;
  std::vector<std::size_t> buffer_bytes;
  std::size_t blocks = 0;
  unsigned max_blocks = 0;
  unsigned max_pixels = 0;
  for (const JpegPlan* plan : plans) {
    const JpegFrame& frame = plan->frame;
    inputs.insert(inputs.end(),
                  {std::as_bytes(std::span(&plan->tables, 1)), std::as_bytes(std::span(plan->pieces)),
                   std::as_bytes(std::span(plan->scan))});
    const unsigned pixels = frame.stored.width * frame.stored.height;
    const bool is_gray = frame.components == 1;
    decoded.pictures.push_back({nullptr, std::size_t{pixels} * (is_gray ? 1 : 4), frame.upright(),
                                is_gray ? PixelFormat::gray : PixelFormat::rgba, 0, Memory::device});
    buffer_bytes.insert(buffer_bytes.end(),
                        {plan->pieces.size() * sizeof(DryRun), std::size_t{kBlockValues} * frame.blocks(),
                         decoded.pictures.back().bytes});
    blocks += frame.blocks();
    max_blocks = std::max<unsigned>(max_blocks, frame.blocks());
    max_pixels = std::max(max_pixels, pixels);
  }
  const std::vector<std::byte*> uploaded = workspace.upload_each(inputs);
  const std::vector<std::byte*> memory = workspace.allocate_each(buffer_bytes);
  auto* next_blocks = workspace.allocate_zeroed<BlockCoefficients>(blocks);
  std::vector<JpegTask> tasks;
  for (std::size_t index = 0; index < plans.size(); ++index) {
    const auto input = &uploaded[3 * index];
    const auto buffers = &memory[3 * index];
    tasks.push_back({plans[index]->frame,
                     reinterpret_cast<const JpegTables*>(input[0]),
                     {reinterpret_cast<const ScanPiece*>(input[1]), plans[index]->pieces.size()},
                     reinterpret_cast<const std::uint32_t*>(input[2]),
                     reinterpret_cast<DryRun*>(buffers[0]),
                     next_blocks,
                     reinterpret_cast<std::uint64_t*>(buffers[1]),
                     buffers[2]});
    decoded.pictures[index].data = buffers[2];
    next_blocks += plans[index]->frame.blocks();
  }

  const JpegTask* device_tasks = workspace.upload(tasks).data();
  auto* declined = workspace.allocate_zeroed<std::uint32_t>(plans.size());
  const unsigned count = plans.size();
  const Stream stream = workspace.stream();
  decode_huffman<<<count, kScanThreads, 0, stream>>>(device_tasks, declined);
  reconstruct_blocks<<<dim3(ceil_div<unsigned>(max_blocks, kIdctThreads), count), kIdctThreads, 0, stream>>>(
      device_tasks, declined);
  upsample_and_convert<<<dim3(ceil_div<unsigned>(max_pixels, kPixelThreads * kPixelsPerThread), count),
                         kPixelThreads, 0, stream>>>(device_tasks);
  check_launch("decoding JPEG files");
  decoded.declined = declined;
  return decoded;
}

}  // namespace tensorprep
