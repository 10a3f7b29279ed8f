// The processors of models that take pictures beside text.

#include "lib/recipes/model/class_rows.hpp"

namespace tensorprep::steps {

using enum Backends;

/// These take a picture of any size as a list of patches.
Names<ProcessorClass> patch_makers() {
  const Step qwen_size = resized(
      {set("size-rule",
           "qwen2-vl:multiple={patch_size*merge_size},min={size.shortest_edge},max={size.longest_edge}")});
  const Step glm_size = resized({set("size-rule",
                                     "glm4v:multiple={patch_size*merge_size},min={size.shortest_edge},max={"
                                     "size.longest_edge},frames={temporal_patch_size}")});
  // The Pillow backend makes floats of the patches even where it converts nothing.
  const Step grid = all({by_backend({}, {set("dtype", "f32")}), arrays("image_grid_thw=grid-thw")});
  const Step merged_rows =
      all({values, set("patches", "rows:size={patch_size},merge={merge_size},frames={temporal_patch_size}"),
           grid});
  const std::string_view description = "Patches, within limits on the pixels";
  const ProcessorClass like_qwen{description,
                                 "",
                                 {kBicubic, kClip, kQwenSize, kVideoPatches},
                                 {qwen_pixel_limits, qwen_size, merged_rows}};
  const ProcessorClass like_glm{
      description,
      "",
      {kBicubic, kClip, kVideoPatches, R"("size": {"shortest_edge": 12544, "longest_edge": 11760000})"},
      {glm_size, merged_rows}};
  const Step gemma_tokens = all(
      {only("max_soft_tokens", "[70, 140, 280, 560, 1120]"),
       resized({by_backend({only("resample", "[2, 3]")}, {}),
                set("size-rule", "gemma4:token={patch_size*pooling_kernel_size},count={max_soft_tokens}")}),
       values, set("layout", "nhwc"),
       arrays("image_position_ids=positions,num_soft_tokens_per_image=token-count")});
  const std::vector<std::string_view> gemma_defaults{
      kBicubic, kUnnormalized,
      R"("image_mean": 0, "image_std": 1, "patch_size": 16, "max_soft_tokens": 280, "pooling_kernel_size": 3)"};
  return {{"CohereCompass", like_qwen.of("cohere_compass")},
          {"Cosmos3Edge",
           {description,
            "cosmos3_edge",
            {kBicubic, kHalves, kStillPatches,
             R"("size": {"shortest_edge": 65536, "longest_edge": 16777216}, "patch_size": 16)"},
            {only("temporal_patch_size", "[1]"), glm_size, merged_rows, set("layout", "nhwc")}}},
          {"Ernie4_5_VLMoe",
           {description,
            "ernie4_5_vl_moe",
            {kBicubic, kClip, kStillPatches, R"("size": {"shortest_edge": 3136, "longest_edge": 4842768})"},
            {qwen_size, merged_rows}}},
          {"Gemma4",
           {"Patches, within a number of tokens",
            "gemma4",
            gemma_defaults,
            {gemma_tokens, set("patches",
                               "padded:size={patch_size},pool={pooling_kernel_size},count={max_soft_tokens*"
                               "pooling_kernel_size*pooling_kernel_size}")}}},
          {"Gemma4Unified",
           {"Patches, within a number of tokens",
            "gemma4_unified",
            gemma_defaults,
            {gemma_tokens,
             set("patches", "padded:size={patch_size*pooling_kernel_size},count={max_soft_tokens}")},
            torchvision}},
          {"Glm46V", like_glm.of("glm46v")},
          {"Glm4v", like_glm.of("glm4v")},
          {"Glmga",
           {description,
            "glmga",
            like_glm.defaults,
            {only("patch_expand_factor", "[1, null]"), glm_size, merged_rows}}},
          {"HunYuanVL",
           {description,
            "hunyuan_vl",
            {kBicubic, kClip, kStillPatches,
             R"("size": {"shortest_edge": 262144, "longest_edge": 4194304}, "patch_size": 16)"},
            {qwen_pixel_limits, qwen_size,
             by_backend({set("filter", "torch-bicubic")}, {set("filter", "pil-bicubic")}), values,
             set("patches", "rows:size={patch_size},frames={temporal_patch_size}"), grid}}},
          {"Kimi_K25",
           {"Patches, within limits on their number",
            "kimi_k25",
            {kBicubic, kHalves, kStillPatches,
             R"("size": {"max_height": 512, "max_width": 512}, "max_patches": 16384)"},
            {resized({set("size-rule", "kimi:patch={patch_size},count={max_patches},side={size.max_height}"),
                      set("framing", "letterbox"), set("align", "top-left"),
                      set("stride", "{patch_size*merge_size}")}),
             values, set("patches", "planes:size={patch_size}"), grid},
            torchvision}},
          {"MiniMaxM3VL",
           {description,
            "minimax_m3_vl",
            {kBicubic, kClip, kVideoPatches, R"("size": {"shortest_edge": 3136, "longest_edge": 451584})"},
            like_qwen.steps,
            torchvision}},
          {"PaddleOCRVL",
           {description,
            "paddleocr_vl",
            {kBicubic, kClip, kStillPatches, R"("size": {"shortest_edge": 147456, "longest_edge": 2359296})"},
            {qwen_pixel_limits,
             resized({set("size-rule",
                          "paddleocr-vl:multiple={patch_size*merge_size},min={size.shortest_edge},max={size."
                          "longest_edge}")}),
             values, set("patches", "planes:size={patch_size},frames={temporal_patch_size}"), grid}}},
          {"Qwen2VL", like_qwen.of("qwen2_vl colqwen2 cosmos3_omni exaone4_5 qwen2_5_omni qwen2_5_vl qwen3_5 "
                                   "qwen3_5_moe qwen3_omni_moe qwen3_vl qwen4_exp")},
          {"VideoLlama3",
           {description,
            "video_llama_3",
            {kBicubic, kHalves, kQwenSize, kStillPatches, R"("merge_size": 1)"},
            {all(like_qwen.steps), arrays("image_merge_sizes=merge")}}}};
}

/// These take a picture as several rows.
Names<ProcessorClass> tile_makers() {
  const auto tiled = [](const Step& views) {
    return when("crop_to_patches", {ignore("do_resize"), filter, fixed_size, views}, {resized({usual_size})});
  };
  const Step tile_count = arrays("num_patches=row-count");
  const std::string_view tile_limits = R"("min_patches": 1, "max_patches": 12)";
  const Step any_resolution =
      all({needs("do_resize"), all(resize_and_crop()), llava_canvases, set("views", "llava-next"),
           set("nest"), ignore("do_pad"), arrays("image_sizes=source-size")});
  const Step idefics_mask =
      when("do_pad", {by_backend({set("dtype", "f32"), arrays("pixel_attention_mask=pixel-mask:f32")},
                                 {arrays("pixel_attention_mask=pixel-mask")})});
  const ProcessorClass like_smolvlm{
      "Tiles and a thumbnail",
      "",
      {kLanczos, kHalves, kPadded,
       R"("size": {"longest_edge": 1456}, "max_image_size": {"longest_edge": 364}, "do_image_splitting": true)"},
      {filter, set("size", "{max_image_size.longest_edge}"), smolvlm_views, values, set("nest"), idefics_mask,
       when("return_row_col_info", {arrays("rows=tile-rows,cols=tile-columns")})},
      pillow_and_torchvision};
  return {
      {"Cohere2Vision",
       {"Tiles and a thumbnail",
        "cohere2_vision",
        {kBicubic, kClip, tile_limits, R"("size": [512, 512], "crop_to_patches": true)"},
        {tiled(set("views", "cohere2:max={max_patches}")), values, tile_count},
        torchvision}},
      {"Gemma3",
       {"Stretch, with crops of a long picture",
        "gemma3 shieldgemma2 t5gemma2 t5gemma2_encoder",
        {kBilinear, kHalves, kSquare224},
        {when("do_pan_and_scan",
              {ignore("do_resize"), filter, usual_size,
               set("views",
                   "pan-and-scan:min-side={pan_and_scan_min_crop_size},max={pan_and_scan_max_num_crops},"
                   "min-ratio={pan_and_scan_min_ratio_to_activate}")},
              {resized({usual_size})}),
         values, arrays("num_crops=crop-count")}}},
      {"GotOcr2",
       {"Stretch, or InternVL's tiles and a thumbnail",
        "got_ocr2 aya_vision internvl qianfan_ocr",
        {kBicubic, kClip, kSquare384, tile_limits},
        {tiled(set("views", "internvl:min={min_patches},max={max_patches}")), values, tile_count}}},
      {"Idefics2",
       {"Sides within limits, with quarters",
        "idefics2",
        {kBilinear, kHalves, kShortSide, kPadded, R"("size": {"shortest_edge": 378, "longest_edge": 980})"},
        {resized({idefics2_size}), when("do_image_splitting", {set("views", "quarters")}), values,
         set("nest"), switch_off("pad_size"), when("do_pad", {pad}), idefics_mask}}},
      {"Idefics3", like_smolvlm.of("idefics3")},
      {"LlavaNext",
       {"A thumbnail and tiles",
        "llava_next granite4_vision llava_next_video",
        {kBicubic, kClip, kShort224, kCrop224,
         R"("image_grid_pinpoints": [[336, 672], [672, 336], [672, 672], [1008, 336], [336, 1008]])"},
        {any_resolution}}},
      {"LlavaOnevision",
       {"A thumbnail and tiles",
        "llava_onevision",
        {kBicubic, kClip, kSquare384, kShortSide, R"("image_grid_pinpoints": [
          [384, 384], [384, 768], [384, 1152], [384, 1536], [384, 1920], [384, 2304],
          [768, 384], [768, 768], [768, 1152], [768, 1536], [768, 1920], [768, 2304],
          [1152, 384], [1152, 768], [1152, 1152], [1152, 1536], [1152, 1920], [1152, 2304],
          [1536, 384], [1536, 768], [1536, 1152], [1536, 1536], [1536, 1920], [1536, 2304],
          [1920, 384], [1920, 768], [1920, 1152], [1920, 1536], [1920, 1920], [1920, 2304],
          [2304, 384], [2304, 768], [2304, 1152], [2304, 1536], [2304, 1920], [2304, 2304]])"},
        {any_resolution, arrays("batch_num_images=one")}}},
      {"Ovis2",
       {"Stretch, or a thumbnail and tiles",
        "ovis2",
        {kBicubic, kClip, kSquare384, tile_limits, R"("use_covering_area_grid": true)"},
        {tiled(all({needs("use_covering_area_grid"), set("views", "ovis2:max={max_patches}")})), crop, values,
         arrays("grids=tile-grid")}}},
      {"SmolVLM", like_smolvlm.of("smolvlm")}};
}

/// These take a picture as one row.
Names<ProcessorClass> whole_picture_takers() {
  const ProcessorClass like_janus{
      "Long side, centred in a square",
      "",
      {kBicubic, kClip, kSquare384, kPadded, R"("min_size": 14)"},
      {needs("do_resize"), filter, fixed_size, set("size-rule", "fit:min={min_size}"),
       set("resize-rounding", "even"), values, when("do_pad", {janus_padding})}};
  const Step vilt_size = resized({set("short-side", "{size.shortest_edge}"),
                                  when_given("size_divisor", {set("size-rule", "vilt:down={size_divisor}")},
                                             {set("size-rule", "vilt:down=1")})});
  const Step vilt_padding = when("do_pad", {switch_off("pad_size"), pad, pixel_mask()});
  return {
      {"BridgeTower",
       {"Short side with a cap, centre crop",
        "bridgetower",
        {kBicubic, kClip, kShortSide, kPadded,
         R"("size": {"shortest_edge": 288}, "do_center_crop": true, "crop_size": {"shortest_edge": 288}, "size_divisor": 32)"},
        {vilt_size, when("do_center_crop", {set("crop", "{crop_size.shortest_edge}")}), values,
         vilt_padding}}},
      {"DeepseekVL", like_janus.of("deepseek_vl")},
      {"Idefics",
       {"Stretch",
        "idefics",
        {kBicubic, kClip, kSquare224},
        {formerly("size", "image_size"), all(base_steps())}}},
      {"Janus", like_janus.of("janus")},
      {"Llava",
       {"Short side, centre crop, perhaps squared first",
        "llava",
        {kBicubic, kClip, kShort224, kCrop224},
        {all(resize_and_crop()), when("do_pad", {llava_square})}}},
      {"PI0",
       {"Fitted, padded",
        "pi0",
        {kBicubic, kHalves, kShortSide, kPadded,
         R"("size": {"max_height": 224, "max_width": 224}, "pad_size": 224)"},
        base_steps(),
        torchvision}},
      {"Pixtral",
       {"Long side with a cap, in multiples, padded",
        "pixtral lighton_ocr mistral3",
        {kBicubic, kClip, R"("size": {"longest_edge": 1024}, "patch_size": 16)"},
        {resized({pixtral_size}), values, switch_off("pad_size"), pad, arrays("image_sizes=resized-size")}}},
      {"VideoLlava",
       {"Short side, centre crop",
        "video_llava",
        {kBicubic, kClip, kShort224, kCrop224},
        {uncapped_size, all(resize_and_crop()), set("tensor-name", "pixel_values_images")},
        pillow}},
      {"Vilt",
       {"Short side with a cap, in multiples, padded, with a mask",
        "vilt",
        {kBicubic, kHalves, kShortSide, kPadded, R"("size": {"shortest_edge": 384}, "size_divisor": 32)"},
        {vilt_size, values, vilt_padding}}}};
}

}  // namespace tensorprep::steps
