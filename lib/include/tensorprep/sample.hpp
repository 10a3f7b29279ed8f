#pragma once

// What goes into an engine.

#include <memory>
#include <string>

#include "tensorprep/region.hpp"

namespace tensorprep {

/// The bytes of one encoded file, wherever they are kept. The engine calls these on its own threads, and may
/// read a range more than once. An exception from either fails only the samples that have this
/// part, unless it is a SystemError, which `Engine::next` throws on.
class Part {
 public:
  virtual ~Part() = default;

  [[nodiscard]] virtual std::uint64_t size() const = 0;

  /// Fills `out` with the bytes from `offset` on. The range lies within `size()`.
  virtual void read(std::uint64_t offset, std::span<std::byte> out) const = 0;
};

/// Bytes that stay the caller's. They must last until the sample's batch has been returned.
std::shared_ptr<const Part> memory_part(std::span<const std::byte> bytes);

/// A file, which is not touched until the engine gets to it. A pipe is read once and then kept in memory.
/// The part fails if the file's size changes after that, so make a new one for each pass over files that may.
std::shared_ptr<const Part> file_part(std::string path);

class Labels;
struct ScanFiles;

// NOLINTBEGIN(readability-redundant-member-init): so a caller may leave members out without a warning.
struct Sample {
  /// It comes back with the sample's result. A point cloud without a header is known by the `.bin` at the end
  /// of its key.
  std::string key;
  /// An image or a point cloud, in any format that tensorprep reads.
  std::shared_ptr<const Part> content = nullptr;
  /// An image gives one row for each, or one for the whole picture if there are none.
  std::vector<Region> regions = {};
  /// A source sets this if it could not get the sample, which then fails with this message.
  std::string error = {};
  /// What an annotation file says of the picture, such as the shapes of its mask. Only tensorprep's own
  /// sources set it.
  std::shared_ptr<const Labels> labels = nullptr;
  /// Its place in the data set, on which a random crop or flip depends. Without it, that is its place in the
  /// source. So a source that shuffles should set it.
  std::optional<std::uint64_t> position = std::nullopt;
  /// What goes with a lidar scan, such as its calibration. Only tensorprep's own sources set it.
  std::shared_ptr<const ScanFiles> scan_files = nullptr;
};
// NOLINTEND(readability-redundant-member-init)

/// Where samples come from. The engine calls it from one thread at a time.
class Source {
 public:
  virtual ~Source() = default;

  /// None at the end.
  virtual std::optional<Sample> next() = 0;

  /// How many samples are left, if that is known. It only helps to share out the work.
  [[nodiscard]] virtual std::optional<std::size_t> remaining() const { return std::nullopt; }
};

/// A source of these samples, in this order.
std::unique_ptr<Source> list_source(std::vector<Sample> samples);

}  // namespace tensorprep
