#include "lib/recipes/model/openpcdet_files.hpp"

#include <filesystem>

#include "lib/files/read_file.hpp"
#include "lib/text/text.hpp"
#include "lib/text/yaml_document.hpp"

namespace tensorprep {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

/// A file may name several bases, and so a few files could stand for any number of readings.
constexpr std::size_t kMaxFiles = 16;

/// OpenPCDet opens a base from its `tools` folder. That lies above a model's file, or beside the `output`
/// folder that training copies the file into.
std::string find_base(const std::string& base, const std::string& named_in) {
  std::error_code failed;
  for (fs::path folder = fs::weakly_canonical(named_in, failed); folder.has_relative_path();) {
    folder = folder.parent_path();
    for (const fs::path& place : {folder / base, folder / "tools" / base}) {
      if (fs::is_regular_file(place, failed)) return place;
    }
  }
  require(fs::is_regular_file(base, failed),
          "its _BASE_CONFIG_, {}, is in no folder above it, nor in the working folder", printable(base));
  return base;
}

// NOLINTBEGIN(misc-no-recursion): the limits on nesting and on files bound it.
class ConfigReader {
 public:
  explicit ConfigReader(std::vector<std::string>& paths) : paths_(paths) {}

  json read(const std::string& path) try {
    const FileIdentity identity = status_of(path).value_or(FileStatus{}).identity;
    require(std::ranges::count(being_read_, identity) == 0, "it is its own _BASE_CONFIG_");
    require(++files_ <= kMaxFiles, "a model may have at most {} files", kMaxFiles);
    const json document = parse_yaml_document(read_file(path, kMaxYamlBytes).text());
    require(document.is_object(), "it is not an OpenPCDet config");
    paths_.push_back(path);
    being_read_.push_back(identity);
    json config = json::object();
    merge(config, document, path);
    being_read_.pop_back();
    return config;
  } catch (const InputError& error) {
    fail("{}: {}", path, error.what());
  }

 private:
  /// Mappings are merged key by key. Any other value, even a list of steps, replaces the base's whole.
  void merge(json& config, const json& changes, const std::string& path) {
    if (const auto base = changes.find("_BASE_CONFIG_"); base != changes.end()) {
      require(base->is_string(), "its _BASE_CONFIG_ is not a path");
      config.update(read(find_base(*base, path)));
    }
    for (const auto& [key, value] : changes.items()) {
      json& target = config[key];
      if (!value.is_object()) {
        target = value;
        continue;
      }
      if (!target.is_object()) target = json::object();
      merge(target, value, path);
    }
  }

  std::vector<std::string>& paths_;
  std::vector<FileIdentity> being_read_;
  std::size_t files_ = 0;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

json read_openpcdet_config(const std::string& path, std::vector<std::string>& paths) {
  return ConfigReader(paths).read(path);
}

}  // namespace tensorprep
