#pragma once

// The steps that transformers' image processors are made of. Each reads some keys and gives some settings.

#include "lib/recipes/model/translation.hpp"

namespace tensorprep::steps {

using Step = std::function<void(Translation&)>;
using Steps = std::vector<Step>;

/// Gives a setting the value of a pattern, as `Translation::filled` takes it.
Step set(const char* setting, const char* pattern = "true");
/// Adds to the setting `arrays`.
Step arrays(const char* entries);
/// A step that is refused does not stop the later ones, which still say what comes nearest.
Step all(const Steps& steps);
Step when(const char* key, const Steps& then, const Steps& otherwise = {});
Step when_given(const char* key, const Steps& then, const Steps& otherwise = {});
Step by_backend(const Steps& torchvision, const Steps& pillow);
/// Refuses the key unless its value is in this JSON list.
Step only(const char* key, const char* values);
/// For a key that the class accepts and never reads.
Step ignore(const char* key);
/// For a key that the class never reads, though a shared step would.
Step switch_off(const char* key);
/// Gives `key` the value of `older` where the file has that.
Step formerly(const char* key, const char* older);

void filter(Translation& translation);
/// The filter, for a class that resizes after it has converted to floats.
void float_filter(Translation& translation);
/// Any of the forms of `size` that the base classes know.
void usual_size(Translation& translation);
void fixed_size(Translation& translation);
void crop(Translation& translation);

/// Rescales and normalizes, as the backend does in one step.
void values(Translation& translation);
/// The same, for a class that takes the two steps apart under either backend.
void separate_values(Translation& translation);
void blue_first(Translation& translation);

/// Pads at the right and the bottom with zeros, to `pad_size` or else to the batch's largest picture.
void pad(Translation& translation);
/// Pads with the levels of `image_mean`.
void pad_with_mean(Translation& translation);

}  // namespace tensorprep::steps
