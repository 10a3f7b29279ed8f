#include <cub/block/block_scan.cuh>

#include "kernels/jpeg/block.hpp"
#include "kernels/jpeg/decode.hpp"
#include "kernels/jpeg/entropy.hpp"
#include "kernels/jpeg/pixel.hpp"
#include "kernels/runtime/cuda_check.hpp"

namespace tensorprep {
namespace {

constexpr int kBlockThreads = 128;
constexpr int kPixelThreads = 256;
constexpr int kPixelsPerThread = 8;

/// A piece's latest walk.
struct Survey {
  ScanPlace start;
  ScanPlace end;
  ScanSums sums;
  bool is_stale;
};

struct JpegTask {
  JpegFrame frame;
  const JpegTables* tables;
  std::span<const ScanPiece> pieces;
  const std::uint32_t* scan;
  Survey* surveys;
  BlockCoefficients* blocks;
  std::uint64_t* planes;
  void* pixels;
};

/// Sums that start again with each restart interval.
struct RunningSums {
  ScanSums sums;
  bool starts_again;
};

struct AddWithinInterval {
  __device__ RunningSums operator()(const RunningSums& earlier, const RunningSums& later) const {
    return later.starts_again ? later : RunningSums{earlier.sums.plus(later.sums), earlier.starts_again};
  }
};

/// Walks until each piece starts where the one before it ends. Returns false if that takes too long.
__device__ bool bring_into_step(const ScanWalker& walker, const JpegTask& task) {
  const unsigned count = task.pieces.size();
  for (unsigned piece = threadIdx.x; piece < count; piece += kScanThreads)
    task.surveys[piece] = {{task.pieces[piece].begin}, {}, {}, true};
  for (int round = 0; round < kMaxScanRounds; ++round) {
    for (unsigned piece = threadIdx.x; piece < count; piece += kScanThreads) {
      Survey& survey = task.surveys[piece];
      if (!survey.is_stale) continue;
      const ScanWalk walk = walker.survey(piece, survey.start);
      survey = {survey.start, walk.place, walk.sums, false};
    }
    __syncthreads();
    bool any_stale = false;
    for (unsigned piece = threadIdx.x; piece < count; piece += kScanThreads) {
      Survey& survey = task.surveys[piece];
      if (walker.begins_interval(piece) || survey.start.is(task.surveys[piece - 1].end)) continue;
      survey.start = task.surveys[piece - 1].end;
      survey.is_stale = any_stale = true;
    }
    if (__syncthreads_or(any_stale) == 0) return true;
  }
  return false;
}

/// One block of threads for each image.
__global__ __launch_bounds__(kScanThreads) void read_scans(const JpegTask* tasks, std::uint32_t* declined) {
  using Scan = cub::BlockScan<RunningSums, kScanThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  __shared__ Scan::TempStorage scan_storage;
  __shared__ HuffmanTables tables;
  const JpegTask task = tasks[blockIdx.x];
  for (unsigned at = threadIdx.x; at < sizeof tables / sizeof(uint4); at += kScanThreads)
    reinterpret_cast<uint4*>(&tables)[at] = reinterpret_cast<const uint4*>(&task.tables->huffman)[at];
  __syncthreads();

  const ScanWalker walker(task.frame, tables, task.scan, task.pieces);
  const bool in_step = bring_into_step(walker, task);
  bool is_regular = in_step;
  RunningSums carried{};
  for (unsigned first = 0; in_step && first < task.pieces.size(); first += kScanThreads) {
    const unsigned piece = first + threadIdx.x;
    const bool exists = piece < task.pieces.size();
    const Survey survey = exists ? task.surveys[piece] : Survey{};
    RunningSums running{survey.sums, exists && walker.begins_interval(piece)};
    if (threadIdx.x == 0) running = AddWithinInterval()(carried, running);
    Scan(scan_storage).InclusiveScan(running, running, AddWithinInterval(), carried);
    if (exists) {
      is_regular &= walker.store(piece, survey.start, running.sums.minus(survey.sums),
                                 reinterpret_cast<std::int16_t*>(task.blocks));
    }
    __syncthreads();
  }
  if (!is_regular) atomicOr(&declined[blockIdx.x], 1);
}

__global__ __launch_bounds__(kBlockThreads) void reconstruct_blocks(const JpegTask* tasks,
                                                                    std::uint32_t* declined) {
  const JpegTask task = tasks[blockIdx.y];
  const int index = blockIdx.x * kBlockThreads + threadIdx.x;
  if (index < task.frame.blocks() &&
      !reconstruct_block(task.frame, *task.tables, task.blocks, index, task.planes))
    atomicOr(&declined[blockIdx.y], 1);
}

__global__ __launch_bounds__(kPixelThreads) void finish_pixels(const JpegTask* tasks) {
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
  std::vector<std::size_t> room;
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
    room.insert(room.end(), {plan->pieces.size() * sizeof(Survey), std::size_t{kBlockValues} * frame.blocks(),
                             decoded.pictures.back().bytes});
    blocks += frame.blocks();
    max_blocks = std::max<unsigned>(max_blocks, frame.blocks());
    max_pixels = std::max(max_pixels, pixels);
  }
  const std::vector<std::byte*> uploaded = workspace.upload_each(inputs);
  const std::vector<std::byte*> memory = workspace.allocate_each(room);
  auto* next_blocks = workspace.allocate_zeroed<BlockCoefficients>(blocks);
  std::vector<JpegTask> tasks;
  for (std::size_t index = 0; index < plans.size(); ++index) {
    const auto input = &uploaded[3 * index];
    const auto own = &memory[3 * index];
    tasks.push_back({plans[index]->frame,
                     reinterpret_cast<const JpegTables*>(input[0]),
                     {reinterpret_cast<const ScanPiece*>(input[1]), plans[index]->pieces.size()},
                     reinterpret_cast<const std::uint32_t*>(input[2]),
                     reinterpret_cast<Survey*>(own[0]),
                     next_blocks,
                     reinterpret_cast<std::uint64_t*>(own[1]),
                     own[2]});
    decoded.pictures[index].data = own[2];
    next_blocks += plans[index]->frame.blocks();
  }

  const JpegTask* device_tasks = workspace.upload(tasks).data();
  auto* declined = workspace.allocate_zeroed<std::uint32_t>(plans.size());
  const unsigned count = plans.size();
  const Stream stream = workspace.stream();
  read_scans<<<count, kScanThreads, 0, stream>>>(device_tasks, declined);
  reconstruct_blocks<<<dim3(ceil_div<unsigned>(max_blocks, kBlockThreads), count), kBlockThreads, 0,
                       stream>>>(device_tasks, declined);
  finish_pixels<<<dim3(ceil_div<unsigned>(max_pixels, kPixelThreads * kPixelsPerThread), count),
                  kPixelThreads, 0, stream>>>(device_tasks);
  check_launch("decoding JPEG files");
  decoded.declined = declined;
  return decoded;
}

}  // namespace tensorprep
