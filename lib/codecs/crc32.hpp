#pragma once

#include <isa-l/crc.h>

#include <cstddef>
#include <cstdint>

namespace tensorprep {

/// Extends the CRC-32 of zip and PNG, which starts at 0. Every input and every `.npz` passes through it, and
/// ISA-L's is over three times as fast as that of libdeflate 1.14 on a CPU with AVX-512.
inline std::uint32_t extend_crc32(std::uint32_t crc, const void* bytes, std::size_t count) {
  return crc32_gzip_refl(crc, static_cast<const unsigned char*>(bytes), count);
}

}  // namespace tensorprep
