#include "lib/recipes/model/processor_classes.hpp"

#include "lib/recipes/model/class_rows.hpp"

namespace tensorprep {

using namespace steps;

const Names<ProcessorClass>& processor_classes() {
  static const Names<ProcessorClass> classes = [] {
    Names<ProcessorClass> rows;
    for (const auto family : {classifiers, detectors, dense_predictors, document_readers, patch_makers,
                              tile_makers, whole_picture_takers})
      std::ranges::move(family(), std::back_inserter(rows));
    return rows;
  }();
  return classes;
}

const ProcessorClass& base_processor_class() {
  static const ProcessorClass base{"", "", {kBilinear, kHalves}, resize_and_crop()};
  return base;
}

std::string keys_passed_by(std::string_view processor_class, const nlohmann::json& whole) {
  constexpr std::string_view kTiles = R"("crop_to_patches": true)";
  constexpr std::string_view kNoCrops = R"("do_pan_and_scan": false)";
  static const std::map<std::string_view, std::string_view> passed{
      {"AyaVisionProcessor", kTiles},
      {"BridgeTowerProcessor", R"("do_normalize": true, "do_center_crop": true)"},
      {"Gemma3Processor", kNoCrops},
      {"GotOcr2Processor", R"("crop_to_patches": false)"},
      {"InternVLProcessor", kTiles},
      {"PixtralProcessor", R"("patch_size": {patch_size*spatial_merge_size})"},
      {"QianfanOCRProcessor", kTiles},
      {"ShieldGemma2Processor", kNoCrops},
      {"Siglip2Processor", R"("max_num_patches": 256, "patch_size": 16)"}};
  Translation processor{.config = {{"patch_size", 16}, {"spatial_merge_size", 1}}};
  processor.config.update(whole);
  return passed.contains(processor_class) ? processor.filled(passed.at(processor_class)) : "";
}

}  // namespace tensorprep
