#pragma once

// The image processors of transformers 5.17 that can be reproduced. A class's code decides what its keys
// mean, so only a class whose code has been read gets a row.

#include "lib/common/named.hpp"
#include "lib/recipes/model/processor_steps.hpp"

namespace tensorprep {

/// The backends that a class has. The first is the one that `AutoImageProcessor` picks.
enum class Backends { torchvision_and_pillow, pillow_and_torchvision, torchvision, pillow };

struct ProcessorClass {
  std::string_view description;
  /// The `model_type`s that mean this class where a file names none, with spaces between.
  std::string_view model_types;
  std::vector<std::string_view> defaults;  ///< Members of a JSON object.
  steps::Steps steps;
  Backends backends = Backends::torchvision_and_pillow;

  /// The same row, for other models.
  [[nodiscard]] ProcessorClass of(std::string_view types) const {
    return {description, types, defaults, steps, backends};
  }
};

/// Named without their ending, ImageProcessor.
const Names<ProcessorClass>& processor_classes();

/// What transformers' base classes do. It serves to suggest settings for a class that has no row.
const ProcessorClass& base_processor_class();

/// The keys that the processor of a whole model passes to its image processor, which replace the file's.
/// `whole` has that processor's own keys.
std::string keys_passed_by(std::string_view processor_class, const nlohmann::json& whole);

}  // namespace tensorprep
