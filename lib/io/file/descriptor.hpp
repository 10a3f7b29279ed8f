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
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

/// The text for `errno`.
std::string last_error();

/// Throws for `errno` after a failure to write `path`: an Error if only that name is at fault, else a
/// SystemError.
[[noreturn]] void fail_writing(const std::string& path);

/// `path` names the file in errors.
void write_all(int descriptor, std::string_view bytes, const std::string& path);

}  // namespace tensorprep
