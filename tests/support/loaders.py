"""Sets our pixels for a file beside those of the loader that we follow."""

import json
import warnings
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image, ImageOps

from support import tool

cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


def by_pillow(path):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            return np.array(ImageOps.exif_transpose(Image.open(path)).convert("RGB"))
        except Exception:  # Each plug-in has its own way of refusing a file.
            return None


def by_opencv(path):
    try:
        bgr = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_COLOR)
    except cv2.error:
        return None
    return None if bgr is None else bgr[..., ::-1]


LOADERS = {"pillow": by_pillow, "opencv": by_opencv}


class Reading(NamedTuple):
    path: Path
    ours: np.ndarray | None
    theirs: np.ndarray | None
    record: dict

    @property
    def verdict(self):
        if self.theirs is None:
            return "the loader refuses"
        if self.ours is None:
            return "we refuse"
        if tool.differing(self.ours, self.theirs) == 0:
            return "equal, with a warning" if self.record["warnings"] else "equal"
        return "differs, with a warning" if self.record["warnings"] else "differs silently"


def readings(paths, loader):
    flags = "--dtype", "u8", "--layout", "nhwc", "--loader", loader, "--exif", "apply", "--keep-extension", "--json"
    done = tool.run("normalize", *paths, "-o", f"{loader}/", *flags, "--overwrite", "--quiet", status=None)
    assert all(line.startswith("tensorprep: ") for line in done.stderr.splitlines())
    for path, record in zip(paths, map(json.loads, done.stdout.splitlines()[1:]), strict=True):
        ours = np.load(f"{loader}/{record['outputs'][0]['path']}")[0] if record["outputs"] else None
        yield Reading(Path(path), ours, LOADERS[loader](path), record)
