#pragma once

#include <mutex>

#include "lib/recipes/image/recipe_settings.hpp"
#include "lib/runs/job.hpp"

namespace tensorprep {

/// What a caller says of a job.
struct JobRequest {
  std::string name;
  SettingTexts settings;
  std::optional<std::string> config;       ///< A file of settings, which `settings` override.
  bool boxes_are_given = false;            ///< With each picture, in place of the setting's file.
  std::string processor_overrides = "{}";  ///< As in `ImageTable`.
};

/// The job of this name, with its default settings. @throws SettingError
std::unique_ptr<Job> job_named(std::string_view name);

/// A job whose settings are final. Any number of calls may share it, from any thread.
class SettledJob {
 public:
  /// @throws SettingError
  explicit SettledJob(JobRequest job_request);

  /// Whether the files that its settings were read from are still as they were.
  [[nodiscard]] bool is_current() const;

  /// As `Job::batch_recipe`, but each is made only once.
  [[nodiscard]] std::shared_ptr<const Recipe> recipe(bool stacks) const;

  /// Null unless it is a job for images.
  [[nodiscard]] const ImageRecipeSettings* image_settings() const;

  /// What a manifest would record of the settings, as a JSON object.
  [[nodiscard]] Json recorded_settings() const;

  JobRequest request;
  std::unique_ptr<Job> job;
  Warnings remarks;  ///< About the settings.

 private:
  std::vector<std::pair<std::string, std::optional<FileStatus>>> files_;
  mutable std::mutex mutex_;
  mutable std::array<std::shared_ptr<const Recipe>, 2> recipes_;
};

}  // namespace tensorprep
