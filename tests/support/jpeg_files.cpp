#include "tests/support/jpeg_files.hpp"

#include <cmath>

#include "kernels/jpeg/block.hpp"
#include "kernels/jpeg/entropy.hpp"
#include "kernels/jpeg/pixel.hpp"
#include "lib/codecs/image/jpeg_decoder.hpp"

namespace tensorprep::test {
namespace {

/// Waves and hard edges under more or less noise.
std::vector<std::uint8_t> random_picture(Random& random, Size size, int components) {
  const int noise = random.pick({0, 3, 12, 40, 255});
  const double pace = random.real(0.005, 0.3);
  const int square = random.between(1, 90);
  const int edge = random.pick({0, 60, 255});
  std::vector<std::uint8_t> pixels;
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      for (int channel = 0; channel < components; ++channel) {
        const int wave = static_cast<int>(100 * std::sin(pace * (x * (channel + 1) + y)));
        const int step = (x / square + y / square + channel) % 2 == 0 ? edge : -edge;
        pixels.push_back(std::clamp(128 + wave + step + random.between(-noise, noise), 0, 255));
      }
    }
  }
  return pixels;
}

std::string exif_with(int orientation) {
  using namespace std::string_literals;
  return "Exif\0\0II*\0\x08\0\0\0\1\0\x12\1\3\0\1\0\0\0"s + static_cast<char>(orientation) +
         std::string(7, '\0');
}

}  // namespace

std::string random_jpeg(Random& random) {
  const int max_side = random.one_in(50) ? 900 : random.pick({20, 70, 200});
  const Size size{random.between(5, max_side), random.between(1, max_side)};
  jpeg_compress_struct state{};
  jpeg_error_mgr errors{};
  state.err = jpeg_std_error(&errors);
  errors.output_message = [](j_common_ptr /*state*/) {};  // It cautions against 16-bit tables.
  jpeg_create_compress(&state);
  unsigned char* bytes = nullptr;
  unsigned long length = 0;
  jpeg_mem_dest(&state, &bytes, &length);
  state.image_width = size.width;
  state.image_height = size.height;
  state.input_components = random.one_in(6) ? 1 : 3;
  state.in_color_space = state.input_components == 1 ? JCS_GRAYSCALE : JCS_RGB;
  jpeg_set_defaults(&state);
  jpeg_set_quality(&state, random.one_in(8) ? 100 : random.between(1, 100), random.between(0, 1));
  state.optimize_coding = random.between(0, 1);
  state.restart_interval = random.pick({0, 0, 0, 1, 3, 8, 100});
  state.comp_info[0].h_samp_factor = random.pick({1, 2, 2});
  state.comp_info[0].v_samp_factor = random.between(1, state.comp_info[0].h_samp_factor);
  jpeg_start_compress(&state, TRUE);
  const std::string exif = exif_with(random.between(1, 8));
  jpeg_write_marker(&state, JPEG_APP0 + 1, reinterpret_cast<const JOCTET*>(exif.data()), exif.size());
  std::vector<std::uint8_t> pixels = random_picture(random, size, state.input_components);
  while (state.next_scanline < state.image_height) {
    JSAMPROW row = &pixels[std::size_t{state.next_scanline} * size.width * state.input_components];
    jpeg_write_scanlines(&state, &row, 1);
  }
  jpeg_finish_compress(&state);
  jpeg_destroy_compress(&state);
  std::string file(reinterpret_cast<const char*>(bytes), length);
  std::free(bytes);
  return file;
}

std::optional<std::vector<std::uint8_t>> decode_plainly(const JpegPlan& plan) {
  const JpegFrame& frame = plan.frame;
  const PieceDecoder decoder(frame, plan.tables.huffman,
                             reinterpret_cast<const std::uint32_t*>(plan.scan.data()), plan.pieces);
  std::vector<BlockCoefficients> blocks(frame.blocks());
  ScanState before;
  for (std::size_t piece = 0; piece < plan.pieces.size(); ++piece) {
    if (decoder.begins_restart_interval(piece)) before = {{plan.pieces[piece].begin_bit}};
    if (!decoder.decode(piece, before.position, before.sums, reinterpret_cast<std::int16_t*>(blocks.data())))
      return std::nullopt;
    const ScanState result = decoder.dry_run(piece, before.position);
    before = {result.position, before.sums.plus(result.sums)};
  }
  std::vector<std::uint64_t> samples(blocks.size() * kBlockSide);
  for (int block = 0; block < frame.blocks(); ++block) {
    if (!reconstruct_block(frame, plan.tables, blocks.data(), block, samples.data())) return std::nullopt;
  }
  const JpegPlanes planes(frame, reinterpret_cast<const std::uint8_t*>(samples.data()));
  std::vector<std::uint8_t> pixels;
  for (int y = 0; y < frame.upright().height; ++y) {
    for (int x = 0; x < frame.upright().width; ++x) {
      const std::uint32_t pixel = planes.pixel(x, y);
      for (int channel = 0; channel < frame.components; ++channel) pixels.push_back(pixel >> 8 * channel);
    }
  }
  return pixels;
}

}  // namespace tensorprep::test
