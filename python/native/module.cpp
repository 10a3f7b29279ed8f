// The module `tensorprep._native`. It only carries values between Python and lib/calls; what users call is in
// the package beside it.

#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <numeric>

#include "lib/calls/call.hpp"
#include "lib/common/random.hpp"
#include "lib/recipes/setting_kinds.hpp"
#include "python/native/arrays.hpp"
#include "python/native/process.hpp"

namespace tensorprep::python {
namespace {

using namespace nb::literals;

std::string keyword_of(std::string_view setting) {
  std::string keyword(setting);
  std::ranges::replace(keyword, '-', '_');
  return keyword == "from" ? "from_" : keyword;
}

/// A file's name need not be UTF-8.
nb::str text_of(std::string_view bytes) {
  return nb::steal<nb::str>(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "backslashreplace"));
}

std::string bytes_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

template <class Texts, class Projection = std::identity>
std::vector<nb::str> texts_of(const Texts& texts, Projection text = {}) {
  std::vector<nb::str> all;
  all.reserve(texts.size());
  for (const auto& entry : texts) all.push_back(text_of(std::invoke(text, entry)));
  return all;
}

void raise_as_python(const std::exception_ptr& thrown, void* /*payload*/) {
  const auto raise = [](nb::handle type, const Error& error) {
    PyErr_SetObject(type.ptr(), text_of(error.what()).ptr());
  };
  const auto ours = [](const char* name) -> nb::object {
    return nb::module_::import_("tensorprep._errors").attr(name);
  };
  try {
    std::rethrow_exception(thrown);
  } catch (const SettingError& error) {
    raise(PyExc_ValueError, error);
  } catch (const DeviceError& error) {
    raise(ours("DeviceError"), error);
  } catch (const SystemError& error) {
    raise(PyExc_OSError, error);
  } catch (const Error& error) {
    raise(ours("InputError"), error);
  }
}

/// The keyword, the flag, the name of its value, its choices and its help, for each row of a job's table.
std::vector<std::array<std::string, 5>> settings_of(const std::string& job) {
  std::vector<std::array<std::string, 5>> rows;
  const std::unique_ptr<Job> made = job_named(job);
  for (const SettingGroup& group : made->table().groups) {
    for (const Setting& row : group.settings)
      rows.push_back(
          {keyword_of(row.name), row.name, row.value_name, row.choices, with_settings_spelled(row.help)});
  }
  return rows;
}

std::vector<std::size_t> all_indices(std::size_t count) {
  std::vector<std::size_t> indices(count);
  std::iota(indices.begin(), indices.end(), 0);
  return indices;
}

/// Puts the values in an order that depends only on the seed and the epoch.
void shuffle(const nb::ndarray<std::int64_t, nb::ndim<1>, nb::c_contig, nb::device::cpu>& values,
             std::int64_t seed, std::int64_t epoch) {
  RandomNumbers random(RandomUse::shuffle, seed, epoch, 0);
  for (std::size_t left = values.size(); left > 1; --left)
    std::swap(values(left - 1), values(random.below(left)));
}

/// A data set, with the arrays whose memory it borrows.
struct Samples {
  /// An input is a path as bytes, or a pair of a name and either an array or the reason why there is none.
  Samples(const std::shared_ptr<SettledJob>& job, const nb::list& given,
          std::optional<std::vector<std::vector<ExactCorners>>> boxes, const std::optional<nb::bytes>& list,
          bool null_separated, bool is_sequence, bool finds_classes, std::optional<int> gpu) {
    std::vector<CallInput> inputs;
    for (const nb::handle input : given) {
      if (nb::isinstance<nb::bytes>(input)) {
        inputs.push_back({bytes_of(nb::borrow<nb::bytes>(input))});
        continue;
      }
      const auto [name, content] = nb::cast<std::pair<std::string, nb::handle>>(input);
      if (nb::isinstance<nb::str>(content)) {
        inputs.push_back({.name = name, .fault = nb::cast<std::string>(content)});
      } else if (nb::try_cast(content, arrays.emplace_back(), false)) {
        is_sequence |= add_array(arrays.back(), name, *job, gpu, inputs);
      } else {
        inputs.push_back({.name = name, .fault = "it cannot be read as an array of numbers"});
      }
    }
    if (boxes) {
      require<SettingError>(boxes->size() == inputs.size(),
                            "`boxes` has lists for {} pictures, and there are {}", boxes->size(),
                            inputs.size());
      for (std::size_t index = 0; index < inputs.size(); ++index)
        inputs[index].boxes = std::move((*boxes)[index]);
    }
    DataSetOptions options{.is_sequence = is_sequence, .finds_classes = finds_classes};
    if (list) options.files.list = bytes_of(*list);
    options.files.null_separated = null_separated;
    options.files.should_stop = [this] { return listing.should_stop(); };
    listing.run([&] { data.emplace(job, std::move(inputs), options); });
  }

  void pair_masks(const std::vector<std::pair<std::string, nb::bytes>>& settings,
                  const std::vector<nb::bytes>& paths) {
    JobRequest request{.name = "masks"};
    for (const auto& [flag, value] : settings) request.settings[flag] = bytes_of(value);
    std::vector<std::string> inputs;
    std::ranges::transform(paths, std::back_inserter(inputs), bytes_of);
    listing.run([&] { masks.emplace(*data, request, inputs); });
    std::ranges::copy(masks->remarks(), std::back_inserter(data->remarks));
  }

  /// A loader should not fail hours into training for what was known at its start.
  void check_for_loader(bool skips_failed, bool shuffles) const {
    require<SettingError>(!data->targets,
                          "`mode` targets has no row for each image, so it cannot be loaded in batches");
    if (const Item* const sequential = data->first_sequential(); shuffles && sequential != nullptr)
      fail<SettingError>(
          "{} can be read only from its start, so it cannot be shuffled; store it as a plain .tar",
          sequential->input);
    std::size_t faults = 0;
    for (std::size_t index = 0; index < data->size(); ++index) {
      const Item& item = masks && data->item(index).fault.empty() ? masks->item(index) : data->item(index);
      if (!item.fault.empty() && (!skips_failed || ++faults == data->size()))
        fail("{}: {}", item.label(), item.fault);
    }
  }

  std::vector<InputArray> arrays;
  Interruptible listing;
  std::optional<DataSet> data;
  std::optional<PairedMasks> masks;
};

/// Threads and GPU lanes that make batches, for one Python thread at a time.
class Runner {
 public:
  Runner(std::optional<int> gpu, int threads, const std::optional<std::string>& memory, bool strict,
         int sharers) {
    PipelineOptions options = embedded_pipeline_options(
        threads, memory ? explained<SettingError>("memory", [&] { return byte_size_value(*memory); }) : 0);
    options.memory /= sharers;
    options.strict = strict;
    options.should_stop = [this] { return work_.should_stop(); };
    options.while_waiting = [this] { work_.should_stop(); };
    options.may_borrow_caller = !gpu;
    work_.run([&] { maker_.emplace(gpu ? Device{Memory::device, *gpu} : Device{}, options); });
  }

  /// A call takes all samples. The name of the first array in `out` may be empty.
  std::optional<CallResult> call(const Samples& samples, bool skips_failed,
                                 const std::map<std::string, nb::object>& out) {
    const DataSet& data = *samples.data;
    const std::vector<std::size_t> indices = all_indices(data.size());
    Call call{data, data.recipe, indices, skips_failed};
    std::vector<OutputArray> arrays;
    for (const auto& [name, given] : out) {
      OutputArray& array = arrays.emplace_back();
      require<SettingError>(nb::try_cast(given, array, false), "`out` must be a writable array of numbers");
      call.out.push_back(borrowed_tensor(array, name.empty() ? data.recipe->layout.arrays.front() : name));
      for (const InputArray& input : samples.arrays)
        require<SettingError>(!may_overlap(input, call.out.back()), "`out` shares memory with an input");
    }
    return run(call);
  }

  std::optional<CallResult> load(const Samples& samples, const std::vector<std::size_t>& indices,
                                 bool skips_failed, std::int64_t seed, std::int64_t epoch) {
    Call call{*samples.data, samples.data->recipe_for(seed, epoch), indices, skips_failed, true};
    if (samples.masks) {
      call.masks = &*samples.masks;
      call.mask_recipe = samples.masks->recipe_for(seed, epoch);
    }
    return run(call);
  }

  void cancel() { work_.cancel(); }

 private:
  std::optional<CallResult> run(const Call& call) {
    require<SystemError>(maker_->is_usable(),
                         "these threads belong to the process that this one was forked from");
    std::optional<CallResult> result;
    work_.run([&] { result = make_call(call, **maker_); });
    return result;
  }

  Interruptible work_;
  std::optional<OfThisProcess<BatchMaker>> maker_;
};

/// Hands the tensors over, each with its name, shape and type, so that the records do not keep them alive.
std::vector<std::tuple<std::string, nb::object, Shape, std::string>> take_arrays(CallResult& result,
                                                                                 bool as_numpy) {
  std::vector<std::tuple<std::string, nb::object, Shape, std::string>> arrays;
  for (const Tensor& tensor : std::exchange(result.batch.tensors, {}))
    arrays.emplace_back(tensor.name, python_array(tensor, as_numpy), tensor.shape,
                        info_of(tensor.element).name);
  return arrays;
}

void bind_job(nb::module_& module) {
  const auto make = [](SettledJob* job, std::string name,
                       const std::vector<std::pair<std::string, nb::bytes>>& settings, bool boxes_are_given,
                       std::string processor_overrides) {
    JobRequest request{.name = std::move(name),
                       .boxes_are_given = boxes_are_given,
                       .processor_overrides = std::move(processor_overrides)};
    for (const auto& [flag, value] : settings) request.settings[flag] = bytes_of(value);
    if (auto config = request.settings.extract("config")) request.config = std::move(config.mapped());
    new (job) SettledJob(std::move(request));
  };
  const auto image_setting = [](auto is_set) {
    return [is_set](const SettledJob& job) {
      return job.image_settings() != nullptr && is_set(*job.image_settings());
    };
  };
  nb::class_<SettledJob>(module, "Job")
      .def("__init__", make, "name"_a, "settings"_a, "boxes_are_given"_a, "processor_overrides"_a)
      .def("is_current", &SettledJob::is_current)
      .def("settings", [](const SettledJob& job) { return job.recorded_settings().text; })
      .def_prop_ro("has_own_input", [](const SettledJob& job) { return job.job->own_input().has_value(); })
      .def_prop_ro("arrays_are_bgr",
                   image_setting([](const auto& settings) { return settings.arrays_are_bgr; }))
      .def_prop_ro("blends_alpha",
                   image_setting([](const auto& settings) { return settings.alpha != Alpha::drop; }));
}

void bind_samples(nb::module_& module) {
  nb::class_<Samples>(module, "Samples")
      .def(nb::init<const std::shared_ptr<SettledJob>&, const nb::list&,
                    std::optional<std::vector<std::vector<ExactCorners>>>, const std::optional<nb::bytes>&,
                    bool, bool, bool, std::optional<int>>(),
           "job"_a, "inputs"_a, "boxes"_a.none(), "list"_a.none(), "null"_a, "is_sequence"_a,
           "finds_classes"_a, "gpu"_a.none())
      .def("__len__", [](const Samples& samples) { return samples.data->size(); })
      .def("is_sequential",
           [](const Samples& samples) { return samples.data->first_sequential() != nullptr; })
      .def("pair_masks", &Samples::pair_masks, "settings"_a, "paths"_a)
      .def("check_for_loader", &Samples::check_for_loader, "skips_failed"_a, "shuffles"_a)
      .def("class_folders", [](const Samples& samples) { return texts_of(samples.data->class_folders); })
      .def("remarks", [](const Samples& samples) { return texts_of(samples.data->remarks, &Warning::text); });
}

void bind_runner(nb::module_& module) {
  nb::class_<CallResult>(module, "Batch")
      .def("take_arrays", take_arrays, "as_numpy"_a)
      .def("records", [](const CallResult& result) { return result.records().text; })
      .def("legend", &CallResult::legend)
      .def("remarks", [](const CallResult& result) { return texts_of(result.remarks()); });
  nb::class_<Runner>(module, "Runner")
      .def(nb::init<std::optional<int>, int, const std::optional<std::string>&, bool, int>(), "gpu"_a.none(),
           "threads"_a, "memory"_a.none(), "strict"_a, "sharers"_a)
      .def("call", &Runner::call, "samples"_a, "skips_failed"_a, "out"_a)
      .def("load", &Runner::load, "samples"_a, "indices"_a, "skips_failed"_a, "seed"_a, "epoch"_a)
      .def("cancel", &Runner::cancel);
}

}  // namespace
}  // namespace tensorprep::python

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param): the macro declares it.
  using namespace tensorprep::python;
  tensorprep::spell_settings_with(keyword_of);
  nb::register_exception_translator(raise_as_python);
  // Arrays and loaders that are still held when Python ends are no fault of their holder.
  nb::set_leak_warnings(false);
  watch_forks_and_exit();
  module.attr("version") = TENSORPREP_VERSION;
  module.def("settings_of", settings_of, "job"_a);
  module.def("shuffle", shuffle, "values"_a.noconvert(), "seed"_a, "epoch"_a);
  bind_job(module);
  bind_samples(module);
  bind_runner(module);
}
