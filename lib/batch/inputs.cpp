#include "lib/batch/inputs.hpp"

#include <dirent.h>
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "lib/batch/ledger_files.hpp"
#include "lib/io/file/descriptor.hpp"
#include "lib/io/file/read_file.hpp"
#include "lib/io/text/text.hpp"

namespace tensorprep {
namespace {

namespace fs = std::filesystem;

using Identity = decltype(FileStatus::identity);

/// The files that the destination's records call results.
std::set<Identity> earlier_outputs(const Destination& destination) {
  std::set<Identity> files;
  const std::string folder = destination.path.substr(0, destination.path.rfind('/') + 1);
  const auto add = [&](const std::string& path) {
    if (const std::optional<FileStatus> status = status_of(folder + path)) files.insert(status->identity);
  };
  std::vector<LedgerFile> ledgers;
  if (destination.is_folder) {
    const Descriptor lock = lock_folder_to_read(folder);
    ledgers = list_ledger_files(folder);
    if (!ledgers.empty()) add(kLegendName);
  } else if (status_of(destination.path + ".jsonl")) {
    ledgers.push_back({"", "", 0, false, {}, MappedFile(destination.path + ".jsonl")});
  }
  for (const LedgerFile& ledger : ledgers) {
    ledger.for_each_line([&](std::string_view line) {
      const RecordSummary record = LedgerLine(line).summary().value_or(RecordSummary{});
      for (const std::string& path : record.held_paths()) add(path);
    });
  }
  return files;
}

class InputFinder {
 public:
  InputFinder(const RunOptions& options, std::span<const std::string_view> extensions,
              const Destination& destination)
      : options_(options), extensions_(extensions), destination_(destination) {
    const std::string& path = destination.path;
    const std::optional<FileStatus> folder = status_of(path.substr(0, path.rfind('/') + 1) + '.');
    if (folder) output_folder_ = folder->identity;
  }

  void add(std::string path, bool may_be_folder) {
    const std::optional<FileStatus> status = may_be_folder ? status_of(path) : std::nullopt;
    if (!status || !status->is_folder) {
      items_.push_back({.input = std::move(path), .fault = may_be_folder && !status ? last_error() : ""});
      loose_.push_back(items_.size() - 1);
      return;
    }
    const std::string folder = path.ends_with('/') ? path : path + '/';
    const std::size_t first = items_.size();
    above_ = {status->identity};
    walk(folder);
    if (items_.size() == first) {
      items_.push_back(
          {.input = path, .fault = fmt::format("it holds no {} files", fmt::join(extensions_, " "))});
    }
    for (std::size_t index = first; index < items_.size(); ++index) {
      if (!items_[index].fault.empty()) continue;
      if (options_.root) loose_.push_back(index);
      set_name(items_[index], std::string_view(items_[index].input).substr(folder.size()));
    }
  }

  void add_list(const std::string& path) {
    const Bytes file = explained(path, [&] { return read_file_or_stdin(path); });
    std::string_view text = explained(path, [&] { return without_bom(file.text()); });
    require<UsageError>(options_.null_separated || text.find('\0') == std::string_view::npos,
                        "{} has NUL characters; if they separate its names, give --null", path);
    if (!options_.null_separated) explained(path, [&] { check_line_ends(text); });
    while (!text.empty()) {
      std::string_view name = take_until(text, options_.null_separated ? '\0' : '\n');
      if (!options_.null_separated && name.ends_with('\r')) name.remove_suffix(1);
      // Editors leave spaces around a name, but a file may have them too.
      if (!options_.null_separated && name != trimmed(name) && !status_of(std::string(name)))
        name = trimmed(name);
      if (!name.empty()) add(std::string(name), !is_wanted(name));
    }
  }

  /// Names files and list entries by their path below the root.
  std::vector<Item> finish() && {
    require(!items_.empty(), "{}: it names no inputs", options_.list.value_or(""));
    if (!destination_.is_folder || loose_.empty()) return std::move(items_);
    const fs::path here = fs::current_path();
    const auto absolute = [&](const std::string& path) { return (here / path).lexically_normal().string(); };
    for (const std::size_t index : loose_) items_[index].name = absolute(items_[index].input);
    const std::string root = options_.root
                                 ? absolute(*options_.root + (options_.root->ends_with('/') ? "" : "/"))
                                 : common_folder();
    for (const std::size_t index : loose_) {
      Item& item = items_[index];
      require<UsageError>(item.name.starts_with(root), "{} is not below --root {}", item.input,
                          options_.root.value_or(root));
      set_name(item, item.name.substr(root.size()));
    }
    return std::move(items_);
  }

 private:
  [[nodiscard]] bool is_wanted(std::string_view name) const {
    return std::find(extensions_.begin(), extensions_.end(), lower_case(extension_of(name))) !=
           extensions_.end();
  }

  void set_name(Item& item, std::string_view relative) const {
    item.name = std::string(options_.keep_extension ? relative : without_extension(relative));
  }

  [[nodiscard]] std::string common_folder() const {
    std::string_view common = items_[loose_.front()].name;
    for (const std::size_t index : loose_) {
      const std::string& path = items_[index].name;
      common = {common.begin(), std::mismatch(common.begin(), common.end(), path.begin(), path.end()).first};
    }
    return std::string(common.substr(0, common.rfind('/') + 1));
  }

  /// Follows links, but not back to a folder above, nor to the output.
  void walk(const std::string& folder) {  // NOLINT(misc-no-recursion)
    if (above_.back() == output_folder_) earlier_outputs_ = earlier_outputs(destination_);
    // A folder sorts with its slash, which makes the order that of whole paths.
    std::vector<std::pair<std::string, std::optional<Identity>>> entries;
    for (std::unique_ptr<DIR, int (*)(DIR*)> listing(::opendir(folder.c_str()), ::closedir);
         listing != nullptr;) {
      errno = 0;
      const dirent* entry = ::readdir(listing.get());
      if (entry == nullptr) break;
      const std::string name = entry->d_name;
      if (name.starts_with('.')) continue;
      const bool is_plain = entry->d_type == DT_REG && earlier_outputs_.empty();
      const FileStatus status = is_plain ? FileStatus{} : status_of(folder + name).value_or(FileStatus{});
      const bool is_output = (destination_.is_folder && status.identity == output_folder_) ||
                             earlier_outputs_.contains(status.identity);
      if (is_output || std::find(above_.begin(), above_.end(), status.identity) != above_.end()) continue;
      if (status.is_folder) entries.emplace_back(name + '/', status.identity);
      if (!status.is_folder && is_wanted(name)) entries.emplace_back(name, std::nullopt);
    }
    if (errno != 0) items_.push_back({.input = folder, .fault = last_error()});
    std::sort(entries.begin(), entries.end());
    for (const auto& [name, subfolder] : entries) {
      if (!subfolder) {
        items_.push_back({.input = folder + name});
        continue;
      }
      above_.push_back(*subfolder);
      walk(folder + name);
      above_.pop_back();
    }
  }

  const RunOptions& options_;
  std::span<const std::string_view> extensions_;
  const Destination& destination_;
  std::optional<Identity> output_folder_;
  std::set<Identity> earlier_outputs_;
  std::vector<Identity> above_;
  std::vector<Item> items_;
  std::vector<std::size_t> loose_;
};

}  // namespace

std::vector<Item> find_inputs(const RunOptions& options, std::span<const std::string_view> extensions,
                              const Destination& destination) {
  InputFinder finder(options, extensions, destination);
  for (const std::string& input : options.inputs) finder.add(input, true);
  if (options.list) finder.add_list(*options.list);
  return std::move(finder).finish();
}

}  // namespace tensorprep
