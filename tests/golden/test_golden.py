"""Values that the references produced earlier; regenerate.py makes them again."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

from support import tool

COMMANDS = json.loads(Path(__file__).with_name("golden.json").read_text())["commands"]


@pytest.mark.parametrize("command", COMMANDS)
def test_sample_data(command):
    job, source, *flags = command.split()
    as_pictures = job == "masks" and "targets" not in flags
    tool.run(job, tool.SAMPLES / source, "out/" if as_pictures else "out.npz", *flags)
    arrays = {path.name: tool.png(path) for path in Path("out").glob("*.png")} if as_pictures else np.load("out.npz")
    assert {name: tool.digest(arrays[name]) for name in COMMANDS[command]} == COMMANDS[command]


@pytest.mark.parametrize(
    ("arguments", "inside", "voxels", "kept", "digests"),
    [
        ("kitti_000000.bin", 62853, 8235, 52305, ["932e695a5242", "5a7406ece4ec"]),
        ("kitti_000000.bin --preset kitti-second", 62853, 40000, 58238, ["7d6d85f25cc7", "a9d9e4e17692"]),
        ("nuscenes_lidar_top.pcd.bin --preset nuscenes-pillars", 32264, 7896, 24490, ["e726b729ccbf", "ee2e2b178231"]),
        (
            "nuscenes_10sweeps_f16.bin --preset nuscenes-centerpoint --point-dtype f16",
            236511,
            105086,
            217374,
            ["dc2dfa1e3575", "30073683c3be"],
        ),
    ],
)
def test_real_scans(arguments, inside, voxels, kept, digests, data):
    name, *flags = arguments.split()
    tool.run("voxelize", data / "clouds" / name, "out.bin", *flags)
    [record] = tool.records("out.bin")
    assert (record["points"] - record["outside"], record["voxels"], record["kept"]) == (inside, voxels, kept)
    assert [
        hashlib.sha256(Path(file).read_bytes()).hexdigest()[:12] for file in ("out.bin", "out.coords.bin")
    ] == digests
