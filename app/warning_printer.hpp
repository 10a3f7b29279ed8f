#pragma once

#include <functional>
#include <map>

#include "lib/common/warnings.hpp"

namespace tensorprep {

/// Prints warnings and hints so that they can be read: the first few of each kind, and then their number.
class WarningPrinter {
 public:
  explicit WarningPrinter(std::function<void(const std::string&)> print) : print_(std::move(print)) {}

  /// `label` names the input that it is about, and may be empty.
  void add(const Warning& warning, const std::string& label = {});

  /// Sums up what has been held back.
  void finish();

 private:
  struct Repeats {
    Warning first;
    std::size_t count = 0;
    std::map<std::string, std::size_t> by_subject;
  };

  std::function<void(const std::string&)> print_;
  std::map<std::string_view, Repeats> kinds_;
};

/// Prints them all to standard error in that way.
void print_warnings(const Warnings& warnings, const std::string& label = {});

}  // namespace tensorprep
