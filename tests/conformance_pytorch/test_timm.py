"""timm's own transform, for every way in which its checkpoints resize and crop."""

import json
from pathlib import Path

import pytest
import timm
from PIL import Image

from support import tool
from support.image_sets import noise_files, tensors
from support.versions import named

SHAPES = [(37, 29), (640, 480), (333, 500), (900, 120), (224, 227), (229, 224), (259, 256), (256, 261), (641, 640)]
KEYS = ("input_size", "interpolation", "crop_pct", "crop_mode", "mean", "std")
CHECKPOINTS = {
    name: {key: getattr(timm.get_pretrained_cfg(name), key) for key in KEYS} for name in timm.list_pretrained()
}
COMBINATIONS = {
    (config["interpolation"], config["crop_mode"], config["crop_pct"]): name for name, config in CHECKPOINTS.items()
}
UNUSUAL = [
    *({"input_size": [3, 256, 192], "crop_mode": mode, "crop_pct": 0.9} for mode in ("center", "squash", "border")),
    {"input_size": [1, 28, 28], "mean": [0.1307], "std": [0.3081]},
    {"crop_pct": 1.15, "interpolation": "lanczos"},
    {"interpolation": "nearest", "crop_mode": "border"},
]


def pairs(pretrained):
    Path("config.json").write_text(json.dumps({"architecture": "any", "pretrained_cfg": pretrained}))
    config = timm.data.resolve_data_config(pretrained_cfg=pretrained)
    transform, mode = timm.data.create_transform(**config), "L" if config["input_size"][0] == 1 else "RGB"
    files = [tool.SAMPLES / "pictures/street.jpg", *noise_files(SHAPES)]
    wanted = (transform(Image.open(file).convert(mode))[None].numpy() for file in files)
    return zip(tensors(files, "normalize", "--model", "config.json"), wanted, strict=True)


def test_the_checkpoints_have_41_combinations():
    assert len(COMBINATIONS) == 41


@pytest.mark.parametrize("combination", COMBINATIONS, ids=str)
def test_a_combination(combination, conforms):
    conforms("timm {} {} {}".format(*combination), named("timm"), pairs(CHECKPOINTS[COMBINATIONS[combination]]))


@pytest.mark.parametrize("pretrained", UNUSUAL, ids=str)
def test_an_unusual_config(pretrained, conforms):
    conforms("timm " + " ".join(map(str, pretrained.values()))[:50], named("timm"), pairs(pretrained))
