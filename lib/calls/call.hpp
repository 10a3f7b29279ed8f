#pragma once

// Samples of a data set, made into the arrays and the records that the command line would write for a stack
// of them.

#include "lib/calls/paired_masks.hpp"
#include "lib/engine/batch_maker.hpp"

namespace tensorprep {

struct Call {
  const DataSet& data;
  std::shared_ptr<const Recipe> recipe;
  std::span<const std::size_t> indices;
  bool skips_failed = false;
  /// Adds the array `index`, and `labels` if the data set has classes, with an entry for each sample that
  /// works, or for each of its slices or boxes.
  bool is_of_loader = false;
  /// The caller's memory for some of the arrays, by their names. On a GPU, whatever still uses it must be
  /// ahead in the default stream.
  std::vector<Tensor> out;
  /// If these are set, the array `mask` is added, and a sample fails if either its picture or its mask does.
  const PairedMasks* masks = nullptr;
  std::shared_ptr<const Recipe> mask_recipe;
};

struct CallResult {
  /// The manifest's records as a JSON list, without the paths of files.
  [[nodiscard]] Json records() const;

  /// The samples' warnings and hints, with one line for each kind.
  [[nodiscard]] std::vector<std::string> remarks() const;

  /// The text of `classes.json`, or nothing.
  [[nodiscard]] const std::string& legend() const {
    return (mask_recipe ? mask_recipe : recipe)->layout.legend;
  }

  MadeBatch batch;
  std::vector<Item> items;
  std::shared_ptr<const Recipe> recipe;  ///< The outcomes point into it.
  std::shared_ptr<const Recipe> mask_recipe;
  std::vector<Report> mask_reports;  ///< One for each outcome, if the call has masks.
  bool samples_have_rows = true;     ///< Targets lie in an order of their own.
};

/// None if a stop was requested, unless that throws Interrupted. @throws InputError naming the input that
/// failed; SettingError; SystemError.
std::optional<CallResult> make_call(const Call& call, BatchMaker& maker);

}  // namespace tensorprep
