"""Against spconv's CPU generator."""

from importlib.metadata import version

import numpy as np
import pytest

from support import references, tool

SPCONV = f"spconv {version('spconv')}"
HEADERLESS = {
    "kitti_000000.bin": (np.float32, 4),
    "kitti_000000_fov.bin": (np.float32, 4),
    "nuscenes_lidar_top.pcd.bin": (np.float32, 5),
    "nuscenes_10sweeps_f16.bin": (np.float16, 5),
}
SCANS_WITH_HEADERS = {
    "vlp16_autoware_u8_intensity.pcd": "x,y,z,intensity,channel",
    "ring_timestamp_compressed.pcd": "x,y,z,intensity,ring",
    "time_f64_binary.pcd": "x,y,z,intensity",
    "organized_nan_compressed.pcd": "x,y,z",
    "lidar_cloudcompare_binary.ply": "x,y,z,scalar_intensity",
}


def voxelized(*arguments):
    tool.run("voxelize", *arguments, "-o", "out.npz", "-q")
    return dict(np.load("out.npz"))


def scans(data):
    """Each scan's arguments and points. Those of PCD and PLY files are our reader's, which is checked against PCL."""
    for name, (dtype, values) in HEADERLESS.items():
        path = data / "clouds" / name
        arguments = path, "--point-values", values, "--point-dtype", f"f{8 * np.dtype(dtype).itemsize}"
        yield arguments, np.fromfile(path, dtype).reshape(-1, values).astype(np.float32)
    for name, fields in SCANS_WITH_HEADERS.items():
        if name.endswith(".pcd") or tool.has_module("pcl"):
            arguments = data / "clouds" / name, "--fields", fields
            yield arguments, voxelized(*arguments, "--features", "dynamic")["points"]


def joined(arrays):
    return np.concatenate([arrays[name].view(np.int32).ravel() for name in ("voxels", "coords", "num_points")])


@pytest.mark.parametrize("preset", references.GRIDS)
def test_real_scans(preset, data, conforms):
    pairs = (
        (joined(voxelized(*arguments, "--preset", preset)), joined(references.spconv(points, references.GRIDS[preset])))
        for arguments, points in scans(data)
    )
    conforms(f"voxelize --preset {preset}", SPCONV, pairs)


def test_random_clouds_on_cell_borders(conforms):
    def pairs():
        random = np.random.default_rng(5)
        for _ in range(150):
            size = random.choice([0.05, 0.075, 0.16, 0.2, 0.32, 4], 3)
            low = random.uniform(-80, 10, 3).round(2)
            cells = random.integers(1, random.choice([3, 30, 120]), 3)
            grid = (
                [*low, *(low + cells * size).round(3)],
                list(size),
                int(random.integers(1, 40)),
                int(random.integers(1, 3000)),
            )
            borders = np.float32(low + random.integers(-1, cells + 2, (4000, 3)) * size)
            nudged = np.nextafter(borders, borders + random.integers(-1, 2, borders.shape).astype(np.float32))
            points = np.column_stack([nudged, random.random((4000, random.integers(0, 4)), np.float32)])
            np.save("in.npy", points)
            flags = f"--range={','.join(map(str, grid[0]))}", "--voxel-size", ",".join(map(str, size))
            caps = "--max-points-per-voxel", grid[2], "--max-voxels", grid[3], "--point-values", points.shape[1]
            yield joined(voxelized("in.npy", *flags, *caps)), joined(references.spconv(points, grid))

    conforms("voxelize, random grids, points on borders", SPCONV, pairs())


@pytest.mark.parametrize("preset", ["kitti-pillars", "nuscenes-pillars", "waymo-voxels"])
def test_features(preset, data, conforms):
    def pairs():
        grid = references.GRIDS[preset]
        for arguments, points in list(scans(data))[1:4]:
            arrays = references.spconv(points, grid)
            ours = {
                name: voxelized(*arguments, "--preset", preset, "--features", name)["voxels"]
                for name in ("mean", "pillar", "pillar-legacy")
            }
            pillars = references.pillars(arrays, grid)
            assert np.abs(ours["pillar"] - references.openpcdet_pillars(arrays, grid)).max() < 1e-4
            yield ours["mean"], references.voxel_means(arrays)
            yield ours["pillar"], pillars
            yield ours["pillar-legacy"], np.concatenate([pillars[..., -3:], pillars[..., 3:]], -1)

    conforms(f"mean, pillar, pillar-legacy under {preset}", f"{SPCONV}, NumPy", pairs())
