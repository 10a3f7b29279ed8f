#pragma once

// A job joins a table of settings, a source and a recipe, for a run from files to files.

#include "lib/engine/pipeline.hpp"
#include "lib/recipes/setting.hpp"
#include "lib/sinks/file_sink.hpp"

namespace tensorprep {

/// What a run works on.
struct Work {
  std::shared_ptr<Listing> listing;
  std::shared_ptr<const Recipe> recipe;
  std::optional<Shape> padded_shape;  ///< For `Planning`.
  JsonObject derived_settings;        ///< What else shapes the outputs, and so is recorded with the settings.
};

class Job {
 public:
  virtual ~Job() = default;

  virtual SettingsTable& table() = 0;

  /// What one sample is called, such as "image".
  [[nodiscard]] virtual std::string_view noun() const = 0;

  /// The calls from here on need settled settings.
  [[nodiscard]] virtual OutputDefaults output_defaults() const = 0;

  /// Beside the table's own: the settings that these inputs or this destination leave without effect. It is
  /// asked after `prepare`.
  [[nodiscard]] virtual std::vector<IdleSettings> idle_settings(const Destination& /*destination*/) const {
    return {};
  }

  /// Finds the inputs, and makes the recipe that suits them and the destination.
  virtual Work prepare(const OutputOptions& options, const Destination& destination, Pipeline& pipeline) = 0;

  /// A folder, a stack or archives, as the destination says.
  virtual std::unique_ptr<FileSink> make_sink(const SinkContext& context, Pipeline& pipeline);

  /// As `SinkContext::was_corrected`.
  [[nodiscard]] virtual bool was_corrected(const Item& /*item*/, int /*revision*/,
                                           std::string_view /*record*/) const {
    return false;
  }
};

std::unique_ptr<Job> make_letterbox_job();
std::unique_ptr<Job> make_normalize_job();
std::unique_ptr<Job> make_voxelize_job();
std::unique_ptr<Job> make_masks_job();

inline OutputPlace place_of(const Destination& destination) {
  return {destination.path, destination.is_folder, destination.is_archive,
          [destination] { return earlier_outputs(destination); }};
}

}  // namespace tensorprep
