#pragma once

// Two GPUs that execute on the host, so that the code which drives a GPU can be tested on any machine. A
// program that links this folder gets it in place of every CUDA file. It says nothing about the CUDA kernels,
// since it runs the CPU's.
//
// It is strict where a real GPU is only sometimes: work runs as late as CUDA allows, new memory holds junk,
// and a pointer or a stream of the wrong device ends the program.

#include <atomic>
#include <cstdint>
#include <functional>

#include "tensorprep/stream.hpp"

namespace tensorprep::test {

constexpr int kHostDevices = 2;

/// What a test may set and observe. Both devices share it.
struct HostDevice {
  static constexpr std::int64_t kUnlimited = INT64_MAX;

  /// A program takes these two from TENSORPREP_HOST_DEVICE_BYTES and TENSORPREP_HOST_DEVICE_LAUNCHES.
  std::atomic<std::int64_t> capacity;
  std::atomic<std::int64_t> launches_before_fault;

  std::atomic<std::int64_t> allocated_bytes = 0;
  std::atomic<std::int64_t> uploaded_bytes = 0;
  std::atomic<std::int64_t> downloaded_bytes = 0;
  std::atomic<std::int64_t> decoded_jpegs = 0;
  std::atomic<std::int64_t> default_stream_waits = 0;
  std::atomic<std::int64_t> device_waits = 0;
};

HostDevice& host_device();

/// The GPU that `use_device` has made current on this thread.
int current_host_device();

/// Enqueues a kernel. It runs when something waits for the stream.
void launch(Stream stream, std::function<void()> kernel);

/// Ends the program unless the range lies within one allocation of the stream's device.
void expect_on_device(const void* start, std::size_t bytes, Stream stream);

}  // namespace tensorprep::test
