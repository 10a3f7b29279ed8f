"""Scans with their calibrations, pictures and labels."""

import json
import os
import tarfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support import tool

# The camera looks along x. A point lands at u = 50 - 100 y / x and v = 20 - 100 z / x.
CALIBRATION = (
    "P0: 1 0 0 0 0 1 0 0 0 0 1 0\nP2: 100 0 50 0 0 100 20 0 0 0 1 0\nR0_rect: 1 0 0 0 1 0 0 0 1\n"
    "Tr_velo_to_cam: 0 -1 0 0 0 0 -1 0 1 0 0 0\n"
)
# Ahead; behind; at u = 0; at u = 100; ahead again; at u = 75.
POINTS = np.float32([[10, 0, 0, 0], [-10, 0, 0, 0], [10, 5, 0, 0], [10, -5, 0, 0], [10, 0, 0, 1], [10, -2.5, 0, 0]])
CROP = "--kitti-calib", "calib", "--kitti-images", "image_2"
ALL = *CROP, "--labels", "labels", "--point-index"


def write(path, content):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(content.encode() if isinstance(content, str) else bytes(content))


def add_scan(name, width=100, labels=(7, 1, 2, 3, 5, 4)):
    write(f"velodyne/{name}.bin", POINTS)
    write(f"calib/{name}.txt", CALIBRATION)
    write(f"labels/{name}.label", np.uint32(labels) + (9 << 16))
    write(f"image_2/{name}.png", "")
    Image.new("L", (width, 40)).save(f"image_2/{name}.png")


@pytest.fixture(autouse=True)
def two_scans(in_empty_folder):
    add_scan("a")
    add_scan("b", width=60)


def arrays(*arguments):
    tool.run("voxelize", *arguments, "-o", "out.npz", "--strict")
    return {name: array.tolist() for name, array in np.load("out.npz").items()}


def errors(*arguments):
    tool.run("voxelize", *arguments, "-o", "out/", status=1)
    return [record.get("error") for record in tool.records("out")]


@pytest.mark.parametrize(("rule", "index"), [("openpcdet", [0, -1, 1, -1, 0, 2]), ("mmdet3d", [0, -1, -1, -1, 0, 1])])
def test_the_rules_differ_on_the_pictures_left_edge(rule, index):
    got = arrays(
        "velodyne/a.bin", "--kitti-calib", "calib/a.txt", "--image-size", "100x40", "--fov-rule", rule, "--point-index"
    )
    record = tool.records("out.npz")[0]
    assert (got["point_index"], record["points"], record["cropped"]) == (index, 6, index.count(-1))


def test_a_stack_numbers_each_clouds_voxels_from_0():
    got = arrays("velodyne", *ALL)
    assert got["point_index"] == [0, -1, 1, -1, 0, 2, 0, -1, 1, -1, 0, -1]
    assert (got["voxel_labels"], [row[0] for row in got["coords"]]) == ([5, 2, 4, 5, 2], [0, 0, 0, 1, 1])
    assert arrays("velodyne", *ALL, "--pad-voxels", "--max-voxels", 4)["voxel_labels"] == [[5, 2, 4, 0], [5, 2, 0, 0]]


def test_members_of_an_archive_are_paired_too():
    with tarfile.open("scans.tar", "w") as archive:
        archive.add("velodyne")
    assert arrays("scans.tar", *ALL) == arrays("velodyne", *ALL)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + "\r\n\r\n".join(CALIBRATION.splitlines()[1:]),
        CALIBRATION.replace(" ", "\t"),
        CALIBRATION.replace("R0_rect:", "R_rect").replace("Tr_velo_to_cam:", "Tr_velo_cam"),
        CALIBRATION.replace("R0_rect:", "P3:").replace("Tr_velo_to_cam", "Tr"),
    ],
    ids=["windows", "tabs", "tracking", "odometry"],
)
def test_calibrations_as_they_are_saved(text):
    want = arrays("velodyne", *ALL)
    os.remove("calib/a.txt")
    write("calib/a.TXT", text)
    assert arrays("velodyne", *ALL) == want


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        ("calib/a.txt", None, "is missing"),
        ("image_2/a.png", None, "is missing"),
        ("labels/a.label", None, "is missing"),
        ("calib/a.txt", "", "empty"),
        ("calib/a.txt", CALIBRATION.replace("R0_rect", "R1"), "no R0_rect"),
        ("calib/a.txt", CALIBRATION.replace("100 0 50", "100 50"), "line 2: P2 has 11 values, not 12"),
        ("calib/a.txt", CALIBRATION.replace("100 0 50", "100 nan 50"), "'nan'"),
        ("calib/a.txt", CALIBRATION.replace("100 0 50", "100,5 0 50"), "'100,5'"),
        ("calib/a.txt", CALIBRATION * 2, "line 6: it has P2 already"),
        ("image_2/a.png", "text", "image"),
        ("labels/a.label", np.uint32([1] * 5), "5 labels, and the cloud has 6 points"),
        ("labels/a.label", np.uint8([1] * 6), "not a whole number"),
        ("labels/a.npy", "", "could be labels/a.label or"),
    ],
)
def test_a_bad_side_file_fails_its_cloud_and_is_named(path, content, cause):
    os.remove(path) if content is None else write(path, content)
    first, second = errors("velodyne", *ALL)
    assert path in first and cause in first and second is None


def test_label_arrays():
    for labels in np.int8([-3, 1, 2, 3, 5, 4]), np.float64([[-3], [1], [2], [3], [5], [4]]):
        np.save("a.npy", labels)
        assert arrays("velodyne/a.bin", *CROP, "--labels", "a.npy")["voxel_labels"] == [-3, 2, 4]
    for labels, cause in [(np.full(6, 0.5), "label 0.5"), (np.full(6, 1 << 31), "fits i32"), (np.zeros((6, 2)), "6x2")]:
        np.save("a.npy", labels)
        assert cause in errors("velodyne/a.bin", "--labels", "a.npy")[0]


def test_a_scan_never_takes_the_labels_of_another_sequence():
    for sequence in "00", "08", "11":
        write(f"sequences/{sequence}/velodyne/000000.bin", POINTS[:1])
    for sequence in "00", "08":
        write(f"sequences/{sequence}/labels/000000.label", np.uint32([int(sequence)]))
    found = errors("sequences", "--labels", "sequences")
    assert found[:2] == [None, None] and "is missing" in found[2]
    assert np.load("out/08/velodyne/000000.npz")["voxel_labels"].tolist() == [8]
    named = [f"sequences/{sequence}/velodyne/000000.bin" for sequence in ("08", "00", "08")]
    assert arrays(*named, "--labels", "sequences")["voxel_labels"] == [8, 0, 8]
    assert arrays("sequences/08/velodyne", "--labels", "sequences")["voxel_labels"] == [8]
    for folder in "sequences/08", "sequences/08/labels":
        assert all(
            "no label file of its own" in error for error in errors("sequences", "--labels", folder, "--overwrite")
        )


def test_a_scan_in_a_folder_of_the_same_name_has_the_better_right():
    for name in "day", "night":
        write(f"scans/{name}/000000.bin", POINTS[:1])
    write("truth/night/000000.label", np.uint32([3]))
    day, night = errors("scans", "--labels", "truth")
    assert "no label file of its own" in day and night is None


def test_intensities_that_are_taken_for_lags_get_a_hint():
    points = np.float32([[10 + step, 0, 0, step / 50] for step in range(50)])
    write("raw.bin", points)
    write("merged.bin", np.column_stack([points[:, :3], np.float32(np.arange(50) % 10 / 20)]))
    assert "time_lag=0" in tool.run("voxelize", "raw.bin", "--preset", "autoware-centerpoint").stderr
    assert "time_lag" not in tool.run("voxelize", "merged.bin", "--preset", "autoware-centerpoint").stderr


@pytest.mark.parametrize(
    ("values", "preset", "columns"), [(4, "nuscenes-pillars", 5), (5, "mmdet3d-nuscenes-pillars", 4)]
)
def test_point_values_give_only_the_width_of_sweeps(values, preset, columns):
    write("sweep.bin", np.float32([10, 0, 0, 7, 3][:values]))
    write("sweeps.jsonl", json.dumps({"name": "a", "sweeps": [{"path": "sweep.bin", "time_lag": 0.5}]}))
    point = arrays("--sweeps", "sweeps.jsonl", "--point-values", values, "--preset", preset)["voxels"][0][0]
    assert (len(point), point[-1]) == (columns, 0.5)


@pytest.mark.parametrize(
    "change",
    [
        lambda: write("calib/a.txt", CALIBRATION.replace("50", "49")),
        lambda: write("labels/a.label", np.uint32(range(6))),
        lambda: Image.new("L", (60, 40)).save("image_2/a.png"),
    ],
    ids=["calibration", "labels", "picture"],
)
def test_resume_redoes_a_cloud_whose_side_file_changed(change):
    tool.run("voxelize", "velodyne", "out/", *ALL)
    before, untouched = tool.contents("out"), os.stat("out/b.npz").st_ino
    times = {path: os.stat(path) for path in Path().glob("*/a.*")}
    change()
    for path, status in times.items():
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    tool.run("voxelize", "velodyne", "out/", *ALL, "--resume")
    tool.run("voxelize", "velodyne", "clean/", *ALL)
    assert tool.contents("out") == tool.contents("clean") != before
    assert os.stat("out/b.npz").st_ino == untouched


def test_no_output_replaces_a_label_file():
    for name in "ab":
        os.remove(f"labels/{name}.label")
        np.save(f"labels/{name}.npy", np.arange(6))
    done = tool.run("voxelize", "velodyne", "labels/", "--labels", "labels", "--format", "npy", "--overwrite", status=2)
    assert "would replace the input labels/a.npy" in done.stderr


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--kitti-calib calib", "--image-size"),
        ("--image-size 5x5", "no effect"),
        ("--fov-rule mmdet3d", "no effect"),
        ("--kitti-calib calib --image-size 5x5 --origin auto", "--origin"),
        ("--labels labels/a.label", "its own label file"),
        ("--point-index --features dynamic", "no voxels"),
        ("--max-points-per-voxel none", "needs a number"),
        ("--labels nowhere/", "nowhere/ is missing"),
        ("--fields x,y,z,time_lag=1 --intensity-scale 2", "no intensity"),
        ("--preset torchsparse --cell-rule spconv", "needs a --range"),
        ("--max-voxels none --pad-voxels", "needs a number"),
        ("--preset torchsparse --range auto", "no effect"),
        ("--preset torchsparse --max-voxels 5", "--max-voxels none"),
    ],
)
def test_wrong_usage(flags, cause):
    assert cause in tool.run("voxelize", "velodyne", "out/", *flags.split(), status=2).stderr


@pytest.mark.parametrize(
    "flags", [("--preset", "torchsparse", "--voxel-size", "0.30000001"), ("--preset", "autoware-centerpoint"), ALL]
)
def test_a_printed_config_reproduces_the_run(flags):
    write("run.toml", tool.run("voxelize", *flags, "--print-config").stdout)
    tool.run("voxelize", "velodyne", "first/", *flags)
    tool.run("voxelize", "velodyne", "second/", "--config", "run.toml")
    assert tool.contents("first") == tool.contents("second")


def test_torchsparse_cells_are_signed_and_sorted_by_x_first():
    write("in.bin", np.float32([[0.26, -0.01, 0, 1], [-0.1, 5, 0, 2], [np.nan, 0, 0, 3], [0.27, -0.02, 0.01, 4]]))
    got = arrays("in.bin", "--preset", "torchsparse", "--point-index")
    # The f32 that is nearest to -0.1 lies below it, and so in the third cell.
    assert (got["coords"], got["point_index"]) == ([[-3, 100, 0], [5, -1, 0]], [1, 0, -1, 1])
    assert ([row[3] for row in got["voxels"]], got["num_points"]) == ([2, 1], [1, 2])
    tool.run("preview", "out.npz", "out.png")
    assert np.argwhere(tool.png("out.png").any(2)).tolist() == [[0, 0], [101, 8]]
    assert json.loads(tool.run("inspect", "in.bin", "--preset", "torchsparse", "--json").stdout)["max_voxels"] == 2


@pytest.mark.parametrize("flags", [ALL, ("--preset", "torchsparse", "--point-index"), ("--features", "pillar-xy")])
def test_the_checking_commands_read_these_results(flags):
    for output in "out.npz", "out.safetensors":
        tool.run("voxelize", "velodyne", output, *flags)
    tool.run("compare", "out.npz", "out.safetensors")
    tool.run("preview", "out.npz", "out.png")
    assert len(np.unique(tool.png("out.png"))) > 1
    assert json.loads(tool.run("inspect", "out.npz", "--json").stdout)["path"] == "out.npz"


def test_help_shows_the_grids_and_no_picture_format():
    text = tool.run("voxelize", "--help").stdout.decode()
    assert "0,-39.68,-3,69.12,39.68,1" in text and "png" not in text
