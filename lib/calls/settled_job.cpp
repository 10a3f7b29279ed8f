#include "lib/calls/settled_job.hpp"

#include "lib/recipes/image/image_table.hpp"
#include "lib/runs/config_file.hpp"

namespace tensorprep {

std::unique_ptr<Job> job_named(std::string_view name) {
  const Names<std::unique_ptr<Job> (*)()> makers{{"letterbox", make_letterbox_job},
                                                 {"normalize", make_normalize_job},
                                                 {"voxelize", make_voxelize_job},
                                                 {"masks", make_masks_job}};
  return explained<SettingError>("job", [&] { return value_named(makers, name); })();
}

SettledJob::SettledJob(JobRequest job_request)
    : request(std::move(job_request)), job(job_named(request.name)) {
  SettingsTable& table = job->table();
  const std::string config = request.config.value_or("");
  const SettingTexts stored = request.config ? read_config_file(config) : SettingTexts();
  for (const auto& [name, value] : stored) {
    require<SettingError>(find_setting(table.groups, name) != nullptr, "{}: '{}' is not a setting of {}",
                          config, name, request.name);
  }
  auto* const images = dynamic_cast<ImageTable*>(&table);
  if (images != nullptr) images->processor_overrides = request.processor_overrides;
  apply_over_config(table.groups, request.settings, stored, config);
  if (request.boxes_are_given) {
    if (images == nullptr) fail<SettingError>("only letterbox and normalize take boxes with their inputs");
    images->settings.boxes = "";
    images->settings.boxes_are_given = true;
  }
  for (const auto& [name, value] : request.settings) table.chosen.insert(name);
  blamed_as<SettingError>([&] { table.settle(); });
  remarks = table.warnings;
  std::ranges::move(idle_hints(table, table.idle_settings()), std::back_inserter(remarks));
  if (request.config) table.side_inputs.push_back(config);
  for (const std::string& path : table.side_inputs) files_.emplace_back(path, status_of(path));
}

bool SettledJob::is_current() const {
  return std::ranges::all_of(files_, [](const auto& file) { return status_of(file.first) == file.second; });
}

std::shared_ptr<const Recipe> SettledJob::recipe(bool stacks) const {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<const Recipe>& kept = recipes_[stacks ? 1 : 0];
  if (!kept) kept = job->batch_recipe({stacks});
  return kept;
}

const ImageRecipeSettings* SettledJob::image_settings() const {
  const auto* const images = dynamic_cast<const ImageTable*>(&job->table());
  return images == nullptr ? nullptr : &images->settings;
}

Json SettledJob::recorded_settings() const {
  JsonObject recorded;
  for (const auto& [name, value] : tensorprep::recorded_settings(job->table().groups))
    recorded.add(name, value);
  return recorded.json();
}

}  // namespace tensorprep
