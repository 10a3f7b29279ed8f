#include "kernels/runtime/device.hpp"

#include <fmt/core.h>

#include "kernels/runtime/cuda_check.hpp"

namespace tensorprep {

std::string cuda_build() {
  return fmt::format("CUDA {}.{}", CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
}

void use_device(int index) {
  int count = 0;
  const cudaError_t status = cudaGetDeviceCount(&count);
  if (status == cudaErrorInsufficientDriver) {
    throw SystemError(
        fmt::format("no usable GPU: the NVIDIA driver is missing or too old for {}", cuda_build()));
  }
  if (status != cudaSuccess) throw SystemError(fmt::format("no usable GPU: {}", cudaGetErrorString(status)));
  if (index >= count)
    throw SystemError(fmt::format("no usable GPU: cuda:{} asked for, {} found", index, count));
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

void synchronize(Stream stream) { check_cuda(cudaStreamSynchronize(stream), "running a batch"); }

}  // namespace tensorprep
