#pragma once

// Labels as the mask recipes see them, whichever format they came from.

#include <functional>
#include <set>
#include <string>

#include "kernels/mask/shapes.hpp"
#include "lib/common/bytes.hpp"
#include "lib/common/warnings.hpp"

namespace tensorprep {

enum class LabelFormat : std::uint8_t { coco, panoptic, labelme, cityscapes, yolo, png };

/// Ids are kept as text, with `6`, `6.0` and `"6"` all as "6". An absent one is empty.
using LabelId = std::string;

/// labelme's name for pixels that count for no class. The highest value of a label PNG gets it too.
constexpr std::string_view kIgnoreLabel = "__ignore__";
constexpr std::string_view kBackgroundLabel = "_background_";

/// The highest value of a class. The next is ignore.
constexpr int kHighestClassValue = 65534;

/// x0, y0, x1, y1
using BoxCorners = std::array<float, 4>;
/// The same, as a file gives them. A corner that is rounded to whole pixels needs all of its digits.
using ExactCorners = std::array<double, 4>;

inline BoxCorners in_f32(const ExactCorners& box) {
  return {static_cast<float>(box[0]), static_cast<float>(box[1]), static_cast<float>(box[2]),
          static_cast<float>(box[3])};
}

struct Category {
  LabelId id;
  std::string name;
};

struct OutlineNotes {
  bool drawn = false;  ///< If not, it was null, empty or had no usable ring, and no shape was added.
  int short_rings = 0;
};

/// An object's polygons or runs. They stay in their format's own text until the object is drawn, so a large
/// file needs little more memory than itself, and a fault in an object that is filtered out harms nothing.
struct Outline {
  std::string_view text;
  /// Adds one shape. @throws InputError if the text is malformed, past a limit, or for an image of another
  /// size.
  OutlineNotes (*read)(std::string_view text, Size image, Shapes& shapes) = nullptr;

  OutlineNotes add_to(Shapes& shapes, Size image) const { return read(text, image, shapes); }
};

struct LabelledObject {
  LabelId id;
  LabelId image;
  LabelId category;
  Outline outline;
  /// labelme joins shapes into one object, and other objects may come between them. Those after the first are
  /// here. Where an outline's text lies in the file says when it was drawn.
  std::vector<Outline> later_outlines;
  std::optional<ExactCorners> box;
  double score = 0;
  bool has_score = false;
  bool is_crowd = false;
  bool repeats_an_id = false;  ///< An earlier object of its file has the same id.
};

struct LabelledImage {
  LabelId id;
  std::string file_name;
  std::int64_t width = 0;  ///< 0 if absent or no whole number.
  std::int64_t height = 0;

  friend bool operator==(const LabelledImage&, const LabelledImage&) = default;
};

/// What the reader of a label format makes of one file.
struct LabelSet {
  LabelFormat format = LabelFormat::coco;
  Bytes text;                    ///< The objects' outlines lie within it.
  bool has_image_table = false;  ///< A list of a model's results has none.
  std::vector<LabelledImage> images;
  std::vector<Category> categories;
  std::vector<LabelledObject> annotations;
  /// Panoptic: each image that has a PNG of segment ids, with that file's name.
  std::vector<std::pair<LabelId, std::string>> segment_files;
  int stored_bits = 0;  ///< A label PNG: 8 or 16.
  Warnings warnings;    ///< About the file as a whole.
};

struct ObjectInImage {
  const LabelledObject* object;
  Size image;
  std::int32_t number;            ///< Its place among all objects of all files, from 0.
  std::optional<BoxCorners> box;  ///< Its own, unless it was given another.
};

/// The objects of one sample. That is usually an image, but a block of targets takes objects from many.
class Labels {
 public:
  LabelId image_id;
  Size size;                 ///< It is 0x0 if only the picture can tell.
  std::uint64_t memory = 0;  ///< Roughly what `read` takes.
  /// Loads them if need be. They last for as long as this object does. @throws InputError
  std::function<std::vector<ObjectInImage>(Warnings&)> read;
  std::size_t block_rows = 0;  ///< For a block of targets: how many objects `read` gives.
};

/// What one file says of classes, which is needed of all files before the first mask is drawn.
struct CategoryCensus {
  std::string path;
  std::vector<Category> listed;
  std::set<LabelId> used;  ///< The categories that have objects.
  int stored_bits = 0;     ///< As in `LabelSet`. Such a file may use any value, whatever `used` says.
};

}  // namespace tensorprep
