"""Rows of --tile and --boxes, beside the crops that they stand for."""

import json
import math
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from support import tool


def rows_and_crops(orientation, exif, *flags):
    """Yields each of our rows with the Pillow picture that cropping first gives."""
    random = np.random.default_rng(orientation)
    tag = Image.Exif()
    tag[0x112] = orientation
    Image.fromarray(random.integers(0, 256, (203, 317, 3), "u1")).save("a.jpg", exif=tag)
    picture = ImageOps.exif_transpose(Image.open("a.jpg")) if exif == "apply" else Image.open("a.jpg")
    corners = random.uniform(-20, 190, (30, 2))
    boxes = np.hstack([corners, corners + random.uniform(21, 150, (30, 2))]).tolist()
    Path("boxes.jsonl").write_text(json.dumps({"input": "a.jpg", "boxes": boxes}))
    clipped = [
        [
            max(math.floor(x0), 0),
            max(math.floor(y0), 0),
            min(math.ceil(x1), picture.width),
            min(math.ceil(y1), picture.height),
        ]
        for x0, y0, x1, y1 in boxes
    ]
    for regions in (["--boxes", "boxes.jsonl"], ["--tile", "91x70"]):
        tool.run(*flags, "a.jpg", "out.npy", "--exif", exif, *regions)
        recorded = [region["box"] for region in tool.records("out.npy")[0]["regions"]]
        assert recorded == clipped if "--boxes" in regions else recorded[-1][2:] == list(picture.size)
        for row, box in zip(np.load("out.npy"), recorded, strict=True):
            yield row[None], picture.crop(box)
