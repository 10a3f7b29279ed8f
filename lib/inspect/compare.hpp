#pragma once

#include "lib/codecs/image/image_file.hpp"
#include "lib/inspect/causes.hpp"

namespace tensorprep {

struct CompareSettings {
  Tolerance tolerance;
  bool unordered = false;
  std::optional<std::string> array;  ///< Compare only this one.
  RawLayout raw;
};

struct ArrayComparison {
  ResultArray got;
  ResultArray want;
  bool same_shape = true;  ///< Leading axes of length 1 do not count.
  Difference difference;
  std::optional<Cause> cause;

  [[nodiscard]] bool is_equal() const { return same_shape && difference.count == 0; }
};

/// Is told what a comparison finds, in order.
class CompareObserver {
 public:
  virtual ~CompareObserver() = default;
  virtual void compared(const ArrayComparison& comparison) = 0;
  /// A file or an array that only one side has.
  virtual void unpaired(const std::string& label, bool is_wanted) = 0;
  virtual void warned(const Warnings& warnings) = 0;
  virtual void failed(const std::string& message) = 0;
};

/// Two files or two folders. A folder's files pair up by their paths without the extension.
/// @throws SettingError
void compare_results(const std::string& got, const std::string& want, const CompareSettings& settings,
                     CompareObserver& observer);

/// The wanted values in grey, and in red where they differ: the first such image, or the first rows of a
/// table.
Picture draw_difference(const ArrayComparison& comparison, const Tolerance& tolerance);

}  // namespace tensorprep
