#pragma once

#include <any>

#include "lib/recipes/result.hpp"

namespace tensorprep {

/// What a sink notes about a sample between its calls. The engine only carries it.
struct Receipt {
  std::string input_version;                                   ///< The state of the input before it was read.
  std::vector<std::pair<std::string, std::uint64_t>> written;  ///< Names and sizes.
  std::string record;                                          ///< The sample's line in the manifest.
  std::any prepared;                                           ///< Whatever else `store` leaves for `commit`.
};

/// What became of one sample.
struct Outcome {
  std::size_t index = 0;  ///< Its place in the source.
  Result result;
  std::string error;     ///< Empty unless it failed.
  bool resumed = false;  ///< The sink had its result already.
  Receipt receipt;
};

/// Where results go. `is_done` and `store` run on any thread. `commit` sees outcomes one at a time, in the
/// source's order.
class Sink {
 public:
  virtual ~Sink() = default;

  /// Is asked before the sample is planned.
  virtual bool is_done(Outcome& /*outcome*/) { return false; }

  /// Is given a result on the thread that made it, while it is still in that core's cache. The values may be
  /// borrowed, and then last only for this call. @throws InputError if this one result cannot be stored.
  virtual void store(Outcome& /*outcome*/) {}

  /// Is also told of samples that failed or were done already.
  virtual void commit(Outcome& outcome) = 0;

  /// Is called after each few commits.
  virtual void flush() {}

  /// Is called on any thread, between commits or beside them. A sink may leave its slow work for here, since
  /// commits hold up each other.
  virtual void catch_up() {}

  /// The same, but it also waits for what other threads are doing there, so that no committed result is still
  /// in memory.
  virtual void drain() {}

  /// Whether `commit` needs the values. The engine then keeps them, and counts their memory, until their
  /// turn.
  [[nodiscard]] virtual bool keeps_results() const { return false; }
};

}  // namespace tensorprep
