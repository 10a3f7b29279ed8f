#pragma once

// The CPU back end makes whole rows. For a tensor of patches, each row is then dealt out while it is in
// cache.

#include <algorithm>
#include <vector>

#include "kernels/image/plan.hpp"

namespace tensorprep {

template <class Element>
class PatchWriter {
 public:
  PatchWriter(const ImageTask& task, const Encoding& encoding)
      : index_(encoding.patches, encoding.layout, encoding.channels, task.canvas.width),
        out_(static_cast<Element*>(task.out)),
        planes_(encoding.layout == Layout::nchw ? encoding.channels : 1),
        frames_(encoding.patches.frames),
        run_(static_cast<std::size_t>(encoding.patches.size) * encoding.channels / planes_),
        row_(static_cast<std::size_t>(task.canvas.width) * encoding.channels) {
    for (int x = 0; x < task.canvas.width; x += encoding.patches.size) columns_.push_back(index_.column(x));
  }

  /// Room for one row, laid out as a canvas of that height.
  Element* row() { return row_.data(); }

  void deal_out(int y) const {
    for (int plane = 0; plane < planes_; ++plane) {
      for (int frame = 0; frame < frames_; ++frame) {
        const Element* from = row_.data() + plane * columns_.size() * run_;
        Element* const to = out_ + index_.row(y) + index_.plane(plane, frame);
        for (const std::size_t column : columns_) {
          copy_run(from, to + column);
          from += run_;
        }
      }
    }
  }

 private:
  /// A run is a few dozen bytes, for which a call of `memcpy` would cost more than the copy. The last piece
  /// overlaps the one before it.
  void copy_run(const Element* from, Element* to) const {
    constexpr std::size_t kPiece = 16 / sizeof(Element);
    if (run_ < kPiece) return void(std::copy_n(from, run_, to));
    for (std::size_t at = 0; at + kPiece < run_; at += kPiece) std::memcpy(to + at, from + at, 16);
    std::memcpy(to + run_ - kPiece, from + run_ - kPiece, 16);
  }

  PatchIndex index_;
  Element* out_;
  int planes_;
  int frames_;
  std::size_t run_;  // The elements of one plane that a patch takes from a row.
  std::vector<Element> row_;
  std::vector<std::size_t> columns_;
};

}  // namespace tensorprep
