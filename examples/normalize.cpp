// A picture to a classifier's input, and that back to a picture.

#include <cstdio>
#include <tensorprep/image.hpp>
#include <vector>

int main() {
  using namespace tensorprep;
  const std::vector<std::uint8_t> pixels(std::size_t{500} * 375 * 3, 200);
  const ImageView image{pixels.data(), pixels.size(), {500, 375}};

  const ImageSettings settings = image_preset("torchvision");
  std::vector<float> input(std::size_t{3} * 224 * 224);
  const TensorView tensor{input.data(), input.size() * sizeof(float), DType::f32, {1, 3, 224, 224}};
  preprocess_images({&image, 1}, settings, tensor);

  std::vector<std::uint8_t> seen(std::size_t{224} * 224 * 4);
  restore_pictures(tensor, settings, {seen.data(), seen.size(), PixelFormat::bgra});
  std::printf("red is %.4f, which was %d\n", input.front(), seen[2]);
}
