#pragma once

// Marks arithmetic that both back ends compile, so that they cannot drift apart.
#ifdef __CUDACC__
#define TENSORPREP_HOST_DEVICE __host__ __device__
#else
#define TENSORPREP_HOST_DEVICE
#endif

// Unrolling keeps a GPU thread's small arrays in registers.
#ifdef __CUDA_ARCH__
#define TENSORPREP_UNROLL _Pragma("unroll")
#else
#define TENSORPREP_UNROLL
#endif

namespace tensorprep {

template <class T>
TENSORPREP_HOST_DEVICE constexpr T ceil_div(T value, T divisor) {
  return (value + divisor - 1) / divisor;
}

template <class T>
TENSORPREP_HOST_DEVICE constexpr T round_up(T value, T multiple) {
  return ceil_div(value, multiple) * multiple;
}

}  // namespace tensorprep
