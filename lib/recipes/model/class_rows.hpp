#pragma once

// What the rows of the table of classes are written with, and the two files that hold them.

#include "lib/recipes/model/class_steps.hpp"
#include "lib/recipes/model/processor_classes.hpp"

namespace tensorprep::steps {

constexpr std::string_view kLanczos = R"("resample": 1)";
constexpr std::string_view kBilinear = R"("resample": 2)";
constexpr std::string_view kBicubic = R"("resample": 3)";
constexpr std::string_view kHalves = R"("image_mean": 0.5, "image_std": 0.5)";
constexpr std::string_view kImagenet =
    R"("image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225])";
constexpr std::string_view kPaddle =
    R"("image_mean": [0.406, 0.456, 0.485], "image_std": [0.225, 0.224, 0.229])";
constexpr std::string_view kClip =
    R"("image_mean": [0.48145466, 0.4578275, 0.40821073], "image_std": [0.26862954, 0.26130258, 0.27577711])";
constexpr std::string_view kUnnormalized = R"("do_normalize": false)";
constexpr std::string_view kPadded = R"("do_pad": true)";
/// A `size` that is one number then means the short side.
constexpr std::string_view kShortSide = R"("default_to_square": false)";
constexpr std::string_view kCrop224 = R"("do_center_crop": true, "crop_size": 224)";
constexpr std::string_view kSquare224 = R"("size": [224, 224])";
constexpr std::string_view kSquare384 = R"("size": [384, 384])";
constexpr std::string_view kShort224 = R"("size": {"shortest_edge": 224}, "default_to_square": false)";
constexpr std::string_view kDetrSize =
    R"("size": {"shortest_edge": 800, "longest_edge": 1333}, "default_to_square": false)";
constexpr std::string_view kQwenSize = R"("size": {"shortest_edge": 3136, "longest_edge": 1003520})";
constexpr std::string_view kVideoPatches = R"("patch_size": 14, "merge_size": 2, "temporal_patch_size": 2)";
constexpr std::string_view kStillPatches = R"("patch_size": 14, "merge_size": 2, "temporal_patch_size": 1)";

inline Step resized(const Steps& how) { return when("do_resize", {filter, all(how)}); }
inline Step needs(const char* key) { return only(key, "[true]"); }
inline Step never(const char* key) { return only(key, "[false, null]"); }
inline Step pixel_mask() { return arrays("pixel_mask=pixel-mask"); }

inline Steps resize_and_crop() { return {resized({usual_size}), crop, values}; }
inline Steps base_steps() { return {all(resize_and_crop()), when("do_pad", {pad})}; }

Names<ProcessorClass> classifiers();
Names<ProcessorClass> detectors();
Names<ProcessorClass> dense_predictors();
Names<ProcessorClass> document_readers();
Names<ProcessorClass> patch_makers();
Names<ProcessorClass> tile_makers();
Names<ProcessorClass> whole_picture_takers();

}  // namespace tensorprep::steps
