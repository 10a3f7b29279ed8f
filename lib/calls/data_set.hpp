#pragma once

#include "lib/calls/settled_job.hpp"

namespace tensorprep {

/// One input of a call: a path, or something that is in memory.
struct CallInput {
  std::string name;                     ///< The path, or what messages and records call the input.
  std::shared_ptr<const Part> content;  ///< Null for a path.
  std::string fault;                    ///< Why it is known to fail already.
  std::vector<ExactCorners> boxes;      ///< Under `JobRequest::boxes_are_given`.

  [[nodiscard]] bool is_path() const { return content == nullptr && fault.empty(); }
};

struct DataSetOptions {
  InputOptions files;  ///< Its `inputs` stay empty.
  /// The inputs came as a sequence. Even one of them then gives the arrays of a stack, as it does in a list.
  bool is_sequence = false;
  bool finds_classes = false;
};

/// The samples of a call or a loader, in the order in which the command line would read them. Any thread may
/// ask for any of them.
class DataSet {
 public:
  /// @throws SettingError; InputError if a list, or a file that a setting names, cannot be read; Interrupted.
  DataSet(std::shared_ptr<const SettledJob> job, std::vector<CallInput> inputs,
          const DataSetOptions& options);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] const Item& item(std::size_t index) const;
  /// @throws Interrupted if `should_stop` says so on the way through a compressed archive.
  [[nodiscard]] Sample sample(std::size_t index, const std::function<bool()>& should_stop) const;

  /// The first item that can be reached only by reading its input from the start, or null.
  [[nodiscard]] const Item* first_sequential() const { return first_sequential_; }

  [[nodiscard]] bool has_only_paths() const { return has_only_paths_; }
  [[nodiscard]] const ImageRecipeSettings* image_settings() const { return job_->image_settings(); }

  /// The recipe of a loader's epoch.
  [[nodiscard]] std::shared_ptr<const Recipe> recipe_for(std::int64_t seed, std::int64_t epoch) const;

  std::shared_ptr<const Recipe> recipe;
  std::shared_ptr<TargetRows> targets;  ///< As in `Work`.
  bool has_classes = false;             ///< Each item that has no fault has its `class_number`.
  std::vector<std::string> class_folders;
  Warnings remarks;  ///< About the settings, and the inputs as a whole.

 private:
  /// The items of a listing are the samples from `first` on.
  struct Stretch {
    std::size_t first;
    std::shared_ptr<Listing> listing;
  };

  void add_annotations(const std::vector<CallInput>& inputs, const DataSetOptions& options);
  void add_files(std::span<const CallInput> paths, const DataSetOptions& options);
  void add_single_samples(std::span<CallInput> inputs);
  void add(std::shared_ptr<Listing> listing);
  void require_classes_of_all();
  [[nodiscard]] const Stretch& stretch_of(std::size_t index) const;

  std::shared_ptr<const SettledJob> job_;
  std::vector<Stretch> stretches_;
  std::size_t size_ = 0;
  bool stacks_ = false;
  bool has_only_paths_ = false;
  const Item* first_sequential_ = nullptr;
  mutable std::mutex mutex_;                   // A listing opens entries for one thread at a time.
  mutable std::function<bool()> should_stop_;  // Of whoever is using the listings.
};

}  // namespace tensorprep
