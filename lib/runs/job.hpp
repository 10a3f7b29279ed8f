#pragma once

// A job joins a table of settings, a source and a recipe, for a run from files to files.

#include "lib/engine/pipeline.hpp"
#include "lib/recipes/setting.hpp"
#include "lib/sinks/file_sink.hpp"
#include "lib/sources/file_listing.hpp"

namespace tensorprep {

class TargetRows;

/// What a run works on.
struct Work {
  std::shared_ptr<Listing> listing;
  std::shared_ptr<const Recipe> recipe;
  std::optional<Shape> padded_shape;  ///< For `Planning`.
  JsonObject derived_settings;        ///< What else shapes the outputs, and so is recorded with the settings.
  std::shared_ptr<TargetRows>
      targets;  ///< If this is set, the recipe only finds the rows, which this then draws.
};

/// What a recipe for tensors in memory needs to know beside the settings.
struct BatchUse {
  bool stacks = true;  ///< Otherwise it is for a single input.
  /// A loader's own, which replace the settings'.
  std::optional<std::pair<std::int64_t, std::int64_t>> seed_and_epoch;
};

class Job {
 public:
  virtual ~Job() = default;

  virtual SettingsTable& table() = 0;

  /// What one sample is called, such as "image".
  [[nodiscard]] virtual std::string_view noun() const = 0;

  /// Whether any of its settings give PNG files.
  [[nodiscard]] virtual bool writes_png() const { return true; }

  /// The calls from here on need settled settings.
  [[nodiscard]] virtual OutputDefaults output_defaults() const = 0;

  /// Beside the table's own: the settings that these inputs or this destination leave without effect. It is
  /// asked after `prepare`.
  [[nodiscard]] virtual std::vector<IdleSettings> idle_settings(const Destination& /*destination*/) const {
    return {};
  }

  /// The file or folder that a setting names in place of the inputs, if one does.
  [[nodiscard]] virtual std::optional<std::string> own_input() const { return std::nullopt; }

  /// The samples of that input. It is safe on any thread.
  [[nodiscard]] virtual std::shared_ptr<Listing> list_own_input(const InputOptions& /*options*/) const {
    return nullptr;
  }

  /// Settles the defaults that depend on what an input holds, for a printed config. `prepare` does that too.
  virtual void take_defaults_from(const std::string& /*input*/) {}

  /// Finds the inputs, and makes the recipe that suits them and the destination.
  virtual Work prepare(const OutputOptions& options, const Destination& destination, Pipeline& pipeline) = 0;

  /// These two serve calls that give tensors in memory, from any thread. A job whose recipe depends on its
  /// inputs gives null here, and is prepared for each call.
  [[nodiscard]] virtual std::shared_ptr<const Recipe> batch_recipe(const BatchUse& /*use*/) const {
    return nullptr;
  }
  [[nodiscard]] virtual FileRules file_rules() const { return {}; }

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
