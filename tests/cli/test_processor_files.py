"""Keys of Hugging Face's files. tests/conformance_pytorch runs the same cases through transformers."""

import json
import tomllib
from pathlib import Path

import pytest

from support import processor_cases, tool


def settings_from(document, command="normalize", status=0):
    Path("config.json").write_text(json.dumps(document))
    return tool.run(command, "--from-hf", "config.json", "--print-config", "--strict", status=status)


@pytest.mark.parametrize(("kind", "keys", "wanted"), processor_cases.HONOURED)
def test_a_key_is_honoured(kind, keys, wanted):
    document = {"image_processor_type": f"{kind}ImageProcessor", **keys}
    printed = tomllib.loads(settings_from(document, "letterbox" if kind == "Detr" else "normalize").stdout.decode())
    assert {name: printed.get(name) for name in wanted} == wanted


@pytest.mark.parametrize(
    ("kind", "keys", "named"),
    [
        ("ViT", {"image_mean": None}, "image_mean"),
        ("ViT", {"input_data_format": "channels_first"}, "input_data_format"),
        ("ViT", {"size": {"max_height": 9}}, "max_height"),
        ("CLIP", {"size": {"shortest_edge": 9, "height": 9}}, "height"),
        ("Detr", {"size": {"shortest_edge": 300}, "max_size": 400}, "max_size"),
    ],
)
def test_a_key_is_refused_by_name(kind, keys, named):
    document = {"image_processor_type": f"{kind}ImageProcessor", **keys}
    assert named in settings_from(document, "letterbox" if kind == "Detr" else "normalize", status=2).stderr


def test_a_fast_class_gets_a_hint_about_the_backend():
    plain = settings_from({"image_processor_type": "CLIPImageProcessor"})
    fast = settings_from({"image_processor_type": "CLIPImageProcessorFast"})
    assert (plain.stderr, "torchvision backend" in fast.stderr, fast.stdout) == ("", True, plain.stdout)


def test_the_file_of_a_whole_processor():
    part = {"image_processor_type": "CLIPImageProcessor", "crop_size": 99}
    assert (
        settings_from({"image_processor": part, "processor_class": "CLIPProcessor"}).stdout
        == settings_from(part).stdout
    )
