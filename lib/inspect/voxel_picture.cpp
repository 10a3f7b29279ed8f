#include <algorithm>
#include <cmath>

#include "kernels/common/host_device.hpp"
#include "lib/inspect/preview.hpp"

namespace tensorprep {
namespace {

constexpr std::int64_t kMaxPicturedCells = 2048;

struct Column {
  std::int64_t x;
  std::int64_t y;
  double points;
};

/// The grid's cells along an axis, if the manifest has them.
std::int64_t recorded_cells(const ResultArray& array, std::size_t axis) {
  if (!array.settings) return 0;
  const auto number = [&](const char* name, std::size_t index) {
    const nlohmann::json::json_pointer place(fmt::format("/{}/{}", name, index));
    return array.settings->contains(place) && array.settings->at(place).is_number()
               ? array.settings->at(place).get<double>()
               : NAN;
  };
  const double cells =
      std::round((number("range", 3 + axis) - number("range", axis)) / number("voxel-size", axis));
  return cells >= 1 && cells <= INT32_MAX ? static_cast<std::int64_t>(cells) : 0;
}

Picture draw_columns(std::span<const Column> columns, std::int64_t width, std::int64_t height) {
  const std::int64_t step = ceil_div(std::max(width, height), kMaxPicturedCells);
  const Size size{static_cast<int>(ceil_div(width, step)), static_cast<int>(ceil_div(height, step))};
  std::vector<double> points(static_cast<std::size_t>(size.width) * size.height);
  for (const Column& column : columns)
    points[(size.height - 1 - column.y / step) * size.width + column.x / step] += column.points;
  const double most = std::max(*std::max_element(points.begin(), points.end()), 2.0);
  const Bytes pixels(3 * points.size());
  for (std::size_t at = 0; at < points.size(); ++at) {
    const double share = std::log(std::max(points[at], 1.0)) / std::log(most);
    const std::array colour{40 + 215 * share, 140 + 115 * share, 230 - 170 * share};  // From blue to yellow.
    for (std::size_t channel = 0; channel < 3; ++channel)
      pixels.data()[3 * at + channel] = points[at] == 0 ? 0 : static_cast<std::uint8_t>(colour[channel]);
  }
  return {pixels, size};
}

}  // namespace

std::vector<Picture> draw_voxels(std::span<const ResultArray> voxels, std::int64_t first, std::int64_t most,
                                 std::int64_t& total) {
  const ResultArray& coords = *find_array(voxels, "coords");
  const Shape& shape = coords.info.shape;
  require(shape.size() >= 2 && (shape.back() == 3 || shape.back() == 4) && !is_real(coords.info.element),
          "{}: {} of {} is not a list of cells", coords.label(), shape_text(shape),
          info_of(coords.info.element).name);
  const ResultArray* counts = find_array(voxels, "num_points");
  const std::uint64_t rows = coords.info.count() / shape.back();
  if (counts != nullptr && counts->info.count() != rows) counts = nullptr;
  const ByteReader read_cell = coords.open(0);
  const ByteReader read_count = counts == nullptr ? ByteReader() : counts->open(0);
  const std::size_t value_bytes = info_of(coords.info.element).bytes;
  const std::size_t count_bytes = counts == nullptr ? 0 : info_of(counts->info.element).bytes;
  const Bytes cells(kBlockValuesRead * shape.back() * value_bytes);
  const Bytes numbers(kBlockValuesRead * count_bytes);

  std::vector<std::vector<Column>> clouds(most);
  // torchsparse's coords are x, y, z, and may be negative. spconv's are z, y, x, and negative only outside.
  const bool is_torchsparse = coords.settings && coords.settings->contains("cell-rule");
  Column corner{};
  std::int64_t width = std::max<std::int64_t>(recorded_cells(coords, 0), 1);
  std::int64_t height = std::max<std::int64_t>(recorded_cells(coords, 1), 1);
  total = shape.size() > 2 ? shape[0] : 1;
  for (std::uint64_t row = 0; row < rows; ++row) {
    const std::size_t at = row % kBlockValuesRead;
    if (const std::size_t count = std::min<std::uint64_t>(rows - row, kBlockValuesRead); at == 0) {
      read_cell({cells.data(), count * shape.back() * value_bytes});
      if (counts != nullptr) read_count({numbers.data(), count * count_bytes});
    }
    const auto from_end = [&](std::size_t back) {
      return static_cast<std::int64_t>(std::clamp<double>(
          value_at(cells.data() + ((at + 1) * shape.back() - back) * value_bytes, coords.info.element),
          INT32_MIN, INT32_MAX));
    };
    std::int64_t cloud = shape.back() == 4 ? from_end(4) : 0;
    if (shape.size() > 2) cloud = static_cast<std::int64_t>(row / (rows / shape[0]));
    total = std::max(total, cloud + 1);
    const Column column{
        from_end(is_torchsparse ? 3 : 1), from_end(2),
        counts == nullptr ? 1 : value_at(numbers.data() + at * count_bytes, counts->info.element)};
    const bool has_points = column.points > 0 && column.points <= INT32_MAX;
    if (cloud < first || cloud - first >= most || !has_points) continue;
    if (!is_torchsparse && (column.x < 0 || column.y < 0)) continue;
    corner = {std::min(corner.x, column.x), std::min(corner.y, column.y)};
    clouds[cloud - first].push_back(column);
    width = std::max(width, column.x + 1);
    height = std::max(height, column.y + 1);
  }
  std::vector<Picture> pictures;
  for (std::int64_t cloud = 0; cloud < std::min(most, total - first); ++cloud) {
    for (Column& column : clouds[cloud]) column = {column.x - corner.x, column.y - corner.y, column.points};
    pictures.push_back(draw_columns(clouds[cloud], width - corner.x, height - corner.y));
  }
  return pictures;
}

}  // namespace tensorprep
