// Capturing into a CUDA graph: a prepared call can be, and the other calls say that they cannot.

#include <cuda_runtime_api.h>
#include <gmock/gmock.h>

#include "lib/recipes/image/filters.hpp"
#include "tensorprep/prepared.hpp"
#include "tests/support/backend.hpp"
#include "tests/support/random_settings.hpp"

namespace tensorprep::test {
namespace {

using Graph = std::unique_ptr<CUgraphExec_st, decltype(&cudaGraphExecDestroy)>;

class Capture : public BackendTest {
 protected:
  Graph captured(cudaStreamCaptureMode mode, const std::function<void()>& enqueue) {
    EXPECT_EQ(cudaStreamBeginCapture(stream(), mode), cudaSuccess);
    enqueue();
    cudaGraph_t graph = nullptr;
    EXPECT_EQ(cudaStreamEndCapture(stream(), &graph), cudaSuccess);
    cudaGraphExec_t runnable = nullptr;
    EXPECT_EQ(cudaGraphInstantiate(&runnable, graph, 0), cudaSuccess);
    cudaGraphDestroy(graph);
    return {runnable, cudaGraphExecDestroy};
  }

  TensorView tensor_for(const ImageSettings& settings, Size source) {
    const auto shape = tensor_shape(settings, place_image(settings, source).canvas, 1);
    const std::size_t bytes = shape[1] * shape[2] * shape[3] * size_of(settings.dtype);
    return {workspace().allocate<std::uint8_t>(bytes), bytes, settings.dtype, shape};
  }

  std::vector<std::uint8_t> values_of(const TensorView& tensor) {
    std::vector<std::uint8_t> values(tensor.bytes);
    fetch(std::span(static_cast<std::uint8_t*>(tensor.data), tensor.bytes), values);
    return values;
  }

  /// Plain calls run between the replays, so a graph that relied on their scratch memory would show.
  void expect_replays_to_equal_plain_calls(const ImageSettings& settings, Size size, int frames) {
    next_case();
    Random random(frames);
    std::vector<std::uint8_t> pixels(std::size_t{3} * size.width * size.height);
    auto* const on_device = workspace().allocate<std::uint8_t>(pixels.size());
    const ImageView frame{on_device, pixels.size(), size, PixelFormat::bgr, 0, Memory::device};
    const TensorView replayed = tensor_for(settings, size);
    const TensorView plain = tensor_for(settings, size);
    const PreparedImages prepared({&frame, 1}, settings, replayed);
    const Graph graph = captured(cudaStreamCaptureModeGlobal, [&] { prepared.enqueue(stream()); });
    for (int number = 0; number < frames; ++number) {
      for (std::uint8_t& sample : pixels) sample = random.between(0, 255);
      workspace().copy_to_device(on_device, pixels.data(), pixels.size());
      ASSERT_EQ(cudaGraphLaunch(graph.get(), stream()), cudaSuccess);
      preprocess_images({&frame, 1}, settings, plain, scratch(), stream());
      ASSERT_TRUE(same_bytes(values_of(replayed), values_of(plain))) << "frame " << number;
    }
  }
};

TEST_P(Capture, AHundredReplaysEqualAHundredPlainCalls) {
  for (const char* preset : {"ultralytics", "clip"})
    expect_replays_to_equal_plain_calls(image_preset(preset), {640, 360}, case_count(100));
}

TEST_P(Capture, EveryFilterCanBeCaptured) {
  for (int seed = 0; seed < case_count(120); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const ImageSettings settings = random_settings(random, all_filters()[seed % all_filters().size()].filter);
    expect_replays_to_equal_plain_calls(settings, {random.between(1, 200), random.between(1, 200)}, 2);
  }
}

TEST_P(Capture, OtherCallsRefuseAndLeaveTheCaptureWhole) {
  const std::vector<std::uint8_t> pixels(std::size_t{90} * 60 * 3);
  const ImageView image{pixels.data(), pixels.size(), {90, 60}};
  const TensorView out = tensor_for(image_preset("clip"), image.size);
  for (const auto mode : {cudaStreamCaptureModeGlobal, cudaStreamCaptureModeRelaxed}) {
    const Graph graph = captured(mode, [&] {
      EXPECT_THAT(
          [&] {
            preprocess_images({&image, 1}, image_preset("clip"), out, scratch(), stream());
          },
          testing::ThrowsMessage<SettingError>(testing::HasSubstr("PreparedImages")));
    });
    EXPECT_NE(graph, nullptr);
  }
}

INSTANTIATE_TEST_SUITE_P(Parity, Capture, testing::Values(kCuda), backend_name);

}  // namespace
}  // namespace tensorprep::test
