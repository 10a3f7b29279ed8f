// The public engine on the CPU and on a GPU, against plain loops.

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>
#include <future>

#include "lib/recipes/image/filters.hpp"
#include "tensorprep/voxelize.hpp"
#include "tests/engine/samples.hpp"
#include "tests/support/backend.hpp"
#include "tests/support/jpeg_files.hpp"
#include "tests/support/plain_voxels.hpp"
#include "tests/support/random_settings.hpp"

namespace tensorprep::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const ImageSettings kSmall{.size = Size{16, 12}};

class Engines : public BackendTest {
 protected:
  static EngineOptions options(std::size_t batch_size = 32) {
    return {.device = {memory()}, .batch_size = batch_size, .threads = 3};
  }

  static std::shared_ptr<void> allocate(const Tensor& tensor) {
    return on_gpu() ? allocate_on_device(tensor.bytes)
                    : std::shared_ptr<void>(std::malloc(tensor.bytes), std::free);
  }

  static std::vector<Batch> run(std::vector<Sample> samples, std::shared_ptr<const Recipe> recipe,
                                EngineOptions chosen = options()) {
    Engine engine(list_source(std::move(samples)), std::move(recipe), std::move(chosen));
    return batches_of(engine);
  }
};

std::vector<std::int64_t> rows_of_samples(const Batch& batch) {
  std::vector<std::int64_t> rows;
  for (std::int64_t next = 0; const SampleResult& sample : batch.samples) {
    EXPECT_EQ(sample.first_row, std::exchange(next, next + sample.rows));
    rows.push_back(sample.rows);
  }
  return rows;
}

Region random_region(Random& random, Size picture, const ImageSettings& settings) {
  Region region{.flip = random.one_in(2)};
  const int left = random.between(0, picture.width - 1);
  const int top = random.between(0, picture.height - 1);
  if (!random.one_in(4))
    region.crop = {left, top, random.between(1, picture.width - left),
                   random.between(1, picture.height - top)};
  if (traits_of(settings.filter).is_warp) return region;
  if (settings.crop && random.one_in(2)) region.resized = {random.between(1, 90), random.between(1, 90)};
  if (random.one_in(2))
    region.filter =
        random.pick({Filter::cv_linear, Filter::cv_area, Filter::cv_nearest, Filter::pil_bicubic});
  return region;
}

TEST_P(Engines, RandomRegionsGiveTheBytesOfPlainLoops) {
  for (int seed = 0; seed < case_count(120); ++seed) {
    Random random(seed);
    ImageSettings settings = random_settings(random, all_filters()[seed % all_filters().size()].filter);
    settings.apply_exif = random.one_in(2);
    std::vector<Sample> samples(random.between(1, 5));
    for (Sample& sample : samples) {
      sample = sample_of("", random.one_in(2)
                                 ? random_jpeg(random)
                                 : random_ppm(random, {random.between(1, 90), random.between(1, 90)}));
      const Size size = picture_of(sample, settings).size;
      std::generate_n(std::back_inserter(sample.regions), random.between(0, 4),
                      [&] { return random_region(random, size, settings); });
    }
    ASSERT_TRUE(same_bytes(joined_rows(run(samples, make_recipe(settings), options(random.between(1, 5)))),
                           plain_rows(samples, settings)))
        << "seed " << seed;
  }
}

TEST_P(Engines, RegionsOfOneSizeKeepTheirOwnPixelsAndSayWhereTheyLie) {
  const std::vector<Region> halves{{.crop = Rect{0, 0, 2, 1}}, {.crop = Rect{2, 0, 2, 1}, .flip = true}};
  const auto recipe = make_recipe("normalize", {{"size", "2x1"}, {"channels", "gray"}, {"dtype", "u8"}});
  const Batch batch = run({sample_of("strip", "P5 4 1 255\n\1\2\3\4", halves)}, recipe).at(0);
  EXPECT_THAT(batch.tensors.at(0).shape, ElementsAre(2, 1, 1, 2));
  EXPECT_THAT(values_of(batch.tensors[0]), ElementsAre(1, 2, 4, 3));
  // The left edge of the second row is the right edge of the picture.
  EXPECT_THAT(std::get<ImageFacts>(batch.samples.at(0).facts).regions.at(1).placement.to_source,
              ElementsAre(-1, 0, 4, 0, 1, 0, 0, 0, 1));
}

TEST_P(Engines, BadSamplesFailAloneAndLeaveNoGap) {
  const std::vector<Sample> good = numbered_pictures(3);
  Random random(7);
  const std::string jpeg = random_jpeg(random);
  const Batch batch = run({sample_of("text", "This is no picture."),
                           good[0],
                           sample_of("cut", jpeg.substr(0, jpeg.size() - 9)),
                           {.key = "lost", .error = "the source could not get it"},
                           good[1],
                           sample_of("outside", jpeg, {{.crop = Rect{0, 0, 5000, 1}}}),
                           {"missing", file_part("/nonexistent/a.jpg")},
                           {"hollow"},
                           good[2]},
                          make_recipe(kSmall))
                          .at(0);
  EXPECT_THAT(rows_of_samples(batch), ElementsAre(0, 1, 0, 0, 1, 0, 0, 0, 1));
  for (const SampleResult& sample : batch.samples) EXPECT_EQ(sample.error.empty(), sample.rows == 1);
  EXPECT_EQ(batch.samples[3].error, "the source could not get it");
  EXPECT_THAT(batch.samples[5].error, HasSubstr("region 0: 5000x1 at 0,0 is not inside"));
  EXPECT_THAT(batch.tensors.at(0).shape, ElementsAre(3, 3, 12, 16));
  EXPECT_TRUE(same_bytes(values_of(batch.tensors[0]), plain_rows(good, kSmall)));
}

TEST_P(Engines, ABatchOfFailuresHasNoTensor) {
  const Batch batch = run({sample_of("cut", "P6 9 9 255\nshort")}, make_recipe(kSmall)).at(0);
  EXPECT_TRUE(batch.tensors.empty());
  EXPECT_NE(batch.samples.at(0).error, "");
}

TEST_P(Engines, DamagedJpegsGiveLibjpegsPixelsOrItsError) {
  std::vector<Sample> samples;
  std::vector<Sample> readable;
  for (int seed = 0; seed < 40; ++seed) {
    Random random(seed);
    std::string file = random_jpeg(random);
    file[file.size() - random.between(3, 12)] ^= 0x55;
    samples.push_back(sample_of("", file));
    if (!input_fault_of([&] { picture_of(samples.back(), kSmall); })) readable.push_back(samples.back());
  }
  ASSERT_LT(readable.size(), samples.size());
  EXPECT_TRUE(same_bytes(joined_rows(run(samples, make_recipe(kSmall))), plain_rows(readable, kSmall)));
}

TEST_P(Engines, BatchesKeepTheSourcesOrderUnderAnyBudget) {
  const std::vector<Sample> samples = numbered_pictures(70);
  for (const std::uint64_t budget : {1, 40000, 0}) {
    EngineOptions chosen = options();
    chosen.memory = budget;
    const std::vector<Batch> batches = run(samples, make_recipe(kSmall), chosen);
    ASSERT_EQ(batches.size(), 3);
    EXPECT_EQ(batches[2].samples.size(), 6);
    EXPECT_EQ(batches[1].samples.at(5).key, "37");
    EXPECT_TRUE(same_bytes(joined_rows(batches), plain_rows(samples, kSmall))) << budget;
  }
}

TEST_P(Engines, ABatchEndsBeforeAnotherShape) {
  Random random(1);
  std::vector<Sample> samples;
  for (const int width : {4, 4, 6, 4}) samples.push_back(sample_of("", random_ppm(random, {width, 3})));
  const std::vector<Batch> batches = run(samples, make_recipe(ImageSettings{}));
  ASSERT_EQ(batches.size(), 3);
  EXPECT_THAT(batches[0].tensors.at(0).shape, ElementsAre(2, 3, 3, 4));
  EXPECT_TRUE(same_bytes(joined_rows(batches), plain_rows(samples, {})));
}

TEST_P(Engines, RowsArePaddedToTheLargestThatSucceeds) {
  const ImageSettings settings{.framing = Framing::letterbox,
                               .short_side = 1,
                               .align = Alignment::top_left,
                               .pad_value = {9, 9, 9},
                               .pad_to_largest = true,
                               .channels = Channels::gray,
                               .dtype = DType::u8};
  const Batch batch = run({sample_of("wide", "P5 2 1 255\n\1\2"), sample_of("cut", "P5 7 1 255\n\1"),
                           sample_of("tall", "P5 1 2 255\n\3\4")},
                          make_recipe(settings))
                          .at(0);
  EXPECT_THAT(values_of(batch.tensors.at(0)), ElementsAre(1, 2, 9, 9, 3, 9, 4, 9));
  const Values mask = values_of(batch.tensors.at(1));
  EXPECT_THAT(Bytes::copy_of(std::span(mask)).as<std::int64_t>(), ElementsAre(1, 1, 0, 0, 1, 0, 1, 0));
}

template <class T>
bool holds(const Tensor& tensor, const std::vector<T>& want) {
  const Values got = values_of(tensor);
  return std::ranges::equal(std::as_bytes(std::span(got)), std::as_bytes(std::span(want)));
}

TEST_P(Engines, CloudsShareTensorsAndAreNumberedByTheirPlace) {
  Random random(3);
  std::vector<std::vector<float>> clouds(1);
  std::vector<Sample> samples{sample_of("odd.bin", "not a whole point")};
  while (clouds.size() < 8) {
    std::vector<float>& cloud = clouds.emplace_back();
    for (int point = random.between(1, 900); point > 0; --point) {
      for (const double max : {3.0, 3.0, 1.5, 1.0}) cloud.push_back(static_cast<float>(random.real(0, max)));
    }
    samples.push_back(sample_of("scan.bin", {reinterpret_cast<const char*>(cloud.data()), 4 * cloud.size()}));
  }
  VoxelSettings settings = voxel_preset("kitti-pillars");
  settings.rows = VoxelRows::indexed;
  const VoxelArrays want = plain_voxelize(clouds, settings);
  // Under the small budget, clouds are planned from their sizes, so the odd one fails only after it has room.
  for (const std::uint64_t budget : {0, 1}) {
    EngineOptions chosen = options();
    chosen.memory = budget;
    const Batch batch = run(samples, make_recipe("voxelize", {{"preset", "kitti-pillars"}}), chosen).at(0);
    EXPECT_TRUE(holds(batch.tensors.at(0), want.voxels));
    EXPECT_TRUE(holds(batch.tensors.at(1), want.coords));
    EXPECT_TRUE(holds(batch.tensors.at(2), want.num_points));
    EXPECT_NE(batch.samples.at(0).error, "");
    EXPECT_EQ(std::get<CloudFacts>(batch.samples.at(7).facts).counts, want.counts[7]);
  }
}

/// A file of zeros that calls `on_read` with the length of each read.
struct WatchedPart : Part {
  WatchedPart(std::uint64_t length, std::function<void(std::size_t)> watch)
      : bytes(length), on_read(std::move(watch)) {}

  [[nodiscard]] std::uint64_t size() const override { return bytes; }
  void read(std::uint64_t /*offset*/, std::span<std::byte> out) const override {
    on_read(out.size());
    std::ranges::fill(out, std::byte{});
  }

  std::uint64_t bytes;
  std::function<void(std::size_t)> on_read;
};

TEST_P(Engines, ACloudPastTheBudgetIsNotReadWhileItsBatchIsPlanned) {
  constexpr std::size_t kBytes = std::size_t{1} << 20;
  std::atomic<int> whole_reads = 0;
  const auto cloud = std::make_shared<WatchedPart>(
      kBytes, [&](std::size_t bytes) { whole_reads += bytes == kBytes ? 1 : 0; });
  EngineOptions chosen = options();
  chosen.memory = kBytes;
  chosen.allocator = [&](const Tensor& tensor) {
    EXPECT_EQ(whole_reads, 0);
    return allocate(tensor);
  };
  EXPECT_THAT(rows_of_samples(run({2, {"a.bin", cloud}}, make_recipe("voxelize"), chosen).at(0)),
              ElementsAre(1, 1));
  EXPECT_EQ(whole_reads, 2);
}

TEST_P(Engines, WhateverAPartThrowsFailsItsSampleAlone) {
  const auto throwing = []<class Exception>(const Exception& exception) {
    return Sample{
        "", std::make_shared<WatchedPart>(9, [=](std::size_t /*bytes*/) { throw Exception(exception); })};
  };
  const Batch batch = run({throwing(std::runtime_error("HTTP 404")), throwing(InputError("")),
                           throwing(std::bad_alloc()), throwing(404), numbered_pictures(1)[0]},
                          make_recipe(kSmall))
                          .at(0);
  EXPECT_THAT(rows_of_samples(batch), ElementsAre(0, 0, 0, 0, 1));
  EXPECT_EQ(batch.samples[0].error, "HTTP 404");
  EXPECT_EQ(batch.samples[1].error, "it cannot be read");
  EXPECT_EQ(batch.samples[2].error, "there is not enough memory for it");
}

TEST_P(Engines, AFileThatHasGrownIsNotReadInPart) {
  const std::string path = fmt::format("{}grown-{}.bin", testing::TempDir(), ::getpid());
  const Sample sample{path, file_part(path)};
  for (const char* error : {"", "it changed during the run"}) {
    std::ofstream(path, std::ios::app) << std::string(16, '\0');
    EXPECT_EQ(run({sample}, make_recipe("voxelize")).at(0).samples.at(0).error, error);
  }
  std::filesystem::remove(path);
}

TEST_P(Engines, ADoubtAboutTheSettingsComesWithEachSample) {
  const auto recipe = make_recipe("normalize", {{"size", "8"}, {"mean", "128"}});
  EXPECT_THAT(run(numbered_pictures(1), recipe).at(0).samples.at(0).warnings,
              ElementsAre(HasSubstr("a mean of 128")));
}

TEST_P(Engines, TheCallersAllocatorGivesTheMemoryAndMayFail) {
  const std::vector<Sample> samples = numbered_pictures(5);
  std::vector<std::shared_ptr<void>> given;
  bool is_full = true;
  EngineOptions chosen = options();
  chosen.allocator = [&](const Tensor& tensor) {
    if (std::exchange(is_full, false)) throw std::length_error("the pool is full");
    return given.emplace_back(allocate(tensor));
  };
  Engine engine(list_source(samples), make_recipe(kSmall), chosen);
  EXPECT_THROW(engine.next(), std::length_error);
  const std::vector<Batch> batches = batches_of(engine);
  EXPECT_THAT(given, ElementsAre(batches.at(0).tensors.at(0).data));
  EXPECT_TRUE(same_bytes(joined_rows(batches), plain_rows(samples, kSmall)));
}

TEST_P(Engines, ADamagedHeaderThatOutgrowsTheAllocatorFailsItsSampleAlone) {
  EngineOptions chosen = options();
  chosen.allocator = [](const Tensor& tensor) {
    if (tensor.bytes > 1000) throw std::length_error("the pool is too small");
    return allocate(tensor);
  };
  for (const bool pads : {false, true}) {
    const ImageSettings settings{.framing = Framing::letterbox,
                                 .short_side = 1,
                                 .align = Alignment::top_left,
                                 .pad_to_largest = pads,
                                 .channels = Channels::gray,
                                 .dtype = DType::u8};
    const std::vector<Batch> batches =
        run({sample_of("damaged", "P5 2000 1 255\n\1\2"), sample_of("good", "P5 2 1 255\n\3\4")},
            make_recipe(settings), chosen);
    EXPECT_THAT(rows_of_samples(batches.at(0)), ElementsAre(0, 1));
    EXPECT_THAT(batches[0].samples[0].error, HasSubstr("truncated"));
    EXPECT_THAT(joined_rows(batches), ElementsAre(3, 4));
  }
}

/// Gives one picture for ever, and asks for a stop when it has been read often enough.
class EndlessSource : public Source {
 public:
  EndlessSource(std::stop_source stop, int reads)
      : picture_(std::make_shared<Counted>(std::move(stop), reads)) {}

  std::optional<Sample> next() override { return Sample{"", picture_}; }

 private:
  struct Counted : Part {
    Counted(std::stop_source source, int reads) : stop(std::move(source)), reads_left(reads) {}

    [[nodiscard]] std::uint64_t size() const override { return whole->size(); }
    void read(std::uint64_t offset, std::span<std::byte> out) const override {
      if (--reads_left == 0) stop.request_stop();
      whole->read(offset, out);
    }

    std::shared_ptr<const Part> whole = numbered_pictures(1)[0].content;
    std::stop_source stop;
    mutable std::atomic<int> reads_left;
  };

  std::shared_ptr<Counted> picture_;
};

TEST_P(Engines, AStopInTheMiddleOfABatchEndsAnEndlessSource) {
  const std::stop_source stop;
  EngineOptions chosen = options(10);
  chosen.stop = stop.get_token();
  Engine engine(std::make_unique<EndlessSource>(stop, 25), make_recipe(kSmall), chosen);
  EXPECT_EQ(batches_of(engine).size(), 2);
  EXPECT_FALSE(engine.next());
}

TEST_P(Engines, SeveralShareARecipeAtOnce) {
  const std::vector<Sample> samples = numbered_pictures(50);
  const auto recipe = make_recipe(kSmall);
  std::vector<std::future<Values>> results;
  for (const std::size_t batch_size : {1, 7, 50})
    results.push_back(std::async(std::launch::async, [&, batch_size] {
      return joined_rows(run(samples, recipe, options(batch_size)));
    }));
  for (std::future<Values>& result : results)
    EXPECT_TRUE(same_bytes(result.get(), plain_rows(samples, kSmall)));
}

INSTANTIATE_TEST_SUITE_P(Parity, Engines, testing::Values(simd_backends().front(), kCuda), backend_name);

TEST(EngineErrors, SayWhoIsAtFaultAndNameNoFlag) {
  const auto refuses = [](const std::function<void()>& call, const char* text) {
    EXPECT_THAT(call, testing::ThrowsMessage<SettingError>(
                          testing::AllOf(HasSubstr(text), testing::Not(HasSubstr("--")))));
  };
  refuses([] { make_recipe("blur"); }, "letterbox");
  refuses([] { make_recipe("letterbox", {{"colour", "red"}}); }, "colour");
  refuses([] { make_recipe("letterbox", {{"size", "large"}}); }, "size");
  refuses([] { make_recipe("voxelize", {{"range", "auto"}}); }, "range");
  refuses([] { make_recipe(ImageSettings{.std = {0, 0, 0}}); }, "std");
  refuses([] { Engine(list_source({}), make_recipe(kSmall), {.batch_size = 0}); }, "batch_size");
  refuses([] { Engine(nullptr, make_recipe(kSmall)); }, "source");
  EXPECT_THROW(Engine(list_source({}), make_recipe(kSmall), {.device = {Memory::device, 999}}), DeviceError);
}

}  // namespace
}  // namespace tensorprep::test
