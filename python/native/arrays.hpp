#pragma once

// Arrays that cross between Python and the library, by DLPack and without a copy.

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>

#include "lib/calls/data_set.hpp"

namespace tensorprep::python {

namespace nb = nanobind;

using InputArray = nb::ndarray<nb::ro>;
using OutputArray = nb::ndarray<>;

/// Adds an array to a call's inputs, which borrow its memory. One axis of u8 is the bytes of a file. An array
/// with an axis more than the job's inputs have is a batch of them, and then this returns true.
/// `gpu` is the one that will run the call, if any.
bool add_array(const InputArray& array, const std::string& name, const SettledJob& job,
               std::optional<int> gpu, std::vector<CallInput>& inputs);

/// A tensor that borrows the array's memory. @throws SettingError unless the array is contiguous.
Tensor borrowed_tensor(const OutputArray& array, std::string name);

/// Whether the range of addresses that the array spans reaches into the tensor.
bool may_overlap(const InputArray& array, const Tensor& tensor);

/// A NumPy array, or else an object with the DLPack protocol. Either keeps the tensor's memory alive.
nb::object python_array(const Tensor& tensor, bool as_numpy);

}  // namespace tensorprep::python
