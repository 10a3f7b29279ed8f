#pragma once

#include "lib/calls/data_set.hpp"
#include "lib/runs/mask_work.hpp"

namespace tensorprep {

/// The labels of a data set's pictures, whose masks take the geometry of those pictures. Any thread may use
/// it.
class PairedMasks {
 public:
  /// `request` is one for `masks`, without any geometry. @throws SettingError; InputError.
  PairedMasks(const DataSet& pictures, const JobRequest& request, const std::vector<std::string>& paths);

  [[nodiscard]] const Item& item(std::size_t index) const { return work_.listing->items[index]; }

  /// The sample of the mask that goes with sample `index` of the pictures.
  [[nodiscard]] Sample sample(std::size_t index, const Sample& picture) const;

  [[nodiscard]] std::shared_ptr<const Recipe> recipe_for(std::int64_t seed, std::int64_t epoch) const;

  [[nodiscard]] const Warnings& remarks() const { return work_.listing->remarks; }

 private:
  SettledJob job_;
  MaskWork work_;
  mutable std::mutex mutex_;  // A listing opens entries for one thread at a time.
};

}  // namespace tensorprep
