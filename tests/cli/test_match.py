import os
import shlex
import shutil

import cv2
import numpy as np
import pytest
from PIL import Image

from support import references, tool
from support.random_recipes import random_tensor

STREET = tool.SAMPLES / "pictures/street.jpg"
SLOW = pytest.mark.skipif(tool.IS_SANITIZED, reason="a search takes half a minute under the sanitizers")


def printed_command(image, tensor, *flags, status=0):
    np.save("theirs.npy", tensor)
    done = tool.run("match", image, "theirs.npy", *flags, status=status)
    assert ("no exact match" in done.stderr) == (done.returncode == 1)
    return shlex.split(done.stdout.decode()), done


def result_of(command):
    tool.run(*command[1:], "-o", "ours.npy")
    return np.load("ours.npy")


@SLOW
def test_random_recipes_are_found_and_no_claim_is_false():
    images = sorted((tool.SAMPLES / "pictures").iterdir())
    if tool.DATA:
        images += [*sorted(tool.DATA.glob("images/photos/*.jpg")), tool.DATA / "images/formats/exif_6_landscape.jpg"]
    count = int(os.environ.get("TENSORPREP_MATCH_CASES", 60))
    missed = []
    for seed in range(count):
        tensor = random_tensor(images[seed % len(images)], seed)
        command, done = printed_command(images[seed % len(images)], tensor, status=None)
        assert done.returncode == (tool.differing(result_of(command), tensor) != 0), (seed, command, done.stderr)
        missed += [(seed, shlex.join(command), done.stderr)] * done.returncode
    print(f"{count - len(missed)} of {count} were found", *missed, sep="\n")
    assert len(missed) <= 0.05 * count, missed


@SLOW
@pytest.mark.parametrize(
    "command",
    [
        "letterbox",
        *(f"letterbox --preset {name}" for name in ("yolox", "mmdet", "detr", "affine")),
        "normalize",
        *(f"normalize --preset {name}" for name in ("torchvision", "clip", "vit", "mmdeploy")),
        "normalize --preset timm --dtype bf16",
    ],
)
def test_a_preset_is_named_as_such(command):
    tool.run(*command.split(), STREET, "theirs.safetensors")
    words = tool.run("match", STREET, "theirs.safetensors").stdout.decode().split()
    assert words == ["tensorprep", command.split()[0], str(STREET), *command.split()[1:]]


@SLOW
def test_noise_and_another_photograph_have_no_match():
    noise = np.random.default_rng(1).normal(size=(1, 3, 224, 224)).astype(np.float32)
    for tensor in (noise, references.ultralytics(cv2.imread(tool.SAMPLES / "pictures/park.jpg")), noise * np.nan):
        printed_command(STREET, tensor, status=1)


@SLOW
def test_the_nearest_command_says_what_still_differs():
    tensor = references.ultralytics(cv2.imread(STREET))
    tensor[0, 2, 300, 17] += 0.5
    command, done = printed_command(STREET, tensor, status=1)
    assert "1 of 1228800 values differ" in done.stderr and "channel 2, row 300, column 17" in done.stderr
    assert tool.differing(result_of(command), tensor) == 1
    lanczos = references.imagenet(references.pillow_load(STREET).resize((200, 100), Image.LANCZOS))
    assert {"200x100", "pil-bicubic"} <= set(printed_command(STREET, lanczos, status=1)[0])


@SLOW
def test_bare_values_a_batch_and_a_name_that_needs_quotes():
    name = shutil.copy(STREET, "it's $a.jpg")
    tensor = references.torchvision(references.pillow_load(STREET))
    command, _ = printed_command(name, np.concatenate([tensor * 0, tensor]), "--index", "1")
    assert command == ["tensorprep", "normalize", name, "--preset", "torchvision"]
    tensor.transpose(0, 2, 3, 1).tofile("bare.bin")
    assert b"--layout nhwc" in tool.run("match", name, "bare.bin").stdout


def test_a_tiny_picture():
    picture = references.pillow_load(STREET).resize((23, 17))
    picture.save("tiny.png")
    tensor = (references.imagenet(picture.resize((9, 7), Image.BICUBIC)) * np.float32(0.5)).astype(np.float16)
    assert tool.differing(result_of(printed_command("tiny.png", tensor)[0]), tensor) == 0
