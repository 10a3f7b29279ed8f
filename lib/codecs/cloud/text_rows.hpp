#pragma once

// The bodies of PCD and PLY files in ASCII.

#include "lib/codecs/cloud/point_rows.hpp"

namespace tensorprep {

/// Reads a row a line, passing over blank ones, and leaves the rest in `text`. `line` is the number of the
/// one before.
Cloud read_text_rows(std::string_view& text, std::size_t line, std::span<const Field> fields, PointRows rows);

/// Refuses a count of text rows that `text` is too short for, before room is made for them.
void check_room_for_rows(std::string_view text, std::size_t points);

/// `rest` follows the last point that a header promised.
void warn_of_unread_rows(std::string_view rest, std::size_t points, Warnings& warnings);

}  // namespace tensorprep
