#pragma once

// Descriptions of memory that the caller owns. No view allocates or frees anything.

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "tensorprep/dtype.hpp"

namespace tensorprep {

/// Where a buffer lies. An output that does not say is taken to lie where the call that is given it works.
enum class Memory { host, device };

struct Size {
  int width = 0;
  int height = 0;
  friend bool operator==(const Size&, const Size&) = default;
};

/// Interleaved samples of 8 bits, or of 32-bit floats for the `_f32` formats. Alpha is dropped. The last two
/// are video's 4:2:0: a plane of luma, and for each 2x2 pixels a U and a V, which `nv12` keeps side by side
/// and `yuv420p` in a plane each.
enum class PixelFormat { gray, rgb, bgr, rgba, bgra, gray_f32, rgb_f32, bgr_f32, nv12, yuv420p };

enum class YuvMatrix { bt601, bt709 };
enum class YuvRange { limited, full };

/// The colour of a 4:2:0 picture. The defaults give the pixels of OpenCV's `cvtColor`, from planes that
/// follow one another.
struct ChromaView {
  const void* u = nullptr;  ///< For `nv12`, the plane of both. If null, it follows the luma's last row.
  const void* v = nullptr;  ///< For `yuv420p`, if `u` is given.
  std::size_t bytes = 0;    ///< How much may be read from each plane that is given.
  std::size_t pitch = 0;    ///< 0 for the luma's pitch, which is halved for `yuv420p`.
  YuvMatrix matrix = YuvMatrix::bt601;
  YuvRange range = YuvRange::limited;
};

struct ImageView {
  const void* data = nullptr;
  std::size_t bytes = 0;  ///< How much may be read from `data`.
  Size size;
  PixelFormat format = PixelFormat::rgb;
  std::size_t pitch = 0;  ///< Bytes from one row to the next; 0 for packed rows.
  Memory memory = Memory::host;
  ChromaView chroma = {};  ///< Only for 4:2:0, whose luma is `data`. It lies in the same kind of memory.
};

enum class Layout { nchw, nhwc };

/// A contiguous batch of images; `shape` is in the order of its layout.
struct TensorView {
  void* data = nullptr;
  std::size_t bytes = 0;
  DType dtype = DType::f32;
  std::array<std::int64_t, 4> shape{};
  std::optional<Memory> memory = std::nullopt;
};

/// Room for a batch of pictures, the rows of one following those of another.
struct PictureBuffer {
  void* data = nullptr;
  std::size_t bytes = 0;
  PixelFormat format = PixelFormat::rgb;  ///< `rgb`, `bgr`, or with an alpha of 255, `rgba` or `bgra`.
  std::size_t pitch = 0;                  ///< Bytes from one row to the next; 0 for packed rows.
  std::optional<Memory> memory = std::nullopt;
};

/// One cloud: a row of floats per point, beginning with x, y, z.
struct PointsView {
  std::span<const float> values;
  Memory memory = Memory::host;
};

/// What became of one cloud's points. The five middle counts add up to `points`.
struct VoxelCounts {
  std::int32_t points = 0;
  std::int32_t non_finite = 0;
  std::int32_t outside = 0;
  std::int32_t over_max_points = 0;
  std::int32_t over_max_voxels = 0;
  std::int32_t kept = 0;
  std::int32_t voxels = 0;
  friend bool operator==(const VoxelCounts&, const VoxelCounts&) = default;
};

/// Where voxels go. All four lie in host memory, or all in device memory.
struct VoxelBuffers {
  std::span<std::byte> voxels;
  std::span<std::int32_t> coords;
  std::span<std::int32_t> num_points;
  std::span<VoxelCounts> counts;  ///< One per cloud.
  std::optional<Memory> memory = std::nullopt;
};

enum class VoxelFeatures {
  raw,            ///< `[M,P,C]`: the kept points, then zeros.
  mean,           ///< `[M,C]`: their mean.
  pillar,         ///< `[M,P,C+6]`: raw values, xyz less the mean, xyz less the cell's centre.
  pillar_legacy,  ///< As `pillar`, with the first three columns replaced by the last three.
  dynamic,        ///< `[N,C]`: every point, with its own `coords` (-1 outside) and no `num_points`.
  first,          ///< `[M,C]`: each voxel's first point.
  pillar_xy,      ///< `[M,P,C+5]`: `pillar` without its last column.
};

/// How the clouds of a batch share the buffers.
enum class VoxelRows {
  packed,   ///< One cloud after another; `coords` holds z,y,x.
  indexed,  ///< The same; `coords` holds cloud,z,y,x.
  padded,   ///< `max_voxels` zero-filled rows a cloud; `coords` holds 0,z,y,x.
};

/// Whose arithmetic moves an older sweep's points into the key frame.
enum class SweepRule {
  openpcdet,      ///< Drops the points within 1 of the sensor in both x and y, and rounds to f32 once.
  mmdet3d,        ///< Drops them too, and rounds after the rotation and again after the translation.
  mmdet3d_plain,  ///< Rounds as `mmdet3d` does, and drops no point.
};

/// Objects made of rings made of vertices. Each `_starts` list ends with the total.
struct PolygonsView {
  std::span<const double> coordinates;           ///< x, y of each vertex.
  std::span<const std::uint32_t> ring_starts;    ///< The first vertex of each ring.
  std::span<const std::uint32_t> object_starts;  ///< The first ring of each object.
  Memory memory = Memory::host;
};

struct BoxesView {
  std::span<const float> corners;          ///< x0, y0, x1, y1 of each box.
  std::span<const std::uint32_t> objects;  ///< The object in each box; empty if box i holds object i.
  Memory memory = Memory::host;
};

/// Whose arithmetic scales a polygon into its box.
enum class TargetRule { maskrcnn, detectron2 };

}  // namespace tensorprep
