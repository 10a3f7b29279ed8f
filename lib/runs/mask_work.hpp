#pragma once

// From settings and label files to samples and their classes, for a run and for a loader.

#include "lib/recipes/mask/mask_table.hpp"
#include "lib/recipes/mask/object_picker.hpp"
#include "lib/sources/annotation_listing.hpp"

namespace tensorprep {

struct MaskWork {
  std::shared_ptr<AnnotationListing> listing;
  ObjectPicker picker;
};

/// The survey that these settings ask for.
SurveyOptions survey_options_of(const MaskSettings& settings, std::uint64_t memory);

/// Lists the labels, and then settles what depends on their format in `table`. @throws SettingError
MaskWork prepare_masks(MaskTable& table, const InputOptions& inputs, AnnotationOptions options,
                       const OutputPlace& output);

}  // namespace tensorprep
