// A polygon and a box to Mask R-CNN's target.

#include <cstdio>
#include <numeric>
#include <tensorprep/masks.hpp>
#include <vector>

int main() try {
  using namespace tensorprep;
  const std::vector<double> square{0, 0, 50, 0, 50, 50, 0, 50};
  const std::vector<std::uint32_t> ring_starts{0, 4};
  const std::vector<std::uint32_t> object_starts{0, 1};
  const std::vector<float> box{0, 0, 100, 100};

  std::vector<float> target(std::size_t{28} * 28);
  draw_targets({square, ring_starts, object_starts}, {box}, {}, target);
  std::printf("%g of %zu cells are inside\n", std::accumulate(target.begin(), target.end(), 0.0),
              target.size());

  target.pop_back();
  draw_targets({square, ring_starts, object_starts}, {box}, {}, target);
} catch (const tensorprep::Error&) {
  std::printf("too small a buffer is refused\n");
}
