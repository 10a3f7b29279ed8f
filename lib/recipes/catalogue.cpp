#include "lib/recipes/catalogue.hpp"

#include "lib/recipes/image/filters.hpp"
#include "lib/recipes/image/image_table.hpp"
#include "lib/recipes/image/presets.hpp"
#include "lib/recipes/mask/mask_table.hpp"
#include "lib/recipes/model/hugging_face.hpp"
#include "lib/recipes/voxel/presets.hpp"
#include "lib/recipes/voxel/voxel_table.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

template <class Table, auto... kArguments>
Json defaults_of() {
  const Table table(kArguments...);
  JsonObject defaults;
  for (const SettingGroup& group : table.groups) {
    for (const Setting& setting : group.settings) {
      const std::optional<Json> recorded = setting.get ? setting.get() : std::nullopt;
      if (const std::optional<Json>& value = recorded ? recorded : setting.unrecorded_default)
        defaults.add(setting.name, *value);
    }
  }
  return defaults.json();
}

void fill(SettingsTable& table, const SettingTexts& values) {
  for (const auto& [name, value] : values)
    require<SettingError>(find_setting(table.groups, name) != nullptr, "'{}' is not a setting of this job",
                          name);
  apply_settings(table.groups, values);
  blamed_as<SettingError>([&] { table.settle(); });
}

template <Framing kFraming>
std::shared_ptr<const Recipe> image_recipe(const SettingTexts& values) {
  ImageTable table(kFraming);
  fill(table, values);
  table.check_conversion();
  require<SettingError>(!table.settings.boxes,
                        "`boxes` pairs boxes with files; give each sample its regions");
  const std::shared_ptr<Recipe> recipe = make_image_recipe(table.settings);
  for (const std::string_view text : warning_texts(table.warnings)) recipe->warnings.emplace_back(text);
  return recipe;
}

std::shared_ptr<const Recipe> voxel_recipe(const SettingTexts& values) {
  VoxelTable table;
  fill(table, values);
  require<SettingError>(
      !table.settings.filters_points() && !table.settings.labelling.files,
      "`kitti-calib`, `labels`, `sweeps` and `nuscenes` pair clouds with other files, and a "
      "sample has only its own");
  return make_voxel_recipe(for_shared_rows(table.settings));
}

std::shared_ptr<const Recipe> no_mask_recipe(const SettingTexts& /*values*/) {
  fail<SettingError>("masks has no recipe apart from its annotation files, which decide the class values");
}

struct JobEntry {
  Json (*defaults)();
  std::shared_ptr<const Recipe> (*recipe)(const SettingTexts&);
};

const Names<JobEntry>& jobs() {
  static const Names<JobEntry> all{
      {"letterbox", {defaults_of<ImageTable, Framing::letterbox>, image_recipe<Framing::letterbox>}},
      {"normalize", {defaults_of<ImageTable, Framing::normalize>, image_recipe<Framing::normalize>}},
      {"voxelize", {defaults_of<VoxelTable>, voxel_recipe}},
      {"masks", {defaults_of<MaskTable>, no_mask_recipe}}};
  return all;
}

KnownRecipe known_class(std::string_view name, const ProcessorClass& processor) {
  const SettingTexts settings = default_settings_of(processor);
  const bool resizes_floats = settings.contains("filter") &&
                              traits_of(value_named(filter_names(), settings.at("filter"))).resizes_floats;
  const Names<Backends> backends{{"torchvision or Pillow", Backends::torchvision_and_pillow},
                                 {"Pillow or torchvision", Backends::pillow_and_torchvision},
                                 {"torchvision", Backends::torchvision},
                                 {"Pillow", Backends::pillow}};
  return {fmt::format("{}ImageProcessor", name),
          true,
          settings.contains("framing") ? "letterbox" : "normalize",
          processor.description,
          "transformers 5.17 with " + name_of(backends, processor.backends),
          !resizes_floats,
          split_words(processor.model_types)};
}

}  // namespace

std::vector<KnownRecipe> known_recipes() {
  std::vector<KnownRecipe> recipes;
  for (const auto& [command, framing] :
       {std::pair("letterbox", Framing::letterbox), {"normalize", Framing::normalize}}) {
    for (const auto& [name, preset] : presets_of(framing)) {
      recipes.push_back({std::string(name), false, command, preset.description, std::string(preset.reference),
                         !traits_of(preset.settings.filter).resizes_floats});
    }
  }
  for (const auto& [name, preset] : voxel_presets())
    recipes.push_back(
        {std::string(name), false, "voxelize", preset.description, std::string(preset.reference)});
  recipes.push_back({std::string(kUltralyticsSegPreset), false, "masks",
                     "YOLO-seg's quarter-size instance masks", "Ultralytics' validation data set"});
  const auto first_class = std::ssize(recipes);
  for (const auto& [name, processor] : processor_classes()) recipes.push_back(known_class(name, processor));
  std::ranges::sort(recipes.begin() + first_class, recipes.end(), {},
                    [](const KnownRecipe& recipe) { return lower_case(recipe.name); });
  return recipes;
}

void point_to_job_of_preset(std::string_view name) {
  for (const KnownRecipe& recipe : known_recipes()) {
    require(recipe.name != name || !recipe.is_class,
            "{} is a class of processors: give a model that uses it to `model`", name);
    require(recipe.name != name, "{0} is a preset of {1}: use tensorprep {1}", name, recipe.command);
  }
}

Json default_settings(std::string_view job) {
  const auto found = std::ranges::find(jobs(), job, &Named<JobEntry>::name);
  return found == jobs().end() ? JsonObject().json() : found->value.defaults();
}

std::shared_ptr<const Recipe> make_recipe(std::string_view job, const SettingTexts& settings) {
  return blamed_as<SettingError>([&] { return value_named(jobs(), job); }).recipe(settings);
}

std::shared_ptr<const Recipe> make_recipe(const ImageSettings& settings) {
  return make_image_recipe({.image = settings});
}

}  // namespace tensorprep
