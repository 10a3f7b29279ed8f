#pragma once

namespace tensorprep {

/// Shows its lifetime as an NVTX range on the calling thread's row of a profiler such as Nsight Systems.
/// Without a profiler, NVTX only tests a pointer. A CPU-only build has no NVTX.
class ProfilerRange {
 public:
  explicit ProfilerRange(const char* name);
  ~ProfilerRange();  // NOLINT(performance-trivially-destructible): only in a CPU-only build.
  ProfilerRange(const ProfilerRange&) = delete;
  ProfilerRange& operator=(const ProfilerRange&) = delete;
};

}  // namespace tensorprep
