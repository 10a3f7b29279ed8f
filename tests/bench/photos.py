"""The photographs that the benchmarks share, and other kinds of JPEG file that are made from them.

They are the JPEG files of the folder $TENSORPREP_PHOTOS, or else the few in $TENSORPREP_DATA.
"""

import os
import random
import shutil
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path

from PIL import Image

from support import tool

ENOUGH = 128
MOSAICS, MOSAIC_SIZE = 32, (4000, 3000)


@cache
def photographs():
    folder = os.environ.get("TENSORPREP_PHOTOS")
    paths = sorted(Path(folder).glob("*.jpg") if folder else tool.DATA.glob("images/photos/0*.jpg"))
    if not paths:
        raise SystemExit(f"There are no .jpg files in {folder or tool.DATA}.")
    return paths


def description():
    count = len(photographs())
    advice = f" That is too few to quote: name a folder of {ENOUGH} or more in TENSORPREP_PHOTOS." * (count < ENOUGH)
    return f"The pictures come from {count} different photographs.{advice}"


def copy(number, path):
    shutil.copyfile(photographs()[number], path)


def save_again(number, path, **options):
    Image.open(photographs()[number]).convert("RGB").save(path, quality=95, subsampling="4:2:0", **options)


def mosaic(number, path):
    """Photographs lie side by side at their own size, since an enlarged one has far less detail than a camera's."""
    canvas, choose = Image.new("RGB", MOSAIC_SIZE), random.Random(number).choice
    top = 0
    while top < canvas.height:
        left, heights = 0, []
        while left < canvas.width:
            tile = Image.open(choose(photographs()))
            canvas.paste(tile, (left, top))
            left += tile.width
            heights.append(tile.height)
        top += min(heights)
    canvas.save(path, quality=90, subsampling="4:2:0")


KINDS = {"coco": copy, "420": save_again, "progressive": partial(save_again, progressive=True), "large": mosaic}


def in_parallel(work, *columns):
    with ProcessPoolExecutor(len(os.sched_getaffinity(0)), get_context("fork")) as pool:
        return list(pool.map(work, *columns))


@cache
def files(kind):
    """Makes the files of a kind in the current folder."""
    paths = [f"{kind}_{number:04}.jpg" for number in range(MOSAICS if kind == "large" else len(photographs()))]
    in_parallel(KINDS[kind], range(len(paths)), paths)
    return paths
