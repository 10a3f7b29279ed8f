#include "tests/support/jpeg_files.hpp"

#include <cmath>

#include "kernels/jpeg/block_finder.hpp"
#include "kernels/jpeg/planes.hpp"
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

/// Returns a legal script. Each scan takes a random coefficient further, with some of the neighbouring ones,
/// or for DC some of the other components, that are as far along.
std::vector<jpeg_scan_info> random_scan_script(Random& random, int components) {
  constexpr int kUnsent = -1;
  std::vector low_bits(components, std::vector(kBlockValues, kUnsent));
  const int max_low_bit = random.pick({0, 1, 2, 5});
  const int band_width = random.pick({8, 30, 1000});
  std::vector<jpeg_scan_info> script;
  while (low_bits != std::vector(components, std::vector(kBlockValues, 0))) {
    const int component = random.between(0, components - 1);
    std::vector<int>& bits = low_bits[component];
    const int index = bits[0] == kUnsent ? 0 : random.between(0, kBlockValues - 1);
    const int sent = bits[index];
    if (sent == 0) continue;
    jpeg_scan_info scan{.Ss = index, .Se = index, .Ah = std::max(sent, 0)};
    scan.Al = sent == kUnsent ? random.between(0, max_low_bit) : sent - 1;
    while (scan.Ss > 1 && bits[scan.Ss - 1] == sent && !random.one_in(band_width)) --scan.Ss;
    while (index != 0 && scan.Se < kBlockValues - 1 && bits[scan.Se + 1] == sent &&
           !random.one_in(band_width))
      ++scan.Se;
    for (int other = 0; other < components; ++other) {
      if (other != component && (index != 0 || low_bits[other][0] != sent || random.one_in(3))) continue;
      scan.component_index[scan.comps_in_scan++] = other;
      std::fill_n(&low_bits[other][scan.Ss], scan.Se - scan.Ss + 1, scan.Al);
    }
    script.push_back(scan);
  }
  return script;
}

Size random_size(Random& random) {
  const int max_side = random.one_in(50) ? 900 : random.pick({20, 70, 200});
  return {random.between(5, max_side), random.between(1, max_side)};
}

/// The first `white_rows` are flat.
std::string encode_random_picture(Random& random, Size size, bool is_progressive,
                                  std::size_t white_rows = 0) {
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
  if (random.one_in(6)) {
    for (jpeg_component_info& component : std::span(state.comp_info, state.num_components))
      component.dc_tbl_no = component.ac_tbl_no = 0;
  }
  std::vector<jpeg_scan_info> script;
  if (is_progressive) {
    // An interval counted in rows changes from scan to scan.
    if (random.one_in(6)) state.restart_in_rows = random.between(1, 3);
    jpeg_simple_progression(&state);
    if (!random.one_in(3)) {
      script = random_scan_script(random, state.input_components);
      state.scan_info = script.data();
      state.num_scans = static_cast<int>(script.size());
    }
  }
  jpeg_start_compress(&state, TRUE);
  const std::string exif = exif_with(random.between(1, 8));
  jpeg_write_marker(&state, JPEG_APP0 + 1, reinterpret_cast<const JOCTET*>(exif.data()), exif.size());
  std::vector<std::uint8_t> pixels = random_picture(random, size, state.input_components);
  std::fill_n(pixels.begin(), white_rows * size.width * state.input_components, 255);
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

/// Takes the pieces and the MCUs in order, where a GPU takes them all at once.
bool find_blocks(const JpegPlan& plan, const std::uint32_t* scan, std::span<BlockStart> starts) {
  StepTables steps;
  for (std::uint32_t at = 0; at < steps.size(); ++at)
    steps[at] = BlockFinder::table_step(plan.tables.huffman, at);
  const BlockFinder finder(plan.frame, plan.tables.huffman, steps, scan, plan.pieces);
  ScanState before;
  for (std::size_t piece = 0; piece < plan.pieces.size(); ++piece) {
    if (finder.begins_restart_interval(piece)) before = {finder.guess_start(piece)};
    if (!finder.store_starts(piece, before.position, before.blocks, starts.data())) return false;
    const ScanState result = finder.dry_run(piece, before.position);
    before = {result.position, before.blocks + result.blocks};
  }
  DcSums predictors{};
  for (std::size_t first = 0; first < starts.size(); first += plan.frame.blocks_per_mcu()) {
    if (first % plan.pieces.front().end_block == 0) predictors = {};
    const DcSums own = read_dc_differences(plan.frame, plan.tables.huffman, scan, &starts[first]);
    add_dc_predictors(plan.frame, predictors, &starts[first]);
    std::ranges::transform(predictors, own, predictors.begin(), std::plus());
  }
  return true;
}

}  // namespace

std::string random_jpeg(Random& random) { return encode_random_picture(random, random_size(random), false); }

std::string random_progressive_jpeg(Random& random) {
  return encode_random_picture(random, random_size(random), true);
}

std::string random_large_jpeg(Random& random) {
  const Size size{random.between(1000, 1400), random.between(800, 1000)};
  return encode_random_picture(random, size, false, random.between(0, 500));
}

std::optional<std::vector<std::uint8_t>> decode_plainly(const JpegPlan& plan, const Rect& wanted) {
  const JpegFrame& frame = plan.frame;
  const auto* const scan = reinterpret_cast<const std::uint32_t*>(plan.scan.data());
  std::vector<BlockStart> starts(frame.blocks());
  if (plan.coefficients.empty() && !find_blocks(plan, scan, starts)) return std::nullopt;

  std::vector<std::uint64_t> samples(starts.size() * kBlockSide);
  const JpegPlanes planes(frame, wanted, samples.data());
  for (int component = 0; component < frame.components; ++component) {
    const JpegPlane& plane = planes.plane(component);
    for (int at = 0; at < plane.wanted.width * plane.wanted.height; ++at) {
      const int x = plane.wanted.left + at % plane.wanted.width;
      const int y = plane.wanted.top + at / plane.wanted.width;
      const int index = planes.scan_index(component, x, y);
      BlockCoefficients block = plan.coefficients.empty() ? BlockCoefficients() : plan.coefficients[index];
      if (plan.coefficients.empty())
        decode_block(plan.tables.huffman[component == 0 ? 1 : 3], scan, starts[index], block);
      if (!reconstruct_block(block, plan.tables.quantisation[component], plane.block(x, y), plane.pitch))
        return std::nullopt;
    }
  }

  std::vector<std::uint8_t> pixels(std::size_t{1} * frame.stored.width * frame.stored.height *
                                   frame.components);
  for (int y = wanted.top; y < wanted.top + wanted.height; ++y) {
    for (int x = wanted.left; x < wanted.left + wanted.width; ++x) {
      const std::uint32_t pixel = planes.quad(x - x % kQuad, y)[x % kQuad];
      std::memcpy(&pixels[planes.upright_index(x, y, frame.upright().width) * frame.components], &pixel,
                  frame.components);
    }
  }
  return pixels;
}

}  // namespace tensorprep::test
