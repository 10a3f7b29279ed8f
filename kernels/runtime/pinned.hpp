#pragma once

#include <cstddef>

#include "tensorprep/stream.hpp"

struct CUevent_st;

namespace tensorprep {

/// Host memory that the GPU copies to and from on its own, with a mark for when its last copy is done.
class PinnedBuffer {
 public:
  /// A thread that sleeps in `wait` leaves its core to others. But marking such buffers on a stream that is
  /// held up can block, which the library's asynchronous calls must not do.
  enum class Waiting { spins, sleeps };

  explicit PinnedBuffer(std::size_t bytes, Waiting waiting = Waiting::spins);

  [[nodiscard]] std::byte* data() const { return memory_.get(); }
  [[nodiscard]] std::size_t size() const { return size_; }

  /// It is busy until `stream` gets this far.
  void mark(Stream stream);
  [[nodiscard]] bool is_busy() const;
  void wait() const;

 private:
  std::unique_ptr<std::byte, void (*)(std::byte*)> memory_;
  std::unique_ptr<CUevent_st, void (*)(CUevent_st*)> copied_;
  std::size_t size_;
};

}  // namespace tensorprep
