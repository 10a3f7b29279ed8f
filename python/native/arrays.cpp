#include "python/native/arrays.hpp"

#include "lib/recipes/array_part.hpp"
#include "python/native/process.hpp"

namespace tensorprep::python {
namespace {

nb::dlpack::dtype dlpack_type(const ElementInfo& info) {
  using Code = nb::dlpack::dtype_code;
  // NumPy's letters for the kinds of element.
  static const std::map<char, Code> codes{
      {'f', Code::Float}, {'i', Code::Int}, {'u', Code::UInt}, {'b', Code::Bool}};
  const Code code = info.element == Element::bf16 ? Code::Bfloat : codes.at(info.numpy.front());
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * info.bytes), 1};
}

template <class Array>
Tensor describe(const Array& array) {
  const auto known = std::ranges::find(all_elements(), array.dtype(), dlpack_type);
  require(known != all_elements().end(),
          "its elements are neither integers nor real numbers of 16 to 64 bits");
  Tensor tensor{"", known->element, {array.shape_ptr(), array.shape_ptr() + array.ndim()}, array.nbytes()};
  const int type = array.device_type();
  if (type == nb::device::cuda::value || type == nb::device::cuda_managed::value) {
    tensor.device = {Memory::device, array.device_id()};
  } else {
    require(type == nb::device::cpu::value || type == nb::device::cuda_host::value,
            "it lies on a device that is neither the CPU nor a CUDA GPU");
  }
  return tensor;
}

std::shared_ptr<const Part> part_of(const std::byte* data, const Tensor& tensor, const Shape& byte_strides,
                                    bool is_raw_frame) {
  const bool is_file = tensor.element == Element::u8 && tensor.shape.size() == 1;
  if (is_file && byte_strides[0] == 1 && tensor.device.memory == Memory::host)
    return memory_part({data, static_cast<std::size_t>(tensor.shape[0])});
  return std::make_shared<ArrayPart>(data, ArrayInfo{"", tensor.element, tensor.shape}, byte_strides,
                                     tensor.device, !is_file && !is_raw_frame);
}

}  // namespace

bool add_array(const InputArray& array, const std::string& name, const SettledJob& job,
               std::optional<int> gpu, std::vector<CallInput>& inputs) {
  const ImageRecipeSettings* const images = job.image_settings();
  const bool is_batch = array.ndim() == (images != nullptr ? 4 : 3);
  const std::optional<std::string> fault = input_fault_of([&] {
    Tensor tensor = describe(array);
    require<SettingError>(
        tensor.device.memory == Memory::host || gpu.value_or(tensor.device.index) == tensor.device.index,
        "{} lies on cuda:{}, and `device` is cuda:{}", name, tensor.device.index, gpu.value_or(0));
    Shape strides(array.stride_ptr(), array.stride_ptr() + array.ndim());
    for (std::int64_t& stride : strides) stride *= static_cast<std::int64_t>(array.itemsize());
    const auto* const data = static_cast<const std::byte*>(array.data());
    const bool is_raw_frame = images != nullptr && images->frames.raw;
    if (!is_batch) return inputs.push_back({name, part_of(data, tensor, strides, is_raw_frame)});
    const std::int64_t count = tensor.shape.front();
    tensor.shape.erase(tensor.shape.begin());
    for (std::int64_t index = 0; index < count; ++index) {
      inputs.push_back(
          {fmt::format("{}[{}]", name, index),
           part_of(data + index * strides[0], tensor, {strides.begin() + 1, strides.end()}, is_raw_frame)});
    }
  });
  if (fault) inputs.push_back({.name = name, .fault = *fault});
  return is_batch;
}

Tensor borrowed_tensor(const OutputArray& array, std::string name) {
  Tensor tensor = explained<SettingError>(spelled_setting("out"), [&] { return describe(array); });
  std::int64_t packed_stride = 1;
  for (std::size_t axis = array.ndim(); axis-- > 0; packed_stride *= tensor.shape[axis]) {
    require<SettingError>(tensor.bytes == 0 || tensor.shape[axis] == 1 || array.stride(axis) == packed_stride,
                          "`out` must be contiguous, with its last axis fastest");
  }
  tensor.name = std::move(name);
  tensor.data = {std::shared_ptr<void>(), array.data()};
  return tensor;
}

bool may_overlap(const InputArray& array, const Tensor& tensor) {
  if (array.size() == 0) return false;
  auto first = reinterpret_cast<std::intptr_t>(array.data());
  std::intptr_t last = first;
  for (std::size_t axis = 0; axis < array.ndim(); ++axis) {
    const std::int64_t reach =
        array.stride(axis) * static_cast<std::int64_t>((array.shape(axis) - 1) * array.itemsize());
    (reach < 0 ? first : last) += reach;
  }
  const auto start = reinterpret_cast<std::intptr_t>(tensor.data.get());
  return last >= start && first < start + static_cast<std::intptr_t>(tensor.bytes);
}

nb::object python_array(const Tensor& tensor, bool as_numpy) {
  using Held = OfThisProcess<std::shared_ptr<void>>;
  const nb::capsule owner(new Held(tensor.data),
                          [](void* held) noexcept { delete static_cast<Held*>(held); });
  const std::vector<std::size_t> shape(tensor.shape.begin(), tensor.shape.end());
  const auto make = [&]<class Framework>(Framework /*tag*/, Element element) {
    const int type = tensor.device.memory == Memory::host ? nb::device::cpu::value : nb::device::cuda::value;
    return nb::cast(nb::ndarray<Framework>(tensor.data.get(), shape.size(), shape.data(), owner, nullptr,
                                           dlpack_type(info_of(element)), type, tensor.device.index),
                    nb::rv_policy::reference);
  };
  if (!as_numpy) return make(nb::array_api(), tensor.element);
  // NumPy has no bf16, so it gets the bits, as from a .npy file.
  return make(nb::numpy(), tensor.element == Element::bf16 ? Element::u16 : tensor.element);
}

}  // namespace tensorprep::python
