#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "tensorprep/stream.hpp"
#include "tensorprep/views.hpp"

namespace tensorprep {

/// One call's use of a `Scratch`. Device memory from it lasts until the work enqueued before its
/// destruction has run. Nothing here waits for the GPU, unless uploads run 256 MiB ahead of it.
/// The first allocation throws SettingError if the stream is being captured, or the scratch is another GPU's.
class Workspace {
 public:
  static constexpr std::size_t kAlignment = 256;

  Workspace(Scratch& scratch, Stream stream) : scratch_(scratch), stream_(stream) {}
  ~Workspace();
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;

  [[nodiscard]] Stream stream() const { return stream_; }

  template <class T>
  T* allocate(std::size_t count) {
    return static_cast<T*>(allocate_bytes(count * sizeof(T)));
  }

  template <class T>
  T* allocate_zeroed(std::size_t count) {
    T* memory = allocate<T>(count);
    zero(memory, count * sizeof(T));
    return memory;
  }

  /// Copies host values to the device. They may change as soon as this returns.
  template <class T>
  std::span<const T> upload(std::span<const T> values) {
    T* memory = allocate<T>(values.size());
    copy_to_device(memory, values.data(), values.size_bytes());
    return {memory, values.size()};
  }

  template <class T>
  std::span<const T> upload(const std::vector<T>& values) {
    return upload(std::span<const T>(values));
  }

  template <class T>
  std::span<const T> on_device(std::span<const T> values, Memory memory) {
    return memory == Memory::device ? values : upload(values);
  }

  /// Many pieces in one allocation, each aligned. Calls into CUDA take a lock that all threads share.
  std::vector<std::byte*> allocate_each(std::span<const std::size_t> sizes);
  std::vector<std::byte*> upload_each(std::span<const std::span<const std::byte>> parts);

  void zero(void* device, std::size_t bytes);
  void copy_to_device(void* device, const void* host, std::size_t bytes);

 private:
  void check_first_use();
  void* allocate_bytes(std::size_t bytes);
  void copy_parts(std::span<std::byte* const> starts, std::span<const std::span<const std::byte>> parts);

  // NOLINTBEGIN(clang-diagnostic-unused-private-field): some are unused in a CPU-only build.
  Scratch& scratch_;
  Stream stream_;
  std::vector<void*> allocations_;
  std::size_t allocated_bytes_ = 0;
  bool was_checked_ = false;
  // NOLINTEND(clang-diagnostic-unused-private-field)
};

}  // namespace tensorprep
