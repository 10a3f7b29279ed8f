#pragma once

// What a program needs of CUDA besides kernels, without CUDA's headers.

#include <cstddef>
#include <string>

#include "tensorprep/error.hpp"
#include "tensorprep/stream.hpp"

namespace tensorprep {

/// The machine has an NVIDIA driver, but one that is too old for the toolkit this program was built with.
class OldDriverError : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

/// The toolkit this program was built with, such as "CUDA 13.0", or "CPU only".
std::string cuda_build();

/// Makes GPU `index` current on this thread, starting its context if need be.
/// @throws DeviceError with the cause if it cannot be used.
void use_device(int index);

std::string device_name(int index);

/// A stream of the current GPU.
class OwnedStream {
 public:
  OwnedStream();
  ~OwnedStream();  // NOLINT(performance-trivially-destructible): only in a CPU-only build.
  OwnedStream(const OwnedStream&) = delete;
  OwnedStream& operator=(const OwnedStream&) = delete;

  [[nodiscard]] Stream get() const { return stream_; }

 private:
  Stream stream_ = nullptr;
};

/// Enqueues a copy. `host` holds the bytes after the next `synchronize`.
void copy_to_host(void* host, const void* device, std::size_t bytes, Stream stream);

/// Enqueues a copy between two ranges of device memory that do not overlap.
void copy_within_device(void* to, const void* from, std::size_t bytes, Stream stream);

/// Memory of the current GPU that belongs to no stream, and lasts for as long as it is held.
std::shared_ptr<void> allocate_on_device(std::size_t bytes);

/// Waits for everything on `stream`. @throws DeviceError if any of it failed.
void synchronize(Stream stream);

/// Waits for the current GPU's legacy default stream.
void synchronize_default_stream();

/// Waits for all streams of the current GPU, those of other libraries too.
void synchronize_device();

}  // namespace tensorprep
