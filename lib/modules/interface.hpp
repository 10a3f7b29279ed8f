#pragma once

// The C interface of the modules. Nothing but plain data crosses it, exceptions least of all.

#include <cstddef>
#include <cstdint>

extern "C" {

/// Receives what OpenCV makes of an image.
struct TensorprepImageSink {
  void* context;
  /// Packed blue, green, red, valid during the call.
  void (*pixels)(void* context, const std::uint8_t* bgr, int width, int height);
};

/// Returns false, without calling `sink`, if the image cannot be decoded.
bool tensorprep_decode_image(const std::uint8_t* file, std::size_t bytes, const TensorprepImageSink* sink);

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
