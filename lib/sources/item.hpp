#pragma once

#include <string>

#include "tensorprep/sample.hpp"

namespace tensorprep {

/// Which part of its input a sample is. It is empty for a whole file.
struct Within {
  std::string member;       ///< Of an archive.
  std::string image;        ///< Of an annotation file.
  std::int64_t frame = -1;  ///< From 0.
  std::string cloud;        ///< The name of a cloud of several sweeps, whose input is its key frame.

  [[nodiscard]] bool is_frame() const { return frame >= 0; }
  [[nodiscard]] bool is_in_container() const { return !member.empty() || is_frame(); }
  friend bool operator==(const Within&, const Within&) = default;
};

/// What an input holds, as long as it has not been taken apart.
enum class Holds : std::uint8_t { one_sample, members, frames };

/// One sample of a listing, which gets one record in the manifest, or an input that holds many.
struct Item {
  std::string input;
  /// Of its output below a folder, without the output's extension. For an input that holds many, what comes
  /// before their own names.
  std::string name;
  Within within;
  std::string fault;  ///< Why it is known to fail already.
  Holds holds = Holds::one_sample;
  bool is_standard_input = false;
  std::optional<std::int64_t> class_number;  ///< Only a loader looks for it.

  /// How messages name it.
  [[nodiscard]] std::string label() const;

  /// One frame of an input that holds frames.
  [[nodiscard]] Item frame(std::int64_t number) const;
};

/// Another member of a sample's archive, such as its label, which goes into an archive of results with it.
struct Companion {
  std::string suffix;  ///< What follows the sample's stem, such as ".cls".
  std::shared_ptr<const Part> content;
};

/// Changes whenever one of them does. It is empty if there are none. @throws InputError
std::string checksum_of_all(const std::vector<Companion>& companions);

/// An item that is one sample, with the means to read it.
struct Entry {
  Item item;
  Sample sample;
  std::vector<Companion> companions;
  std::size_t place = 0;  ///< In the listing: of this item, or of the one that it was unpacked from.
  /// Its bytes, or a companion's, are in memory, since they could not be read from the input again.
  bool holds_bytes = false;
};

/// Takes an input apart as it is read. A fault of the input comes as an entry that has failed.
class Unpacker {
 public:
  virtual ~Unpacker() = default;

  /// None after the last. @throws Interrupted
  virtual std::optional<Entry> next() = 0;

  /// Whether `next` may have to wait for another program.
  [[nodiscard]] virtual bool may_wait() const { return false; }

  /// How many entries are left, once that is known.
  [[nodiscard]] virtual std::optional<std::size_t> remaining() const { return std::nullopt; }
};

}  // namespace tensorprep
