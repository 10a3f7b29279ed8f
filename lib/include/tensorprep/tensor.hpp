#pragma once

// What comes out of an engine.

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "tensorprep/views.hpp"

namespace tensorprep {

/// The type of a tensor's elements.
enum class Element { f64, f32, f16, bf16, i64, i32, i16, i8, u64, u32, u16, u8, boolean };

/// The CPU, or with `Memory::device` the GPU of this index.
struct Device {
  Memory memory = Memory::host;
  int index = 0;
};

/// A contiguous array whose last axis is the fastest. Copies share its memory, which lasts for as long as any
/// is held.
struct Tensor {
  std::string name;  ///< As in the command line's files, such as "images" or "coords".
  Element element = Element::f32;
  std::vector<std::int64_t> shape;
  std::size_t bytes = 0;
  Device device;
  std::shared_ptr<void> data;
};

/// Is shown a tensor without its `data`, and returns at least `bytes` on its `device`, aligned for its
/// elements. The engine writes there from its own threads and streams, so no earlier work on that memory may
/// still be pending.
using Allocator = std::function<std::shared_ptr<void>(const Tensor&)>;

}  // namespace tensorprep
