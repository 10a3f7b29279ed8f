#pragma once

// What the sinks that write files have in common. In a dry run none of them touches the disk.

#include "lib/engine/sink.hpp"
#include "lib/sinks/output_names.hpp"
#include "lib/sources/feed.hpp"

namespace tensorprep {

/// Its `commit` leaves each item's record in the outcome's receipt.
class FileSink : public Sink {
 public:
  /// `complete` is whether every item was committed. Returns whether the results are in place.
  virtual bool finish(bool complete) = 0;

  /// The files that belong to no one item, with their sizes, for a dry run.
  [[nodiscard]] virtual std::vector<std::pair<std::string, std::uint64_t>> planned_files() const = 0;

  /// After `finish`: how many results were committed, but went with an archive that was left unfinished.
  [[nodiscard]] virtual std::size_t dropped() const { return 0; }
};

struct SinkContext {
  const Listing& listing;
  const Feed& feed;  ///< It has the entry of each outcome.
  const ResultLayout& layout;
  const OutputOptions& options;
  const Destination& destination;
  std::string header;  ///< The manifest's first line.
  ItemRange range;     ///< The items of this run.
  /// Is told of what is odd about the destination before the run, and may refuse the run.
  std::function<void(const Warning&)> remark;
  /// Whether an item's result, which has this record and was made under an older revision of the arithmetic,
  /// may differ today.
  std::function<bool(const Item&, int revision, std::string_view record)> was_corrected;
  /// The share of the memory budget for results that wait to be written to archives.
  std::uint64_t max_unwritten_bytes = 0;
};

/// A file, or a few, for each item.
std::unique_ptr<FileSink> make_folder_sink(const SinkContext& context);

/// One tar archive for all items.
std::unique_ptr<FileSink> make_archive_sink(const SinkContext& context);

/// A folder of numbered tar archives.
std::unique_ptr<FileSink> make_pack_sink(const SinkContext& context);

/// The arrays of a result that go into file number `file` of `files`.
template <class Entry>
std::span<const Entry> share_of_file(std::span<const Entry> arrays, std::size_t file, std::size_t files) {
  return files == 1 ? arrays : arrays.subspan(file, 1);
}

}  // namespace tensorprep
