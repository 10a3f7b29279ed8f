#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include "tensorprep/error.hpp"

namespace tensorprep {

inline void check_cuda(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  static_cast<void>(cudaGetLastError());  // Or the next launch would report this failure as its own.
  const std::string message = std::string("GPU error while ") + action + ": " + cudaGetErrorString(status);
  if (status == cudaErrorMemoryAllocation) throw DeviceMemoryError(message);
  throw DeviceError(message);
}

inline void check_launch(const char* action) { check_cuda(cudaGetLastError(), action); }

}  // namespace tensorprep
