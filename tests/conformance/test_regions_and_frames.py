"""Slices against SAHI's, regions against cropping first, and 4:2:0 against OpenCV and the standards."""

import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image
from sahi.slicing import get_slice_bboxes

from support import references, tool
from support.containers import PIXELS
from support.regions import rows_and_crops
from support.versions import named

OPENCV = "opencv-python-headless"
CODES = {"nv12": cv2.COLOR_YUV2BGR_NV12, "yuv420p": cv2.COLOR_YUV2BGR_I420}
RECIPES = {
    "ultralytics": ("letterbox", OPENCV, lambda picture: references.ultralytics(np.asarray(picture)[..., ::-1])),
    "torchvision": ("normalize", "pillow", references.torchvision),
}


def test_slices(conforms):
    def pairs():
        random = np.random.default_rng(17)
        for _ in range(500):
            width, height = map(int, random.integers(1, random.choice([30, 300, 3000]), 2))
            tile = [int(random.integers(1 + side // 12, 2 + side * 1.3)) for side in (width, height)]
            overlap = float(random.choice([0, 0.1, 0.2, 0.25, 0.29, 0.5, 0.7, random.uniform(0, 0.9)]))
            Path("a.pgm").write_bytes(b"P5 %d %d 255 " % (width, height))
            flags = "--tile", f"{tile[0]}x{tile[1]}", "--tile-overlap", overlap, "--size", 1, "--dry-run", "--json"
            record = json.loads(tool.run("normalize", "a.pgm", "out.npy", *flags).stdout.splitlines()[1])
            wanted = get_slice_bboxes(height, width, tile[1], tile[0], False, overlap, overlap)
            yield np.array([region["box"] for region in record["regions"]]), np.array(wanted)

    conforms("--tile's boxes", named("sahi"), pairs())


@pytest.mark.parametrize("preset", RECIPES)
def test_a_row_equals_cropping_first(preset, conforms):
    command, library, recipe = RECIPES[preset]
    pairs = (
        (row, recipe(crop))
        for orientation, exif in [(1, "apply"), (6, "apply"), (7, "apply"), (6, "ignore")]
        for row, crop in rows_and_crops(orientation, exif, command, "--preset", preset)
    )
    conforms(f"--tile and --boxes, {preset}", named(library), pairs)


@pytest.mark.parametrize("preset", RECIPES)
@pytest.mark.parametrize("layout", CODES)
def test_420_equals_cvtcolor_and_then_the_recipe(layout, preset, conforms):
    command, _, recipe = RECIPES[preset]

    def pairs():
        for width, height in [(1920, 1080), (1280, 720), (640, 480), (642, 362), (34, 70), (2, 2)]:
            planes = np.random.default_rng(width).integers(0, 256, (height * 3 // 2, width), "u1")
            picture = Image.fromarray(cv2.cvtColor(planes, CODES[layout])[..., ::-1])
            arguments = command, "-", "out.npy", "--preset", preset, "--raw", f"{width}x{height}:{layout}"
            tool.run(*arguments, input=planes.tobytes())
            yield np.load("out.npy"), recipe(picture)
            if width == 642:  # These slices begin between the pixels that share a colour.
                tool.run(*arguments, "--tile", "301x201", input=planes.tobytes())
                for row, region in zip(np.load("out.npy"), tool.records("out.npy")[0]["regions"], strict=True):
                    yield row[None], recipe(picture.crop(region["box"]))

    conforms(f"{layout}, {preset}", named(OPENCV), pairs())


def every_colour(*flags):
    """Planes that have each Y with each U and V, and our pixels of them."""
    index = np.arange(2048 * 2048).reshape(2048, 2048)
    u, v = np.uint8(index & 255), np.uint8(index >> 8 & 255)
    luma = np.kron(np.uint8(index >> 16) * 4, np.ones((2, 2), "u1")) + np.tile(np.uint8([[0, 1], [2, 3]]), (2048, 2048))
    done = tool.run(
        "normalize", "-", "-", "--raw", "4096x4096:yuv420p", *PIXELS, *flags, input=b"".join(map(bytes, (luma, u, v)))
    )
    return (luma, u, v), np.frombuffer(done.stdout, "u1").reshape(4096, 4096, 3)


def test_every_colour_equals_cvtcolor(conforms):
    planes, pixels = every_colour()
    wanted = cv2.cvtColor(np.concatenate([plane.ravel() for plane in planes]).reshape(-1, 4096), cv2.COLOR_YUV2RGB_I420)
    conforms("4:2:0, every colour", named(OPENCV), [(pixels, wanted)])


@pytest.mark.parametrize(("matrix", "kind"), [("bt709", "limited"), ("bt709", "full"), ("bt601", "full")])
def test_every_colour_is_within_a_level_of_the_standard(matrix, kind, conforms_within):
    (luma, u, v), pixels = every_colour("--yuv", matrix, "--yuv-range", kind)
    kr, kb = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722)}[matrix]
    y = (np.float32(luma) - 16) / 219 if kind == "limited" else np.float32(luma) / 255
    pb, pr = (
        (np.float32(plane) - 128).repeat(2, 0).repeat(2, 1) / (224 if kind == "limited" else 255) for plane in (u, v)
    )
    red, blue = y + 2 * (1 - kr) * pr, y + 2 * (1 - kb) * pb
    wanted = (np.dstack([red, (y - kr * red - kb * blue) / (1 - kr - kb), blue]) * 255).clip(0, 255)
    conforms_within(f"4:2:0, {matrix} {kind}", "The standard's formula", [(np.float32(pixels), wanted)], 0.6)
