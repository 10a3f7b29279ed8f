#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <optional>

#include "kernels/runtime/device.hpp"
#include "kernels/runtime/workspace.hpp"

namespace tensorprep::test {

/// A Highway target, or 0 for CUDA.
using Backend = std::int64_t;
constexpr Backend kCuda = 0;

std::vector<Backend> simd_backends();
std::vector<Backend> all_backends();
std::string backend_name(const testing::TestParamInfo<Backend>& info);

/// Runs each test once for every SIMD target of this CPU, and on the GPU. Without one that case is
/// skipped, or fails if TENSORPREP_REQUIRE_GPU is set.
class BackendTest : public testing::TestWithParam<Backend> {
 protected:
  void SetUp() override;
  void TearDown() override;

  [[nodiscard]] static bool on_gpu() { return GetParam() == kCuda; }
  [[nodiscard]] static Memory memory() { return on_gpu() ? Memory::device : Memory::host; }

  /// The values where the back end can reach them, until `next_case`.
  template <class T>
  std::span<T> place(std::vector<T>& values) {
    if (!on_gpu()) return values;
    const std::span<const T> copy = workspace().upload(values);
    return {const_cast<T*>(copy.data()), copy.size()};
  }

  /// Brings back what `place` gave.
  template <class T>
  void fetch(std::span<T> placed, std::vector<T>& values) {
    if (!on_gpu()) return;
    copy_to_host(values.data(), placed.data(), placed.size_bytes(), stream());
    synchronize(stream());
  }

  void next_case();

  Scratch& scratch() { return gpu_->scratch; }
  Stream stream() { return gpu_->stream.get(); }
  Workspace& workspace() { return *gpu_->workspace; }

 private:
  struct Gpu {
    OwnedStream stream;
    Scratch scratch;
    std::unique_ptr<Workspace> workspace;
  };

  std::unique_ptr<Gpu> gpu_;
};

/// Compares bytes, and names the first element that differs.
template <class T>
testing::AssertionResult same_bytes(const std::vector<T>& got, const std::vector<T>& want) {
  if (got.size() != want.size())
    return testing::AssertionFailure() << got.size() << " elements, not " << want.size();
  for (std::size_t at = 0; at < got.size(); ++at) {
    if (!std::ranges::equal(std::as_bytes(std::span(&got[at], 1)), std::as_bytes(std::span(&want[at], 1)))) {
      return testing::AssertionFailure()
             << "element " << at << " of " << got.size() << " is " << testing::PrintToString(got[at])
             << ", not " << testing::PrintToString(want[at]);
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace tensorprep::test
