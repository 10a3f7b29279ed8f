"""From a data set's raw files to the model's input, against spconv and NumPy."""

from importlib.metadata import version

import numpy as np
import pytest

from support import lidar, references, tool

SPCONV = f"spconv {version('spconv')}"
NUMPY = f"NumPy {np.__version__}"
VIEWS = {"openpcdet": lidar.openpcdet_view, "mmdet3d": lidar.mmdet3d_view}


def voxelized(*arguments):
    tool.run("voxelize", *arguments, "-o", "out.npz", "-q")
    return dict(np.load("out.npz"))


def pairs_of(got, want):
    return [(got[name], array) for name, array in want.items()]


@pytest.fixture
def kitti(data):
    path = data / "clouds/kitti_000000.bin"
    return path, data / "clouds/kitti_000000_calib.txt", np.fromfile(path, np.float32).reshape(-1, 4)


def test_raw_kitti_gives_what_pointpillars_saw(kitti, data):
    scan, calibration, _ = kitti
    flags = scan, "--kitti-calib", calibration, "--image-size", "1224x370"
    assert len(voxelized(*flags)["voxels"]) == 3380
    record = tool.records("out.npz")[0]
    assert (record["points"], record["points"] - record["cropped"]) == (115384, 20259)
    got, want = voxelized(*flags, "--fov-rule", "mmdet3d"), voxelized(data / "clouds/kitti_000000_fov.bin")
    assert [tool.differing(*pair) for pair in pairs_of(got, want)] == [0, 0, 0]


@pytest.mark.parametrize("rule", VIEWS)
def test_camera_crop(rule, kitti, conforms):
    def pairs():
        scan, calibration, points = kitti
        for size, preset in [
            ((1224, 370), "kitti-pillars"),
            ((1242, 375), "kitti-second"),
            ((500, 300), "kitti-second"),
        ]:
            flags = "--kitti-calib", calibration, "--image-size", f"{size[0]}x{size[1]}", "--fov-rule", rule
            seen = points[VIEWS[rule](points, calibration, size)]
            yield from pairs_of(
                voxelized(scan, *flags, "--preset", preset), references.spconv(seen, references.GRIDS[preset])
            )
            yield voxelized(scan, *flags, "--features", "dynamic")["points"], seen

    conforms(f"voxelize --kitti-calib --fov-rule {rule}", f"{NUMPY}, {SPCONV}", pairs())


def test_point_index_and_labels(kitti, conforms):
    def pairs():
        scan, calibration, points = kitti
        labels = np.random.default_rng(1).integers(0, 4, len(points)) * 10
        (labels | np.arange(len(points)) << 16).astype(np.uint32).tofile("scan.label")
        grid = (*references.GRIDS["kitti-pillars"][:2], 5, 2000)
        flags = scan, "--max-points-per-voxel", 5, "--max-voxels", 2000, "--point-index", "--labels", "scan.label"
        crop = "--kitti-calib", calibration, "--image-size", "1224x370"
        for extra, seen in [
            ((), np.full(len(points), True)),
            (crop, lidar.openpcdet_view(points, calibration, (1224, 370))),
        ]:
            got = voxelized(*flags, *extra)
            record = tool.records("out.npz")[0]
            assert min(record["over_max_points"], record["over_max_voxels"], record["outside"]) > 0
            index = np.full(len(points), -1)
            index[seen] = references.spconv_point_index(points[seen], grid)
            yield from pairs_of(got, references.spconv(points[seen], grid))
            yield got["point_index"], index
            yield got["voxel_labels"], lidar.voxel_labels(index, labels)

    conforms("voxelize --point-index --labels, both caps reached", f"{SPCONV}, {NUMPY}", pairs())


def test_torchsparse(kitti, data, conforms):
    def pairs():
        small = data / "clouds/semantickitti_50.bin"
        np.save("labels.npy", np.random.default_rng(2).integers(-2, 3, len(kitti[2])))
        cases = [
            (kitti[0], "labels.npy", np.load("labels.npy"), 0.05),
            (kitti[0], "labels.npy", np.load("labels.npy"), 0.3),
            (small, small.with_suffix(".label"), np.fromfile(small.with_suffix(".label"), np.uint32) & 0xFFFF, 20),
        ]
        for scan, file, labels, size in cases:
            resized = () if size == 0.05 else ("--voxel-size", size)
            got = voxelized(scan, "--preset", "torchsparse", "--point-index", "--labels", file, *resized)
            coords, first, index = lidar.sparse_quantize(np.fromfile(scan, np.float32).reshape(-1, 4), size)
            want = {"coords": coords, "voxels": first, "point_index": index}
            yield from pairs_of(got, want | {"voxel_labels": lidar.voxel_labels(index, labels)})

    conforms("voxelize --preset torchsparse", NUMPY, pairs())


def test_first_points_and_no_caps(kitti, conforms):
    scan, _, points = kitti
    arrays = references.spconv(points, (*references.GRIDS["kitti-pillars"][:2], 400, 10000))
    assert arrays["num_points"].max() in range(33, 400)
    flags = scan, "--max-voxels", "none", "--max-points-per-voxel", "none", "--features"
    pairs = pairs_of(voxelized(*flags, "mean"), arrays | {"voxels": references.voxel_means(arrays)})
    pairs += pairs_of(voxelized(*flags, "first"), arrays | {"voxels": arrays["voxels"][:, 0]})
    conforms("voxelize --features first and mean, without caps", SPCONV, pairs)


def test_presets_with_a_time_lag(data, conforms):
    path = data / "clouds/nuscenes_10sweeps_f16.bin"
    points = np.fromfile(path, np.float16).reshape(-1, 5).astype(np.float32)[:, [0, 1, 2, 4]]
    flags = path, "--point-dtype", "f16", "--point-fields", "x,y,z,intensity,time_lag", "--preset"
    want = references.spconv(points, ([-50, -50, -5, 50, 50, 3], [0.25, 0.25, 8], 64, 40000))
    pairs = pairs_of(voxelized(*flags, "mmdet3d-nuscenes-pillars"), want)
    grid = [-76.8, -76.8, -4, 76.8, 76.8, 6], [0.32, 0.32, 10], 32, 40000
    want = references.spconv(points, grid)
    pairs += pairs_of(
        voxelized(*flags, "autoware-centerpoint"), want | {"voxels": references.pillars(want, grid)[..., :-1]}
    )
    conforms("mmdet3d-nuscenes-pillars, autoware-centerpoint", f"{SPCONV}, {NUMPY}", pairs)
