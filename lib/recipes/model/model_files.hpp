#pragma once

// Finds the files that say how a model's pictures are prepared.

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace tensorprep {

struct ModelFiles {
  nlohmann::json config = nlohmann::json::object();  ///< The image processor's keys, or timm's.
  nlohmann::json model =
      nlohmann::json::object();  ///< The model's own config.json, if it is needed and there.
  std::string processor_class;   ///< Of the whole model, such as InternVLProcessor.
  nlohmann::json whole = nlohmann::json::object();      ///< That processor's own keys.
  nlohmann::json overrides = nlohmann::json::object();  ///< The caller's keys, which replace all others.
  bool is_timm = false;
  std::string path;                ///< Of the file that `config` comes from.
  std::vector<std::string> paths;  ///< Of all that were read.
};

/// `model` is a folder, one of its files, or a name in the local Hugging Face cache.
/// @throws Error naming the file that is missing or cannot be read.
ModelFiles find_model_files(const std::string& model);

/// Reads one processor's file, and none beside it.
ModelFiles read_processor_file(const std::string& path);

/// Empty if the key is absent or null. @throws Error if its value is not text.
std::string text_in(const nlohmann::json& config, const std::string& key);

}  // namespace tensorprep
