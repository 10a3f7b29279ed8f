#include "tests/support/backend.hpp"

#include <hwy/targets.h>

#include "tensorprep/error.hpp"

namespace tensorprep::test {

std::vector<Backend> simd_backends() { return hwy::SupportedAndGeneratedTargets(); }

std::vector<Backend> all_backends() {
  std::vector<Backend> backends = simd_backends();
  backends.push_back(kCuda);
  return backends;
}

std::string backend_name(const testing::TestParamInfo<Backend>& info) {
  return info.param == kCuda ? "CUDA" : hwy::TargetName(info.param);
}

void BackendTest::SetUp() {
  if (!on_gpu()) return hwy::SetSupportedTargetsForTest(GetParam());
  try {
    use_device(0);
  } catch (const SystemError& error) {
    ASSERT_EQ(std::getenv("TENSORPREP_REQUIRE_GPU"), nullptr) << error.what();
    GTEST_SKIP() << error.what();
  }
  gpu_ = std::make_unique<Gpu>();
  next_case();
}

void BackendTest::TearDown() {
  hwy::SetSupportedTargetsForTest(0);
  if (!gpu_) return;
  gpu_->workspace.reset();
  synchronize(stream());
}

void BackendTest::next_case() {
  if (gpu_) gpu_->workspace = std::make_unique<Workspace>(scratch(), stream());
}

}  // namespace tensorprep::test
