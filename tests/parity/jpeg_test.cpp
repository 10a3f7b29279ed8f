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

Rect all_pixels(const JpegFrame& frame) { return {0, 0, frame.stored.width, frame.stored.height}; }

Rect random_window(Random& random, const JpegFrame& frame) {
  const auto [width, height] = frame.stored;
  Rect window{random.between(0, width - 1), random.between(0, height - 1)};
  window.width = random.between(1, width - window.left);
  window.height = random.between(1, height - window.top);
  return window;
}

ImageHeader header_of(const JpegFrame& frame, PixelFormat colour) {
  return {frame.stored, frame.orientation, frame.components == 1 ? PixelFormat::gray : colour};
}

/// Returns the grey or RGB values that the wanted pixels have in an upright picture, row by row.
std::vector<std::uint8_t> wanted_values(const JpegWork& work, const void* upright, int colour_bytes,
                                        std::size_t pitch = 0) {
  const JpegFrame& frame = work.plan->frame;
  const Size size = frame.upright();
  const std::size_t pixel_bytes = frame.components == 1 ? 1 : colour_bytes;
  const ImageHeader header = header_of(frame, PixelFormat::rgb);
  std::vector<std::uint8_t> values;
  for (int y = 0; y < size.height; ++y) {
    const auto* row =
        static_cast<const std::uint8_t*>(upright) + y * (pitch != 0 ? pitch : size.width * pixel_bytes);
    for (int x = 0; x < size.width; ++x, row += pixel_bytes) {
      const Rect stored = stored_rect({x, y, 1, 1}, header);
      if (stored.left >= work.wanted.left && stored.left < work.wanted.left + work.wanted.width &&
          stored.top >= work.wanted.top && stored.top < work.wanted.top + work.wanted.height)
        values.insert(values.end(), row, row + frame.components);
    }
  }
  return values;
}

Pixels decode_on_cpu(const JpegWork& work) {
  const ImageHeader header = header_of(work.plan->frame, PixelFormat::rgba);
  const Bytes stored(header.pixel_count() * (header.format == PixelFormat::gray ? 1 : 4));
  if (!decode_jpeg_cpu(*work.plan, stored.data(), work.wanted)) return std::nullopt;
  return wanted_values(work, upright_pixels(stored, header).data(), 4);
}

Pixels decode_as_a_gpu_would(const JpegWork& work) {
  const Pixels upright = decode_plainly(*work.plan, work.wanted);
  return upright ? wanted_values(work, upright->data(), 3) : upright;
}

void add_damaged_copies(Random& random, const std::string& whole, std::vector<std::string>& files) {
  const auto place = [&] { return random.between(2, static_cast<int>(whole.size()) - 3); };
  for (int flip = 0; flip < 6; ++flip)
    files.emplace_back(whole)[place()] ^= static_cast<char>(1 << random.between(0, 7));
  files.emplace_back(whole).erase(place(), random.between(1, 9));
  files.emplace_back(whole).insert(random.one_in(2) ? whole.size() - 2 : place(), 1,
                                   static_cast<char>(random.between(0, 255)));
  files.push_back(whole.substr(0, place()));
  files.push_back(whole.substr(0, place()) + "\xff\xd9");
}

/// Where each marker of one kind begins.
std::vector<std::size_t> find_markers(std::string_view file, std::string_view marker) {
  std::vector<std::size_t> places;
  for (std::size_t at = file.find(marker); at != std::string_view::npos; at = file.find(marker, at + 1))
    places.push_back(at);
  return places;
}

class Jpeg : public BackendTest {
 protected:
  /// Returns how many were not left to libjpeg. Those have its pixels, and it has nothing to say of them.
  /// With `windows`, only a random rectangle of each picture is wanted.
  int check(const std::vector<std::string>& files, Random* windows = nullptr) {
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
    std::vector<JpegWork> batch;
    batch.reserve(plans.size());
    for (const auto& plan : plans)
      batch.push_back(
          {plan.get(), windows != nullptr ? random_window(*windows, plan->frame) : all_pixels(plan->frame)});
    const std::vector<Pixels> pictures = on_gpu() ? decode_on_gpu(batch) : decode_on_host(batch);
    int taken = 0;
    for (std::size_t index = 0; index < planned.size(); ++index) {
      if (!pictures[index]) continue;
      ++taken;
      Warnings warnings;
      const Bytes& file = planned[index];
      const auto want = decode_image(file, read_image_header(file, kReading), kReading, warnings);
      EXPECT_TRUE(warnings.empty());
      EXPECT_EQ(plans[index]->frame.upright(), want.size);
      EXPECT_TRUE(same_bytes(*pictures[index], wanted_values(batch[index], want.pixels.data(), 3))) << index;
    }
    return taken;
  }

 private:
  static std::vector<Pixels> decode_on_host(std::span<const JpegWork> batch) {
    std::vector<Pixels> pictures;
    for (const JpegWork& work : batch) {
      pictures.push_back(decode_on_cpu(work));
      if (GetParam() == simd_backends().front()) {
        EXPECT_TRUE(decode_as_a_gpu_would(work) == pictures.back());
      }
    }
    return pictures;
  }

  std::vector<Pixels> decode_on_gpu(std::span<const JpegWork> batch) {
    next_case();
    const DecodedJpegs decoded = decode_jpegs_cuda(batch, workspace());
    std::vector<std::uint32_t> declined(batch.size());
    copy_to_host(declined.data(), decoded.declined, 4 * declined.size(), stream());
    std::vector<Pixels> pictures(batch.size());
    for (std::size_t index = 0; index < batch.size(); ++index) {
      const ImageView& view = decoded.pictures[index];
      std::vector<std::uint8_t> pixels(view.bytes);
      copy_to_host(pixels.data(), view.data, view.bytes, stream());
      synchronize(stream());
      if (declined[index] == 0) pictures[index] = wanted_values(batch[index], pixels.data(), 4, view.pitch);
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

// On a GPU these span several thread blocks, and their margins synchronise only one piece at a time.
TEST_P(Jpeg, GivesLibjpegsPixelsForLargeFiles) {
  Random random(7);
  std::vector<std::string> files(case_count(on_gpu() ? 40 : 4));
  for (std::string& file : files) file = random_large_jpeg(random);
  EXPECT_GE(check(files), std::ssize(files) * 8 / 10);
}

TEST_P(Jpeg, GivesLibjpegsPixelsInAWindow) {
  const int batches = case_count(12);
  int taken = 0;
  for (int seed = 0; seed < batches; ++seed) {
    SCOPED_TRACE(seed);
    Random random(500 + seed);
    std::vector<std::string> files(kBatch);
    for (std::string& file : files)
      file = random.one_in(3) ? random_progressive_jpeg(random) : random_jpeg(random);
    taken += check(files, &random);
  }
  EXPECT_GE(taken, batches * (kBatch - 2));
}

TEST_P(Jpeg, DeclinesDamageOrGivesLibjpegsPixels) {
  const int batches = case_count(60);
  int taken = 0;
  for (int seed = 0; seed < batches; ++seed) {
    SCOPED_TRACE(seed);
    Random random(1000 + seed);
    std::vector<std::string> files;
    while (files.size() < kBatch) add_damaged_copies(random, random_jpeg(random), files);
    taken += check(files);
  }
  std::printf("%d of %d damaged files were still valid\n", taken, batches * kBatch);
  EXPECT_GT(taken, 0);
}

TEST_P(Jpeg, GivesLibjpegsPixelsForProgressiveFiles) {
  for (int seed = 0; seed < case_count(10); ++seed) {
    SCOPED_TRACE(seed);
    Random random(2000 + seed);
    std::vector<std::string> files(kBatch);
    for (std::string& file : files) file = random_progressive_jpeg(random);
    EXPECT_GE(check(files), kBatch - 1);  // Coarse quantisation of hard edges may exceed the RangeBits.
  }
}

TEST_P(Jpeg, DeclinesDamagedProgressiveFilesOrGivesLibjpegsPixels) {
  int taken = 0;
  for (int seed = 0; seed < case_count(100); ++seed) {
    SCOPED_TRACE(seed);
    Random random(3000 + seed);
    const std::string whole = random_progressive_jpeg(random);
    std::vector<std::string> files;
    add_damaged_copies(random, whole, files);
    // Headers are a small part of a file, so they get damage of their own.
    for (const std::string_view marker : {"\xff\xda", "\xff\xc4"}) {
      const std::vector<std::size_t> places = find_markers(whole, marker);
      for (int flip = 0; flip < 10; ++flip) {
        const std::size_t at = places[random.between(0, static_cast<int>(places.size()) - 1)];
        files.emplace_back(whole)[at + random.between(1, 10)] ^= static_cast<char>(1 << random.between(0, 7));
      }
    }
    taken += check(files);
  }
  EXPECT_GT(taken, 0);
}

TEST_P(Jpeg, DeclinesIrregularProgressions) {
  using namespace std::string_literals;
  for (int seed = 0; seed < case_count(20); ++seed) {
    SCOPED_TRACE(seed);
    Random random(4000 + seed);
    const std::string whole = random_progressive_jpeg(random);
    const std::size_t last_scan = find_markers(whole, "\xff\xda").back();
    const std::string head = whole.substr(0, last_scan);
    const std::string tail = whole.substr(last_scan);
    const auto with_insertion = [&](const std::string& bytes) {
      return std::string(whole).insert(last_scan, bytes);
    };
    EXPECT_EQ(check({whole + "trailer", with_insertion("\xff\xfe\0\4hi"s)}), 2);
    EXPECT_EQ(check({head + "\xff\xd9", whole.substr(0, whole.size() - 2),
                     with_insertion(tail.substr(0, tail.size() - 2)), with_insertion("stray"),
                     with_insertion("\xff\xdb\0\x43\0"s + std::string(kBlockValues, 1))}),
              0);
  }
}

std::vector<Backend> decoding_backends() {
  std::vector<Backend> backends = all_backends();
  std::erase(backends, HWY_SCALAR);  // It leaves every file to libjpeg.
  return backends;
}

INSTANTIATE_TEST_SUITE_P(Parity, Jpeg, testing::ValuesIn(decoding_backends()), backend_name);

}  // namespace
}  // namespace tensorprep::test
