#include "app/console.hpp"

#include <fmt/format.h>

#include <array>
#include <cstdio>

#include "lib/files/descriptor.hpp"

namespace tensorprep {

void print_message(std::string_view text) {
  std::fputs(fmt::format("tensorprep: {}\n", printable(text)).c_str(), stderr);
}

void print_output(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size()) fail_writing("standard output");
}

void flush_output() {
  if (std::fflush(stdout) != 0) fail_writing("standard output");
}

std::string byte_size_text(double bytes) {
  constexpr std::array kUnits{"B", "kB", "MB", "GB", "TB", "PB"};
  std::size_t unit = 0;
  for (; bytes >= 1000 && unit + 1 < kUnits.size(); ++unit) bytes /= 1000;
  return fmt::format("{:.{}f} {}", bytes, unit == 0 ? 0 : 1, kUnits[unit]);
}

}  // namespace tensorprep
