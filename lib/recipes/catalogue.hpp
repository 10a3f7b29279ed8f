#pragma once

// The jobs by their names.

#include <algorithm>

#include "lib/common/named.hpp"
#include "lib/recipes/setting.hpp"

namespace tensorprep {

/// What each of a job's settings is unless it is given, as a JSON object. It is empty if there is no such
/// job.
Json default_settings(std::string_view job);

/// A preset, or a class of Hugging Face's image processors.
struct KnownRecipe {
  std::string name;
  bool is_class = false;
  std::string_view command;
  std::string_view description;
  std::string reference;
  bool is_exact = true;  ///< Otherwise it resizes floats, and is within their tolerance.
  std::vector<std::string_view> model_types;
};

std::vector<KnownRecipe> known_recipes();

/// @throws Error that points to the job whose preset this is, if there is one.
void point_to_job_of_preset(std::string_view name);

/// As `value_named`, for the presets of one job.
template <class Value>
const Value& preset_named(const Names<Value>& presets, std::string_view name) {
  if (std::ranges::count(presets, name, &Named<Value>::name) == 0) point_to_job_of_preset(name);
  return value_named(presets, name);
}

}  // namespace tensorprep
