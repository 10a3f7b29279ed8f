#include "lib/codecs/tensor/npy.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "lib/common/require.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

constexpr std::size_t kMaxAxes = 64;

/// What follows `key` in the header's Python dictionary.
std::string_view value_after(std::string_view header, std::string_view key) {
  const std::size_t at = header.find(key);
  require(at != std::string_view::npos, "its npy header has no '{}'", key);
  header.remove_prefix(at);
  take_until(header, ':');
  return trimmed(header);
}

void read_type(std::string_view value, NpyLayout& layout) {
  require(value.starts_with('\'') || value.starts_with('"'),
          "it is a structured array, not one of plain numbers");
  std::string_view type = value.substr(1, value.find(value.front(), 1) - 1);
  layout.big_endian = type.starts_with('>');
  if (!type.empty() && std::string_view("<>|=").find(type.front()) != std::string_view::npos)
    type.remove_prefix(1);
  require(!type.starts_with('O'), "it is an object array, which only Python's pickle can read");
  for (const ElementInfo& info : all_elements()) {
    if (info.numpy != type || info.element == Element::bf16) continue;
    layout.info.element = info.element;
    return;
  }
  fail("its NumPy type '{}' is not supported", excerpt(type));
}

Shape read_shape(std::string_view value) {
  require(value.starts_with('(') && value.find(')') != std::string_view::npos, "its npy header has no shape");
  Shape shape;
  for (std::string_view axes = trimmed(value.substr(1, value.find(')') - 1)); !axes.empty();
       axes = trimmed(axes)) {
    std::string_view axis = trimmed(take_until(axes, ','));
    if (axis.ends_with('L')) axis.remove_suffix(1);  // Python 2's long integers.
    const std::optional<std::int64_t> length = parse_integer(axis);
    require(length && *length >= 0 && shape.size() < kMaxAxes, "its npy header has a bad shape");
    shape.push_back(*length);
  }
  return shape;
}

}  // namespace

std::string npy_header(const ArrayInfo& info) {
  constexpr std::size_t kGrowthDigits = 21;
  constexpr std::size_t kAlignment = 64;
  const ElementInfo& element = info_of(info.element);
  std::string text = fmt::format("{{'descr': '{}{}', 'fortran_order': False, 'shape': ({}{}), }}",
                                 element.bytes == 1 ? '|' : '<', element.numpy, fmt::join(info.shape, ", "),
                                 info.shape.size() == 1 ? "," : "");
  if (!info.shape.empty()) text.append(kGrowthDigits - std::to_string(info.shape[0]).size(), ' ');
  text.append(kAlignment - (kNpyMagic.size() + 5 + text.size()) % kAlignment, ' ').push_back('\n');
  return std::string(kNpyMagic) + '\1' + '\0' + static_cast<char>(text.size()) +
         static_cast<char>(text.size() >> 8) + text;
}

NpyLayout read_npy_layout(std::string_view start, std::uint64_t file_bytes) {
  require(start.starts_with(kNpyMagic), "it is not an npy file");
  require(start.size() >= 12, "it ends within its npy header");
  require(start[6] >= 1 && start[6] <= 3, "npy version {} is not supported", static_cast<int>(start[6]));
  const std::size_t text_offset = start[6] == 1 ? 10 : 12;
  const std::size_t text_bytes =
      start[6] == 1 ? load<std::uint16_t>(&start[8]) : load<std::uint32_t>(&start[8]);
  require(text_offset + text_bytes <= start.size(), "it ends within its npy header");
  const std::string_view header = start.substr(text_offset, text_bytes);

  NpyLayout layout{.data_offset = text_offset + text_bytes};
  read_type(value_after(header, "descr"), layout);
  layout.fortran_order = value_after(header, "fortran_order").starts_with("True");
  layout.info.shape = read_shape(value_after(header, "shape"));
  require(exact_bytes(layout.info) <= file_bytes - layout.data_offset,
          "it is cut short: {} bytes follow the header, too few for {} of {}",
          file_bytes - layout.data_offset, shape_text(layout.info.shape), info_of(layout.info.element).name);
  return layout;
}

Bytes in_plain_order(const Bytes& stored, const NpyLayout& layout) {
  const Shape& shape = layout.info.shape;
  const std::size_t width = info_of(layout.info.element).bytes;
  Bytes plain(stored.size());
  for (std::uint64_t index = 0, count = layout.info.count(); index < count; ++index) {
    std::uint64_t source = layout.fortran_order ? 0 : index;
    std::uint64_t rest = index;
    for (auto axis = shape.rbegin(); layout.fortran_order && axis != shape.rend(); rest /= *axis++) {
      source = source * *axis + rest % *axis;
    }
    std::uint8_t* to = plain.data() + index * width;
    std::copy_n(stored.data() + source * width, width, to);
    if (layout.big_endian) std::reverse(to, to + width);
  }
  return plain;
}

void warn_of_further_arrays(const Bytes& file, Warnings& warnings) {
  const NpyLayout layout = read_npy_layout(file.text(), file.size());
  if (file.text().substr(layout.data_offset + layout.info.bytes()).starts_with(kNpyMagic))
    warn(warnings, "more arrays follow its first, and are not read");
}

Array read_npy(const Bytes& file) {
  const NpyLayout layout = read_npy_layout(file.text(), file.size());
  const Bytes stored = file.slice(layout.data_offset, layout.info.bytes());
  const bool plain = !layout.big_endian && !layout.fortran_order &&
                     is_aligned(stored.data(), info_of(layout.info.element).bytes);
  return {layout.info, plain ? stored : in_plain_order(stored, layout)};
}

}  // namespace tensorprep
