// JPEG bytes in memory become a batch of four regions. A corrupt member of the batch fails alone.

#include "regions.hpp"

#include <cstdio>
#include <numeric>

int main() try {
  using namespace tensorprep;
  Engine engine(two_jpegs(), make_recipe("normalize", {{"size", "8"}, {"dtype", "u8"}}));
  while (const std::optional<Batch> batch = engine.next()) {
    for (const SampleResult& sample : batch->samples) {
      std::printf("%s:", sample.key.c_str());
      if (!sample.error.empty()) std::printf(" %s", sample.error.c_str());
      for (std::int64_t row = sample.first_row; row < sample.first_row + sample.rows; ++row) {
        constexpr std::int64_t kRowValues = std::int64_t{3} * 8 * 8;
        const auto* values =
            static_cast<const std::uint8_t*>(batch->tensors[0].data.get()) + row * kRowValues;
        std::printf(" [first %d, sum %d]", values[0], std::accumulate(values, values + kRowValues, 0));
      }
      std::printf("\n");
    }
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
