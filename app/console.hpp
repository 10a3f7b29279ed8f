#pragma once

#include <string>
#include <string_view>

#include "lib/text/text.hpp"

namespace tensorprep {

/// One line on standard error, after the program's name.
void print_message(std::string_view text);

/// @throws SystemError if standard output does not take it.
void print_output(std::string_view text);
void flush_output();

/// Such as "4.9 MB".
std::string byte_size_text(double bytes);

}  // namespace tensorprep
