#pragma once

#include "lib/codecs/tensor/container.hpp"
#include "lib/files/atomic_file.hpp"
#include "lib/files/spool.hpp"

namespace tensorprep {

constexpr std::string_view kStandardOutput = "-";

/// The size of the file that would hold these arrays.
std::uint64_t tensor_file_bytes(Format format, std::span<const ArrayInfo> arrays);

/// Fills a file whose arrays are all at hand, and returns its size. `File` is an `AtomicFile`, which the
/// caller commits, or a `FileRange`.
template <class File>
std::uint64_t write_tensor_file(File& file, Format format, std::span<const Array> arrays);

/// Writes one file whose arrays grow along their first axis. The first to be stored goes straight
/// into the file, and the others wait on disk.
class TensorStack {
 public:
  /// The caller commits `file`. If it is null, the values go to standard output, as `Format::bin`.
  TensorStack(AtomicFile* file, Format format) : file_(file), format_(format) {}

  /// Each call brings the same arrays, differing only in their first axis.
  void append(std::span<const Array> arrays);

  /// From now on no array waits, and each call's follow one another. Only raw bytes can be written so.
  void interleave() { interleaves_ = true; }

  /// Completes the file under its hidden name, after at least one `append`.
  void finish();

 private:
  void write(std::string_view bytes);

  AtomicFile* file_;
  Format format_;
  std::vector<ArrayInfo> arrays_;
  std::vector<std::uint32_t> crcs_;
  std::vector<Spool> waiting_;
  std::size_t streamed_ = 0;
  bool interleaves_ = false;
};

}  // namespace tensorprep
