#include "lib/runs/mask_work.hpp"

#include "lib/codecs/labels/class_names.hpp"
#include "lib/recipes/mask/class_values.hpp"

namespace tensorprep {
namespace {

std::vector<std::string> class_names(const MaskSettings& settings, const LabelSurvey& survey) {
  if (!settings.traits().has_file_for_each_image) return {};
  if (settings.names) return read_names_file(*settings.names);
  std::vector<std::string> names;
  for (const auto& [file, text] : survey.names_files) {
    const std::vector<std::string> own =
        explained<SettingError>(file, [&lines = text] { return read_name_lines(lines); });
    require<SettingError>(names.empty() || own == names,
                          "{} and {} name different classes; `names` chooses the ones that hold",
                          survey.names_files.begin()->first, file);
    names = own;
  }
  return names;
}

}  // namespace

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
  const std::vector<std::string> names = class_names(settings, survey);
  const auto classes = std::make_shared<ClassTable>(survey.censuses, settings, names, listing->remarks);
  settings.only_classes = classes->kept_names();  // The manifest spells them as the annotations do.
  return {listing, {settings, classes}};
}

}  // namespace tensorprep
