#pragma once

namespace tensorprep {

/// Pixels [begin, end) of row y.
struct RowSpan {
  int y;
  int begin;
  int end;
};

}  // namespace tensorprep
