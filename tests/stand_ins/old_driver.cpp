// Takes the place of libcuda.so.1, as a driver that is too old for any supported toolkit. The CUDA runtime
// asks a driver for its version before anything else.

// NOLINTNEXTLINE(readability-identifier-naming): CUDA names it.
extern "C" int cuDriverGetVersion(int* version) {
  *version = 11040;
  return 0;
}
