// Patches, tiles and the arrays beside them, on the CPU and on a GPU, against plain loops.

#include <gmock/gmock.h>

#include "lib/recipes/image/filters.hpp"
#include "tests/engine/samples.hpp"
#include "tests/support/backend.hpp"
#include "tests/support/jpeg_files.hpp"
#include "tests/support/plain_image.hpp"

namespace tensorprep::test {
namespace {

using testing::ElementsAre;
using Texts = std::map<std::string, std::string>;

class Rows : public BackendTest {
 protected:
  static Batch run(std::vector<Sample> samples, const Texts& settings) {
    Engine engine(list_source(std::move(samples)), make_recipe("normalize", settings),
                  {.device = {memory()}, .threads = 3});
    return batches_of(engine).at(0);
  }
};

std::vector<std::int64_t> numbers_of(const Tensor& tensor) {
  const Values bytes = values_of(tensor);
  std::vector<std::int64_t> numbers(bytes.size() / sizeof(std::int64_t));
  std::memcpy(numbers.data(), bytes.data(), bytes.size());
  return numbers;
}

struct Patches {
  int size;
  int merge;
  int frames;
};

/// Appends one patch of a planar canvas, whose elements have `bytes` each.
void append_patch(const Values& planes, Size canvas, std::size_t bytes, Rect patch, int frames,
                  bool interleaved, Values& out) {
  const int channels = static_cast<int>(planes.size() / bytes) / canvas.width / canvas.height;
  const int pixels = patch.width * patch.height;
  for (int at = 0; at < channels * frames * pixels; ++at) {
    const int channel = interleaved ? at % channels : at / pixels / frames;
    const int pixel = interleaved ? at / channels : at % pixels;
    const int index = (channel * canvas.height + patch.top + pixel / patch.width) * canvas.width +
                      patch.left + pixel % patch.width;
    out.insert(out.end(), &planes[index * bytes], &planes[index * bytes] + bytes);
  }
}

Values cut_into(const Patches& patches, const Values& planes, Size canvas, std::size_t bytes,
                bool interleaved) {
  Values out;
  const int block = patches.size * patches.merge;
  for (int top = 0; top < canvas.height; top += block) {
    for (int left = 0; left < canvas.width; left += block) {
      for (int at = 0; at < patches.merge * patches.merge; ++at) {
        const Rect patch{left + at % patches.merge * patches.size, top + at / patches.merge * patches.size,
                         patches.size, patches.size};
        append_patch(planes, canvas, bytes, patch, patches.frames, interleaved, out);
      }
    }
  }
  return out;
}

Sample noise(Random& random, Size size) { return sample_of("", random_ppm(random, size)); }

TEST_P(Rows, PatchesAreThoseOfThePlainCanvas) {
  const Names<DType> types{{"f32", DType::f32}, {"f16", DType::f16}, {"u8", DType::u8}};
  for (int seed = 0; seed < case_count(140); ++seed) {
    Random random(seed);
    const FilterTraits& filter = all_filters()[seed % all_filters().size()];
    const bool interleaved = random.one_in(3);
    const Patches patches{random.pick({1, 3, 4, 14, 16}), random.between(1, 3),
                          interleaved ? 1 : random.between(1, 2)};
    const int block = patches.size * patches.merge;
    const Size canvas{block * random.between(1, 4), block * random.between(1, 3)};
    const Named<DType> type = types[random.between(0, filter.gives_levels() ? 2 : 1)];
    const bool is_gray = random.one_in(5);
    const ImageSettings plain{.framing = Framing::letterbox,
                              .size = canvas,
                              .filter = filter.filter,
                              .pad_value = {9, 9, 9},
                              .divisor = 7,
                              .channels = is_gray ? Channels::gray : Channels::rgb,
                              .dtype = type.value};
    const std::vector samples{sample_of("", random_jpeg(random)),
                              noise(random, {random.between(1, 99), random.between(1, 99)}),
                              noise(random, canvas)};
    Values want;
    for (const Sample& sample : samples)
      std::ranges::copy(
          cut_into(patches, plain_rows({&sample, 1}, plain), canvas, size_of(type.value), interleaved),
          std::back_inserter(want));
    const Batch batch = run(samples, {{"framing", "letterbox"},
                                      {"size", fmt::format("{}x{}", canvas.width, canvas.height)},
                                      {"filter", std::string(filter.name)},
                                      {"pad-value", "9"},
                                      {"divisor", "7"},
                                      {"channels", is_gray ? "gray" : "rgb"},
                                      {"dtype", std::string(type.name)},
                                      {"layout", interleaved ? "nhwc" : "nchw"},
                                      {"patches", fmt::format("rows:size={},merge={},frames={}", patches.size,
                                                              patches.merge, patches.frames)}});
    ASSERT_TRUE(same_bytes(values_of(batch.tensors.at(0)), want)) << "seed " << seed;
  }
}

TEST_P(Rows, PaddedPatchesEndInZeros) {
  const Batch batch =
      run({sample_of("", "P5 4 2 255\n\1\2\3\4\5\6\7\10")}, {{"channels", "gray"},
                                                             {"dtype", "u8"},
                                                             {"patches", "padded:size=2,count=3"},
                                                             {"arrays", "mask=patch-mask,at=positions"}});
  EXPECT_THAT(values_of(batch.tensors.at(0)), ElementsAre(1, 2, 5, 6, 3, 4, 7, 8, 0, 0, 0, 0));
  EXPECT_THAT(numbers_of(batch.tensors.at(1)), ElementsAre(1, 1, 0));
  EXPECT_THAT(numbers_of(batch.tensors.at(2)), ElementsAre(0, 0, 1, 0, -1, -1));
}

Values plain_planes(const Sample& sample, Size size) {
  return plain_rows({&sample, 1}, {.size = size, .filter = Filter::torch_bicubic, .dtype = DType::u8});
}

TEST_P(Rows, TilesStackWithACountEachAndFailuresLeaveNoGap) {
  Random random(1);
  const std::vector samples{noise(random, {90, 30}), sample_of("cut", "P6 40 80 255\nshort"),
                            noise(random, {21, 20}), noise(random, {25, 51})};
  const Batch batch =
      run(samples, {{"preset", "internvl"}, {"size", "16"}, {"views", "internvl:max=3"}, {"dtype", "u8"}});
  Values want;
  for (const auto& [sample, canvas] :
       {std::pair(0, Size{48, 16}), {0, {16, 16}}, {2, {16, 16}}, {3, {16, 32}}, {3, {16, 16}}})
    std::ranges::copy(cut_into({16, 1, 1}, plain_planes(samples[sample], canvas), canvas, 1, false),
                      std::back_inserter(want));
  EXPECT_TRUE(same_bytes(values_of(batch.tensors.at(0)), want));
  EXPECT_THAT(numbers_of(batch.tensors.at(1)), ElementsAre(4, 1, 3));
  EXPECT_THAT(batch.samples.at(3).tensor_rows, ElementsAre(3, 1));
  EXPECT_EQ(batch.samples.at(3).first_row, 5);
  // The second tile begins a third of the way across.
  EXPECT_THAT(std::get<ImageFacts>(batch.samples.at(0).facts).regions.at(1).placement.to_source,
              ElementsAre(1.875, 0, 30, 0, 1.875, 0, 0, 0, 1));
}

/// A sample whose picture is another's, resized.
Sample resized_sample(const Sample& sample, Size size) {
  const Values pixels =
      plain_rows({&sample, 1},
                 {.size = size, .filter = Filter::torch_bicubic, .layout = Layout::nhwc, .dtype = DType::u8});
  return sample_of(
      "", fmt::format("P6 {} {} 255\n", size.width, size.height).append(pixels.begin(), pixels.end()));
}

TEST_P(Rows, EachStageIsMadeFromTheOneBeforeAndShortNestsEndInZeros) {
  Random random(2);
  const std::vector samples{noise(random, {100, 30}), noise(random, {77, 77})};
  const Batch batch = run(samples, {{"size", "16"},
                                    {"views", "smolvlm:longest=30"},
                                    {"nest", "true"},
                                    {"filter", "torch-bicubic"},
                                    {"dtype", "u8"}});
  EXPECT_THAT(batch.tensors.at(0).shape, ElementsAre(2, 5, 3, 16, 16));
  Values want;
  for (const auto& [index, first, second] :
       {std::tuple(0, Size{30, 10}, Size{32, 16}), {1, {30, 30}, {32, 32}}}) {
    const Sample stage = resized_sample(resized_sample(samples[index], first), second);
    std::ranges::copy(cut_into({16, 1, 1}, plain_planes(stage, second), second, 1, false),
                      std::back_inserter(want));
    std::ranges::copy(plain_planes(stage, {16, 16}), std::back_inserter(want));
    want.resize(std::size_t{5} * 3 * 16 * 16 * (index + 1));
  }
  EXPECT_TRUE(same_bytes(values_of(batch.tensors[0]), want));
  const Placement& second_tile = std::get<ImageFacts>(batch.samples.at(0).facts).regions.at(1).placement;
  EXPECT_NEAR(second_tile.to_source[2], 50, 1e-9);
  EXPECT_EQ(second_tile.left, -16);
}

INSTANTIATE_TEST_SUITE_P(Parity, Rows, testing::Values(simd_backends().front(), kCuda), backend_name);

}  // namespace
}  // namespace tensorprep::test
