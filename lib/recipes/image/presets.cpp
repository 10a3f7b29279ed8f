#include "lib/recipes/image/presets.hpp"

#include <algorithm>
#include <climits>

namespace tensorprep {
namespace {

constexpr std::array<float, 3> kImagenetMean{0.485F, 0.456F, 0.406F};
constexpr std::array<float, 3> kImagenetStd{0.229F, 0.224F, 0.225F};
constexpr std::array<float, 3> kClipMean{0.48145466F, 0.4578275F, 0.40821073F};
constexpr std::array<float, 3> kClipStd{0.26862954F, 0.26130258F, 0.27577711F};
constexpr std::array<float, 3> kLevelMean{123.675F, 116.28F, 103.53F};
constexpr std::array<float, 3> kLevelStd{58.395F, 57.12F, 57.375F};

template <class Change>
ImageSettings like(ImageSettings settings, const Change& change) {
  change(settings);
  return settings;
}

ImageSettings imagenet() { return {.divisor = 255, .mean = kImagenetMean, .std = kImagenetStd}; }

ImageSettings ultralytics() {
  return {.framing = Framing::letterbox,
          .size = Size{640, 640},
          .resize_rounding = Rounding::even,
          .filter = Filter::cv_linear,
          .pad_value = {114, 114, 114},
          .divisor = 255,
          .loader = Loader::opencv,
          .apply_exif = true};
}

void as_detector_with_long_side_cap(ImageSettings& settings) {
  settings.framing = Framing::letterbox;
  settings.size.reset();
  settings.short_side = 800;
  settings.max_side = 1333;
  settings.align = Alignment::top_left;
  settings.pad_value = {};
  settings.pad_after_normalize = true;
}

Names<Preset> letterbox_presets() {
  const auto yolox = [](ImageSettings& settings) {
    settings.resize_rounding = Rounding::down;
    settings.align = Alignment::top_left;
    settings.divisor = 1;
    settings.channels = Channels::bgr;
  };
  const auto mmdet = [](ImageSettings& settings) {
    as_detector_with_long_side_cap(settings);
    settings.resize_rounding = Rounding::half_up;
    settings.stride = 32;
    settings.divisor = 1;
    settings.mean = kLevelMean;
    settings.std = kLevelStd;
  };
  const auto detr = [](ImageSettings& settings) {
    as_detector_with_long_side_cap(settings);
    settings.pad_to_largest = true;
  };
  const auto affine = [](ImageSettings& settings) {
    settings.filter = Filter::affine;
    settings.resize_rounding = Rounding::half_up;
    settings.multiplier = 1.0F / 255;
  };
  const auto validation = [](ImageSettings& settings) { settings.resize_rounding = Rounding::up; };
  const auto predict = [](ImageSettings& settings) { settings.stride = 32; };
  const auto sam = [](ImageSettings& settings) {
    settings.size = Size{1024, 1024};
    settings.resize_rounding = Rounding::half_up;
    settings.filter = Filter::pil_bilinear;
    settings.align = Alignment::top_left;
    settings.pad_value = {};
    settings.pad_after_normalize = true;
    settings.divisor = 1;
    settings.mean = kLevelMean;
    settings.std = kLevelStd;
  };
  const auto detection = [&](ImageSettings& settings) {
    detr(settings);
    settings.filter = Filter::torch_float_bilinear;
    settings.stride = 32;
  };
  return {
      {"ultralytics", {"YOLO exported with a fixed shape", "Ultralytics' LetterBox", ultralytics()}},
      {"ultralytics-val",
       {"The validation loader's resize, in a square", "Ultralytics' load_image and LetterBox",
        like(ultralytics(), validation)}},
      {"yolox", {"YOLOX", "YOLOX's preproc", like(ultralytics(), yolox)}},
      {"mmdet", {"MMDetection's usual test pipeline", "mmcv's imrescale", like(ultralytics(), mmdet)}},
      {"detr",
       {"DETR, with a mask of the padding in a stack", "DetrImageProcessor with Pillow",
        like(imagenet(), detr)}},
      {"affine", {"The warp of hand-written CUDA detectors", "its own formula", like(ultralytics(), affine)}},
      {"ultralytics-predict",
       {"YOLO's PyTorch model in predict()", "Ultralytics' predict()", like(ultralytics(), predict)}},
      {"ultralytics-rect-val",
       {"YOLO's PyTorch model in val(), one picture at a time",
        "Ultralytics' validation data set",
        ultralytics(),
        {{"views", "ultralytics-val"}}}},
      {"sam", {"Segment Anything", "segment-anything's SamPredictor", like(ultralytics(), sam)}},
      {"torchvision-detection",
       {"Faster R-CNN, Mask R-CNN and RetinaNet",
        "torchvision's GeneralizedRCNNTransform",
        like(imagenet(), detection),
        {{"size-rule", "torchvision-detection"}, {"arrays", "none"}}}}};
}

ImageSettings centre_crop(int short_side, Filter filter, Rounding rounding) {
  ImageSettings settings = imagenet();
  settings.short_side = short_side;
  settings.filter = filter;
  settings.crop = Size{224, 224};
  settings.crop_rounding = rounding;
  return settings;
}

ImageSettings stretch(int side, Filter filter) {
  ImageSettings settings = imagenet();
  settings.size = Size{side, side};
  settings.filter = filter;
  return settings;
}

void with_clip_values(ImageSettings& settings) {
  settings.mean = kClipMean;
  settings.std = kClipStd;
}

void with_halves(ImageSettings& settings) { settings.mean = settings.std = {0.5F, 0.5F, 0.5F}; }

void without_normalizing(ImageSettings& settings) {
  settings.mean = {};
  settings.std = {1, 1, 1};
}

void fused(ImageSettings& settings) {
  settings.divisor = 255;
  settings.fused_rescale = true;
}

void loaded_by_opencv(ImageSettings& settings) {
  settings.loader = Loader::opencv;
  settings.apply_exif = true;
}

Names<Preset> normalize_presets() {
  const ImageSettings torchvision = centre_crop(256, Filter::pil_bilinear, Rounding::even);
  const ImageSettings timm = centre_crop(256, Filter::pil_bicubic, Rounding::even);
  const ImageSettings mmdeploy{.filter = Filter::cv_linear,
                               .mean = kLevelMean,
                               .std = kLevelStd,
                               .reciprocal_std = true,
                               .layout = Layout::nhwc,
                               .loader = Loader::opencv,
                               .apply_exif = true};
  const ImageSettings keras{.size = Size{224, 224},
                            .filter = Filter::pil_nearest,
                            .mean = {103.939F, 116.779F, 123.68F},
                            .channels = Channels::bgr,
                            .layout = Layout::nhwc};
  const ImageSettings paddleocr{.filter = Filter::cv_linear,
                                .multiplier = 1.0F / 255,
                                .mean = kImagenetMean,
                                .std = kImagenetStd,
                                .channels = Channels::bgr,
                                .loader = Loader::opencv,
                                .apply_exif = true};
  const ImageSettings qwen{.filter = Filter::torch_bicubic, .mean = kClipMean, .std = kClipStd};
  const ImageSettings siglip2 = like({.filter = Filter::torch_bilinear, .layout = Layout::nhwc}, with_halves);
  const auto multiplied = [](ImageSettings& settings) { settings.multiplier = 1.0F / 255; };
  const auto upright = [](ImageSettings& settings) { settings.apply_exif = true; };
  const auto antialiased = [](ImageSettings& settings) { settings.antialias = true; };
  return {
      {"imagenet",
       {"ImageNet's mean and deviation, without a resize", "torchvision's ToTensor and Normalize",
        imagenet()}},
      {"torchvision",
       {"torchvision's classifiers, from Pillow images", "torchvision.transforms", torchvision}},
      {"timm", {"timm's default", "timm's create_transform", timm}},
      {"clip",
       {"CLIP, with Hugging Face's crop", "CLIPImageProcessor with Pillow",
        like(centre_crop(224, Filter::pil_bicubic, Rounding::down), with_clip_values)}},
      {"dinov2",
       {"DINOv2, with Hugging Face's crop", "BitImageProcessor with Pillow",
        centre_crop(256, Filter::pil_bicubic, Rounding::down)}},
      {"vit",
       {"Google's ViT", "ViTImageProcessor with Pillow",
        like(stretch(224, Filter::pil_bilinear), with_halves)}},
      {"rf-detr",
       {"RF-DETR's training transform", "torchvision's resize of Pillow images",
        stretch(576, Filter::pil_bilinear)}},
      {"mmdeploy", {"MMDeploy's Normalize", "mmcv's imnormalize", mmdeploy}},
      {"openai-clip",
       {"CLIP, with its authors' crop", "OpenAI's clip package",
        like(centre_crop(224, Filter::pil_bicubic, Rounding::even), with_clip_values)}},
      {"meta-dinov2", {"DINOv2, with its authors' crop", "DINOv2's evaluation transform (read only)", timm}},
      {"torchvision-v2",
       {"torchvision's classifiers, from 8-bit tensors", "torchvision.transforms.v2",
        like(centre_crop(256, Filter::torch_bilinear, Rounding::even), multiplied)}},
      {"ultralytics-classify",
       {"YOLO's classifiers", "Ultralytics' predict()",
        like(like(centre_crop(224, Filter::pil_bilinear, Rounding::even), without_normalizing),
             loaded_by_opencv)}},
      {"rt-detr",
       {"RT-DETR", "RT-DETR's inference script (read only)",
        like(stretch(640, Filter::pil_bilinear), without_normalizing)}},
      {"rf-detr-predict",
       {"RF-DETR Medium in predict()", "rfdetr's predict()",
        like(stretch(576, Filter::torch_float_bilinear), upright)}},
      {"sam2",
       {"Segment Anything 2", "sam2's SAM2Transforms",
        like(stretch(1024, Filter::torch_float_bilinear), antialiased)}},
      {"qwen2-vl",
       {"Qwen2-VL and Qwen2.5-VL, as patches",
        "Qwen2VLImageProcessor",
        like(qwen, fused),
        {{"size-rule", "qwen2-vl"},
         {"patches", "rows:size=14,merge=2,frames=2"},
         {"tensor-name", "pixel_values"},
         {"arrays", "image_grid_thw=grid-thw"}}}},
      {"siglip2-naflex",
       {"SigLIP2 NaFlex, as patches",
        "Siglip2ImageProcessor",
        like(siglip2, fused),
        {{"size-rule", "siglip2"},
         {"patches", "padded"},
         {"tensor-name", "pixel_values"},
         {"arrays", "pixel_attention_mask=patch-mask:i32,spatial_shapes=grid-hw"}}}},
      {"internvl",
       {"InternVL, as tiles and a thumbnail",
        "GotOcr2ImageProcessor",
        like(stretch(448, Filter::torch_bicubic), fused),
        {{"views", "internvl"}, {"tensor-name", "pixel_values"}, {"arrays", "num_patches=row-count"}}}},
      {"paddleocr-det",
       {"PaddleOCR's text detector",
        "PaddleOCR 2's DetResizeForTest",
        paddleocr,
        {{"size-rule", "paddleocr-max"}, {"views", "paddleocr"}}}},
      {"keras", {"Keras' ResNet50 and VGG", "Keras' load_img and preprocess_input", keras}}};
}

Names<ImageSettings> plain_presets(Framing command) {
  Names<ImageSettings> plain;
  for (const auto& [name, preset] : presets_of(command)) {
    if (preset.more.empty()) plain.push_back({name, preset.settings});
  }
  return plain;
}

}  // namespace

const Names<Preset>& presets_of(Framing command) {
  static const Names<Preset> letterbox = letterbox_presets();
  static const Names<Preset> normalize = normalize_presets();
  return command == Framing::letterbox ? letterbox : normalize;
}

const Names<ImageSettings>& image_presets(Framing command) {
  static const Names<ImageSettings> letterbox = plain_presets(Framing::letterbox);
  static const Names<ImageSettings> normalize = plain_presets(Framing::normalize);
  return command == Framing::letterbox ? letterbox : normalize;
}

Names<ImageSettings> all_image_presets() {
  Names<ImageSettings> all = image_presets(Framing::letterbox);
  const Names<ImageSettings>& more = image_presets(Framing::normalize);
  all.insert(all.end(), more.begin(), more.end());
  return all;
}

ImageSettings image_preset(std::string_view name) {
  for (const Framing command : {Framing::letterbox, Framing::normalize}) {
    for (const auto& [known, preset] : presets_of(command)) {
      require<SettingError>(known != name || preset.more.empty(),
                            "the preset {} needs more than ImageSettings holds; give its name to make_recipe",
                            name);
    }
  }
  return blamed_as<SettingError>([&] { return value_named(all_image_presets(), name); });
}

void crop_share_of_short_side(ImageSettings& settings, Size crop, double share) {
  const double short_side = std::max(crop.width, crop.height) / share;
  require<SettingError>(short_side >= 1 && short_side < INT_MAX, "a crop share of {} gives no usable size",
                        share);
  settings.size.reset();
  settings.crop = crop;
  settings.short_side = static_cast<int>(short_side);
}

}  // namespace tensorprep
