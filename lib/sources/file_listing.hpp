#pragma once

#include <map>

#include "lib/sources/find_inputs.hpp"

namespace tensorprep {

/// A sample for each file that the user named, listed, or has in a folder. `open` is safe on any thread.
class FileListing : public Listing {
 public:
  FileListing(const InputOptions& options, const InputKinds& kinds, const OutputPlace& output);

  /// Lets each item be opened more than once, by keeping the content of those that are pipes.
  void hold_pipes();

  Sample open(std::size_t item) override;
  [[nodiscard]] InputStamp stamp(std::size_t item) const override {
    return InputStamp::of_file(items[item].input);
  }
  [[nodiscard]] std::string checksum(std::size_t item) const override { return checksums_[item]; }

 private:
  std::vector<std::string> checksums_;  // Empty unless the results go to a folder, which can be resumed.
  std::map<std::size_t, std::shared_ptr<const Part>> pipes_;
};

}  // namespace tensorprep
