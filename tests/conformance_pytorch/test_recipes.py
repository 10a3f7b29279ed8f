"""Against each library's own preprocessing code."""

import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import mmcv
import numpy as np
import pytest
import timm
import torch
import torchvision
import transformers
import ultralytics
from huggingface_hub import hf_hub_download
from PIL import Image
from ultralytics.cfg import DEFAULT_CFG
from ultralytics.data.dataset import YOLODataset
from ultralytics.data.loaders import LoadImagesAndVideos
from ultralytics.engine.predictor import BasePredictor

from support import processor_cases, references, tool
from support.image_sets import image_files, tensors

TRANSFORMERS = f"transformers {transformers.__version__}"


def named(library):
    return f"{library.__name__} {library.__version__}"


def rgb_pictures(files):
    return (Image.open(file).convert("RGB") for file in files)


def pillow_files():
    """All but 16-bit grey, which Pillow clips to white: a listed difference."""
    return [file for file in image_files() if not Image.open(file).mode.startswith("I")]


def ultralytics_files():
    """All that its loaders take, but 16-bit TIFF, which they leave as 16 bits of one channel: a listed difference."""
    return [file for file in image_files() if file.suffix not in (".pgm", ".ppm") and file.name != "tiff_grey16.tif"]


@pytest.mark.parametrize(
    ("flags", "size", "rect"), [("", 640, False), ("--size 416", 416, False), ("--stride 32", 640, True)]
)
def test_ultralytics_predictor(flags, size, rect, conforms):
    predictor = BasePredictor(overrides={"rect": rect})
    predictor.model = SimpleNamespace(fp16=False, format="pt", stride=32)
    predictor.imgsz, predictor.device = (size, size), "cpu"
    files = ultralytics_files()
    wanted = (predictor.preprocess(next(iter(LoadImagesAndVideos(str(file))))[1]).numpy() for file in files)
    conforms(
        f"ultralytics {flags}",
        named(ultralytics),
        zip(tensors(files, "letterbox", *flags.split()), wanted, strict=True),
    )


def test_ultralytics_dataset_loader(conforms):
    Path("images").mkdir()
    for file in ultralytics_files():
        shutil.copyfile(file, Path("images") / file.name)
    # It rewrites JPEG files that do not end with their end marker, so both sides read its copies.
    dataset = YOLODataset("images", data={"names": {0: "a"}, "channels": 3}, imgsz=640, augment=False, hyp=DEFAULT_CFG)
    wanted = ((dataset[index]["img"].float() / 255).numpy()[None] for index in range(len(dataset)))
    ours = tensors(dataset.im_files, "letterbox", "--preset", "ultralytics-val")
    conforms("ultralytics-val", named(ultralytics), zip(ours, wanted, strict=True))


@pytest.mark.parametrize(("flags", "version"), [("", "IMAGENET1K_V1"), ("--short-side 232", "IMAGENET1K_V2")])
def test_torchvision(flags, version, conforms):
    transform, files = torchvision.models.ResNet50_Weights[version].transforms(), pillow_files()
    ours = tensors(files, "normalize", "--preset", "torchvision", *flags.split())
    wanted = (transform(picture).numpy()[None] for picture in rgb_pictures(files))
    conforms(f"torchvision {flags}", named(torchvision), zip(ours, wanted, strict=True))


@pytest.mark.parametrize(
    ("flags", "size", "share"),
    [("", 224, 0.875), ("--size 288 --crop-pct 0.95", 288, 0.95), ("--size 300", 300, 0.875)],
)
def test_timm(flags, size, share, conforms):
    transform, files = timm.data.create_transform(size, interpolation="bicubic", crop_pct=share), pillow_files()
    ours = tensors(files, "normalize", "--preset", "timm", *flags.split())
    wanted = (transform(picture).numpy()[None] for picture in rgb_pictures(files))
    conforms(f"timm {flags}", named(timm), zip(ours, wanted, strict=True))


def test_bfloat16(conforms):
    file = tool.SAMPLES / "pictures/street.jpg"
    want = torch.from_numpy(references.imagenet(Image.open(file))).bfloat16().view(torch.uint16).numpy()
    conforms("--dtype bf16", named(torch), [(next(tensors([file], "normalize", "--dtype", "bf16")), want)])


def test_mmdet(conforms):
    def mmdet(file):
        values = mmcv.imnormalize(mmcv.imrescale(mmcv.imread(str(file)), (1333, 800)), *references.LEVELS)
        return references.batch_of_one(mmcv.impad_to_multiple(values, 32))

    files = image_files()
    conforms(
        "mmdet", named(mmcv), zip(tensors(files, "letterbox", "--preset", "mmdet"), map(mmdet, files), strict=True)
    )


def processor_of(config):
    return transformers.AutoImageProcessor.from_pretrained(config, backend="pil")


def processed(processor, files):
    options = {"return_tensors": "np", "input_data_format": "channels_last"}
    return (processor(np.array(picture), **options)["pixel_values"] for picture in rgb_pictures(files))


@pytest.mark.parametrize(
    ("command", "preset", "model"),
    [
        ("normalize", "vit", "google/vit-base-patch16-224"),
        ("normalize", "dinov2", "facebook/dinov2-small"),
        ("letterbox", "detr", "facebook/detr-resnet-50"),
        ("normalize", None, "microsoft/resnet-50"),
    ],
)
def test_models_processors(command, preset, model, conforms):
    config, files = hf_hub_download(model, "preprocessor_config.json"), pillow_files()
    for flags in [("--from-hf", config), *([("--preset", preset)] if preset else [])]:
        pairs = zip(tensors(files, command, *flags), processed(processor_of(model), files), strict=True)
        conforms(preset if flags[0] == "--preset" else f"--from-hf {model}", TRANSFORMERS, pairs)


def test_clip(conforms):
    files = pillow_files()
    wanted = processed(transformers.CLIPImageProcessorPil(), files)
    conforms("clip", TRANSFORMERS, zip(tensors(files, "normalize", "--preset", "clip"), wanted, strict=True))


@pytest.mark.parametrize(
    ("kind", "settings"),
    [
        *((kind, {}) for kind in ("ViT", "Siglip", "DeiT", "CLIP", "Bit", "ConvNext", "Detr")),
        ("CLIP", {"size": 101, "crop_size": {"height": 150, "width": 120}, "rescale_factor": 1 / 127.5}),
        ("Siglip", {"size": 256, "do_normalize": False}),
        ("ViT", {"size": [100, 150], "do_rescale": False}),
        ("Bit", {"size": {"shortest_edge": 200, "longest_edge": 260}, "do_center_crop": False}),
        ("Detr", {"size": 300, "max_size": 400}),
        *((kind, keys) for kind, keys, _ in processor_cases.HONOURED),
    ],
)
def test_processor_classes(kind, settings, conforms):
    Path("preprocessor_config.json").write_text(
        json.dumps({"image_processor_type": f"{kind}ImageProcessor", **settings})
    )
    files = sorted((tool.SAMPLES / "pictures").iterdir())
    ours = tensors(files, "letterbox" if kind == "Detr" else "normalize", "--from-hf", "preprocessor_config.json")
    conforms(
        f"--from-hf {kind} {' '.join(settings)}",
        TRANSFORMERS,
        zip(ours, processed(processor_of("."), files), strict=True),
    )


@pytest.mark.parametrize(("keys", "wanted"), [case[1:] for case in processor_cases.HONOURED if case[0] == "Detr"])
def test_whether_detr_pads(keys, wanted):
    assert bool(transformers.DetrImageProcessorPil(**keys).do_pad) == wanted.get("pad-to-largest", True)


def test_the_file_of_a_whole_processor(conforms):
    part = transformers.CLIPImageProcessorPil(crop_size=200)
    transformers.CLIPProcessor(part, transformers.CLIPTokenizer()).save_pretrained("model")
    files = sorted((tool.SAMPLES / "pictures").iterdir())
    ours = tensors(files, "normalize", "--from-hf", "model/processor_config.json")
    conforms("--from-hf processor_config.json", TRANSFORMERS, zip(ours, processed(part, files), strict=True))


def test_detr_batch(conforms):
    files = sorted((tool.SAMPLES / "pictures").iterdir())
    tool.run("letterbox", *files, "-o", "out.npz", "--preset", "detr")
    want = processor_of("facebook/detr-resnet-50")(list(rgb_pictures(files)), return_tensors="np")
    got = np.load("out.npz")
    conforms(
        "detr, stacked", TRANSFORMERS, [(got["images"], want["pixel_values"]), (got["pixel_mask"], want["pixel_mask"])]
    )


def test_a_real_model_gives_the_same_logits(conforms):
    name, files = "microsoft/resnet-50", pillow_files()[:8]
    model = transformers.AutoModelForImageClassification.from_pretrained(name).eval()
    tool.run("normalize", *files, "-o", "out.npy", "--from-hf", hf_hub_download(name, "preprocessor_config.json"))
    with torch.no_grad():
        ours = model(torch.from_numpy(np.load("out.npy"))).logits.numpy()
        theirs = model(**processor_of(name)(list(rgb_pictures(files)), return_tensors="pt")).logits.numpy()
    assert len({int(row.argmax()) for row in theirs}) > 1
    conforms(f"logits of {name}", TRANSFORMERS, zip(ours, theirs, strict=True))


def test_the_recipe_for_loading_in_pytorch():
    for name in ("batch.safetensors", "batch.npy"):
        tool.run("normalize", tool.SAMPLES / "pictures", name, "--preset", "vit", "--dtype", "bf16")
    recipe = (tool.ROOT / "docs/recipes.md").read_text().split("<!-- needs: PyTorch -->\n```python")[1].split("```")[0]
    assert "assert" in recipe
    exec(recipe)
