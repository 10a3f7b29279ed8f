#include "lib/codecs/cloud/point_labels.hpp"

#include "lib/codecs/cloud/point_rows.hpp"
#include "lib/codecs/tensor/npy.hpp"
#include "lib/common/require.hpp"

namespace tensorprep {
namespace {

void check_count(std::size_t labels, std::size_t points) {
  require(labels == points, "it has {} labels, and the cloud has {} points", labels, points);
}

Bytes read_label_array(const Bytes& file, std::size_t points, Warnings& warnings) {
  const Array array = read_npy(file);
  const Shape& shape = array.info.shape;
  require(shape.size() == 1 || (shape.size() == 2 && shape[1] == 1),
          "its shape is {}, where one label for each point is expected", shape_text(shape));
  check_count(shape[0], points);
  warn_of_further_arrays(file, warnings);
  const Element element = array.info.element;
  Bytes labels(points * sizeof(std::int32_t));
  for (std::size_t point = 0; point < points; ++point) {
    const double label = value_at(array.data.data() + point * info_of(element).bytes, element);
    require(is_point_label(label), "point {} has the label {}, which is not a whole number that fits i32",
            point, label);
    labels.as<std::int32_t>()[point] = static_cast<std::int32_t>(label);
  }
  return labels;
}

}  // namespace

Bytes read_point_labels(const Bytes& file, std::size_t points, Warnings& warnings) {
  if (file.text().starts_with(kNpyMagic)) return read_label_array(file, points, warnings);
  require(file.size() % sizeof(std::uint32_t) == 0,
          "its {} bytes are not a whole number of SemanticKITTI's labels, which take 4", file.size());
  check_count(file.size() / sizeof(std::uint32_t), points);
  // The upper half numbers the instance.
  for (std::uint32_t& label : file.as<std::uint32_t>()) label &= 0xffffU;
  return file;
}

void map_labels(std::span<std::int32_t> labels, const LabelMap& map) {
  auto entry = map.end();
  for (std::int32_t& label : labels) {
    // Neighbouring points mostly share their label.
    if (entry == map.end() || entry->first != label) entry = map.find(label);
    require(entry != map.end(), "it has the label {}, which `label-map` does not list", label);
    label = entry->second;
  }
}

}  // namespace tensorprep
