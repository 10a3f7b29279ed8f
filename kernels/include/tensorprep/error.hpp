#pragma once

#include <stdexcept>

namespace tensorprep {

/// The base of every exception that tensorprep throws, apart from `std::bad_alloc`. The subclass says who is
/// at fault.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An input is missing, damaged or past a limit. Other inputs can still be processed.
class InputError : public Error {
 public:
  using Error::Error;
};

/// A setting or an output buffer is wrong, so the same call would fail for any input.
class SettingError : public Error {
 public:
  using Error::Error;
};

/// The machine failed, and not the input or the caller. A full disk is an example.
class SystemError : public Error {
 public:
  using Error::Error;
};

/// There is no usable GPU, or CUDA reported a fault.
class DeviceError : public SystemError {
 public:
  using SystemError::SystemError;
};

/// The GPU has too little free memory for this batch; a smaller one may fit.
class DeviceMemoryError : public DeviceError {
 public:
  using DeviceError::DeviceError;
};

}  // namespace tensorprep
