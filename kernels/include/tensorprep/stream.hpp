#pragma once

#include <memory>

struct CUstream_st;

namespace tensorprep {

/// The same type as `cudaStream_t`, declared without CUDA's headers.
using Stream = CUstream_st*;

/// Temporary GPU and pinned memory. It grows to what the calls need and is then reused. GPU memory that the
/// recent calls have not needed is given back. One thread uses it at a time, on the GPU that was current when
/// it was made; a call on another GPU is refused.
class Scratch {
 public:
  /// @throws DeviceError if there is no usable GPU.
  Scratch();
  ~Scratch();
  Scratch(Scratch&& other) noexcept;
  Scratch& operator=(Scratch&& other) noexcept;
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

 private:
  friend class Workspace;
  struct Pools;
  std::unique_ptr<Pools> pools_;
};

}  // namespace tensorprep
