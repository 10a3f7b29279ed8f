"""`sweeps` and `nuscenes` in place of the inputs."""

from pathlib import Path

import numpy as np
import pytest

import tensorprep as tp
from support import nuscenes_layout, references, sweep_models, tool
from support.python_calls import assert_same_arrays, of_program

GRID = ([-51.2, -51.2, -5, 51.2, 51.2, 3], [0.2, 0.2, 8], 20, 30000)
POINTS = np.float32(np.random.default_rng(0).uniform([-9, -9, -2, 0, 0], [9, 9, 2, 255, 31], (200, 5)))


def test_scans_with_a_camera_and_labels():
    Path("calib.txt").write_text("P2: 100 0 50 0 0 100 20 0 0 0 1 0\nTr: 0 -1 0 0 0 0 -1 0 1 0 0 0\n")
    points = np.float32([[10, 0, 0, 0], [10, -2.5, 0, 0], [10, 0, -1.5, 0]])  # At (50, 20), (75, 20) and (50, 35).
    got = tp.voxelize(points, kitti_calib=Path("calib.txt"), image_size=(80, 30), point_index=True, max_voxels="none")
    assert got["point_index"].tolist() == [0, 1, -1]
    with pytest.raises(ValueError, match="labels: it takes a path"):
        tp.voxelize(points, labels=np.zeros(3))


def test_a_file_of_sweeps_is_read_for_each_call():
    POINTS.tofile("a.bin")
    for shift in (1, 2):
        matrix = np.eye(4) + shift * np.eye(4, k=3)
        sweeps = [{"path": "a.bin"}, {"path": "a.bin", "transform": matrix.tolist(), "time_lag": 0.05}]
        sweep_models.write_lines("s.jsonl", {"one": sweeps})
        got = tp.voxelize(sweeps="s.jsonl", preset="nuscenes-pillars")
        assert tool.differing(got["voxels"], references.spconv(sweep_models.merged(sweeps), GRID)["voxels"]) == 0
        assert got["coords"].shape[1] == 4
    with pytest.raises(ValueError, match="takes the place of the inputs"):
        tp.voxelize("a.bin", sweeps="s.jsonl", preset="nuscenes-pillars")
    Path("a.bin").unlink()
    with pytest.raises(tp.InputError, match=r"a\.bin.*s\.jsonl, line 1"):
        tp.voxelize(sweeps="s.jsonl", preset="nuscenes-pillars")


def test_a_call_and_a_loader_give_the_programs_nuscenes():
    keywords = {"nuscenes": nuscenes_layout.write("set", POINTS), "sweep_count": 4, "preset": "nuscenes-pillars"}
    want, records = of_program("voxelize", *(f"--{key.replace('_', '-')}={keywords[key]}" for key in keywords))
    got = tp.voxelize(**keywords)
    assert_same_arrays(got, want)
    assert got.records == records
    batches = list(tp.Loader(job="voxelize", batch_size=4, shuffle=True, **keywords))
    assert sorted(np.concatenate([batch["index"] for batch in batches])) == list(range(6))
    for batch in batches:
        for row, index in enumerate(batch["index"]):
            assert batch.records[row]["name"] == records[index]["name"]
            own = batch["voxels"][batch["coords"][:, 0] == row]
            assert tool.differing(own, want["voxels"][want["coords"][:, 0] == index]) == 0
