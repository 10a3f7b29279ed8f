#pragma once

// The inputs of a run, known by name before any is read. A folder of results needs that, to refuse a clash of
// names at the start, to cut a run into shards, and to resume it.

#include <functional>

#include "lib/common/warnings.hpp"
#include "lib/sources/input_stamp.hpp"
#include "lib/sources/item.hpp"

namespace tensorprep {

struct ItemRange {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] std::size_t size() const { return end - begin; }
};

class Listing {
 public:
  virtual ~Listing() = default;

  /// The entry of an item that is one sample.
  Entry entry(std::size_t item) {
    Entry opened{.item = items[item], .place = item};
    if (opened.item.fault.empty()) open(opened);
    opened.sample.position = item;
    return completed(std::move(opened));
  }

  /// Gives an entry, whether it was opened or unpacked, what the listing knows of it from elsewhere.
  [[nodiscard]] Entry completed(Entry entry) const {
    if (!entry.item.fault.empty()) entry.sample.error = entry.item.fault;
    if (entry.sample.error.empty()) add_side_data(entry);
    return entry;
  }

  /// For an item that holds many. `should_stop` ends a wait for a pipe.
  virtual std::unique_ptr<Unpacker> unpack(std::size_t /*item*/,
                                           const std::function<bool()>& /*should_stop*/) {
    return nullptr;
  }

  /// Where the names of the inputs are still coming: replaces `items` with the next few, or returns false at
  /// the end. @throws Interrupted; Error if the list cannot be read.
  virtual bool list_more(const std::function<bool()>& /*should_stop*/) { return false; }

  /// Changes whenever the item's input does.
  [[nodiscard]] virtual InputStamp stamp(std::size_t item) const = 0;

  /// Of the item's input, once that has been read.
  [[nodiscard]] virtual std::string checksum(std::size_t item) const = 0;

  /// The same, read now. It is safe on any thread.
  [[nodiscard]] virtual std::string read_checksum(std::size_t item) const { return checksum(item); }

  /// The end of the message about two items whose outputs would share a name: what would tell them apart.
  [[nodiscard]] virtual std::string naming_advice(std::size_t /*first*/, std::size_t /*second*/) const {
    return {};
  }

  std::vector<Item> items;
  std::vector<std::string> side_files;  ///< Those that samples read beside their inputs.
  bool is_growing = false;              ///< More items come from `list_more`.
  bool has_frames = false;
  bool has_containers =
      false;         ///< An input is an archive or has frames, and so may give any number of samples.
  Warnings remarks;  ///< About the inputs as a whole. Unpacking may add more.

 private:
  /// Sets the sample of an entry that has no fault.
  virtual void open(Entry& entry) = 0;
  virtual void add_side_data(Entry& /*entry*/) const {}
};

}  // namespace tensorprep
