"""The torch filters against torchvision's resize, on random shapes."""

import numpy as np
import pytest
import torch
from torchvision.transforms.v2 import InterpolationMode, functional

from support import tool
from support.regions import rows_and_crops
from support.versions import named

MODES = {
    "bilinear": InterpolationMode.BILINEAR,
    "bicubic": InterpolationMode.BICUBIC,
    "nearest": InterpolationMode.NEAREST_EXACT,
}


def pairs(flags, make_source, resize, least_width=1):
    random = np.random.default_rng(11)
    for _ in range(60):
        width, height = (int(side) for side in random.integers(1, random.choice([10, 60, 400]), 2))
        width = max(width, least_width)
        shapes = [random.integers(1, random.choice([8, 100, 700]), 2) for _ in range(8)]
        sources = [make_source(random, (*shape, 3)) for shape in [*shapes, (height, 77), (91, width)]]
        for index, source in enumerate(sources):
            np.save(f"{index}.npy", source)
        inputs = [f"{index}.npy" for index in range(len(sources))]
        tool.run("normalize", *inputs, "-o", "out.npy", "--size", f"{width}x{height}", *flags)
        wanted = (resize(torch.from_numpy(source).permute(2, 0, 1), [height, width]).numpy() for source in sources)
        yield from zip(np.load("out.npy"), wanted, strict=True)


def levels(random, shape):
    return random.integers(0, 256, shape, np.uint8)


def floats(random, shape):
    return random.random(shape, np.float32) * 255


@pytest.mark.parametrize("mode", MODES)
def test_8_bits(mode, conforms):
    def resize(picture, size):
        return functional.resize(picture.contiguous(), size, MODES[mode])

    compared = pairs(["--filter", f"torch-{mode}", "--dtype", "u8"], levels, resize)
    conforms(f"--filter torch-{mode}, random shapes", named("torchvision"), compared)


@pytest.mark.parametrize("source", [levels, floats])
@pytest.mark.parametrize("antialias", [False, True])
@pytest.mark.parametrize("mode", ["bilinear", "bicubic"])
def test_floats(mode, antialias, source, conforms_within):
    def resize(picture, size):
        return functional.resize(picture.float().contiguous(), size, MODES[mode], antialias=antialias) / 255

    flags = ["--filter", f"torch-float-{mode}", *["--antialias"] * antialias]
    # With antialiasing, PyTorch repeats the first row all the way down a result that is one pixel wide.
    compared = pairs([*flags, "--mean", "0", "--std", "1"], source, resize, least_width=1 + antialias)
    conforms_within(f"{' '.join(flags[1:])}, {source.__name__}", named("torchvision"), compared, 1e-5)


def test_a_row_equals_cropping_first(conforms):
    flags = "normalize", "--size", "64x48", "--filter", "torch-bicubic", "--dtype", "u8"
    rows = (
        (row, functional.resize(functional.pil_to_tensor(crop), [48, 64], MODES["bicubic"]).numpy()[None])
        for orientation, exif in [(1, "apply"), (6, "apply"), (7, "apply"), (6, "ignore")]
        for row, crop in rows_and_crops(orientation, exif, *flags)
    )
    conforms("--tile and --boxes, torch-bicubic", named("torchvision"), rows)
