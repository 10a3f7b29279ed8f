#pragma once

#include <array>
#include <atomic>
#include <map>
#include <mutex>

#include "lib/sources/listing.hpp"

namespace tensorprep {

/// A range of a listing, for the engine. It takes archives and streams of frames apart as it goes, and keeps
/// each entry only while its sample is in flight, so a stream of any length needs the same memory.
class Feed : public Source {
 public:
  /// Its samples are numbered from `range.begin` on.
  Feed(Listing& listing, ItemRange range, std::function<bool()> should_stop);

  std::optional<Sample> next() override;
  [[nodiscard]] std::optional<std::size_t> remaining() const override;

  /// Whether `next` may have to wait for another program.
  [[nodiscard]] bool may_wait() const;

  /// Ends such a wait, and with it the feed. This and the next two are safe on any thread.
  void interrupt() { is_interrupted_ = true; }

  /// The entry of a sample, which lasts until it is released.
  [[nodiscard]] const Entry& at(std::size_t index) const;
  void release(std::size_t index);

  /// Whether every sample has been given and released. No other thread may be using the feed.
  [[nodiscard]] bool is_done() const;

 private:
  /// Some of the entries in flight. Threads ask for each entry several times, and under a single lock they
  /// would often put each other to sleep.
  struct Shelf {
    std::mutex mutex;
    std::map<std::size_t, Entry> entries;
  };

  std::optional<Entry> next_entry();
  [[nodiscard]] Shelf& shelf_of(std::size_t index) const { return in_flight_[index % in_flight_.size()]; }

  Listing& listing_;
  ItemRange rest_;
  std::function<bool()> should_stop_;
  std::atomic<bool> is_interrupted_ = false;
  bool knows_length_;
  std::unique_ptr<Unpacker> unpacker_;  // Of the item before `rest_`.
  std::size_t next_index_;
  // Their number is prime, so that the threads' chunks begin on different shelves.
  mutable std::array<Shelf, 251> in_flight_;
};

}  // namespace tensorprep
