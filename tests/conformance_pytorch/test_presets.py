"""The presets that are named after a model, against the code that feeds that model.

A library marked "read" has no package from its authors, so its steps are written here as torchvision calls.
"""

import importlib.util
import runpy
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import cv2
import keras
import numpy as np
import packaging.version
import pytest
import rfdetr
import segment_anything
import torch
import torchvision
import transformers
import ultralytics
from PIL import Image
from torchvision import transforms
from torchvision.transforms import v2
from ultralytics.cfg import get_cfg
from ultralytics.data.augment import classify_transforms
from ultralytics.data.build import build_yolo_dataset

from support import tool
from support.image_sets import image_files, noise_files, rgb, tensors
from support.versions import named

MEAN, STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
# Float resizing is promised to 1e-5 of the input's range, which normalizing stretches.
FLOAT_TOLERANCE = 1e-5 / min(STD)
SAMPLES = sorted((tool.SAMPLES / "pictures").iterdir())
# Widths and heights: tiny, thin, nearly square, and with a crop that lies half a pixel off centre in either direction.
AWKWARD_SHAPES = [(37, 29), (1500, 40), (33, 901), (641, 640), (224, 227), (229, 224), (259, 256), (256, 261)]


def all_files(*shapes):
    """The shapes are those at which a preset's own size rule is easy to get wrong."""
    return [*image_files(), *noise_files([*AWKWARD_SHAPES, *shapes])]


def pillow_files(*shapes):
    """All but 16-bit grey, which Pillow clips to white: a listed difference."""
    return [file for file in all_files(*shapes) if not Image.open(file).mode.startswith("I")]


def ultralytics_files(*shapes):
    """All that its loaders take, but 16-bit TIFF, which they leave as 16 bits of one channel: a listed difference."""
    files = all_files(*shapes)
    return [file for file in files if file.suffix not in (".pgm", ".ppm") and file.name != "tiff_grey16.tif"]


def pairs(command, preset, files, reference):
    """The reference takes a file, and gives a batch of one."""
    wanted = (np.asarray(reference(file)) for file in files)
    return zip(tensors(files, command, "--preset", preset), wanted, strict=True)


def names_in(package, path):
    """Runs one file of a package whose own import would need a training framework."""
    return SimpleNamespace(**runpy.run_path(str(Path(importlib.util.find_spec(package).origin).parent / path)))


class NetworkReached(Exception):
    pass


def input_of(network, predict):
    """Stops a prediction where it enters the network, so that no weights are needed, and gives what was to enter."""

    def stop(_, arguments):
        raise NetworkReached(arguments[0])

    with network.register_forward_pre_hook(stop), pytest.raises(NetworkReached) as reached:
        predict()
    return reached.value.args[0]


def input_of_yolo(model, file):
    return input_of(model.model.model[0], lambda: model.predict(file, device="cpu", verbose=False))


def test_ultralytics_predict(conforms):
    model, files = ultralytics.YOLO("yolo11n.yaml"), ultralytics_files((1280, 705), (707, 1280))
    conforms(
        "ultralytics-predict",
        named("ultralytics"),
        pairs("letterbox", "ultralytics-predict", files, lambda file: input_of_yolo(model, file)),
    )


def test_ultralytics_rect_val(conforms):
    Path("images").mkdir()
    # The canvas grows where the short side passes an odd multiple of 16. Rounding errors decide the last three.
    for file in ultralytics_files((640, 464), (640, 465), (1280, 929), (640, 368), (368, 640), (424, 265)):
        shutil.copyfile(file, Path("images") / file.name)
    # These are the settings of val(). It rewrites JPEG files that lack their end marker, so both sides read its copies.
    data = {"names": {0: "a"}, "channels": 3}
    dataset = build_yolo_dataset(get_cfg(overrides={"rect": True}), "images", 1, data, mode="val")

    def reference(file):
        return dataset[dataset.im_files.index(file)]["img"][None].float() / 255

    conforms(
        "ultralytics-rect-val",
        named("ultralytics"),
        pairs("letterbox", "ultralytics-rect-val", dataset.im_files, reference),
    )


def test_ultralytics_classify(conforms):
    model = ultralytics.YOLO("yolo11n-cls.yaml")
    # Training stores these two in the checkpoint.
    model.model.transforms, model.overrides["imgsz"] = classify_transforms(224), 224
    conforms(
        "ultralytics-classify",
        named("ultralytics"),
        pairs("normalize", "ultralytics-classify", ultralytics_files(), lambda file: input_of_yolo(model, file)),
    )


def test_sam(conforms):
    encoder = torch.nn.Identity()
    encoder.img_size = 1024
    predictor = segment_anything.SamPredictor(segment_anything.modeling.Sam(encoder, None, None))

    def reference(file):
        # The authors' scripts load pictures with OpenCV.
        predictor.set_image(cv2.imread(str(file)), "BGR")
        return predictor.get_image_embedding()

    # The short side comes to a half, which is rounded up and not to even.
    files = all_files((2048, 101), (99, 6144))
    conforms("sam", "segment-anything 1.0.1", pairs("letterbox", "sam", files, reference))


def test_sam2(conforms_within):
    transform = names_in("sam2", "utils/transforms.py").SAM2Transforms(1024, mask_threshold=0)
    files = pillow_files((1024, 700), (3001, 1025))
    compared = pairs("normalize", "sam2", files, lambda file: transform(rgb(file))[None])
    conforms_within("sam2", "sam-2 1.0.0.20241212", compared, FLOAT_TOLERANCE)


@pytest.fixture(scope="module")
def detector_batch():
    with torch.device("meta"):
        detector = torchvision.models.detection.fasterrcnn_resnet50_fpn(weights=None, weights_backbone=None).eval()
    to_floats = torchvision.models.detection.FasterRCNN_ResNet50_FPN_Weights.DEFAULT.transforms()
    return lambda *files: detector.transform([to_floats(rgb(file)) for file in files])[0].tensors.numpy()


def test_torchvision_detection(detector_batch, conforms_within):
    # Truncating the scaled sides leaves the first two a pixel short of 800 and of 1333.
    files = pillow_files((200, 161), (306, 100), (2001, 1500))
    compared = pairs("letterbox", "torchvision-detection", files, detector_batch)
    conforms_within("torchvision-detection", named("torchvision"), compared, FLOAT_TOLERANCE)


def test_torchvision_detection_batch(detector_batch, conforms_within):
    files = [*SAMPLES, *noise_files([(333, 500), (900, 200)])]
    tool.run("letterbox", *files, "-o", "out.npz", "--preset", "torchvision-detection")
    compared = zip(np.load("out.npz")["images"], detector_batch(*files), strict=True)
    conforms_within("torchvision-detection, stacked", named("torchvision"), compared, FLOAT_TOLERANCE)


def test_torchvision_v2(conforms):
    steps = [v2.Resize(256), v2.CenterCrop(224), v2.ToDtype(torch.float32, scale=True), v2.Normalize(MEAN, STD)]
    transform = v2.Compose([v2.ToImage(), *steps])
    compared = pairs("normalize", "torchvision-v2", pillow_files(), lambda file: transform(rgb(file))[None])
    conforms("torchvision-v2", named("torchvision"), compared)


def test_openai_clip(conforms, monkeypatch):
    # It imports packaging through pkg_resources, which setuptools no longer has.
    monkeypatch.setitem(sys.modules, "pkg_resources", SimpleNamespace(packaging=packaging))
    transform = importlib.import_module("clip.clip")._transform(224)

    def reference(file):
        # It converts to RGB last, so it would resize palettes, alpha and CMYK as they are: a listed difference.
        picture = Image.open(file)
        return transform(picture if picture.mode in ("RGB", "L") else rgb(file))[None]

    conforms("openai-clip", named("openai-clip"), pairs("normalize", "openai-clip", pillow_files(), reference))


def test_meta_dinov2(conforms):
    resize = transforms.Resize(256, transforms.InterpolationMode.BICUBIC)

    def reference(file):
        values = transforms.functional.to_tensor(transforms.functional.center_crop(resize(rgb(file)), 224))
        return transforms.functional.normalize(values, MEAN, STD)[None]

    conforms("meta-dinov2", "DINOv2, read", pairs("normalize", "meta-dinov2", pillow_files(), reference))


def test_rt_detr(conforms):
    def reference(file):
        return transforms.functional.to_tensor(transforms.functional.resize(rgb(file), [640, 640]))[None]

    conforms("rt-detr", "RT-DETR, read", pairs("normalize", "rt-detr", pillow_files(), reference))


def test_rf_detr_predict(conforms_within):
    model = rfdetr.RFDETRMedium(pretrain_weights=None, device="cpu")

    def reference(file):
        return input_of(model.model.model, lambda: model.predict(str(file)))

    compared = pairs("normalize", "rf-detr-predict", pillow_files((576, 400), (3001, 1025)), reference)
    conforms_within("rf-detr-predict", named("rfdetr"), compared, FLOAT_TOLERANCE)


def paddleocr_input(file):
    operators = names_in("paddleocr", "ppocr/data/imaug/operators.py")
    resized = operators.DetResizeForTest(limit_side_len=960, limit_type="max")({"image": cv2.imread(str(file))})
    return operators.ToCHWImage()(operators.NormalizeImage(order="hwc")(resized))["image"][None]


def test_paddleocr_det(conforms):
    # Sides fall halfway between multiples of 32, before and after scaling, and below the smallest.
    files = all_files((80, 112), (1920, 225), (1920, 1280), (1192, 298), (2000, 21), (54, 10))
    files = [file for file in files if sum(Image.open(file).size) >= 64]
    conforms("paddleocr-det", named("paddleocr"), pairs("normalize", "paddleocr-det", files, paddleocr_input))


def test_paddleocr_det_pads_tiny_pictures(conforms):
    files = list(noise_files([(1, 1), (31, 32), (40, 20), (10, 53)]))
    conforms("paddleocr-det, tiny", named("paddleocr"), pairs("normalize", "paddleocr-det", files, paddleocr_input))


@pytest.mark.parametrize("network", ["resnet50", "vgg16"])
def test_keras(network, conforms):
    def reference(file):
        values = keras.utils.img_to_array(keras.utils.load_img(file, target_size=(224, 224)))
        return getattr(keras.applications, network).preprocess_input(values[None])

    conforms(f"keras, {network}", named("keras"), pairs("normalize", "keras", pillow_files(), reference))


# Each has its processor, and the shapes that reach the branches of its size rule.
PATCH_PRESETS = {
    "qwen2-vl": (
        transformers.Qwen2VLImageProcessor(size={"shortest_edge": 3136, "longest_edge": 12845056}),
        [(70, 98), (13, 300), (600, 3), (4100, 3200)],
    ),
    "siglip2-naflex": (transformers.Siglip2ImageProcessor(), [(256, 256), (4000, 11), (3, 2)]),
    "internvl": (
        transformers.GotOcr2ImageProcessor(
            size={"height": 448, "width": 448}, image_mean=MEAN, image_std=STD, crop_to_patches=True
        ),
        [(633, 633), (634, 634), (950, 950), (951, 951), (1400, 700), (700, 400)],
    ),
}


def pixel_values(ours, processor, files):
    """The arrays beside the pixels are small, so they are checked here and left out of the table."""
    theirs = {name: value.numpy() for name, value in processor(list(map(rgb, files)), return_tensors="pt").items()}
    assert list(ours) == list(theirs)
    for name in theirs.keys() - {"pixel_values"}:
        np.testing.assert_array_equal(ours[name], theirs[name], f"{name} of {files}", strict=True)
    return ours["pixel_values"], theirs["pixel_values"]


@pytest.mark.parametrize("preset", PATCH_PRESETS)
def test_patches(preset, conforms):
    processor, shapes = PATCH_PRESETS[preset]
    files = pillow_files(*shapes)
    ours = tensors(files, "normalize", "--preset", preset, "--format", "npz")
    compared = (pixel_values(arrays, processor, [file]) for arrays, file in zip(ours, files, strict=True))
    conforms(preset, named("transformers"), compared)


@pytest.mark.parametrize("preset", PATCH_PRESETS)
def test_patches_batch(preset, conforms):
    files = [*SAMPLES, *noise_files(AWKWARD_SHAPES[:3])]
    tool.run("normalize", *files, "-o", "out.npz", "--preset", preset)
    compared = pixel_values(np.load("out.npz"), PATCH_PRESETS[preset][0], files)
    conforms(f"{preset}, stacked", named("transformers"), [compared])
