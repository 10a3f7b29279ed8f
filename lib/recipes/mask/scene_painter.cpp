#include "lib/recipes/mask/scene_painter.hpp"

#include "kernels/mask/masks.hpp"
#include "lib/recipes/image/geometry.hpp"

namespace tensorprep {
namespace {

/// The canvases of one round take at most this, unless a single one is larger.
constexpr std::size_t kRoundBytes = std::size_t{64} << 20;

struct PendingScene {
  const LayeredImage& image;
  std::uint32_t first_object;  ///< Of its image, among the shapes of the whole batch.
  std::size_t bytes;

  [[nodiscard]] std::size_t aligned_bytes() const { return round_up(bytes, Workspace::kAlignment); }
};

/// The scenes that share a launch, with their layers renumbered for it.
struct Round {
  std::vector<Layer> layers;
  std::vector<Scene> scenes;
  std::vector<DownloadRing::Parts> canvases;
};

/// Takes as many of `pending` as fit into `memory`.
Round lay_out_round(std::span<const PendingScene> pending, std::span<std::byte> memory) {
  Round round;
  for (const PendingScene& next : pending) {
    if (next.aligned_bytes() > memory.size()) break;
    const auto first_layer = static_cast<std::uint32_t>(round.layers.size());
    for (const Layer& layer : next.image.layers) round.layers.emplace_back(layer).object += next.first_object;
    round.scenes.push_back(
        {next.image.size, {first_layer, static_cast<std::uint32_t>(round.layers.size())}, memory.data()});
    round.canvases.push_back({memory.first(next.bytes)});
    memory = memory.subspan(next.aligned_bytes());
  }
  return round;
}

}  // namespace

std::vector<LayerResult> paint_on_gpu(
    std::span<const LayeredImage> images, const PaintPlan& plan, const GpuBatch& batch,
    const std::function<void(std::size_t, std::span<const std::byte>)>& take) {
  Shapes shapes;
  std::vector<PendingScene> pending;
  std::size_t round_bytes = kRoundBytes;
  std::size_t total_bytes = 0;
  for (const LayeredImage& image : images) {
    pending.push_back({image, shapes.append(image.shapes),
                       static_cast<std::size_t>(pixel_count(image.size)) * plan.pixel_bytes});
    round_bytes = std::max(round_bytes, pending.back().aligned_bytes());
    total_bytes += pending.back().aligned_bytes();
  }
  Workspace& workspace = batch.workspace;
  const ShapesView device_shapes = on_device(shapes.view(), workspace);
  round_bytes = std::min(round_bytes, total_bytes);
  const std::span memory(workspace.allocate<std::byte>(round_bytes), round_bytes);

  std::vector<LayerResult> painted;
  for (std::size_t done = 0; done < pending.size();) {
    const Round round = lay_out_round(std::span(pending).subspan(done), memory);
    auto* results = workspace.allocate<LayerResult>(round.layers.size());
    paint_scenes_cuda(device_shapes, round.layers, round.scenes, plan, results, workspace);
    const std::vector<LayerResult> of_round = batch.download<LayerResult>({results, round.layers.size()});
    painted.insert(painted.end(), of_round.begin(), of_round.end());
    batch.ring.fetch(
        round.canvases, workspace.stream(),
        [&](std::size_t index, const DownloadRing::Parts& host) { take(done + index, host[0]); });
    done += round.scenes.size();
  }
  return painted;
}

}  // namespace tensorprep
