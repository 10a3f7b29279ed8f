// Decodes a batch of JPEGs. Once find_blocks_cuda.cu has found where each block starts, a thread decodes and
// transforms one block, so coefficients never go through device memory. A last kernel upsamples chroma and
// converts colours. Both pass over what is not wanted.

#include "kernels/jpeg/decode.hpp"
#include "kernels/jpeg/task.cuh"
#include "kernels/runtime/cuda_check.hpp"

namespace tensorprep {
namespace {

constexpr int kIdctThreads = 128;
constexpr int kPixelThreads = 256;
constexpr int kRowsPerThread = 4;

/// Each thread decodes, dequantises and transforms one wanted block. `blockIdx.y` selects the component, and
/// `blockIdx.z` the image.
__global__ __launch_bounds__(kIdctThreads) void reconstruct_blocks(const JpegTask* __restrict__ tasks) {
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
  if (thread >= count || *task.declined != 0) return;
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
    atomicOr(task.declined, 1);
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
  // All loads come before any store, so that their latencies overlap.
  Quad rows[kRowsPerThread];
#pragma unroll
  for (int row = 0; row < kRowsPerThread; ++row) rows[row] = planes.quad(x, min(top + row, bottom - 1));
#pragma unroll
  for (int row = 0; row < kRowsPerThread; ++row) {
    const int y = top + row;
    if (y == bottom) break;
    const Quad& quad = rows[row];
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
    buffer_bytes.insert(buffer_bytes.end(),
                        {plan->pieces.size() * sizeof(DryRun), plan->pieces.size() * sizeof(std::uint32_t),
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
    const auto buffers = &memory[5 * index];
    const int first_quad = wanted.left / kQuad;
    tasks.push_back({.frame = plan->frame,
                     .tables = reinterpret_cast<const JpegTables*>(input[0]),
                     .pieces = {reinterpret_cast<const ScanPiece*>(input[1]), plan->pieces.size()},
                     .scan = reinterpret_cast<const std::uint32_t*>(input[2]),
                     .coefficients = plan->coefficients.empty()
                                         ? nullptr
                                         : reinterpret_cast<const BlockCoefficients*>(input[2]),
                     .dry_runs = reinterpret_cast<DryRun*>(buffers[0]),
                     .stale_pieces = reinterpret_cast<std::uint32_t*>(buffers[1]),
                     .starts = reinterpret_cast<BlockStart*>(buffers[2]),
                     .planes = {plan->frame, wanted, reinterpret_cast<std::uint64_t*>(buffers[3])},
                     .quads = {first_quad, wanted.top,
                               ceil_div(wanted.left + wanted.width, kQuad) - first_quad, wanted.height},
                     .pixels = buffers[4],
                     .pitch = static_cast<std::size_t>(round_up(plan->frame.upright().width, kQuad)),
                     .declined = decoded.declined + index});
    decoded.pictures[index].data = buffers[4];
  }
  return tasks;
}

}  // namespace

DecodedJpegs decode_jpegs_cuda(std::span<const JpegWork> batch, Workspace& workspace) {
  if (batch.empty()) return {};
  DecodedJpegs decoded;
  const std::vector<JpegTask> tasks = make_tasks(batch, decoded, workspace);
  unsigned max_pieces = 0;
  int max_blocks = 0;
  int max_pixel_threads = 0;
  for (const JpegTask& task : tasks) {
    max_pieces = std::max<unsigned>(max_pieces, task.pieces.size());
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
  find_blocks_cuda({device_tasks, count}, max_pieces, stream);
  reconstruct_blocks<<<dim3(ceil_div(max_blocks, kIdctThreads), 3, count), kIdctThreads, 0, stream>>>(
      device_tasks);
  upsample_and_convert<<<dim3(ceil_div(max_pixel_threads, kPixelThreads), count), kPixelThreads, 0, stream>>>(
      device_tasks);
  check_launch("decoding JPEG files");
  return decoded;
}

}  // namespace tensorprep
