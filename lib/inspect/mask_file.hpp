#pragma once

// Files of masks, ours or anyone's, and what their values stand for.

#include "lib/inspect/planes.hpp"

namespace tensorprep {

/// What a stored value stands for.
struct PixelClass {
  /// `undeclared` is for a value of a mask that has neither a record nor a legend.
  enum class Role { background, object, undeclared, ignore };

  Role role = Role::object;
  std::optional<std::int64_t>
      value;         ///< In an instance mask it is that of the object's class, if that is known.
  std::string name;  ///< Empty if nothing names it.

  friend bool operator<(const PixelClass& a, const PixelClass& b) {
    return std::tie(a.role, a.value, a.name) < std::tie(b.role, b.value, b.name);
  }
};

/// The content of a `classes.json`.
struct MaskLegend {
  bool holds_classes = true;  ///< Otherwise the values are objects' numbers, or mark the foreground.
  bool is_binary = false;
  std::int64_t background = 0;
  std::optional<std::int64_t> ignore;
  std::map<std::int64_t, std::string> names;  ///< Classes that share a value are joined by commas.
};

/// One image of a file of masks.
struct Mask {
  StoredArray values;
  Size size;
  std::shared_ptr<const MaskLegend> legend;  ///< Null if nothing says what the values mean.
  std::optional<RowRecord> record;

  [[nodiscard]] std::int64_t value_of(const std::uint8_t* pixel) const;

  /// @throws InputError if the record is damaged.
  [[nodiscard]] PixelClass class_of(std::int64_t value) const;
};

/// None unless the array holds maps of whole numbers, which no image job has written.
std::optional<ImageAxes> mask_axes_of(const ResultArray& array);

/// Finds the records and the legends of masks, and reads each legend once.
class MaskReader {
 public:
  explicit MaskReader(ManifestIndex& manifests) : manifests_(manifests) {}

  /// @throws InputError if its record or its legend is damaged.
  Mask mask_at(const ResultArray& array, const ImageAxes& axes, std::int64_t row);

 private:
  std::shared_ptr<const MaskLegend> legend_of(const ResultArray& array, const Recorded* recorded);

  ManifestIndex& manifests_;
  std::map<std::string, std::shared_ptr<const MaskLegend>> legends_;
};

}  // namespace tensorprep
