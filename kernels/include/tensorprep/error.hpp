#pragma once

#include <stdexcept>

namespace tensorprep {

/// An input, a setting or a buffer is wrong. Other inputs can still be processed.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The machine failed, not the input: no GPU, a GPU fault, a full disk.
class SystemError : public Error {
 public:
  using Error::Error;
};

/// The GPU has too little free memory for this batch; a smaller one may fit.
class DeviceMemoryError : public SystemError {
 public:
  using SystemError::SystemError;
};

}  // namespace tensorprep
