// A camera frame to a detector's input, and a point of its output back to the frame.

#include <cstdio>
#include <tensorprep/image.hpp>
#include <vector>

int main() {
  using namespace tensorprep;
  const std::vector<std::uint8_t> pixels(std::size_t{1280} * 720 * 3, 255);
  const ImageView frame{pixels.data(), pixels.size(), {1280, 720}, PixelFormat::bgr};

  std::vector<float> input(std::size_t{3} * 640 * 640);
  const TensorView tensor{input.data(), input.size() * sizeof(float), DType::f32, {1, 3, 640, 640}};
  const Placement placement = preprocess_images({&frame, 1}, image_preset("ultralytics"), tensor).front();

  const auto& matrix = placement.to_source;
  std::printf("padding %.3f, picture %.3f; 320,320 is %g,%g in the frame\n", input.front(),
              input[input.size() / 2], matrix[0] * 320 + matrix[2], matrix[4] * 320 + matrix[5]);
}
