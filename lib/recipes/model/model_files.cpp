#include "lib/recipes/model/model_files.hpp"

#include <cstdlib>
#include <filesystem>

#include "lib/files/read_file.hpp"
#include "lib/text/json_document.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

using nlohmann::json;
using std::filesystem::path;

constexpr const char* kWholeProcessor = "processor_config.json";
constexpr const char* kImageProcessor = "preprocessor_config.json";
constexpr const char* kModel = "config.json";

json read_object(const path& file, ModelFiles& files) {
  // A tokenizer's config, the largest of these files, has a few megabytes. This refuses a model's weights
  // quickly.
  constexpr std::uint64_t kMaxConfigBytes = 64 << 20;
  return explained(files.paths.emplace_back(file), [&] {
    json document = parse_json_document(read_file(file, kMaxConfigBytes).text());
    require(document.is_object(), "it is not a JSON object");
    return document;
  });
}

json read_if_there(const path& file, ModelFiles& files) {
  return status_of(file) ? read_object(file, files) : json::object();
}

/// The first of these variables that is set decides, as it does for huggingface_hub.
path hub_cache() {
  for (const auto& [variable, below] : {std::pair("HF_HUB_CACHE", ""),
                                        {"HUGGINGFACE_HUB_CACHE", ""},
                                        {"HF_HOME", "hub"},
                                        {"XDG_CACHE_HOME", "huggingface/hub"},
                                        {"HOME", ".cache/huggingface/hub"}}) {
    const char* const value = std::getenv(variable);  // NOLINT(concurrency-mt-unsafe): nothing here sets any.
    if (value != nullptr && *value != 0) return path(value) / below;
  }
  return {};
}

path cached_model(const std::string& name) {
  std::string folder = "models";
  for (const std::string_view part : split(name, '/')) folder.append("--").append(part);
  const path model = hub_cache() / folder;
  const path reference = model / "refs/main";
  require(status_of(reference).has_value(),
          "{}: there is no such file or folder, and no such model in the Hugging Face cache at {}; "
          "tensorprep never downloads one, but after 'pip install huggingface_hub', 'hf download {}' does",
          name, hub_cache().string(), name);
  return explained(reference.string(),
                   [&] { return model / "snapshots" / trimmed(read_file(reference, 1024).text()); });
}

/// Takes a file's keys if they are an image processor's or timm's.
void take_config(const path& file, const json& document, ModelFiles& files) {
  const bool is_whole = document.contains("image_processor");
  files.is_timm = document.contains("pretrained_cfg") ||
                  (document.contains("architecture") && document.contains("input_size"));
  const bool describes_pictures =
      document.contains("size") || document.contains("image_mean") ||
      document.contains("feature_extractor_type") ||
      (document.contains("image_processor_type") && !document.contains("model_type"));
  if (!is_whole && !files.is_timm && !describes_pictures &&
      (file.filename() == kModel || file.filename() == kWholeProcessor))
    return;
  files.path = file;
  files.config = document.value(is_whole ? "image_processor" : "pretrained_cfg", document);
  require(files.config.is_object(), "{}: its {} is not a JSON object", files.path,
          is_whole ? "image_processor" : "pretrained_cfg");
}

void take_processor_class(const path& file, const json& document, ModelFiles& files) {
  if (files.processor_class.empty())
    files.processor_class = explained(file.string(), [&] { return text_in(document, "processor_class"); });
}

}  // namespace

ModelFiles find_model_files(const std::string& model) {
  const path given = status_of(model) ? path(model) : cached_model(model);
  const path folder = is_folder(given) ? given : given.parent_path();
  std::vector<path> candidates{folder / kWholeProcessor, folder / kImageProcessor, folder / kModel};
  if (!is_folder(given)) candidates.insert(candidates.begin(), given);
  ModelFiles files;
  for (const path& file : candidates) {
    if (!files.path.empty() || !status_of(file)) continue;
    const json document = read_object(file, files);
    take_processor_class(file, document, files);
    take_config(file, document, files);
  }
  require(!files.path.empty(), "{}: there is no {}, no {} with an image_processor, and no {} of timm's",
          folder.empty() ? model : folder.string(), kImageProcessor, kWholeProcessor, kModel);
  if (files.is_timm) return files;
  take_processor_class(files.path, files.config, files);
  files.whole = read_if_there(folder / kWholeProcessor, files);
  take_processor_class(folder / kWholeProcessor, files.whole, files);
  if (const path tokenizer = folder / "tokenizer_config.json"; files.processor_class.empty())
    take_processor_class(tokenizer, read_if_there(tokenizer, files), files);
  if (!files.config.contains("image_processor_type") && !files.config.contains("feature_extractor_type"))
    files.model = read_if_there(folder / kModel, files);
  return files;
}

ModelFiles read_processor_file(const std::string& path) {
  ModelFiles files{.path = path};
  const json document = read_object(path, files);
  files.config = document.value("image_processor", document);
  require(files.config.is_object(), "{}: it is not a JSON object", path);
  return files;
}

std::string text_in(const json& config, const std::string& key) {
  const json value = config.value(key, json());
  require(value.is_null() || value.is_string(), "its {} is {}, not text", key, excerpt(value.dump()));
  return value.is_null() ? "" : value.get<std::string>();
}

}  // namespace tensorprep
