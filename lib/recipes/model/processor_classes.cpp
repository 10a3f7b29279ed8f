#include "lib/recipes/model/processor_classes.hpp"

namespace tensorprep {
namespace {

using namespace steps;
using enum Backends;

constexpr std::string_view kLanczos = R"("resample": 1)";
constexpr std::string_view kBilinear = R"("resample": 2)";
constexpr std::string_view kBicubic = R"("resample": 3)";
constexpr std::string_view kHalves = R"("image_mean": 0.5, "image_std": 0.5)";
constexpr std::string_view kImagenet = R"("image_mean": [0.485, 0.456, 0.406], "image_std": [0.229, 0.224, 0.225])";
constexpr std::string_view kPaddle = R"("image_mean": [0.406, 0.456, 0.485], "image_std": [0.225, 0.224, 0.229])";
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
constexpr std::string_view kDetrSize = R"("size": {"shortest_edge": 800, "longest_edge": 1333}, "default_to_square": false)";
constexpr std::string_view kQwenSize = R"("size": {"shortest_edge": 3136, "longest_edge": 1003520})";
constexpr std::string_view kVideoPatches = R"("patch_size": 14, "merge_size": 2, "temporal_patch_size": 2)";
constexpr std::string_view kStillPatches = R"("patch_size": 14, "merge_size": 2, "temporal_patch_size": 1)";

Step resized(const Steps& how) { return when("do_resize", {filter, all(how)}); }
Step needs(const char* key) { return only(key, "[true]"); }
Step never(const char* key) { return only(key, "[false, null]"); }
Step pixel_mask() { return arrays("pixel_mask=pixel-mask"); }

Steps resize_and_crop() { return {resized({usual_size}), crop, values}; }
Steps base_steps() { return {all(resize_and_crop()), when("do_pad", {pad})}; }

/// These resize floats only if they have rescaled first.
Step resized_after_rescaling() {
  return when("do_resize", {when("do_rescale", {float_filter, set("antialias")}, {filter}), usual_size});
}

Names<ProcessorClass> classifiers() {
  const ProcessorClass like_clip{"Short side, centre crop", "", {kBicubic, kClip, kShort224, kCrop224}, base_steps()};
  const ProcessorClass like_mobilenet{"Short side, centre crop", "",
      {kBilinear, kHalves, kShortSide, kCrop224, R"("size": {"shortest_edge": 256})"}, base_steps()};
  const ProcessorClass like_tips{"Stretch", "", {kBilinear, kUnnormalized, R"("size": [448, 448])"}, base_steps(), torchvision};
  return {
      {"Beit", {"Stretch", "beit data2vec-vision", {kBicubic, kHalves, kSquare224, R"("crop_size": 224)"}, resize_and_crop()}},
      {"Bit", like_clip.of("bit dinov2 focalnet hiera pixio")},
      {"Blip", {"Stretch", "blip blip-2 instructblip", {kBicubic, kClip, kSquare384}, base_steps()}},
      {"Chameleon", {"Short side, centre crop", "chameleon",
        {kLanczos, kShortSide, R"("size": {"shortest_edge": 512}, "do_center_crop": true, "crop_size": 512)",
         R"("rescale_factor": 0.0078, "image_mean": 1, "image_std": 1)"}, base_steps(), pillow_and_torchvision}},
      {"ChineseCLIP", like_clip.of("chinese_clip")},
      {"CLIP", {like_clip.description, "clip aimv2 aimv2_vision_model altclip florence2 git groupvit kosmos-2 metaclip_2 mlcd vipllava xclip",
        like_clip.defaults, {clip_square_size, all(base_steps())}}},
      {"ConvNext", {"Short side and centre crop, or from 384 up a stretch", "convnext convnextv2 cvt regnet resnet",
        {kBicubic, kHalves, kShortSide, R"("size": {"shortest_edge": 384}, "crop_pct": 0.875)"}, {resized({convnext_size}), values}}},
      {"DeiT", {"Stretch, centre crop", "deit", {kBicubic, kHalves, kCrop224, R"("size": [256, 256])"}, base_steps()}},
      {"DINOv3ViT", {"Stretch", "dinov3_vit", {kBilinear, kImagenet, kSquare224}, {resized_after_rescaling(), crop, separate_values}, torchvision}},
      {"EfficientNet", {"Stretch, divided by the deviation twice", "efficientnet align",
        {kBicubic, kHalves, R"("size": [346, 346], "crop_size": 289, "include_top": true)"},
        {all(resize_and_crop()), when("include_top", {efficientnet_second_std}), never("rescale_offset")}}},
      {"Flava", {"Stretch, centre crop", "flava", {kBicubic, kClip, kSquare224, kCrop224},
        {all(resize_and_crop()), never("return_codebook_pixels"), never("return_image_mask")}, pillow_and_torchvision}},
      {"Levit", {"Short side, centre crop", "levit", {kBicubic, kImagenet, kShort224, kCrop224},
        {resized({levit_size}), crop, values, when("do_pad", {pad})}}},
      {"MobileNetV1", like_mobilenet.of("mobilenet_v1")},
      {"MobileNetV2", {like_mobilenet.description, "mobilenet_v2", like_mobilenet.defaults, resize_and_crop()}},
      {"MobileViT", {"Short side, centre crop, BGR", "mobilevit mobilevitv2",
        {kBicubic, kShort224, R"("do_center_crop": true, "crop_size": 256, "do_flip_channel_order": true)"},
        {switch_off("do_normalize"), ignore("do_flip_channels"), all(resize_and_crop()), when("do_flip_channel_order", {blue_first})}}},
      {"Perceiver", {"Centre crop, then a stretch", "perceiver", {kBicubic, kImagenet, kSquare224, R"("do_center_crop": true, "crop_size": 256)"},
        {when("do_center_crop", {needs("do_resize"), perceiver_crop}),
         resized({usual_size}), values}}},
      {"PoolFormer", {"Short side, centre crop", "poolformer", {kBicubic, kImagenet, kShort224, kCrop224, R"("crop_pct": 0.9)"},
        {resized({poolformer_size}), crop, values, when("do_pad", {pad})}}},
      {"PPLCNet", {"Short side, centre crop, BGR", "pp_lcnet",
        {kBilinear, kPaddle, kCrop224, R"("size": [256, 256], "resize_short": 256, "size_divisor": 1)"},
        {resized({when_given("resize_short", {set("short-side", "{resize_short}"), set("resize-rounding", "even"),
                                              when_given("size_divisor", {set("size-rule", "multiple:up={size_divisor}")})}, {usual_size})}),
         crop, values, blue_first}, torchvision}},
      {"Pvt", {"Stretch", "pvt pvt_v2", {kBicubic, kImagenet, kSquare224}, base_steps()}},
      {"Siglip", {"Stretch", "siglip colpali gemma3n paligemma", {kBicubic, kHalves, kSquare224, kShortSide}, base_steps()}},
      {"Siglip2", {"Patches that keep the proportions (NaFlex)", "siglip2", {kBilinear, kHalves, R"("patch_size": 16, "max_num_patches": 256)"},
        {resized({set("size-rule", "siglip2:patch={patch_size},count={max_num_patches}")}), values, set("layout", "nhwc"),
         set("patches", "padded:size={patch_size},count={max_num_patches}"), arrays("pixel_attention_mask=patch-mask:i32,spatial_shapes=grid-hw")}}},
      {"Tipsv2", like_tips.of("tipsv2")},
      {"Tipsv2Dpt", like_tips.of("tipsv2_dpt")},
      {"VideoMAE", {"Short side, centre crop, as a video of one frame", "videomae timesformer", {kBilinear, kHalves, kShort224, kCrop224},
        {all(resize_and_crop()), set("nest")}}},
      {"ViT", {"Stretch", "vit clipseg dinat ijepa mgp-str swiftformer swin swinv2 trocr vit_mae vit_msn", {kBilinear, kHalves, kSquare224}, base_steps()}}};
}

Names<ProcessorClass> detectors() {
  const Step padding = all({set("framing", "letterbox"), set("align", "top-left"), set("pad-after-normalize"), when("do_pad", {pad, pixel_mask()})});
  const ProcessorClass like_detr{"Short side with a cap, padded, with a mask", "", {kBilinear, kImagenet, kDetrSize, kPadded},
                                 {detr_size, resized({usual_size}), values, padding}};
  return {
      {"ConditionalDetr", like_detr.of("conditional_detr")},
      {"DeformableDetr", like_detr.of("deformable_detr lw_detr")},
      {"Detr", like_detr.of("detr omdet-turbo table-transformer")},
      {"GroundingDino", like_detr.of("grounding-dino mm-grounding-dino")},
      {"OwlViT", {"Stretch", "owlvit", {kBicubic, kClip, R"("size": [768, 768], "crop_size": 768)"}, {formerly("do_rescale", "rescale"), all(base_steps())}}},
      {"RfDetr", {like_detr.description, "rf_detr", like_detr.defaults, {detr_size, resized_after_rescaling(), separate_values, padding}, torchvision}},
      {"RTDetr", {"Stretch", "rt_detr deimv2", {kBilinear, kImagenet, kUnnormalized, kShortSide, R"("size": [640, 640])"},
        {resized({usual_size}), values, when("do_pad", {pad, pixel_mask()})}}},
      {"Yolos", {like_detr.description, "yolos", like_detr.defaults, {detr_size, resized({yolos_size}), values, padding}}}};
}

Names<ProcessorClass> dense_predictors() {
  const ProcessorClass like_maskformer{"Short side with a cap, in multiples, padded, with a mask", "",
      {kBilinear, kImagenet, kDetrSize, R"("size_divisor": 32)"},
      {maskformer_limits, resized({maskformer_size}), values, ignore("do_pad"), pad, pixel_mask()}};
  const Step dpt_size = resized({fixed_size, when("keep_aspect_ratio", {set("size-rule", "dpt:multiple={ensure_multiple_of},keep-ratio=1")},
                                                  {set("size-rule", "dpt:multiple={ensure_multiple_of}")})});
  const Step dpt_padding = when("do_pad", {when_given("size_divisor", {set("framing", "letterbox"), set("stride", "{size_divisor}"), set("pad-after-normalize")})});
  const ProcessorClass like_dpt{"The nearer scale, in multiples", "", {kBicubic, kHalves, kSquare384, R"("ensure_multiple_of": 1)"}, {dpt_size, values, dpt_padding}};
  const Steps like_sam2{all(base_steps()), arrays("original_sizes=source-size")};
  return {
      {"CHMv2", {"Padded to a multiple", "chmv2",
        {kBicubic, kSquare384, kPadded, R"("image_mean": [0.42, 0.411, 0.296], "image_std": [0.213, 0.156, 0.143])",
         R"("do_resize": false, "ensure_multiple_of": 16, "keep_aspect_ratio": true, "size_divisor": 16)"}, like_dpt.steps, torchvision}},
      {"DepthPro", {"Stretch", "depth_pro", {kBilinear, kHalves, R"("size": [1536, 1536])"},
        {when("do_resize", {when("do_normalize", {}, {needs("do_rescale")}), float_filter, usual_size}), values}, torchvision}},
      {"DPT", like_dpt.of("dpt depth_anything")},
      {"Eomt", {"Short side with a cap", "eomt eomt_dinov3", {kBilinear, kImagenet, kShortSide, R"("size": {"shortest_edge": 640, "longest_edge": 640})"},
        {resized({usual_size}), values,
         when("do_pad", {needs("do_resize"), set("framing", "letterbox"), set("align", "top-left"), eomt_canvas})}}},
      {"GLPN", {"Each side cut down to a multiple", "glpn", {kBilinear, R"("size_divisor": 32, "do_normalize": false)"},
        {resized({set("size-rule", "multiple:down={size_divisor}")}), values}}},
      {"Mask2Former", like_maskformer.of("mask2former")},
      {"MaskFormer", like_maskformer.of("maskformer")},
      {"PromptDepthAnything", like_dpt.of("prompt_depth_anything")},
      {"Sam", {"Long side, padded", "sam sam_hq", {kBilinear, kImagenet, kPadded, R"("size": {"longest_edge": 1024}, "pad_size": 1024)"},
        {resized({set("size", "{size.longest_edge}"), set("size-rule", "fit"), set("resize-rounding", "half-up")}), crop, values, when("do_pad", {pad}),
         arrays("original_sizes=source-size,reshaped_input_sizes=resized-size")}}},
      {"Sam2", {"Stretch", "sam2 edgetam sam2_video", {kBilinear, kImagenet, R"("size": [1024, 1024])"}, like_sam2, torchvision}},
      {"Sam3", {"Stretch", "sam3 sam3_lite_text sam3_tracker sam3_tracker_video sam3_video", {kBilinear, kHalves, R"("size": [1008, 1008])"}, like_sam2, torchvision}},
      {"Sapiens2", {"Stretch", "sapiens2", {kBilinear, kImagenet, R"("size": [1024, 768], "crop_size": 224)"},
        {when("do_pad", {resized({fixed_size, set("size-rule", "fit"), set("crop", "{size.width}x{size.height}")})}, {resized({usual_size}), crop}), values}, torchvision}},
      {"Segformer", {"Stretch", "segformer upernet", {kBilinear, kImagenet, R"("size": [512, 512])"}, {resized({usual_size}), values}}},
      {"SegGpt", {"Stretch", "seggpt", {kBicubic, kImagenet, R"("size": [448, 448])"}, {resized({usual_size}), values}}}};
}

Names<ProcessorClass> document_readers() {
  return {
      {"Donut", {"Short side, shrunk to fit, centred", "donut-swin", {kBilinear, kHalves, kPadded, R"("size": {"height": 2560, "width": 1920}, "do_thumbnail": true)"},
        {needs("do_resize"), needs("do_thumbnail"), needs("do_pad"), by_backend({}, {only("resample", "[1, 2, 3]")}), filter, donut_size, set("views", "donut"), values}}},
      {"PPChart2Table", {"Stretch", "pp_chart2table", {kBicubic, kClip, R"("size": [1024, 1024])"}, base_steps()}},
      {"PPOCRV5ServerDet", {"A limit on one side, in multiples, BGR", "pp_ocrv5_server_det pp_ocrv5_mobile_det pp_ocrv6_medium_det pp_ocrv6_small_det",
        {kBilinear, kPaddle, R"("limit_side_len": 960, "limit_type": "max", "max_side_limit": 4000)"},
        {needs("do_resize"), float_filter, set("antialias"), paddleocr_size, values, set("dtype", "f32"), blue_first, arrays("target_sizes=source-size:f32")}, torchvision}},
      {"TextNet", {"Short side, in multiples", "textnet", {kBilinear, kImagenet, kShortSide, R"("size": {"shortest_edge": 640}, "crop_size": 224, "size_divisor": 32)"},
        {resized({set("short-side", "{size.shortest_edge}"), set("size-rule", "multiple:up={size_divisor}")}), crop, values}}}};
}

/// Vision-language models that take a picture of any size as a list of patches.
Names<ProcessorClass> patch_makers() {
  const Step qwen_size = resized({set("size-rule", "qwen2-vl:multiple={patch_size*merge_size},min={size.shortest_edge},max={size.longest_edge}")});
  const Step glm_size = resized({set("size-rule", "glm4v:multiple={patch_size*merge_size},min={size.shortest_edge},max={size.longest_edge},frames={temporal_patch_size}")});
  // The Pillow backend makes floats of the patches even where it converts nothing.
  const Step grid = all({by_backend({}, {set("dtype", "f32")}), arrays("image_grid_thw=grid-thw")});
  const Step merged_rows = all({values, set("patches", "rows:size={patch_size},merge={merge_size},frames={temporal_patch_size}"), grid});
  const std::string_view description = "Patches, within limits on the pixels";
  const ProcessorClass like_qwen{description, "", {kBicubic, kClip, kQwenSize, kVideoPatches}, {qwen_pixel_limits, qwen_size, merged_rows}};
  const ProcessorClass like_glm{description, "", {kBicubic, kClip, kVideoPatches, R"("size": {"shortest_edge": 12544, "longest_edge": 11760000})"}, {glm_size, merged_rows}};
  const Step gemma_tokens = all({only("max_soft_tokens", "[70, 140, 280, 560, 1120]"),
      resized({by_backend({only("resample", "[2, 3]")}, {}), set("size-rule", "gemma4:token={patch_size*pooling_kernel_size},count={max_soft_tokens}")}),
      values, set("layout", "nhwc"), arrays("image_position_ids=positions,num_soft_tokens_per_image=token-count")});
  const std::vector<std::string_view> gemma_defaults{kBicubic, kUnnormalized, R"("image_mean": 0, "image_std": 1, "patch_size": 16, "max_soft_tokens": 280, "pooling_kernel_size": 3)"};
  return {
      {"CohereCompass", like_qwen.of("cohere_compass")},
      {"Cosmos3Edge", {description, "cosmos3_edge",
        {kBicubic, kHalves, kStillPatches, R"("size": {"shortest_edge": 65536, "longest_edge": 16777216}, "patch_size": 16)"},
        {only("temporal_patch_size", "[1]"), glm_size, merged_rows, set("layout", "nhwc")}}},
      {"Ernie4_5_VLMoe", {description, "ernie4_5_vl_moe", {kBicubic, kClip, kStillPatches, R"("size": {"shortest_edge": 3136, "longest_edge": 4842768})"}, {qwen_size, merged_rows}}},
      {"Gemma4", {"Patches, within a number of tokens", "gemma4", gemma_defaults,
        {gemma_tokens, set("patches", "padded:size={patch_size},pool={pooling_kernel_size},count={max_soft_tokens*pooling_kernel_size*pooling_kernel_size}")}}},
      {"Gemma4Unified", {"Patches, within a number of tokens", "gemma4_unified", gemma_defaults,
        {gemma_tokens, set("patches", "padded:size={patch_size*pooling_kernel_size},count={max_soft_tokens}")}, torchvision}},
      {"Glm46V", like_glm.of("glm46v")},
      {"Glm4v", like_glm.of("glm4v")},
      {"Glmga", {description, "glmga", like_glm.defaults, {only("patch_expand_factor", "[1, null]"), glm_size, merged_rows}}},
      {"HunYuanVL", {description, "hunyuan_vl", {kBicubic, kClip, kStillPatches, R"("size": {"shortest_edge": 262144, "longest_edge": 4194304}, "patch_size": 16)"},
        {qwen_pixel_limits, qwen_size, by_backend({set("filter", "torch-bicubic")}, {set("filter", "pil-bicubic")}), values,
         set("patches", "rows:size={patch_size},frames={temporal_patch_size}"), grid}}},
      {"Kimi_K25", {"Patches, within limits on their number", "kimi_k25",
        {kBicubic, kHalves, kStillPatches, R"("size": {"max_height": 512, "max_width": 512}, "max_patches": 16384)"},
        {resized({set("size-rule", "kimi:patch={patch_size},count={max_patches},side={size.max_height}"), set("framing", "letterbox"), set("align", "top-left"),
                  set("stride", "{patch_size*merge_size}")}), values, set("patches", "planes:size={patch_size}"), grid}, torchvision}},
      {"MiniMaxM3VL", {description, "minimax_m3_vl", {kBicubic, kClip, kVideoPatches, R"("size": {"shortest_edge": 3136, "longest_edge": 451584})"}, like_qwen.steps, torchvision}},
      {"PaddleOCRVL", {description, "paddleocr_vl", {kBicubic, kClip, kStillPatches, R"("size": {"shortest_edge": 147456, "longest_edge": 2359296})"},
        {qwen_pixel_limits, resized({set("size-rule", "paddleocr-vl:multiple={patch_size*merge_size},min={size.shortest_edge},max={size.longest_edge}")}),
         values, set("patches", "planes:size={patch_size},frames={temporal_patch_size}"), grid}}},
      {"Qwen2VL", like_qwen.of("qwen2_vl colqwen2 cosmos3_omni exaone4_5 qwen2_5_omni qwen2_5_vl qwen3_5 qwen3_5_moe qwen3_omni_moe qwen3_vl qwen4_exp")},
      {"VideoLlama3", {description, "video_llama_3", {kBicubic, kHalves, kQwenSize, kStillPatches, R"("merge_size": 1)"},
        {all(like_qwen.steps), arrays("image_merge_sizes=merge")}}}};
}

/// Vision-language models that take a picture as several rows.
Names<ProcessorClass> tile_makers() {
  const auto tiled = [](const Step& views) { return when("crop_to_patches", {ignore("do_resize"), filter, fixed_size, views}, {resized({usual_size})}); };
  const Step tile_count = arrays("num_patches=row-count");
  const std::string_view tile_limits = R"("min_patches": 1, "max_patches": 12)";
  const Step any_resolution = all({needs("do_resize"), all(resize_and_crop()), llava_canvases, set("views", "llava-next"), set("nest"), ignore("do_pad"),
                                   arrays("image_sizes=source-size")});
  const Step idefics_mask = when("do_pad", {by_backend({set("dtype", "f32"), arrays("pixel_attention_mask=pixel-mask:f32")}, {arrays("pixel_attention_mask=pixel-mask")})});
  const ProcessorClass like_smolvlm{"Tiles and a thumbnail", "",
      {kLanczos, kHalves, kPadded, R"("size": {"longest_edge": 1456}, "max_image_size": {"longest_edge": 364}, "do_image_splitting": true)"},
      {filter, set("size", "{max_image_size.longest_edge}"), smolvlm_views, values, set("nest"), idefics_mask,
       when("return_row_col_info", {arrays("rows=tile-rows,cols=tile-columns")})}, pillow_and_torchvision};
  return {
      {"Cohere2Vision", {"Tiles and a thumbnail", "cohere2_vision", {kBicubic, kClip, tile_limits, R"("size": [512, 512], "crop_to_patches": true)"},
        {tiled(set("views", "cohere2:max={max_patches}")), values, tile_count}, torchvision}},
      {"Gemma3", {"Stretch, with crops of a long picture", "gemma3 shieldgemma2 t5gemma2 t5gemma2_encoder", {kBilinear, kHalves, kSquare224},
        {when("do_pan_and_scan", {ignore("do_resize"), filter, usual_size, set("views", "pan-and-scan:min-side={pan_and_scan_min_crop_size},max={pan_and_scan_max_num_crops},"
                                                                   "min-ratio={pan_and_scan_min_ratio_to_activate}")}, {resized({usual_size})}),
         values, arrays("num_crops=crop-count")}}},
      {"GotOcr2", {"Stretch, or InternVL's tiles and a thumbnail", "got_ocr2 aya_vision internvl qianfan_ocr", {kBicubic, kClip, kSquare384, tile_limits},
        {tiled(set("views", "internvl:min={min_patches},max={max_patches}")), values, tile_count}}},
      {"Idefics2", {"Sides within limits, with quarters", "idefics2",
        {kBilinear, kHalves, kShortSide, kPadded, R"("size": {"shortest_edge": 378, "longest_edge": 980})"},
        {resized({idefics2_size}), when("do_image_splitting", {set("views", "quarters")}), values, set("nest"), switch_off("pad_size"), when("do_pad", {pad}), idefics_mask}}},
      {"Idefics3", like_smolvlm.of("idefics3")},
      {"LlavaNext", {"A thumbnail and tiles", "llava_next granite4_vision llava_next_video",
        {kBicubic, kClip, kShort224, kCrop224, R"("image_grid_pinpoints": [[336, 672], [672, 336], [672, 672], [1008, 336], [336, 1008]])"}, {any_resolution}}},
      {"LlavaOnevision", {"A thumbnail and tiles", "llava_onevision", {kBicubic, kClip, kSquare384, kShortSide, R"("image_grid_pinpoints": [
          [384, 384], [384, 768], [384, 1152], [384, 1536], [384, 1920], [384, 2304],
          [768, 384], [768, 768], [768, 1152], [768, 1536], [768, 1920], [768, 2304],
          [1152, 384], [1152, 768], [1152, 1152], [1152, 1536], [1152, 1920], [1152, 2304],
          [1536, 384], [1536, 768], [1536, 1152], [1536, 1536], [1536, 1920], [1536, 2304],
          [1920, 384], [1920, 768], [1920, 1152], [1920, 1536], [1920, 1920], [1920, 2304],
          [2304, 384], [2304, 768], [2304, 1152], [2304, 1536], [2304, 1920], [2304, 2304]])"},
        {any_resolution, arrays("batch_num_images=one")}}},
      {"Ovis2", {"Stretch, or a thumbnail and tiles", "ovis2", {kBicubic, kClip, kSquare384, tile_limits, R"("use_covering_area_grid": true)"},
        {tiled(all({needs("use_covering_area_grid"), set("views", "ovis2:max={max_patches}")})), crop, values, arrays("grids=tile-grid")}}},
      {"SmolVLM", like_smolvlm.of("smolvlm")}};
}

/// Vision-language models that take a picture as one row.
Names<ProcessorClass> whole_picture_takers() {
  const ProcessorClass like_janus{"Long side, centred in a square", "", {kBicubic, kClip, kSquare384, kPadded, R"("min_size": 14)"},
      {needs("do_resize"), filter, fixed_size, set("size-rule", "fit:min={min_size}"), set("resize-rounding", "even"), values, when("do_pad", {janus_padding})}};
  const Step vilt_size = resized({set("short-side", "{size.shortest_edge}"), when_given("size_divisor", {set("size-rule", "vilt:down={size_divisor}")}, {set("size-rule", "vilt:down=1")})});
  const Step vilt_padding = when("do_pad", {switch_off("pad_size"), pad, pixel_mask()});
  return {
      {"BridgeTower", {"Short side with a cap, centre crop", "bridgetower",
        {kBicubic, kClip, kShortSide, kPadded, R"("size": {"shortest_edge": 288}, "do_center_crop": true, "crop_size": {"shortest_edge": 288}, "size_divisor": 32)"},
        {vilt_size, when("do_center_crop", {set("crop", "{crop_size.shortest_edge}")}), values, vilt_padding}}},
      {"DeepseekVL", like_janus.of("deepseek_vl")},
      {"Idefics", {"Stretch", "idefics", {kBicubic, kClip, kSquare224}, {formerly("size", "image_size"), all(base_steps())}}},
      {"Janus", like_janus.of("janus")},
      {"Llava", {"Short side, centre crop, perhaps squared first", "llava", {kBicubic, kClip, kShort224, kCrop224}, {all(resize_and_crop()), when("do_pad", {llava_square})}}},
      {"PI0", {"Fitted, padded", "pi0", {kBicubic, kHalves, kShortSide, kPadded, R"("size": {"max_height": 224, "max_width": 224}, "pad_size": 224)"}, base_steps(), torchvision}},
      {"Pixtral", {"Long side with a cap, in multiples, padded", "pixtral lighton_ocr mistral3", {kBicubic, kClip, R"("size": {"longest_edge": 1024}, "patch_size": 16)"},
        {resized({pixtral_size}), values, switch_off("pad_size"), pad, arrays("image_sizes=resized-size")}}},
      {"VideoLlava", {"Short side, centre crop", "video_llava", {kBicubic, kClip, kShort224, kCrop224},
        {uncapped_size, all(resize_and_crop()), set("tensor-name", "pixel_values_images")}, pillow}},
      {"Vilt", {"Short side with a cap, in multiples, padded, with a mask", "vilt",
        {kBicubic, kHalves, kShortSide, kPadded, R"("size": {"shortest_edge": 384}, "size_divisor": 32)"}, {vilt_size, values, vilt_padding}}}};
}

}  // namespace

const Names<ProcessorClass>& processor_classes() {
  static const Names<ProcessorClass> classes = [] {
    Names<ProcessorClass> rows;
    for (const auto family : {classifiers, detectors, dense_predictors, document_readers, patch_makers, tile_makers, whole_picture_takers})
      std::ranges::move(family(), std::back_inserter(rows));
    return rows;
  }();
  return classes;
}

const ProcessorClass& base_processor_class() {
  static const ProcessorClass base{"", "", {kBilinear, kHalves}, resize_and_crop()};
  return base;
}

std::string_view keys_passed_by(std::string_view processor_class) {
  constexpr std::string_view kTiles = R"("crop_to_patches": true)";
  constexpr std::string_view kNoCrops = R"("do_pan_and_scan": false)";
  static const std::map<std::string_view, std::string_view> passed{
      {"AyaVisionProcessor", kTiles},
      {"BridgeTowerProcessor", R"("do_normalize": true, "do_center_crop": true)"},
      {"Gemma3Processor", kNoCrops},
      {"GotOcr2Processor", R"("crop_to_patches": false)"},
      {"InternVLProcessor", kTiles},
      {"QianfanOCRProcessor", kTiles},
      {"ShieldGemma2Processor", kNoCrops},
      {"Siglip2Processor", R"("max_num_patches": 256, "patch_size": 16)"}};
  return passed.contains(processor_class) ? passed.at(processor_class) : "";
}

}  // namespace tensorprep
