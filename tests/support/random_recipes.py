"""Preprocessing as people write it with OpenCV, Pillow and NumPy, with every choice drawn from a seed."""

import math
import random

import cv2
import numpy as np
from PIL import Image

from support import references

FILTERS = [
    ("cv", cv2.INTER_LINEAR),
    ("cv", cv2.INTER_AREA),
    ("cv", cv2.INTER_NEAREST),
    ("pil", Image.BILINEAR),
    ("pil", Image.BICUBIC),
    ("pil", Image.LANCZOS),
    ("pil", Image.NEAREST),
    ("cv", cv2.INTER_CUBIC),
]
ROUNDINGS = [round, int, math.ceil, lambda side: int(side + 0.5)]


def resized(pixels, size, choice):
    library, method = choice
    if choice == ("cv", cv2.INTER_CUBIC):
        return references.opencv_cubic(pixels, size)
    if library == "cv":
        return cv2.resize(pixels, size, interpolation=method)
    return np.array(Image.fromarray(pixels).resize(size, method))


def letterboxed(pixels, draw):
    """Also returns where the padding is."""
    height, width = pixels.shape[:2]
    canvas = draw.choice([(640, 640), (416, 416), (320, 256), (draw.randint(100, 500), draw.randint(100, 500))])
    ratio = min(canvas[0] / width, canvas[1] / height, draw.choice([math.inf] * 3 + [1]))
    rounding = draw.choice(ROUNDINGS)
    size = tuple(min(rounding(side * ratio), most) for side, most in zip((width, height), canvas, strict=True))
    stride = draw.choice([None, None, 32, 64]) if canvas[0] == canvas[1] else None
    spare = [(most - side) % (stride or most) for side, most in zip(size, canvas, strict=True)]
    left, top = (0, 0) if draw.random() < 0.3 else (spare[0] // 2, spare[1] // 2)
    sides = top, spare[1] - top, left, spare[0] - left
    pad = draw.choice([[114] * 3, [0] * 3, [128] * 3, [draw.randint(0, 255) for _ in range(3)]])
    picture = resized(pixels, size, draw.choice(FILTERS))
    outside = cv2.copyMakeBorder(np.zeros(size[::-1], np.uint8), *sides, cv2.BORDER_CONSTANT, value=1)
    return cv2.copyMakeBorder(picture, *sides, cv2.BORDER_CONSTANT, value=pad), outside == 1


def cropped(pixels, draw):
    height, width = pixels.shape[:2]
    crop = draw.choice([224, 299, 384, draw.randint(64, 300)])
    short = crop + draw.choice([0, 8, 32, draw.randint(0, 120)])
    size = draw.choice(
        [tuple(int(short * side / min(width, height)) for side in (width, height))] * 4
        + [(short, short), (short + draw.randint(1, 30), short)]
    )
    rounding = draw.choice([round, math.floor])
    left, top = (rounding((side - crop) / 2) for side in size)
    return resized(pixels, size, draw.choice(FILTERS))[top : top + crop, left : left + crop]


def converted(pixels, draw):
    channels = pixels.shape[2]
    values = pixels.astype(np.float32)
    scale = draw.choice([255, 255, 255, 1, 1, 127.5])
    values = values * np.float32(1 / scale) if draw.random() < 0.3 else values / np.float32(scale)
    digits = draw.choice([2, 3, 4, 8])
    own = [
        [round(draw.uniform(low, high) * 255 / scale, digits) for _ in range(3)]
        for low, high in [(0.3, 0.6), (0.15, 0.35)]
    ]
    usual = references.LEVELS if scale == 1 else references.IMAGENET
    mean, std = (
        np.float32(constants)[:channels]
        for constants in draw.choice([usual, own, own, ([0] * 3, [1] * 3), ([0.5] * 3, [0.5] * 3)])
    )
    return (values - mean) * (1 / std) if draw.random() < 0.25 else (values - mean) / std


def random_tensor(path, seed):
    draw = random.Random(seed)
    order = draw.choice(["rgb"] * 5 + ["bgr"] * 3 + ["gray"])
    if draw.random() < 0.5:
        pixels = cv2.cvtColor(cv2.imread(path), cv2.COLOR_BGR2GRAY if order == "gray" else cv2.COLOR_BGR2RGB)
    else:
        pixels = np.array(Image.open(path).convert("L" if order == "gray" else "RGB"))
    kind = draw.choice(["letterbox"] * 4 + ["crop"] * 3 + ["stretch"] * 2 + ["none"])
    padding = None
    if kind == "letterbox":
        pixels, padding = letterboxed(pixels, draw)
    elif kind == "crop":
        pixels = cropped(pixels, draw)
    elif kind == "stretch":
        pixels = resized(pixels, (draw.randint(32, 600), draw.randint(32, 600)), draw.choice(FILTERS))
    pixels = np.atleast_3d(pixels)[..., :: -1 if order == "bgr" else 1]
    dtype = draw.choice([np.float32] * 6 + [np.float16] * 3 + [np.uint8])
    values = pixels if dtype is np.uint8 else converted(pixels, draw).astype(dtype)
    if padding is not None and draw.random() < 0.2:
        values[padding] = 0
    return np.ascontiguousarray(values[None] if draw.random() < 0.3 else values.transpose(2, 0, 1)[None])
