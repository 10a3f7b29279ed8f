#pragma once

#include <unistd.h>

#include <string>
#include <string_view>
#include <utility>

namespace tensorprep {

/// Owns a file descriptor; -1 is none.
class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  ~Descriptor() {
    if (number_ >= 0) ::close(number_);
  }
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }

  [[nodiscard]] int get() const { return number_; }
  [[nodiscard]] int release() { return std::exchange(number_, -1); }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

/// Holds no descriptor, and leaves `errno` set, if the file cannot be opened.
/// @throws SystemError if the process has too many files open.
Descriptor open_to_read(const std::string& path, int more_flags = 0);

/// The text for `errno`.
std::string last_error();

/// Throws a SystemError if `errno` says that the process has too many files open. That must neither be blamed
/// on an input nor taken to mean that `path` is absent.
void check_descriptors_left(const std::string& path);

/// Throws for `errno` after a failure to write `path`: an Error if only that name is at fault, else a
/// SystemError.
[[noreturn]] void fail_writing(const std::string& path);

/// `path` names the file in errors.
void write_all(int descriptor, std::string_view bytes, const std::string& path);

}  // namespace tensorprep
