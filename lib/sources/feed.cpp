#include "lib/sources/feed.hpp"

#include "lib/files/input_stream.hpp"

namespace tensorprep {
namespace {

bool is_one_sample(const Item& item) { return item.holds == Holds::one_sample; }

}  // namespace

Feed::Feed(Listing& listing, ItemRange range, std::function<bool()> should_stop)
    : listing_(listing),
      rest_(range),
      should_stop_([this, asked = std::move(should_stop)] { return is_interrupted_ || asked(); }),
      knows_length_(!listing.is_growing && std::ranges::all_of(listing.items, is_one_sample)),
      next_index_(range.begin) {}

std::optional<Entry> Feed::next_entry() {
  while (true) {
    if (unpacker_) {
      if (std::optional<Entry> entry = unpacker_->next()) {
        entry->place = rest_.begin - 1;
        return listing_.completed(std::move(*entry));
      }
      unpacker_.reset();
    } else if (rest_.size() == 0) {
      if (!listing_.is_growing || !listing_.list_more(should_stop_)) return std::nullopt;
      rest_ = {0, listing_.items.size()};
    } else if (is_one_sample(listing_.items[rest_.begin])) {
      return listing_.entry(rest_.begin++);
    } else {
      unpacker_ = listing_.unpack(rest_.begin++, should_stop_);
    }
  }
}

std::optional<Sample> Feed::next() try {
  std::optional<Entry> entry = next_entry();
  if (!entry) return std::nullopt;
  Sample sample = std::exchange(entry->sample, {});
  sample.position = next_index_;
  Shelf& shelf = shelf_of(next_index_);
  const std::scoped_lock lock(shelf.mutex);
  shelf.entries.emplace(next_index_++, std::move(*entry));
  return sample;
} catch (const Interrupted&) {
  return std::nullopt;
}

std::optional<std::size_t> Feed::remaining() const {
  if (unpacker_ && rest_.size() == 0 && !listing_.is_growing) return unpacker_->remaining();
  return knows_length_ ? std::optional(rest_.size()) : std::nullopt;
}

bool Feed::may_wait() const {
  // What follows an input's last entry is not known until then, so a growing list may wait at any time.
  if (listing_.is_growing && (rest_.size() == 0 || unpacker_)) return true;
  if (unpacker_) return unpacker_->may_wait();
  return rest_.size() != 0 && !is_one_sample(listing_.items[rest_.begin]);
}

const Entry& Feed::at(std::size_t index) const {
  Shelf& shelf = shelf_of(index);
  const std::scoped_lock lock(shelf.mutex);
  return shelf.entries.at(index);
}

void Feed::release(std::size_t index) {
  Shelf& shelf = shelf_of(index);
  const std::scoped_lock lock(shelf.mutex);
  shelf.entries.erase(index);
}

bool Feed::is_done() const {
  const auto is_empty = [](const Shelf& shelf) { return shelf.entries.empty(); };
  return std::ranges::all_of(in_flight_, is_empty) && !unpacker_ && rest_.size() == 0 && !listing_.is_growing;
}

}  // namespace tensorprep
