#pragma once

#include "lib/codecs/tensor/array.hpp"
#include "lib/common/warnings.hpp"

namespace tensorprep {

constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// The header that `numpy.save` writes. Its length does not depend on the first axis.
std::string npy_header(const ArrayInfo& info);

struct NpyLayout {
  ArrayInfo info;
  std::size_t data_offset = 0;
  bool big_endian = false;
  bool fortran_order = false;
};

/// `start` is the beginning of a file of `file_bytes`. @throws Error if the file cannot hold what it claims.
NpyLayout read_npy_layout(std::string_view start, std::uint64_t file_bytes);

/// Stored values, made little-endian with the last axis fastest.
Bytes in_plain_order(const Bytes& stored, const NpyLayout& layout);

/// `numpy.save` can be called on one open file again and again, and `numpy.load` then gives only the first
/// array.
void warn_of_further_arrays(const Bytes& file, Warnings& warnings);

/// The file's array, in C order and little-endian.
Array read_npy(const Bytes& file);

}  // namespace tensorprep
