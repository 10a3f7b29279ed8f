#pragma once

// The arrays that models take beside the pixels. All follow from the plan, without a look at the picture.

#include "lib/recipes/image/tensor_plan.hpp"

namespace tensorprep {

enum class Needs { nothing, canvas, patches };

struct SideArraySubject;
class ValueWriter;

struct SideArrayKind {
  Needs needs;
  Shape (*shape)(const SideArraySubject& subject);  ///< Of one group's share.
  void (*fill)(const SideArraySubject& subject, ValueWriter& out);
};

const Names<SideArrayKind>& side_array_kinds();

ArrayInfo describe_side_array(const SideArray& array, const ImageRecipeSettings& settings,
                              const RowPlan& plan, const TensorPlan& tensor);

Array make_side_array(const SideArray& array, const ImageRecipeSettings& settings, const RowPlan& plan,
                      const TensorPlan& tensor);

}  // namespace tensorprep
