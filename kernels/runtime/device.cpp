#include "kernels/runtime/device.hpp"

#include <fmt/format.h>

#include "kernels/runtime/cuda_check.hpp"

namespace tensorprep {
namespace {

std::string cuda_name(int version) { return fmt::format("CUDA {}.{}", version / 1000, version % 1000 / 10); }

}  // namespace

std::string cuda_build() { return cuda_name(CUDART_VERSION); }

void use_device(int index) {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    // CUDA gives this status for a missing driver too, whose version is 0.
    int driver = 0;
    check_cuda(cudaDriverGetVersion(&driver), "reading the driver's version");
    if (driver == 0) throw DeviceError("no usable GPU: there is no NVIDIA driver");
    throw OldDriverError(
        fmt::format("no usable GPU: the NVIDIA driver is too old, as it supports {} and this tensorprep was "
                    "built with {}",
                    cuda_name(driver), cuda_build()));
  }
  if (status == cudaErrorInitializationError) {
    throw DeviceError(
        "no usable GPU: CUDA cannot start, as happens in a process that was forked after its parent used "
        "CUDA");
  }
  if (status != cudaSuccess) throw DeviceError(fmt::format("no usable GPU: {}", cudaGetErrorString(status)));
  if (index < 0 || index >= count)
    throw DeviceError(fmt::format("no usable GPU: cuda:{} asked for, {} found", index, count));
  check_cuda(cudaSetDevice(index), "starting the device");
}

std::string device_name(int index) {
  cudaDeviceProp properties{};
  check_cuda(cudaGetDeviceProperties(&properties, index), "reading the device's name");
  return properties.name;
}

OwnedStream::OwnedStream() {
  check_cuda(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "creating a stream");
}

OwnedStream::~OwnedStream() { cudaStreamDestroy(stream_); }

void copy_to_host(void* host, const void* device, std::size_t bytes, Stream stream) {
  if (bytes == 0) return;
  check_cuda(cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, stream), "copying from the device");
}

void copy_within_device(void* to, const void* from, std::size_t bytes, Stream stream) {
  if (bytes == 0) return;
  check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream), "copying on the device");
}

std::shared_ptr<void> allocate_on_device(std::size_t bytes) {
  void* memory = nullptr;
  check_cuda(cudaMalloc(&memory, bytes), "allocating memory");
  return {memory, cudaFree};
}

void synchronize(Stream stream) { check_cuda(cudaStreamSynchronize(stream), "running a batch"); }

void synchronize_default_stream() {
  check_cuda(cudaStreamSynchronize(cudaStreamLegacy), "waiting for the default stream");
}

void synchronize_device() { check_cuda(cudaDeviceSynchronize(), "waiting for the device"); }

}  // namespace tensorprep
