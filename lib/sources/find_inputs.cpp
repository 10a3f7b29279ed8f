#include "lib/sources/find_inputs.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <map>
#include <set>

#include "lib/common/parallel.hpp"
#include "lib/files/descriptor.hpp"
#include "lib/files/input_stream.hpp"
#include "lib/files/paths.hpp"
#include "lib/files/read_file.hpp"
#include "lib/files/walk_folder.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

namespace fs = std::filesystem;

constexpr auto kArchives = std::to_array<std::string_view>(
    {".zip", ".tar", ".tgz", ".7z", ".rar", ".parquet", ".arrow", ".feather", ".h5", ".hdf5", ".tfrecord"});
constexpr std::array<std::string_view, 4> kCompressions{".gz", ".bz2", ".xz", ".zst"};

/// Downloads often lack one, as `a`, `a.jpg?w=300`, `a.jpg.1` and `a.jpg_large` do.
bool has_usable_extension(std::string_view path) {
  const std::string_view extension = extension_of(path);
  return std::ranges::any_of(extension, [](unsigned char letter) { return std::isalpha(letter) != 0; }) &&
         std::ranges::all_of(extension.substr(1),
                             [](unsigned char letter) { return std::isalnum(letter) != 0; });
}

/// A pipe has no size, so none is opened.
FileKind kind_by_content(const std::string& path) {
  constexpr std::uint64_t kSignatureBytes = 512;
  const std::uint64_t size = status_of(path).value_or(FileStatus{}).size;
  std::string start(std::min(size, kSignatureBytes), '\0');
  if (start.empty() ||
      input_fault_of([&] { read_file_range(path, size, 0, std::as_writable_bytes(std::span(start))); }))
    return FileKind::unknown;
  return recognise(start).kind;
}

/// The folder, with its slash, that holds both `folder` and `path`.
std::string_view common_folder(std::string_view folder, std::string_view path) {
  folder = {folder.begin(), std::mismatch(folder.begin(), folder.end(), path.begin(), path.end()).first};
  return folder.substr(0, folder.rfind('/') + 1);
}

class InputFinder {
 public:
  InputFinder(const InputOptions& options, const InputKinds& kinds, const OutputPlace& output,
              Warnings& remarks)
      : options_(options), kinds_(kinds), output_(output), remarks_(remarks) {
    const std::string& path = output.path;
    const std::optional<FileStatus> folder = status_of(path.substr(0, path.rfind('/') + 1) + '.');
    if (folder) output_folder_ = folder->identity;
  }

  void add(std::string path, bool may_be_folder) {
    const std::optional<FileStatus> status = may_be_folder ? status_of(path) : std::nullopt;
    if (!status || !status->is_folder) {
      Item& item = items_.emplace_back(
          Item{.input = std::move(path), .fault = may_be_folder && !status ? last_error() : ""});
      const bool is_archive = is_named_as_archive(item.input);
      if (is_archive && item.fault.empty()) item.holds = Holds::members;
      if (!is_archive && item.fault.empty()) named_.push_back(items_.size() - 1);
      // Like a folder's files, members are named by their own paths.
      if (!is_archive || options_.root) loose_.push_back(items_.size() - 1);
      return;
    }
    const std::string folder = with_slash(path);
    const std::size_t first = items_.size();
    walk(folder, status->identity);
    if (items_.size() == first) {
      items_.push_back(
          {.input = path, .fault = fmt::format("it holds no {} files", fmt::join(kinds_.read, " "))});
    }
    for (std::size_t index = first; index < items_.size(); ++index) {
      if (!items_[index].fault.empty()) continue;
      if (options_.root) loose_.push_back(index);
      set_name(items_[index], std::string_view(items_[index].input).substr(folder.size()));
    }
  }

  void add_standard_input() {
    named_.push_back(items_.size());
    items_.push_back({.input = "-", .name = std::string(kStandardInputStem), .is_standard_input = true});
  }

  void add_list(const std::string& path, std::string_view names) {
    std::string_view text = explained(path, [&] { return without_bom(names); });
    require<SettingError>(options_.null_separated || text.find('\0') == std::string_view::npos,
                          "{} has NUL characters; if they separate its names, give `null`", path);
    if (!options_.null_separated) explained(path, [&] { check_line_ends(text); });
    while (!text.empty()) {
      std::string_view name = take_until(text, options_.null_separated ? '\0' : '\n');
      if (!options_.null_separated && name.ends_with('\r')) name.remove_suffix(1);
      // Editors leave spaces around a name, but a file may have them too.
      if (!options_.null_separated && name != trimmed(name) && !status_of(std::string(name)))
        name = trimmed(name);
      if (!name.empty()) add(std::string(name), !has_extension(name, kinds_.read));
    }
  }

  /// Names files and list entries by their path below the root.
  std::vector<Item> finish() && {
    hint_of_unread_files();
    // Most files are classified by their names alone, so a few are not worth another thread.
    constexpr std::size_t kFilesPerTask = 256;
    for_each_index(kinds_.classify ? (named_.size() + kFilesPerTask - 1) / kFilesPerTask : 0,
                   [&](std::size_t task) {
                     for (std::size_t at = task * kFilesPerTask;
                          at < std::min(named_.size(), (task + 1) * kFilesPerTask); ++at)
                       kinds_.classify(items_[named_[at]]);
                   });
    if (!output_.names_results() || loose_.empty()) return std::move(items_);
    const fs::path here = fs::current_path();
    const auto absolute = [&](const std::string& path) { return (here / path).lexically_normal().string(); };
    for (const std::size_t index : loose_) items_[index].name = absolute(items_[index].input);
    const std::string root = options_.root ? absolute(with_slash(*options_.root)) : folder_of_all_inputs();
    for (const std::size_t index : loose_) {
      Item& item = items_[index];
      require<SettingError>(item.name.starts_with(root), "{} is not below `root` {}", item.input,
                            options_.root.value_or(root));
      set_name(item, item.name.substr(root.size()));
    }
    return std::move(items_);
  }

 private:
  void set_name(Item& item, std::string_view relative) const {
    item.name = std::string(options_.keep_extension ? relative : without_archive_extension(relative));
  }

  /// A missing input counts like any other, so that deleting a file does not rename the other outputs. But
  /// one that is misspelt in a list renames them all, and mending the list renames them again.
  std::string folder_of_all_inputs() {
    std::string_view of_all = items_[loose_.front()].name;
    std::string_view of_existing;
    const Item* missing = nullptr;
    for (const std::size_t index : loose_) {
      const Item& item = items_[index];
      of_all = common_folder(of_all, item.name);
      if (!of_existing.empty() && item.name.starts_with(of_existing)) continue;
      if (status_of(item.input))
        of_existing = common_folder(of_existing.empty() ? item.name : of_existing, item.name);
    }
    for (std::size_t at = 0; at < loose_.size() && missing == nullptr; ++at) {
      if (!items_[loose_[at]].name.starts_with(of_existing)) missing = &items_[loose_[at]];
    }
    if (missing != nullptr) {
      hint(remarks_,
           "{} is missing, yet because of it outputs are named by their paths below {} and not below {}; "
           "`root` fixes the folder, so that mending the list renames nothing",
           missing->input, of_all, of_existing);
    }
    return std::string(of_all);
  }

  /// Leaves out the output folder, and any results that lie among the inputs.
  void walk(const std::string& folder, const FileIdentity& identity) {
    if (identity == output_folder_) earlier_outputs_ = output_.earlier_outputs();
    const auto enters = [&](const FileIdentity& below) {
      if (below != output_folder_) return true;
      if (!output_.is_folder) earlier_outputs_ = output_.earlier_outputs();
      return !output_.is_folder;
    };
    const auto found = [&](std::string path) {
      if (options_.should_stop()) throw Interrupted();
      if (earlier_outputs_.empty() ||
          !earlier_outputs_.contains(status_of(path).value_or(FileStatus{}).identity))
        items_.push_back({.input = std::move(path)});
    };
    walk_folder(
        folder,
        {.wants = [&](std::string_view name) { return has_extension(name, kinds_.read); },
         .found = found,
         .unreadable = [&](const std::string& path,
                           const std::string& cause) { items_.push_back({.input = path, .fault = cause}); },
         .passed_over = [&](std::string path) { note_if_unread(std::move(path)); },
         .enters = enters},
        remarks_);
  }

  void note_if_unread(std::string path) {
    const bool is_compressed = has_extension(path, kCompressions);
    const std::string_view inner = is_compressed ? without_extension(path) : std::string_view(path);
    if (has_extension(inner, kinds_.unread) || has_extension(inner, kArchives) ||
        has_extension(inner, kinds_.read)) {
      unread_.push_back(std::move(path));
    } else if (!kinds_.contents.empty() && !has_usable_extension(path) &&
               std::ranges::count(kinds_.contents, kind_by_content(path)) != 0) {
      misnamed_.push_back(std::move(path));
    }
  }

  void hint_of_unread_files() {
    constexpr std::size_t kNamedFiles = 5;
    if (!misnamed_.empty())
      hint(remarks_, "passed over {} whose content looks like input, for lack of a known extension: {}",
           counted(misnamed_.size(), "file"), first_few(misnamed_, kNamedFiles));
    if (unread_.empty()) return;
    std::map<std::string, std::size_t> counts;
    for (const std::string& path : unread_) ++counts[lower_case(extension_of(path))];
    std::vector<std::string> formats;
    formats.reserve(counts.size());
    for (const auto& [extension, count] : counts) formats.push_back(fmt::format("{} {}", count, extension));
    hint(remarks_, "passed over {} of formats that are not read from folders ({}): {}",
         counted(unread_.size(), "file"), fmt::join(formats, ", "), first_few(unread_, kNamedFiles));
  }

  const InputOptions& options_;
  const InputKinds& kinds_;
  const OutputPlace& output_;
  Warnings& remarks_;
  std::optional<FileIdentity> output_folder_;
  std::set<FileIdentity> earlier_outputs_;
  std::vector<std::string> unread_;
  std::vector<std::string> misnamed_;
  std::vector<Item> items_;
  std::vector<std::size_t> loose_;
  std::vector<std::size_t> named_;  // The files that the user named, except for archives.
};

}  // namespace

std::vector<Item> find_inputs(const InputOptions& options, const InputKinds& kinds, const OutputPlace& output,
                              Warnings& remarks) {
  InputFinder finder(options, kinds, output, remarks);
  for (std::size_t index = 0; index < options.inputs.size(); ++index)
    index == options.standard_input ? finder.add_standard_input() : finder.add(options.inputs[index], true);
  if (const std::optional<std::string>& list = options.list)
    finder.add_list(*list, explained(*list, [&] { return read_file_or_stdin(*list); }).text());
  std::vector<Item> items = std::move(finder).finish();
  require(!items.empty(), "{}: it names no inputs", options.list.value_or(""));
  return items;
}

std::vector<Item> find_listed_inputs(std::string_view text, const InputOptions& options,
                                     const InputKinds& kinds, const OutputPlace& output, Warnings& remarks) {
  InputFinder finder(options, kinds, output, remarks);
  finder.add_list(options.list.value_or(""), text);
  return std::move(finder).finish();
}

}  // namespace tensorprep
