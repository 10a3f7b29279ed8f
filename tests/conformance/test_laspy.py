"""LAS and LAZ beside laspy, which decompresses with lazrs.

TENSORPREP_PUBLIC_CLOUDS names folders of other projects' files, with colons between. docs/point-clouds.md has the
counts. Run with -s to see each file that is refused.
"""

import os
import re
from collections import Counter
from pathlib import Path

import laspy
import numpy as np
import pytest

from support import las_files, tool
from support.versions import named

needs_laz = pytest.mark.skipif(not tool.has_module("laz"), reason="built without the laz module")
COMPRESSED_FORMATS = (0, 1, 2, 3, 6, 7, 8)


def write_random(path, point_format, points, extra=True):
    """Every bit of every field is random, except that floats are finite."""
    header = laspy.LasHeader(point_format=point_format)
    header.scales, header.offsets = np.array(las_files.SCALE), np.array(las_files.OFFSET)
    if extra:
        header.add_extra_dims(
            [laspy.ExtraBytesParams(f"extra_{kind}", kind) for kind in ("i1", "u4", "i8", "f8", "5u1")]
        )
        header.add_extra_dim(laspy.ExtraBytesParams("normal", "3i2", scales=[0.1, 0.2, 3], offsets=[1, -2, 0.3]))
    random = np.random.default_rng(point_format)
    dtype = header.point_format.dtype()
    records = random.integers(0, 256, points * dtype.itemsize, "u1").view(dtype)
    for name in dtype.names:
        if dtype[name].kind == "f":
            records[name] = random.normal(0, 1000, points)
    laspy.LasData(header, laspy.PackedPointRecord(records, header.point_format)).write(path)
    return path


def beside_laspy(path):
    """Our values and laspy's, in every field."""
    cloud = laspy.read(path)
    columns = {
        axis: np.array(cloud[axis]) - np.floor(np.array(cloud[axis]).min()) if len(cloud) else [] for axis in "xyz"
    }
    for name in cloud.point_format.dimension_names:
        values = np.array(cloud[name])
        columns |= {name: values} if values.ndim == 1 else {f"{name}[{n}]": part for n, part in enumerate(values.T)}
    got, record = las_files.read(path, "--origin", "auto", "--fields", ",".join(columns))
    assert not re.search("damaged|not read", str(record["warnings"]))
    return got, np.stack([np.float64(values) for values in columns.values()], 1).astype("f4")


def test_las(conforms):
    paths = [write_random(f"{number}.las", number, 9000, extra=number % 2) for number in range(11)]
    conforms("LAS, point formats 0 to 10", named("laspy"), map(beside_laspy, paths))


@needs_laz
def test_laz(conforms):
    cases = [(number, 3000, extra) for number in COMPRESSED_FORMATS for extra in (False, True)]
    # A chunk has 50,000 points.
    cases += [(number, points, False) for number in (3, 6) for points in (0, 1, 50000, 250001)]
    pairs = (beside_laspy(write_random("a.laz", *case)) for case in cases)
    conforms("LAZ, point formats 0 to 3 and 6 to 8", f"{named('laspy')}, {named('lazrs')}", pairs)


@pytest.mark.parametrize("point_format", [4, 5, 9, 10])
def test_compressed_waveforms_are_refused_by_name(point_format):
    assert "waveform" in tool.run("voxelize", write_random("a.laz", point_format, 5), status=1).stderr


@needs_laz
@pytest.mark.parametrize("point_format", [3, 8])
def test_no_damage_to_a_laz_ends_the_run(point_format):
    sound = np.fromfile(write_random("a.laz", point_format, 40), "u1")
    random = np.random.default_rng(0)
    Path("in").mkdir()
    for number in range(300):
        damaged = sound.copy()
        at = random.integers(90, len(sound))
        damaged[at : at + random.choice([1, 4, 40])] = random.choice([0, 255, random.integers(256)])
        damaged.tofile(f"in/{number}.laz")
    tool.run("voxelize", "in", "out/", "-q", status=1, timeout=120)
    assert len(tool.records("out")) == 300


@needs_laz
def test_other_projects_files(conforms):
    if not os.environ.get("TENSORPREP_PUBLIC_CLOUDS"):
        pytest.skip("TENSORPREP_PUBLIC_CLOUDS names no folders")
    verdicts, pairs = Counter(), []
    for folder in map(Path, os.environ["TENSORPREP_PUBLIC_CLOUDS"].split(":")):
        for path in sorted(folder.rglob("*.la[sz]")):
            done = tool.run("inspect", path, status=None)
            verdicts[path.suffix, "refused" if done.returncode else "read"] += 1
            if done.returncode:
                print(done.stderr)
                assert re.search("waveform|cut short|damaged|it is LAS", done.stderr)
            else:
                pairs.append(beside_laspy(path))
    print(dict(verdicts))
    conforms("Other projects' LAS and LAZ files", named("laspy"), pairs)
