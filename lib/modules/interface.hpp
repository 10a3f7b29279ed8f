#pragma once

// The C interface of the modules. Nothing but plain data crosses it, exceptions least of all.

#include <cstddef>
#include <cstdint>

extern "C" {

/// Receives a PLY file from PCL. Properties belong to the last element; values are those of `vertex`.
struct TensorprepPlySink {
  void* context;
  void (*element)(void* context, const char* name, std::size_t count);
  /// `kind` is 'f', 'i' or 'u', as in NumPy, or 'l' for a list.
  void (*property)(void* context, const char* name, char kind, int bytes);
  /// Returns whether to read on.
  bool (*end_of_header)(void* context, bool is_ascii);
  void (*value)(void* context, const void* little_endian, int bytes);
  void (*error)(void* context, std::size_t line, const char* message);
};

bool tensorprep_read_ply(const char* path, const TensorprepPlySink* sink);

struct TensorprepLazChunk {
  std::uint32_t points;
  std::uint32_t bytes;
};

/// Begins the standard input of the laz module, which is a program. Its output is complete only if all that
/// followed was sound.
///
/// With `table_entries`, the compressed table of chunks follows, and the output is a `TensorprepLazChunk` for
/// each entry. Otherwise chunks follow, each after its `TensorprepLazChunk`, and the output is their records.
struct TensorprepLazRequest {
  std::uint32_t table_entries;
  std::uint32_t table_has_points;
  std::uint32_t point_format;
  std::uint32_t record_bytes;
  std::uint32_t extra_bytes;
};
}
