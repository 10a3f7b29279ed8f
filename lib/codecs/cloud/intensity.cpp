#include "lib/codecs/cloud/intensity.hpp"

#include "kernels/common/float_bits.hpp"

namespace tensorprep {
namespace {

/// The C library's tanh differs between machines. This one takes only the four basic operations, in f64, and
/// has no branch, so it is vectorised. It is within 1e-10 of the true value before it is rounded.
float portable_tanh(float value) {
  constexpr std::uint32_t kSign = 0x80000000U;
  const std::uint32_t bits = bits_of(value);
  const std::uint32_t magnitude = std::min(bits & ~kSign, bits_of(10));  // From 10 on, it rounds to 1.
  // Lambert's continued fraction gives the tanh of an eighth of the value, as a ratio.
  const double x = 0.125 * float_from(magnitude);
  const double square = x * x;
  double numerator = x * (135135 + square * (17325 + square * (378 + square)));
  double denominator = 135135 + square * (62370 + square * (3150 + square * 28));
  // Then tanh(2x) = 2 tanh(x) / (1 + tanh(x)^2), three times.
  for (int doubling = 0; doubling < 3; ++doubling) {
    const double product = numerator * denominator;
    denominator = numerator * numerator + denominator * denominator;
    numerator = product + product;
  }
  const std::uint32_t result = bits_of(static_cast<float>(numerator / denominator)) | (bits & kSign);
  const std::uint32_t nan_mask = is_nan(value) ? UINT32_MAX : 0;
  return float_from((result & ~nan_mask) | (kQuietNan & nan_mask));
}

}  // namespace

void convert_intensities(std::span<float> values, const CloudReading& reading) {
  if (!reading.intensity_scale && !reading.intensity_tanh) return;
  const std::size_t width = reading.fields.size();
  const std::size_t column = intensity_column(reading.fields);
  const std::size_t points = values.size() / width;
  std::array<float, 256> block{};
  for (std::size_t start = 0; start < points; start += block.size()) {
    const std::span intensities(block.data(), std::min(block.size(), points - start));
    float* const first = &values[start * width + column];
    for (std::size_t at = 0; at < intensities.size(); ++at) intensities[at] = first[at * width];
    if (const std::optional<float> scale = reading.intensity_scale) {
      for (float& value : intensities) value = with_quiet_nan(value * *scale);
    }
    if (reading.intensity_tanh) {
      for (float& value : intensities) value = portable_tanh(value);
    }
    for (std::size_t at = 0; at < intensities.size(); ++at) first[at * width] = intensities[at];
  }
}

}  // namespace tensorprep
