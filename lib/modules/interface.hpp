#pragma once

// The C interface of the modules. Nothing but plain data crosses it, exceptions least of all.

#include <cstddef>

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
}
