#include "lib/runs/mask_work.hpp"

#include "lib/recipes/mask/class_values.hpp"

namespace tensorprep {

SurveyOptions survey_options_of(const MaskSettings& settings, std::uint64_t memory) {
  return {.format = settings.format,
          .dataset = settings.annotations,
          .panoptic_folder = settings.panoptic_folder,
          .max_pixels = settings.max_pixels,
          .memory = memory,
          .is_read_in_order = !settings.boxes,
          .counts_objects = settings.mode == MaskMode::targets};
}

MaskWork prepare_masks(MaskTable& table, const InputOptions& inputs, AnnotationOptions options,
                       const OutputPlace& output) {
  MaskSettings& settings = table.settings;
  const bool has_pictures = options.pictures.has_value();
  const auto listing = std::make_shared<AnnotationListing>(inputs, std::move(options), output);
  const LabelSurvey& survey = listing->survey();
  // If no file can be read, their faults say more than a complaint about the settings would.
  const bool knows_format = settings.format || !survey.censuses.empty();
  settings.format = survey.format;
  if (knows_format) {
    require<SettingError>(has_pictures || survey.format != LabelFormat::yolo,
                          "YOLO's labels do not state the sizes of their pictures; give those with `images`");
    require<SettingError>(!settings.is_ultralytics_seg || survey.format == LabelFormat::yolo,
                          "{} needs YOLO's labels, and this is {}", kUltralyticsSegPreset,
                          settings.traits().description);
    std::ranges::move(idle_hints(table, table.idle_for_labels(has_pictures)),
                      std::back_inserter(listing->remarks));
  }
  const std::optional<std::string>& names_file = settings.names ? settings.names : survey.names_file;
  const std::vector<std::string> names = names_file && settings.traits().has_file_for_each_image
                                             ? read_names_file(*names_file)
                                             : std::vector<std::string>();
  const auto classes = std::make_shared<ClassTable>(survey.censuses, settings, names, listing->remarks);
  settings.only_classes = classes->kept_names();  // The manifest spells them as the annotations do.
  return {listing, {settings, classes}};
}

}  // namespace tensorprep
