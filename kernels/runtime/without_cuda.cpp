// Takes the place of every CUDA file in a CPU-only build.

#include "kernels/common/strided.hpp"
#include "kernels/image/mirror.hpp"
#include "kernels/image/render.hpp"
#include "kernels/image/restore.hpp"
#include "kernels/jpeg/decode.hpp"
#include "kernels/mask/masks.hpp"
#include "kernels/runtime/device.hpp"
#include "kernels/runtime/download_ring.hpp"
#include "kernels/runtime/profiler_range.hpp"
#include "kernels/voxel/merge.hpp"
#include "kernels/voxel/segmentation.hpp"
#include "tensorprep/error.hpp"

namespace tensorprep {
namespace {

[[noreturn]] void refuse() { throw DeviceError("no usable GPU: this tensorprep was built without CUDA"); }

}  // namespace

// NOLINTBEGIN(readability-named-parameter,readability-convert-member-functions-to-static)
struct Scratch::Pools {};
Scratch::Scratch() { refuse(); }
Scratch::~Scratch() = default;
Scratch::Scratch(Scratch&&) noexcept = default;
Scratch& Scratch::operator=(Scratch&&) noexcept = default;

Workspace::~Workspace() = default;
void* Workspace::allocate_bytes(std::size_t) { refuse(); }
std::vector<std::byte*> Workspace::allocate_each(std::span<const std::size_t>) { refuse(); }
std::vector<std::byte*> Workspace::upload_each(std::span<const std::span<const std::byte>>) { refuse(); }
void DownloadRing::fetch(std::span<const Parts>, Stream,
                         const std::function<void(std::size_t, const Parts&)>&) {
  refuse();
}
void Workspace::zero(void*, std::size_t) { refuse(); }
void Workspace::copy_to_device(void*, const void*, std::size_t) { refuse(); }

std::string cuda_build() { return "CPU only"; }
void use_device(int) { refuse(); }
std::string device_name(int) { refuse(); }
OwnedStream::OwnedStream() { refuse(); }
OwnedStream::~OwnedStream() = default;
void copy_to_host(void*, const void*, std::size_t, Stream) { refuse(); }
void copy_within_device(void*, const void*, std::size_t, Stream) { refuse(); }
std::shared_ptr<void> allocate_on_device(std::size_t) { refuse(); }
void synchronize(Stream) { refuse(); }
void synchronize_default_stream() { refuse(); }
void synchronize_device() { refuse(); }

ProfilerRange::ProfilerRange(const char*) {}
ProfilerRange::~ProfilerRange() = default;

void pack_array_cuda(const StridedArray&, std::uint8_t*, Stream) { refuse(); }
DecodedJpegs decode_jpegs_cuda(std::span<const JpegWork>, Workspace&) { refuse(); }
ImageLaunch prepare_images_cuda(std::span<const ImageWork>, const Encoding&, Workspace&) { refuse(); }
void mirror_rows_cuda(std::span<const MirrorWork>, Workspace&) { refuse(); }
void restore_cuda(const RestorePlan&, Stream) { refuse(); }
void voxelize_cuda(std::span<const CloudWork>, const VoxelPlan&, const VoxelBuffers&, Workspace&) {
  refuse();
}
CloudWork merge_sweeps_cuda(std::span<const SweepWork>, const MergePlan&, std::uint32_t*, Workspace&) {
  refuse();
}
void voxelize_sweeps_cuda(std::span<const SweepWork>, const MergePlan&, const VoxelGrid&, const VoxelPlan&,
                          const VoxelBuffers&, Workspace&) {
  refuse();
}
void segment_cuda(const CloudWork&, const VoxelPlan&, std::span<const std::int32_t>, const SegmentationWork&,
                  Workspace&) {
  refuse();
}
void paint_scenes_cuda(const ShapesView&, std::span<const Layer>, std::span<const Scene>, const PaintPlan&,
                       LayerResult*, Workspace&) {
  refuse();
}
void draw_targets_cuda(const ShapesView&, const BoxesView&, const TargetPlan&, float*, Workspace&) {
  refuse();
}
// NOLINTEND(readability-named-parameter,readability-convert-member-functions-to-static)

}  // namespace tensorprep
