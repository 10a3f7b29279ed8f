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
    tensor[..., 300:320, 300:340] = 0
    assert "the resize" not in printed_command(STREET, tensor, status=1)[1].stderr


@SLOW
@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_an_unknown_filter_is_blamed_and_the_constants_stay_round(dtype):
    pixels = np.float32(references.pillow_load(STREET).resize((200, 100), Image.HAMMING))
    tensor = (pixels / 255 - np.float32([0.45, 0.4, 0.35])) / np.float32(0.25)
    command, done = printed_command(STREET, references.batch_of_one(tensor).astype(dtype), status=1)
    assert {"200x100", "0.45,0.4,0.35", "0.25"} <= set(command)
    assert "likely cause: the resize" in done.stderr


@SLOW
@pytest.mark.parametrize(
    "flags",
    [
        "--short-side 200 --max-side 280 --filter torch-bilinear",
        "--size 518 --size-rule dpt:multiple=14,keep-ratio=1 --filter torch-bicubic",
        "--preset qwen2-vl --patches none --arrays none",
        "--short-side 288 --size-rule vilt --filter cv-cubic",
        "--size 99 --filter torch-float-bicubic --antialias",
    ],
)
def test_several_pairs_give_one_command_that_makes_them_all(flags):
    images = sorted((tool.SAMPLES / "pictures").iterdir())
    tool.run("normalize", *images, "-o", "theirs/", *flags.split())
    done = tool.run("match", *(path for image in images for path in (image, f"theirs/{image.stem}.npy")))
    tool.run(*shlex.split(done.stdout.decode())[1:], "-o", "ours/")
    tool.run("compare", "ours", "theirs")


@SLOW
def test_pairs_that_no_one_command_makes():
    park = tool.SAMPLES / "pictures/park.jpg"
    np.save("a.npy", references.torchvision(references.pillow_load(STREET)))
    np.save("b.npy", references.torchvision(references.pillow_load(park))[:, ::-1])
    assert "no exact match for" in tool.run("match", STREET, "a.npy", park, "b.npy", status=1).stderr
    assert "pairs" in tool.run("match", STREET, "a.npy", park, status=2).stderr


@SLOW
@pytest.mark.parametrize(
    ("size", "axes"), [((640, 480), (0, 1, 2, 3)), ((480, 640), (0, 2, 3, 1)), ((320, 200), (0, 1, 2, 3))]
)
def test_bare_values_of_an_oblong_picture(size, axes):
    """640x480 in three channels has as many values as 960x960 in one."""
    tensor = references.imagenet(references.pillow_load(STREET).resize(size, Image.BILINEAR)).transpose(axes)
    tensor.tofile("bare.bin")
    assert tool.differing(result_of(shlex.split(tool.run("match", STREET, "bare.bin").stdout.decode())), tensor) == 0


@SLOW
def test_bare_values_that_fit_no_shape_ask_for_one():
    np.random.default_rng(1).random(3 * 48 * 64, np.float32).tofile("bare.bin")
    done = tool.run("match", STREET, "bare.bin", status=1)
    assert (done.stdout, "--shape" in done.stderr) == (b"", True)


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
