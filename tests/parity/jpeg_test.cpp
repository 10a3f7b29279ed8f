// The GPU's JPEG decoder against libjpeg-turbo. Without a GPU, its arithmetic runs in a plain loop.

#include "kernels/jpeg/decode.hpp"
#include "lib/io/image/jpeg_plan.hpp"
#include "tests/support/backend.hpp"
#include "tests/support/jpeg_files.hpp"

namespace tensorprep::test {
namespace {

using Pixels = std::optional<std::vector<std::uint8_t>>;

constexpr ImageReading kReading{.apply_exif = true};
constexpr int kBatch = 50;

class Jpeg : public BackendTest {
 protected:
  /// Returns how many were not left to libjpeg. Those have its pixels, and it has nothing to say of them.
  int check(const std::vector<std::string>& files) {
    std::vector<Bytes> planned;
    std::vector<std::unique_ptr<JpegPlan>> plans;
    for (const std::string& text : files) {
      const Bytes file = Bytes::copy_of(std::span(text));
      try {
        const ImageHeader header = read_image_header(file, {.apply_exif = true, .most_pixels = 1 << 22});
        std::unique_ptr<JpegPlan> plan = header.may_decode_on_gpu ? plan_jpeg(file, header) : nullptr;
        if (!plan) continue;
        plans.push_back(std::move(plan));
        planned.push_back(file);
      } catch (const Error&) {
        continue;  // A bad header fails before any route is chosen.
      }
    }
    const std::vector<Pixels> pictures = decode(plans);
    int taken = 0;
    for (std::size_t index = 0; index < planned.size(); ++index) {
      if (!pictures[index]) continue;
      ++taken;
      Warnings warnings;
      const Bytes& file = planned[index];
      const auto want = decode_image(file, read_image_header(file, kReading), kReading, warnings);
      EXPECT_TRUE(warnings.empty());
      EXPECT_EQ(plans[index]->frame.upright(), want.size);
      EXPECT_TRUE(same_bytes(*pictures[index], {want.pixels.data(), want.pixels.data() + want.pixels.size()}))
          << index;
    }
    return taken;
  }

 private:
  std::vector<Pixels> decode(const std::vector<std::unique_ptr<JpegPlan>>& plans) {
    std::vector<Pixels> pictures;
    std::vector<const JpegPlan*> batch;
    for (const auto& plan : plans) {
      batch.push_back(plan.get());
      if (!on_gpu()) pictures.push_back(decode_plainly(*plan));
    }
    if (!on_gpu()) return pictures;
    next_case();
    const DecodedJpegs decoded = decode_jpegs_cuda(batch, workspace());
    std::vector<std::uint32_t> declined(batch.size());
    copy_to_host(declined.data(), decoded.declined, 4 * declined.size(), stream());
    for (const ImageView& view : decoded.pictures) {
      std::vector<std::uint8_t> pixels(view.bytes);
      copy_to_host(pixels.data(), view.data, view.bytes, stream());
      synchronize(stream());
      if (view.format == PixelFormat::rgba) {
        for (std::size_t at = 0; at < view.bytes / 4 * 3; ++at) pixels[at] = pixels[at / 3 * 4 + at % 3];
        pixels.resize(view.bytes / 4 * 3);
      }
      pictures.push_back(declined[pictures.size()] == 0 ? Pixels(pixels) : std::nullopt);
    }
    return pictures;
  }
};

TEST_P(Jpeg, GivesLibjpegsPixels) {
  const int batches = case_count(on_gpu() ? 42 : 10);
  int taken = 0;
  for (int seed = 0; seed < batches; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    std::vector<std::string> files(kBatch);
    for (std::string& file : files) file = random_jpeg(random);
    taken += check(files);
  }
  std::printf("%d of %d files were decoded\n", taken, batches * kBatch);
  EXPECT_GE(taken, batches * (kBatch - 2));  // Noise at quality 100 may never fall into step.
}

TEST_P(Jpeg, DeclinesDamageOrGivesLibjpegsPixels) {
  const int batches = case_count(on_gpu() ? 60 : 20);
  int taken = 0;
  for (int seed = 0; seed < batches; ++seed) {
    SCOPED_TRACE(seed);
    Random random(1000 + seed);
    std::vector<std::string> files;
    while (files.size() < kBatch) {
      const std::string whole = random_jpeg(random);
      const auto place = [&] { return random.between(2, static_cast<int>(whole.size()) - 3); };
      for (int flip = 0; flip < 6; ++flip)
        files.emplace_back(whole)[place()] ^= static_cast<char>(1 << random.between(0, 7));
      files.emplace_back(whole).erase(place(), random.between(1, 9));
      files.emplace_back(whole).insert(random.one_in(2) ? whole.size() - 2 : place(), 1,
                                       static_cast<char>(random.between(0, 255)));
      files.push_back(whole.substr(0, place()));
      files.push_back(whole.substr(0, place()) + "\xff\xd9");
    }
    taken += check(files);
  }
  std::printf("%d of %d damaged files were still valid\n", taken, batches * kBatch);
  EXPECT_GT(taken, 0);
}

INSTANTIATE_TEST_SUITE_P(Parity, Jpeg, testing::Values(simd_backends().front(), kCuda), backend_name);

}  // namespace
}  // namespace tensorprep::test
