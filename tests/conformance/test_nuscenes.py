"""Against nuscenes-devkit's reading of a generated data set, each rule for sweeps in NumPy, and spconv."""

import sys
from functools import reduce
from importlib.metadata import version
from unittest import mock

import numpy as np
import pytest

from support import nuscenes_layout, references, sweep_models, tool

DEVKIT = f"nuscenes-devkit {version('nuscenes-devkit')}"
# The devkit imports these for its plots, none of which is drawn here.
PLOTTING = ["matplotlib", "sklearn", "sklearn.metrics"]
PLOTTING += [f"matplotlib.{name}" for name in ("axes", "backends", "backends.backend_agg", "patches", "pyplot")]
GRID = ([-51.2, -51.2, -5, 51.2, 51.2, 3], [0.2, 0.2, 8], 20, 30000)
RULES = ["openpcdet", "mmdet3d", "mmdet3d-plain", "lidar2sensor"]

with mock.patch.dict(sys.modules, dict.fromkeys(PLOTTING, mock.MagicMock())):
    from nuscenes import NuScenes
    from nuscenes.utils.data_classes import LidarPointCloud
    from nuscenes.utils.geometry_utils import transform_matrix
    from pyquaternion import Quaternion


@pytest.fixture
def nuscenes(data):
    points = np.fromfile(data / "clouds/nuscenes_lidar_top.pcd.bin", np.float32).reshape(-1, 5)
    return NuScenes(nuscenes_layout.write("set", points).name, "set", verbose=False)


def history_of(nuscenes, sample, rule):
    def poses(row, inverse):
        records = [nuscenes.get(table, row[f"{table}_token"]) for table in ("calibrated_sensor", "ego_pose")]
        return [transform_matrix(pose["translation"], Quaternion(pose["rotation"]), inverse) for pose in records]

    row = key = nuscenes.get("sample_data", sample["data"]["LIDAR_TOP"])
    history = [{"path": nuscenes.get_sample_data_path(key["token"]), "transform": None, "time_lag": 0}]
    while row["prev"]:
        row = nuscenes.get("sample_data", row["prev"])
        matrix = reduce(np.dot, poses(key, True) + poses(row, False)[::-1])
        lag = sweep_models.time_lag(key["timestamp"], row["timestamp"], rule)
        path = nuscenes.get_sample_data_path(row["token"])
        history.append({"path": path, "transform": matrix.ravel().tolist(), "time_lag": lag})
    return history


def test_points_and_lags_are_the_devkits(nuscenes, conforms_within):
    """The devkit also thins the key frame, and does not fill a short history."""
    tool.run("voxelize", "--nuscenes", "set/v1.0-mini", "out/", "--preset", "nuscenes-pillars", "--features", "dynamic")
    pairs = []
    for sample in nuscenes.sample:
        cloud, lags = LidarPointCloud.from_file_multisweep(nuscenes, sample, "LIDAR_TOP", "LIDAR_TOP", nsweeps=10)
        want = np.float32(np.vstack([cloud.points, lags]).T)
        got = np.load(f"out/{sample['token']}.npz")["points"]
        got = got[(got[:, 4] != 0) | (np.abs(got[:, :2]).max(1) >= 1)][: len(want)]
        assert tool.differing(got[:, 3:], want[:, 3:]) == 0
        pairs.append((got, want))
    conforms_within("nuScenes' sweeps", DEVKIT, pairs, 1e-5)


@pytest.mark.parametrize("rule", RULES)
def test_voxels_are_those_of_the_rule_and_spconv(nuscenes, conforms, rule):
    clouds = {row["token"]: sweep_models.filled(history_of(nuscenes, row, rule), 10, rule) for row in nuscenes.sample}
    sweep_models.write_lines("lines.jsonl", clouds)
    flags = ["--preset", "nuscenes-pillars", *sweep_models.rule_flags(rule), "-q"]
    tool.run("voxelize", "--sweeps", "lines.jsonl", "listed/", *flags)
    tool.run("voxelize", "--nuscenes", "set/v1.0-mini", "tables/", *flags)
    assert [record["name"] for record in tool.records("tables")] == list(clouds)
    pairs = []
    for token, sweeps in clouds.items():
        want = references.spconv(sweep_models.merged(sweeps, rule), GRID)
        listed, of_tables = dict(np.load(f"listed/{token}.npz")), dict(np.load(f"tables/{token}.npz"))
        pairs += [(listed[name], want[name]) for name in want]
        # The last bit of the devkit's matrices depends on the BLAS, and may round a few values the other way.
        assert sum(tool.differing(of_tables[name], want[name]) for name in want) <= 30
        np.testing.assert_allclose(of_tables["voxels"], want["voxels"], rtol=0, atol=1e-5)
    conforms(f"sweeps, {rule}", f"spconv {version('spconv')}", pairs)
