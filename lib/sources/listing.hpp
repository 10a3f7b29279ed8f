#pragma once

// A source whose samples are all known by name before any is read. A folder of results needs that, to refuse
// a clash of names at the start, to cut a run into shards, and to resume it.

#include "lib/common/warnings.hpp"
#include "lib/sources/input_stamp.hpp"
#include "tensorprep/sample.hpp"

namespace tensorprep {

/// One sample of a listing, which gets one record in the manifest.
struct Item {
  std::string input;
  std::string name;   ///< Of its output below a folder, without the output's extension.
  std::string image;  ///< For masks: which of the input's images.
  std::string fault;  ///< Why it is known to fail already.

  /// How messages name it.
  [[nodiscard]] std::string label() const { return image.empty() ? input : input + ": " + image; }
};

struct ItemRange {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] std::size_t size() const { return end - begin; }
};

class Listing {
 public:
  virtual ~Listing() = default;

  /// The sample of an item that has no `fault`. It reads nothing.
  virtual Sample open(std::size_t item) = 0;

  /// Changes whenever the item's input does.
  [[nodiscard]] virtual InputStamp stamp(std::size_t item) const = 0;

  /// Of the item's input, once that has been read.
  [[nodiscard]] virtual std::string checksum(std::size_t item) const = 0;

  /// The end of the message about two items whose outputs would share a name: what would tell them apart.
  [[nodiscard]] virtual std::string naming_advice(std::size_t /*first*/, std::size_t /*second*/) const {
    return {};
  }

  Sample sample(std::size_t item) {
    return items[item].fault.empty() ? open(item) : Sample{.error = items[item].fault};
  }

  std::vector<Item> items;
  Warnings remarks;  ///< About the inputs as a whole.
};

/// A range of a listing's items, for the engine.
class ListingSource : public Source {
 public:
  ListingSource(Listing& listing, ItemRange range) : listing_(listing), rest_(range) {}

  std::optional<Sample> next() override {
    return rest_.size() == 0 ? std::nullopt : std::optional(listing_.sample(rest_.begin++));
  }
  [[nodiscard]] std::optional<std::size_t> remaining() const override { return rest_.size(); }

 private:
  Listing& listing_;
  ItemRange rest_;
};

}  // namespace tensorprep
