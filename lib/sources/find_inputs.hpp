#pragma once

#include <functional>
#include <set>

#include "lib/codecs/file_kind.hpp"
#include "lib/files/read_file.hpp"
#include "lib/sources/listing.hpp"

namespace tensorprep {

/// What the user says of a run's inputs.
struct InputOptions {
  std::vector<std::string> inputs;
  std::optional<std::size_t> standard_input;  ///< The one of `inputs` that names it, and no file.
  std::optional<std::string> list;
  bool null_separated = false;
  std::optional<std::string> root;
  bool keep_extension = false;
  /// Is asked on any thread while folders and archives are gone through, which then throws Interrupted.
  std::function<bool()> should_stop = [] { return false; };
};

/// Where the results go. They may lie among the inputs, and must not be taken for more of them.
struct OutputPlace {
  std::string path;  ///< A folder's ends with a slash.
  bool is_folder = false;
  bool is_archive = false;  ///< The results are members of one archive, or of a folder's.
  std::function<std::set<FileIdentity>()> earlier_outputs = [] { return std::set<FileIdentity>(); };

  [[nodiscard]] bool names_results() const { return is_folder || is_archive; }
};

/// Which of a folder's files a job is about, by their extensions in lower case.
struct InputKinds {
  std::span<const std::string_view> read;
  /// Formats that hold what the job takes, and that it passes over.
  std::span<const std::string_view> unread;
  /// What shows that a file without a usable extension is of either sort.
  std::span<const FileKind> contents;
  /// May be empty. Looks at each file that the user named, before its output is named.
  std::function<void(Item&)> classify;
};

/// The inputs in order, with their outputs' names. What cannot be listed or holds no input becomes an item
/// with a fault. `remarks` is told of what the user may have meant as input too.
/// @throws SettingError if an input lies outside `root`; Error if the list cannot be read.
std::vector<Item> find_inputs(const InputOptions& options, const InputKinds& kinds, const OutputPlace& output,
                              Warnings& remarks);

/// The inputs of a part of the list, which ends with a whole name. It throws as `find_inputs` does.
std::vector<Item> find_listed_inputs(std::string_view text, const InputOptions& options,
                                     const InputKinds& kinds, const OutputPlace& output, Warnings& remarks);

/// What an input's outputs are named after.
constexpr std::string_view kStandardInputStem = "stdin";

}  // namespace tensorprep
