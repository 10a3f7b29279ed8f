#pragma once

// An input that has frames may have had more when an earlier run read it. Those would pass for part of it
// today.

#include <map>

#include "lib/sinks/known_records.hpp"

namespace tensorprep {

class OlderFrames {
 public:
  enum class Fate { stays, is_replaced, is_past_the_end };

  /// Is told of each input's frames in their order. A frame that is streamed was no item of the listing.
  void add(const Item& frame, bool is_streamed);

  /// Of an earlier record that is none of the items'. `is_complete` says that the run read every pipe to its
  /// end.
  [[nodiscard]] Fate fate_of(const KnownRecords::Other& other, bool is_complete) const;

 private:
  struct Frames {
    std::string folder;  ///< Of their outputs.
    std::int64_t count = 0;
    bool is_streamed = false;
    bool last_is_whole = false;  ///< If not, damage may have hidden any number after it.
  };

  std::map<std::string, Frames> by_input_;
};

}  // namespace tensorprep
