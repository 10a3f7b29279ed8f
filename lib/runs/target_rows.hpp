#pragma once

#include <unordered_map>

#include "lib/recipes/recipe.hpp"
#include "lib/sources/given_boxes.hpp"
#include "tensorprep/masks.hpp"

namespace tensorprep {

/// Targets lie in the order of their annotations, and not of their images. So a first pass over the images
/// finds the objects that can be drawn, and a second pass draws them.
class TargetRows {
 public:
  TargetRows(AnnotationListing& listing, const TargetSettings& settings,
             std::optional<std::vector<GivenBox>> boxes);

  /// Notes the objects of an image from the first pass, and gives its result the shapes of their rows.
  void add(Result& result);

  struct SecondPass {
    std::unique_ptr<Source> blocks;  ///< It reads from this object.
    std::shared_ptr<const Recipe> recipe;
    std::vector<Array> arrays;  ///< Of all rows, without their values.
  };

  SecondPass second_pass();

 private:
  AnnotationListing& listing_;
  TargetSettings settings_;
  std::optional<std::vector<GivenBox>> boxes_;
  std::unordered_map<std::int32_t, std::size_t> boxes_of_object_;
  std::vector<TargetRow> rows_;
};

}  // namespace tensorprep
