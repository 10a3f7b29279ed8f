// A row of units at a time, so that planes stay in the cache. Compiled once for each SIMD target.

#include "kernels/jpeg/decode.hpp"
#include "kernels/jpeg/pixel.hpp"
#include "kernels/jpeg/scan_reader.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/jpeg/decode_cpu.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#if HWY_TARGET == HWY_SCALAR || HWY_HAVE_SCALABLE

namespace tensorprep::HWY_NAMESPACE {
namespace {

/// Without vectors of a fixed size, libjpeg is quicker.
bool decode_jpeg(const JpegPlan& /*plan*/, std::uint8_t* /*pixels*/) { return false; }

}  // namespace
}  // namespace tensorprep::HWY_NAMESPACE

#else

#include "kernels/jpeg/blocks_inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace tensorprep::HWY_NAMESPACE {
namespace {

using blocks::Group;
using blocks::kLanes;

/// Not inlined, so that it has every register to itself.
HWY_NOINLINE bool read_block(ScanReader& reader, int component, std::int16_t* out) {
  return reader.read_block(component, Group::kPlaces.data(), out);
}

/// The latest two rows of units of one component.
class PlaneRows {
 public:
  PlaneRows(Size blocks_per_unit, int units_across)
      : pitch_(round_up<std::size_t>(units_across, kLanes) * blocks_per_unit.width * kBlockSide),
        rows_(std::size_t{2} * blocks_per_unit.height * kBlockSide),
        samples_(pitch_ * rows_) {}

  [[nodiscard]] std::size_t pitch() const { return pitch_; }
  std::uint8_t* row(std::size_t y) { return &samples_[y % rows_ * pitch_]; }

 private:
  std::size_t pitch_;
  std::size_t rows_;
  std::vector<std::uint8_t> samples_;
};

class Decoder {
 public:
  explicit Decoder(const JpegPlan& plan)
      : frame_(plan.frame),
        reader_(plan),
        groups_(frame_.unit_blocks()),
        sums_(ceil_div(frame_.stored.width, 2) + 2),
        wide_(4 * sums_.size()) {
    for (int component = 0; component < frame_.components; ++component) {
      planes_.emplace_back(share_of(component), frame_.units().width);
      quantisations_.emplace_back(plan.tables.steps[component]);
    }
  }

  bool read_unit_row(std::size_t unit_y) {
    const std::size_t units = frame_.units().width;
    for (std::size_t first = 0; first < units; first += kLanes) {
      const std::size_t count = std::min(kLanes, units - first);
      if (!read_units(count)) return false;
      Group* group = groups_.data();
      for (int component = 0; component < frame_.components; ++component) {
        const auto [across, down] = share_of(component);
        PlaneRows& plane = planes_[component];
        for (int y = 0; y < down; ++y) {
          std::uint8_t* out = plane.row((unit_y * down + y) * kBlockSide) + first * across * kBlockSide;
          for (int x = 0; x < across; ++x, ++group, out += kLanes * kBlockSide) {
            if (x * kLanes < count * across &&
                !blocks::reconstruct(*group, count * across - x * kLanes, quantisations_[component], out,
                                     plane.pitch()))
              return false;
          }
        }
      }
    }
    return true;
  }

  HWY_FLATTEN void finish_row(int y, std::uint8_t* pixels) {
    const std::size_t width = frame_.stored.width;
    const std::uint8_t* luma = planes_[0].row(y);
    if (frame_.components == 1) {
      std::memcpy(pixels + y * width, luma, width);
      return;
    }
    const std::uint8_t* blue = chroma_row(1, y);
    const std::uint8_t* red = chroma_row(2, y);
    std::uint32_t* out = reinterpret_cast<std::uint32_t*>(pixels) + y * width;
    for (std::size_t x = blocks::convert_colours(luma, blue, red, width, out); x < width; ++x)
      out[x] = to_rgb(luma[x], blue[x], red[x]);
  }

 private:
  [[nodiscard]] Size share_of(int component) const {
    return component == 0 ? frame_.luma_blocks : Size{1, 1};
  }

  bool read_units(std::size_t count) {
    const std::size_t across = frame_.luma_blocks.width;
    for (std::size_t unit = 0; unit < count; ++unit) {
      for (int block = 0; block < frame_.unit_blocks(); ++block) {
        const int component = std::max(block - frame_.unit_luma() + 1, 0);
        // Luma's blocks are counted along their row, through its groups.
        const std::size_t x = component == 0 ? unit * across + (block & (across - 1)) : unit;
        const std::size_t row_start = component == 0 ? block & ~(across - 1) : block;
        if (!read_block(reader_, component, groups_[row_start + x / kLanes].block(x % kLanes))) return false;
      }
    }
    return true;
  }

  /// At the picture's full width.
  const std::uint8_t* chroma_row(int component, int y) {
    PlaneRows& plane = planes_[component];
    if (frame_.luma_blocks.width == 1) return plane.row(y);
    const bool is_halved = frame_.luma_blocks.height == 2;
    const std::uint8_t* near = plane.row(is_halved ? y / 2 : y);
    const std::uint8_t* far = plane.row(is_halved ? neighbour(y, frame_.stored.height) : y);
    const std::size_t count = sums_.size() - 2;
    std::uint16_t* sums = sums_.data();
    for (std::size_t x = 0; x < count; ++x) sums[x + 1] = 3 * near[x] + far[x];
    sums[0] = sums[1];
    sums[count + 1] = sums[count];
    std::uint8_t* out = &wide_[(component - 1) * wide_.size() / 2];
    const std::uint16_t even = upsampling_bias(frame_, 0);
    const std::uint16_t odd = upsampling_bias(frame_, 1);
    for (std::size_t x = 0; x < count; ++x) {
      out[2 * x] = static_cast<std::uint16_t>(3 * sums[x + 1] + sums[x] + even) >> 4;
      out[2 * x + 1] = static_cast<std::uint16_t>(3 * sums[x + 1] + sums[x + 2] + odd) >> 4;
    }
    return out;
  }

  const JpegFrame frame_;
  std::vector<blocks::Quantisation> quantisations_;
  ScanReader reader_;
  std::vector<Group> groups_;
  std::vector<PlaneRows> planes_;
  std::vector<std::uint16_t> sums_;
  std::vector<std::uint8_t> wide_;
};

bool decode_jpeg(const JpegPlan& plan, std::uint8_t* pixels) {
  Decoder decoder(plan);
  const int unit_rows = plan.frame.units().height;
  const int unit_height = plan.frame.luma_blocks.height * kBlockSide;
  for (int unit_y = 0, y = 0; unit_y < unit_rows; ++unit_y) {
    if (!decoder.read_unit_row(unit_y)) return false;
    // A unit's last row needs the chroma below it.
    const int ready = unit_y + 1 == unit_rows ? plan.frame.stored.height : (unit_y + 1) * unit_height - 1;
    for (; y < ready; ++y) decoder.finish_row(y, pixels);
  }
  return true;
}

}  // namespace
}  // namespace tensorprep::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif

#if HWY_ONCE
namespace tensorprep {

HWY_EXPORT(decode_jpeg);

bool decode_jpeg_cpu(const JpegPlan& plan, std::uint8_t* pixels) {
  return HWY_DYNAMIC_DISPATCH(decode_jpeg)(plan, pixels);
}

}  // namespace tensorprep
#endif
