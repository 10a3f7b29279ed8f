// Our JPEG decoders against libjpeg-turbo. The GPU's arithmetic also runs in a plain loop, which needs no
// GPU.

#include <hwy/targets.h>

#include "kernels/jpeg/decode.hpp"
#include "lib/codecs/image/jpeg_plan.hpp"
#include "lib/codecs/image/orientation.hpp"
#include "tests/support/backend.hpp"
#include "tests/support/jpeg_files.hpp"

namespace tensorprep::test {
namespace {

using Pixels = std::optional<std::vector<std::uint8_t>>;

constexpr ImageReading kReading{.apply_exif = true};
constexpr int kBatch = 50;

Pixels without_alpha(std::vector<std::uint8_t> pixels, PixelFormat format) {
  if (format == PixelFormat::gray) return pixels;
  for (std::size_t at = 0; at < pixels.size() / 4 * 3; ++at) pixels[at] = pixels[at / 3 * 4 + at % 3];
  pixels.resize(pixels.size() / 4 * 3);
  return pixels;
}

Pixels decode_on_cpu(const JpegPlan& plan) {
  const JpegFrame& frame = plan.frame;
  const ImageHeader header{frame.stored, frame.orientation,
                           frame.components == 1 ? PixelFormat::gray : PixelFormat::rgba};
  const Bytes stored(static_cast<std::size_t>(frame.stored.width) * frame.stored.height *
                     (frame.components == 1 ? 1 : 4));
  if (!decode_jpeg_cpu(plan, stored.data())) return std::nullopt;
  const Bytes upright = upright_pixels(stored, header);
  return without_alpha({upright.data(), upright.data() + upright.size()}, header.format);
}

class Jpeg : public BackendTest {
 protected:
  /// Returns how many were not left to libjpeg. Those have its pixels, and it has nothing to say of them.
  int check(const std::vector<std::string>& files) {
    std::vector<Bytes> planned;
    std::vector<std::unique_ptr<JpegPlan>> plans;
    for (const std::string& text : files) {
      const Bytes file = Bytes::copy_of(std::span(text));
      try {
        const ImageHeader header = read_image_header(file, {.apply_exif = true, .max_pixels = 1 << 22});
        std::unique_ptr<JpegPlan> plan = header.is_common_jpeg ? plan_jpeg(file, header) : nullptr;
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
      if (on_gpu()) continue;
      pictures.push_back(decode_on_cpu(*plan));
      if (GetParam() == simd_backends().front()) {
        EXPECT_TRUE(decode_plainly(*plan) == pictures.back());
      }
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
      pictures.push_back(declined[pictures.size()] == 0 ? without_alpha(pixels, view.format) : std::nullopt);
    }
    return pictures;
  }
};

TEST_P(Jpeg, GivesLibjpegsPixels) {
  const int batches = case_count(42);
  int taken = 0;
  for (int seed = 0; seed < batches; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    std::vector<std::string> files(kBatch);
    for (std::string& file : files) file = random_jpeg(random);
    taken += check(files);
  }
  std::printf("%d of %d files were decoded\n", taken, batches * kBatch);
  EXPECT_GE(taken, batches * (kBatch - 2));  // Noise at quality 100 may never synchronise.
}

TEST(JpegWindow, HasLibjpegsPixels) {
  int taken = 0;
  for (int seed = 0; seed < case_count(600); ++seed) {
    Random random(seed);
    const std::string text = random_jpeg(random);
    const Bytes file = Bytes::copy_of(std::span(text));
    const ImageHeader header = read_image_header(file, {});
    const auto [width, height] = header.stored;
    Rect window{random.between(0, width - 1), random.between(0, height - 1)};
    window.width = random.between(1, width - window.left);
    window.height = random.between(1, height - window.top);
    const bool is_gray = header.format == PixelFormat::gray;
    std::vector<std::uint8_t> pixels(header.pixel_count() * (is_gray ? 1 : 4));
    const std::unique_ptr<JpegPlan> plan = header.is_common_jpeg ? plan_jpeg(file, header) : nullptr;
    if (!plan || !decode_jpeg_cpu(*plan, pixels.data(), window)) continue;
    ++taken;
    Warnings warnings;
    const Bytes want = decode_image(file, header, {}, warnings).pixels;
    const std::vector<std::uint8_t> got = without_alpha(pixels, header.format).value();
    const std::size_t channels = is_gray ? 1 : 3;
    for (int y = window.top; y < window.top + window.height; ++y) {
      const std::size_t first = (static_cast<std::size_t>(y) * width + window.left) * channels;
      ASSERT_EQ(std::memcmp(&got[first], want.data() + first, window.width * channels), 0) << "seed " << seed;
    }
  }
  EXPECT_GE(taken, case_count(600) * 9 / 10);
}

TEST_P(Jpeg, DeclinesDamageOrGivesLibjpegsPixels) {
  const int batches = case_count(60);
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

std::vector<Backend> decoding_backends() {
  std::vector<Backend> backends = all_backends();
  std::erase(backends, HWY_SCALAR);  // It leaves every file to libjpeg.
  return backends;
}

INSTANTIATE_TEST_SUITE_P(Parity, Jpeg, testing::ValuesIn(decoding_backends()), backend_name);

}  // namespace
}  // namespace tensorprep::test
