// Decodes a batch of JPEGs with three kernels. The first finds the bit at which each block starts. In the
// second, a thread decodes and transforms one block, so coefficients never go through device memory. The
// third upsamples chroma and converts colours. The last two pass over what is not wanted.
//
// Finding the blocks looks serial, because a code's start is known only once the code before it has been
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

#include <cub/block/block_scan.cuh>

#include "kernels/jpeg/block_finder.hpp"
#include "kernels/jpeg/decode.hpp"
#include "kernels/jpeg/planes.hpp"
#include "kernels/runtime/cuda_check.hpp"

namespace tensorprep {
namespace {

constexpr int kIdctThreads = 128;
constexpr int kPixelThreads = 256;
constexpr int kRowsPerThread = 4;

/// The result of a piece's latest dry run.
struct DryRun {
  ScanPosition start;
  ScanPosition end;
  std::uint32_t blocks;
  bool is_stale;  ///< The piece has yet to be run from `start`.
};

/// One image's inputs, working memory and output. Every pointer is to device memory.
struct JpegTask {
  JpegFrame frame;
  const JpegTables* tables;
  std::span<const ScanPiece> pieces;
  const std::uint32_t* scan;
  const BlockCoefficients* coefficients;  ///< Null unless the host has done the Huffman decoding.
  DryRun* dry_runs;
  BlockStart* starts;
  JpegPlanes planes;
  Rect quads;  ///< The wanted pixels, with the columns counted in quads.
  void* pixels;
  std::size_t pitch;  ///< In pixels.
};

/// Every thread of the thread block must call this, and a barrier must follow it.
template <class T>
__device__ void copy_to_shared(T& to, const T& from) {
  static_assert(sizeof(T) % sizeof(uint4) == 0);
  for (unsigned at = threadIdx.x; at < sizeof(T) / sizeof(uint4); at += blockDim.x)
    reinterpret_cast<uint4*>(&to)[at] = __ldg(reinterpret_cast<const uint4*>(&from) + at);
}

/// Prefix sums that start again with each restart interval. The thread block takes kScanThreads elements at a
/// time, and every thread must call `sums_before` for each such turn.
template <std::size_t kCount>
class IntervalSums {
 public:
  using Values = std::array<std::uint32_t, kCount>;

  __device__ Values sums_before(const Values& own, bool restarts) {
    using PrefixSum = cub::BlockScan<Running, kScanThreads, cub::BLOCK_SCAN_WARP_SCANS>;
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

/// Steps 1 and 2. Returns false if kMaxSyncRounds are not enough.
__device__ bool synchronise_pieces(const BlockFinder& finder, const JpegTask& task) {
  const unsigned count = task.pieces.size();
  for (unsigned piece = threadIdx.x; piece < count; piece += kScanThreads)
    task.dry_runs[piece] = {finder.guess_start(piece), {}, 0, true};
  for (int round = 0; round < kMaxSyncRounds; ++round) {
    for (unsigned piece = threadIdx.x; piece < count; piece += kScanThreads) {
      DryRun& run = task.dry_runs[piece];
      if (!run.is_stale) continue;
      const ScanState result = finder.dry_run(piece, run.start);
      run = {run.start, result.position, result.blocks, false};
    }
    __syncthreads();
    bool any_stale = false;
    for (unsigned piece = threadIdx.x; piece < count; piece += kScanThreads) {
      DryRun& run = task.dry_runs[piece];
      if (finder.begins_restart_interval(piece) || run.start.equals(task.dry_runs[piece - 1].end)) continue;
      run.start = task.dry_runs[piece - 1].end;
      run.is_stale = any_stale = true;
    }
    if (__syncthreads_or(any_stale) == 0) return true;
  }
  return false;
}

/// Step 3. Returns false if any piece is damaged.
__device__ bool store_block_starts(const BlockFinder& finder, const JpegTask& task) {
  IntervalSums<1> blocks;
  bool is_valid = true;
  for (unsigned first = 0; first < task.pieces.size(); first += kScanThreads) {
    const unsigned piece = first + threadIdx.x;
    const bool exists = piece < task.pieces.size();
    const DryRun run = exists ? task.dry_runs[piece] : DryRun{};
    const auto [before] = blocks.sums_before({run.blocks}, exists && finder.begins_restart_interval(piece));
    if (exists) is_valid &= finder.store_starts(piece, run.start, before, task.starts);
  }
  return __syncthreads_and(is_valid) != 0;
}

/// Step 4.
__device__ void decode_dc_coefficients(const HuffmanTables& tables, const JpegTask& task) {
  const JpegFrame frame = task.frame;
  const unsigned mcus = frame.mcu_count();
  const unsigned mcus_per_interval = task.pieces[0].end_block / frame.blocks_per_mcu();
  IntervalSums<3> predictors;
  for (unsigned first = 0; first < mcus; first += kScanThreads) {
    const unsigned mcu = first + threadIdx.x;
    BlockStart* const starts = task.starts + mcu * frame.blocks_per_mcu();
    const DcSums own = mcu < mcus ? read_dc_differences(frame, tables, task.scan, starts) : DcSums{};
    const DcSums before = predictors.sums_before(own, mcu % mcus_per_interval == 0);
    if (mcu < mcus) add_dc_predictors(frame, before, starts);
  }
}

/// Each thread block takes one image, so that a barrier is enough to separate the steps and rounds.
__global__ __launch_bounds__(kScanThreads, 2) void find_blocks(const JpegTask* __restrict__ tasks,
                                                               std::uint32_t* declined) {
  __shared__ HuffmanTables tables;
  __shared__ StepTables steps;
  const JpegTask& task = tasks[blockIdx.x];
  bool is_valid = true;
  if (task.coefficients == nullptr) {
    copy_to_shared(tables, task.tables->huffman);
    __syncthreads();
    for (unsigned at = threadIdx.x; at < steps.size(); at += kScanThreads)
      steps[at] = BlockFinder::table_step(tables, at);
    __syncthreads();
    const BlockFinder finder(task.frame, tables, steps, task.scan, task.pieces);
    is_valid = synchronise_pieces(finder, task) && store_block_starts(finder, task);
    if (is_valid) decode_dc_coefficients(tables, task);
  }
  if (threadIdx.x == 0) declined[blockIdx.x] = is_valid ? 0 : 1;
}

/// Each thread decodes, dequantises and transforms one wanted block. `blockIdx.y` selects the component, and
/// `blockIdx.z` the image.
__global__ __launch_bounds__(kIdctThreads) void reconstruct_blocks(const JpegTask* __restrict__ tasks,
                                                                   std::uint32_t* declined) {
  // The padding puts neighbouring threads' coefficients in different banks of shared memory.
  struct Padded {
    BlockCoefficients block;
    uint4 padding;
  };
  __shared__ Padded decoded[kIdctThreads];
  __shared__ HuffmanTable ac_table;
  __shared__ alignas(uint4) std::array<std::uint16_t, kBlockValues> quantisation;
  const JpegTask& task = tasks[blockIdx.z];
  const int component = blockIdx.y;
  const JpegPlane plane = task.planes.plane(component);
  const unsigned count = plane.wanted.width * plane.wanted.height;
  if (blockIdx.x * kIdctThreads >= count) return;
  copy_to_shared(ac_table, task.tables->huffman[component == 0 ? 1 : 3]);
  copy_to_shared(quantisation, task.tables->quantisation[component]);
  __syncthreads();
  // A declined scan has no starts to decode from.
  const unsigned thread = blockIdx.x * kIdctThreads + threadIdx.x;
  if (thread >= count || declined[blockIdx.z] != 0) return;
  const int x = plane.wanted.left + thread % plane.wanted.width;
  const int y = plane.wanted.top + thread / plane.wanted.width;
  const int index = task.planes.scan_index(component, x, y);
  BlockCoefficients& own = decoded[threadIdx.x].block;
  if (task.coefficients == nullptr) {
    decode_block(ac_table, task.scan, task.starts[index], own);
  } else {
    own = task.coefficients[index];
  }
  const BlockCoefficients in_registers = own;
  if (!reconstruct_block(in_registers, quantisation, plane.block(x, y), plane.pitch))
    atomicOr(&declined[blockIdx.z], 1);
}

/// Each thread converts one quad in each of kRowsPerThread rows. `blockIdx.y` selects the image.
__global__ __launch_bounds__(kPixelThreads) void upsample_and_convert(const JpegTask* __restrict__ tasks) {
  const JpegTask& task = tasks[blockIdx.y];
  const Rect quads = task.quads;
  const unsigned thread = blockIdx.x * kPixelThreads + threadIdx.x;
  const int x = kQuad * (quads.left + thread % quads.width);
  const int top = quads.top + thread / quads.width * kRowsPerThread;
  const int bottom = min(top + kRowsPerThread, quads.top + quads.height);
  if (top >= bottom) return;
  const JpegFrame frame = task.frame;
  const JpegPlanes planes = task.planes;
  const std::size_t pitch = task.pitch;
  auto* const colours = static_cast<std::uint32_t*>(task.pixels);
  auto* const levels = static_cast<std::uint8_t*>(task.pixels);
#pragma unroll 1
  for (int y = top; y < bottom; ++y) {
    const Quad quad = planes.quad(x, y);
    if (frame.components == 3 && frame.orientation == 1) {
      *reinterpret_cast<uint4*>(colours + y * pitch + x) = make_uint4(quad[0], quad[1], quad[2], quad[3]);
      continue;
    }
#pragma unroll
    for (int at = 0; at < kQuad; ++at) {
      if (x + at >= frame.stored.width) break;
      const std::size_t index = planes.upright_index(x + at, y, pitch);
      frame.components == 1 ? levels[index] = quad[at] : colours[index] = quad[at];
    }
  }
}

ImageView picture_of(const JpegFrame& frame) {
  const bool is_gray = frame.components == 1;
  const Size size = frame.upright();
  const std::size_t pitch = std::size_t{is_gray ? 1U : 4U} * round_up(size.width, kQuad);
  return {nullptr, pitch * size.height, size, is_gray ? PixelFormat::gray : PixelFormat::rgba,
          pitch,   Memory::device};
}

/// Uploads the inputs, and allocates everything else.
std::vector<JpegTask> make_tasks(std::span<const JpegWork> batch, DecodedJpegs& decoded,
                                 Workspace& workspace) {
  std::vector<std::span<const std::byte>> inputs;
  std::vector<std::size_t> buffer_bytes;
  for (const auto& [plan, wanted] : batch) {
    inputs.insert(inputs.end(), {std::as_bytes(std::span(&plan->tables, 1)),
                                 std::as_bytes(std::span(plan->pieces)), plan->data()});
    const std::size_t blocks = plan->frame.blocks();
    buffer_bytes.insert(buffer_bytes.end(), {plan->pieces.size() * sizeof(DryRun),
                                             blocks * sizeof(BlockStart), blocks * kBlockValues,
                                             decoded.pictures.emplace_back(picture_of(plan->frame)).bytes});
  }
  buffer_bytes.push_back(batch.size() * sizeof *decoded.declined);
  const std::vector<std::byte*> memory = workspace.allocate_each(buffer_bytes);
  const std::vector<std::byte*> uploaded = workspace.upload_each(inputs);
  decoded.declined = reinterpret_cast<std::uint32_t*>(memory.back());

  std::vector<JpegTask> tasks;
  for (std::size_t index = 0; index < batch.size(); ++index) {
    const auto& [plan, wanted] = batch[index];
    const auto input = &uploaded[3 * index];
    const auto buffers = &memory[4 * index];
    const int first_quad = wanted.left / kQuad;
    tasks.push_back({.frame = plan->frame,
                     .tables = reinterpret_cast<const JpegTables*>(input[0]),
                     .pieces = {reinterpret_cast<const ScanPiece*>(input[1]), plan->pieces.size()},
                     .scan = reinterpret_cast<const std::uint32_t*>(input[2]),
                     .coefficients = plan->coefficients.empty()
                                         ? nullptr
                                         : reinterpret_cast<const BlockCoefficients*>(input[2]),
                     .dry_runs = reinterpret_cast<DryRun*>(buffers[0]),
                     .starts = reinterpret_cast<BlockStart*>(buffers[1]),
                     .planes = {plan->frame, wanted, reinterpret_cast<std::uint64_t*>(buffers[2])},
                     .quads = {first_quad, wanted.top,
                               ceil_div(wanted.left + wanted.width, kQuad) - first_quad, wanted.height},
                     .pixels = buffers[3],
                     .pitch = static_cast<std::size_t>(round_up(plan->frame.upright().width, kQuad))});
    decoded.pictures[index].data = buffers[3];
  }
  return tasks;
}

}  // namespace

DecodedJpegs decode_jpegs_cuda(std::span<const JpegWork> batch, Workspace& workspace) {
  if (batch.empty()) return {};
  DecodedJpegs decoded;
  const std::vector<JpegTask> tasks = make_tasks(batch, decoded, workspace);
  int max_blocks = 0;
  int max_pixel_threads = 0;
  for (const JpegTask& task : tasks) {
    for (int component = 0; component < task.frame.components; ++component) {
      const Rect blocks = task.planes.plane(component).wanted;
      max_blocks = std::max(max_blocks, blocks.width * blocks.height);
    }
    max_pixel_threads =
        std::max(max_pixel_threads, task.quads.width * ceil_div(task.quads.height, kRowsPerThread));
  }
  const JpegTask* device_tasks = workspace.upload(tasks).data();
  const unsigned count = tasks.size();
  const Stream stream = workspace.stream();
  find_blocks<<<count, kScanThreads, 0, stream>>>(device_tasks, decoded.declined);
  reconstruct_blocks<<<dim3(ceil_div(max_blocks, kIdctThreads), 3, count), kIdctThreads, 0, stream>>>(
      device_tasks, decoded.declined);
  upsample_and_convert<<<dim3(ceil_div(max_pixel_threads, kPixelThreads), count), kPixelThreads, 0, stream>>>(
      device_tasks);
  check_launch("decoding JPEG files");
  return decoded;
}

}  // namespace tensorprep
