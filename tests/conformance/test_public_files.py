"""The TIFF, BMP and GIF files that other projects test their decoders on. docs/exactness.md has the counts.

TENSORPREP_PUBLIC_IMAGES names their folders, with colons between. Run with -s to see each file that is not equal.
"""

import os
import re
from collections import Counter
from pathlib import Path

import pytest

from support import loaders

FORMATS = {"TIFF": (".tif", ".tiff"), "BMP": (".bmp",), "GIF": (".gif",)}
MADE_TO_BREAK_DECODERS = re.compile("fuzz|crash|timeout|oom-|cve|overflow|overrun|bomb|_dos|oob", re.IGNORECASE)
NAMES_A_FEATURE = re.compile("^it is a |more than .* pixels|truncated|damaged: |cannot be decoded: |^its ")


@pytest.mark.parametrize("loader", loaders.LOADERS)
@pytest.mark.parametrize("kind", FORMATS)
def test_no_file_differs_silently(kind, loader):
    if not os.environ.get("TENSORPREP_PUBLIC_IMAGES"):
        pytest.skip("TENSORPREP_PUBLIC_IMAGES names no folders")
    paths = [
        path
        for folder in map(Path, os.environ["TENSORPREP_PUBLIC_IMAGES"].split(":"))
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in FORMATS[kind] and not MADE_TO_BREAK_DECODERS.search(str(path.relative_to(folder)))
    ]
    verdicts, unexplained = Counter(), []
    for reading in loaders.readings(paths, loader):
        verdicts[reading.verdict] += 1
        if reading.verdict not in ("equal", "the loader refuses"):
            print(
                f"  {reading.verdict}: {reading.path.name}: {reading.record.get('error', reading.record['warnings'])}"
            )
        if reading.verdict == "we refuse" and not NAMES_A_FEATURE.search(reading.record["error"]):
            unexplained.append(reading.path)
    print(f"{kind}, {loader}: {len(paths)} files: {dict(verdicts)}")
    assert verdicts["equal"] > 0
    assert (verdicts["differs silently"], unexplained) == (0, [])
