#pragma once

#include <string>
#include <string_view>

namespace tensorprep {

/// Text with its control characters escaped, so that a name cannot break a line or steer the terminal.
std::string printable(std::string_view text);

/// One line on standard error, after the program's name.
void print_message(std::string_view text);

/// @throws SystemError if standard output does not take it.
void print_output(std::string_view text);
void flush_output();

/// Such as "1 image" or "2 images".
std::string counted(std::size_t count, const std::string& noun);

/// Such as "4.9 MB".
std::string byte_size_text(double bytes);

}  // namespace tensorprep
