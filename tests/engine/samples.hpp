#pragma once

// Samples for the engine's tests, and what each of them should give.

#include "lib/codecs/image/image_file.hpp"
#include "tensorprep/engine.hpp"
#include "tests/support/random.hpp"

namespace tensorprep::test {

using Values = std::vector<std::uint8_t>;

/// A binary PPM file of noise.
std::string random_ppm(Random& random, Size size);

/// Unlike one of `memory_part`, this sample owns its bytes.
Sample sample_of(std::string key, std::string file, std::vector<Region> regions = {});

/// `count` pictures of different sizes, whose keys are their numbers.
std::vector<Sample> numbered_pictures(int count);

/// As the library of the file's format decodes it, which for a JPEG is libjpeg.
Picture picture_of(const Sample& sample, const ImageSettings& settings);

/// The rows of these samples, by plain loops that crop, resize and flip one after the other.
Values plain_rows(std::span<const Sample> samples, const ImageSettings& settings);

/// From whichever memory it lies in.
Values values_of(const Tensor& tensor);

/// Pulls every batch.
std::vector<Batch> batches_of(Engine& engine);

/// The first tensors of all batches, one after the other.
Values joined_rows(std::span<const Batch> batches);

}  // namespace tensorprep::test
