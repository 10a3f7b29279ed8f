#include "lib/inspect/class_counts.hpp"

#include <algorithm>

namespace tensorprep {
namespace {

using ValueCounts = std::map<std::int64_t, std::uint64_t>;

/// It stops as soon as it has found more than `max_values` values.
ValueCounts count_values(const Mask& mask, std::size_t max_values) {
  const auto width = static_cast<std::ptrdiff_t>(info_of(mask.values.info.element).bytes);
  const ByteReader read = mask.values.open(0);
  std::vector<std::uint8_t> block;
  ValueCounts counts;
  for (std::uint64_t left = mask.values.info.bytes(); left != 0; left -= block.size()) {
    block.resize(std::min<std::uint64_t>(left, kBlockValuesRead * width));
    read(block);
    // Masks consist of long runs. A run ends where a byte differs from the same byte of the next value.
    for (auto run = block.begin(); run != block.end();) {
      const std::ptrdiff_t length = (std::mismatch(run + width, block.end(), run).first - run) / width;
      counts[mask.value_of(&*run)] += length;
      if (counts.size() > max_values) return counts;
      run += length * width;
    }
  }
  return counts;
}

}  // namespace

void ClassCounts::Count::add(const Count& later) {
  if (later.images == 0) return;
  if (images == 0) first_record = later.first_record;
  pixels += later.pixels;
  images += later.images - (!last_record.empty() && last_record == later.first_record ? 1 : 0);
  last_record = later.last_record;
}

bool ClassCounts::add(const Mask& mask, std::size_t max_values) {
  const ValueCounts counts = count_values(mask, max_values);
  if (counts.size() > max_values) return false;
  std::map<PixelClass, std::uint64_t> pixels_by_class;
  for (const auto& [value, pixels] : counts) pixels_by_class[mask.class_of(value)] += pixels;
  const std::string record = mask.record ? mask.record->id : "";
  for (const auto& [found, pixels] : pixels_by_class) by_class_[found].add({pixels, 1, record, record});
  total_.add({mask.values.info.count(), 1, record, record});
  ++masks_;
  if (mask.legend) legends_.insert(mask.legend);
  return true;
}

void ClassCounts::add(const ClassCounts& later) {
  for (const auto& [found, count] : later.by_class_) by_class_[found].add(count);
  total_.add(later.total_);
  masks_ += later.masks_;
  legends_.insert(later.legends_.begin(), later.legends_.end());
}

PixelClass ClassCounts::settled(const PixelClass& found) const {
  using Role = PixelClass::Role;
  if (found.role != Role::undeclared) return found;
  const std::int64_t value = found.value.value_or(0);
  const auto first = by_class_.lower_bound({Role::undeclared});
  const auto last = std::prev(by_class_.lower_bound({Role::ignore}));
  const bool is_ignore = value < 0 || ((value == UINT8_MAX || value == UINT16_MAX) &&
                                       last->first.value == value && first != last);
  return is_ignore ? PixelClass{Role::ignore, value, "ignore"} : PixelClass{Role::object, value};
}

std::vector<std::string> ClassCounts::absent_names() const {
  std::set<std::optional<std::int64_t>> present;
  for (const auto& [found, count] : by_class_) present.insert(found.value);
  std::set<std::string> absent;
  for (const auto& legend : legends_) {
    // The values of a binary mask do not say which classes its objects have.
    if (legend->is_binary) continue;
    for (const auto& [value, name] : legend->names) {
      if (!present.contains(value) && value != legend->background && value != legend->ignore)
        absent.insert(name);
    }
  }
  return {absent.begin(), absent.end()};
}

}  // namespace tensorprep
