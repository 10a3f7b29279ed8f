#include "lib/recipes/image/plan_renderer.hpp"

#include <map>

#include "lib/recipes/image/geometry.hpp"
#include "lib/recipes/image/planner.hpp"
#include "lib/recipes/image/settings.hpp"

namespace tensorprep {
namespace {

ImageSettings for_stages(ImageSettings settings) {
  settings.layout = Layout::nhwc;
  settings.dtype = DType::u8;
  // A value of the tensor is no level of a picture.
  if (settings.pad_after_normalize) settings.pad_value = {};
  return settings;
}

}  // namespace

PlanRenderer::PlanRenderer(const ImageRecipeSettings& valid)
    : settings_(valid), rows_(valid.image, encoding_of(valid)), stages_(for_stages(valid.image)) {}

std::size_t PlanRenderer::stage_bytes(const Step& stage) const {
  return pixel_count(stage.region.placement.canvas) * channel_count(settings_.image);
}

ImageView PlanRenderer::view_of(const Step& stage, const void* pixels, Memory memory) const {
  return {
      pixels, stage_bytes(stage), stage.region.placement.canvas, packed_format(settings_.image.channels), 0,
      memory};
}

template <class Write, class Zero>
void PlanRenderer::for_each_row(const PlanRequest& request, const Write& write, const Zero& zero) const {
  const std::size_t value_bytes = size_of(settings_.image.dtype);
  std::byte* out = request.out;
  for (std::size_t group = 0; group < request.rows.groups.size(); ++group) {
    std::byte* const end = out + request.tensor.group_values[group] * value_bytes;
    for (const Step& row : request.rows.groups[group].rows) {
      write(row, out);
      out += values_of(settings_, row.region.placement.canvas) * value_bytes;
    }
    if (out != end) zero(out, static_cast<std::size_t>(end - out));
    out = end;
  }
}

void PlanRenderer::render(const PlanRequest& request) const {
  std::vector<Bytes> held;
  std::vector<ImageView> pictures{request.image};  // The source, and then each stage.
  for (const Step& stage : request.rows.stages) {
    std::uint8_t* const pixels = held.emplace_back(stage_bytes(stage)).data();
    stages_.render(pictures[stage.stage + 1], {stage.region, pixels});
    pictures.push_back(view_of(stage, pixels, Memory::host));
  }
  for_each_row(
      request,
      [&](const Step& row, void* out) {
        rows_.render(pictures[row.stage + 1], {row.region, out});
      },
      [](void* out, std::size_t bytes) { std::memset(out, 0, bytes); });
}

void PlanRenderer::render(std::span<const PlanRequest> batch, Workspace& workspace) const {
  // Stages that lie equally many steps from their sources do not read each other, and so share a launch.
  std::map<int, std::vector<ImageRequest>> stages_by_depth;
  std::vector<ImageRequest> rows;
  for (const PlanRequest& request : batch) {
    const std::size_t first = rows.size();
    rows.push_back({on_device(request.image, workspace)});
    std::vector<int> depths{0};
    for (const Step& stage : request.rows.stages) {
      auto* const pixels = workspace.allocate<std::uint8_t>(stage_bytes(stage));
      depths.push_back(depths[stage.stage + 1] + 1);
      stages_by_depth[depths.back()].push_back(
          {rows[first + stage.stage + 1].image, {{stage.region, pixels}}});
      rows.push_back({view_of(stage, pixels, Memory::device)});
    }
    for_each_row(
        request,
        [&](const Step& row, void* out) {
          rows[first + row.stage + 1].regions.push_back({row.region, out});
        },
        [&](void* out, std::size_t bytes) { workspace.zero(out, bytes); });
  }
  for (const auto& [depth, stages] : stages_by_depth) stages_.render(stages, workspace);
  rows_.render(rows, workspace);
}

}  // namespace tensorprep
