#include "lib/sinks/output_guard.hpp"

#include <algorithm>
#include <map>

#include "lib/files/paths.hpp"
#include "lib/files/walk_folder.hpp"
#include "lib/sinks/ledger_files.hpp"
#include "lib/sinks/tensor_writer.hpp"
#include "lib/text/text.hpp"

namespace tensorprep {
namespace {

std::string naming_advice(const Listing& listing, const Item& first, const Item& second) {
  std::string advice = listing.naming_advice(&first - listing.items.data(), &second - listing.items.data());
  if (advice.empty() && extension_of(first.label()) != extension_of(second.label()))
    advice = message("; `keep-extension` tells them apart");
  return advice;
}

/// Archives that have not been listed are checked as their members come.
void refuse_key_clashes(const Listing& listing) {
  KeyGuard keys;
  for (const Item& item : listing.items) {
    if (item.holds == Holds::members || item.name.empty()) continue;
    keys.add(item.holds == Holds::frames ? item.frame(0) : item);
  }
}

void refuse_collisions(const Listing& listing, const std::vector<std::string>& suffixes,
                       const std::string& folder) {
  std::vector<const Item*> sorted;
  for (const Item& item : listing.items) {
    if (!item.name.empty()) sorted.push_back(&item);
  }
  const auto by_name = [](const Item* a, const Item* b) { return a->name < b->name; };
  if (!std::is_sorted(sorted.begin(), sorted.end(), by_name))
    std::stable_sort(sorted.begin(), sorted.end(), by_name);
  const auto refuse = [&](const Item& first, const Item& second) {
    fail<SettingError>("{} and {} would both be written to {}{}{}{}", first.label(), second.label(), folder,
                       second.name, suffixes.front(), naming_advice(listing, first, second));
  };
  const auto first_from = [&](const std::string& name) {
    const auto found = std::partition_point(sorted.begin(), sorted.end(),
                                            [&](const Item* item) { return item->name < name; });
    return found == sorted.end() ? nullptr : *found;
  };
  for (std::size_t index = 0; index + 1 < sorted.size(); ++index) {
    const Item& item = *sorted[index];
    if (!sorted[index + 1]->name.starts_with(item.name)) continue;
    if (sorted[index + 1]->name == item.name) refuse(item, *sorted[index + 1]);
    if (const Item* const below = item.holds == Holds::frames ? first_from(item.name + '/') : nullptr;
        below != nullptr && below->name.starts_with(item.name + '/'))
      refuse(item, *below);
    for (const std::string& suffix : suffixes) {
      const std::string stem = item.name + std::string(without_extension(suffix));
      const Item* other = suffix == suffixes.front() ? nullptr : first_from(stem);
      if (other != nullptr && other->name == stem) refuse(item, *other);
      other = first_from(item.name + suffix + '/');
      if (other != nullptr && other->name.starts_with(item.name + suffix + '/')) {
        fail<SettingError>("{}{}{} would be both the file of {} and the folder of {}", folder, item.name,
                           suffix, item.label(), other->label());
      }
    }
  }
}

/// A data set may have a file of its own under a name such as `classes.json`. Ours are known by their first
/// lines, which give the format's version.
void refuse_foreign_file(const std::string& path, std::string_view ours) {
  constexpr std::size_t kTellingBytes = 24;
  const std::optional<FileStatus> status = status_of(path);
  if (!status || status->size == 0) return;
  const MappedFile file = explained(path, [&] { return MappedFile(path); });
  require<SettingError>(
      file.text().starts_with(ours.substr(0, kTellingBytes)) || file.text().starts_with('\0'),
      "{} was not written by tensorprep; choose another folder, or give `overwrite`", path);
}

/// The inputs that an output could replace, by identity, so that links and other spellings count.
class InputGuard {
 public:
  InputGuard(const Listing& listing, const Destination& destination, const OutputOptions& options) {
    const std::string extension = destination.is_archive ? ".tar" : format_extension(destination.format);
    std::string_view previous;
    for (const std::string& path : options.side_inputs) add(path);
    for (const std::string& path : options.inputs) add(path);
    if (options.standard_input) add("/dev/stdin");
    const auto add_if_named_like_output = [&](const std::string& path) {
      if (lower_case(extension_of(path)) == extension || file_name_of(path) == kLegendName) add(path);
    };
    for (const Item& item : listing.items) {
      if (item.input != std::exchange(previous, item.input)) add_if_named_like_output(item.input);
    }
    for (const std::string& path : listing.side_files) add_if_named_like_output(path);
  }

  [[nodiscard]] bool empty() const { return inputs_.empty(); }

  void check(const std::string& output) const {
    const std::optional<FileStatus> status = status_of(output);
    const auto input = status ? inputs_.find(status->identity) : inputs_.end();
    if (input != inputs_.end())
      fail<SettingError>("writing {} would replace the input {}", output, input->second);
  }

  /// A stream of frames may fill any number of archives, so none that is named like one may be an input.
  void check_archives_in(const std::string& folder) const {
    list_folder(folder, [&](std::string_view name, int /*type*/) {
      if (pack_number(name)) check(folder + std::string(name));
    });
  }

 private:
  void add(const std::string& path) {
    const std::optional<FileStatus> status = status_of(path);
    if (status && !status->is_folder) inputs_.emplace(status->identity, path);
  }

  std::map<FileIdentity, std::string> inputs_;
};

}  // namespace

void KeyGuard::add(const Item& item) {
  const std::string key = member_key(item.name);
  const auto refuse = [&](const std::string& other) {
    const bool are_of_two_archives = !item.within.member.empty() && !other.starts_with(item.input + ": ");
    std::string advice =
        are_of_two_archives ? message("; with `root`, each archive's name comes before its members'") : "";
    if (extension_of(other) != extension_of(item.label()))
      advice = message("; `keep-extension` tells them apart");
    fail<SettingError>("{} and {} would both have the key {} in an archive, where a stem's dots become _{}",
                       other, item.label(), key, advice);
  };
  if (const auto other = labels_.find(key); other != labels_.end()) refuse(other->second);
  const std::string folder = key.substr(0, key.size() - file_name_of(key).size());
  if (item.within.frame == 0) frame_labels_[folder] = item.label();
  if (const auto frames = frame_labels_.find(folder);
      !item.within.is_frame() && frames != frame_labels_.end() && is_frame_name(file_name_of(key)))
    refuse(frames->second);
  if (item.within.frame <= 0) labels_.emplace(key, item.label());
}

void check_output_names(const Listing& listing, const ResultLayout& layout, const Destination& destination,
                        const OutputOptions& options) {
  if (destination.path == kStandardOutput) return;
  const InputGuard guard(listing, destination, options);
  if (destination.is_archive) refuse_key_clashes(listing);
  if (!destination.is_folder) {
    for (const std::string& file : output_files(layout, destination)) guard.check(file);
    return guard.check(destination.path + ".jsonl");
  }
  const std::vector<std::string> suffixes = output_suffixes(layout, destination);
  if (!destination.is_archive) refuse_collisions(listing, suffixes, destination.path);
  guard.check(manifest_path(destination.path, kWholeScope));
  if (const std::string path = destination.path + kLegendName;
      !layout.legend.empty() && would_change(path, layout.legend)) {
    guard.check(path);
    if (!options.overwrite) refuse_foreign_file(path, layout.legend);
  }
  // A folder that is not there yet holds no input, which spares a question about each output.
  if (guard.empty() || !is_folder(destination.path + '.')) return;
  if (destination.is_archive) return guard.check_archives_in(destination.path);
  for (const Item& item : listing.items) {
    for (const std::string& suffix : suffixes) guard.check(destination.path + item.name + suffix);
  }
}

}  // namespace tensorprep
