#pragma once

#include <functional>

#include "lib/files/descriptor.hpp"

namespace tensorprep {

/// Bytes that must wait their turn: in memory while few, then in a nameless file.
class Spool {
 public:
  /// The file is made beside `neighbour`, which also names it in errors.
  explicit Spool(std::string neighbour) : neighbour_(std::move(neighbour)) {}

  void write(std::string_view bytes);

  /// Hands everything written to `take`, in pieces.
  void drain(const std::function<void(std::string_view)>& take);

 private:
  std::string neighbour_;
  std::string held_;
  Descriptor file_;
};

}  // namespace tensorprep
