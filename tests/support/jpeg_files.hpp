#pragma once

#include <optional>

#include "kernels/jpeg/plan.hpp"
#include "lib/common/bytes.hpp"
#include "tensorprep/rect.hpp"
#include "tests/support/random.hpp"

namespace tensorprep::test {

/// A picture of random size and kind, encoded by libjpeg with random settings that our decoders take.
std::string random_jpeg(Random& random);

/// The same in progressive scans: libjpeg's default ones, or those of a random legal script.
std::string random_progressive_jpeg(Random& random);

/// A sequential one of about a megapixel, with a white margin at its top.
std::string random_large_jpeg(Random& random);

/// The GPU's arithmetic, one piece after another: packed grey or RGB, or none if it declines.
std::optional<std::vector<std::uint8_t>> decode_plainly(const JpegPlan& plan, const Rect& wanted);

}  // namespace tensorprep::test
