#pragma once

#include <memory>

struct CUstream_st;

namespace tensorprep {

/// The same type as `cudaStream_t`, declared without CUDA's headers.
using Stream = CUstream_st*;

/// Temporary GPU and pinned memory. It grows to what the calls need and is then reused.
/// One thread uses it at a time, on the GPU that was current when it was made.
class Scratch {
 public:
  /// @throws SystemError if there is no usable GPU.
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
