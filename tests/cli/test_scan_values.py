"""Scans that are read with the wrong layout, or whose values do not survive."""

import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

from support import tool

TYPES = {"f16": "<f2", "f32": "<f4", "f64": "<f8"}
SCATTERED = np.random.default_rng(2).random((2400, 4)) * [60, 60, 3, 1] - [0, 30, 2.5, 0]
REAL_SCANS = {
    "kitti_000000.bin": (4, "f32"),
    "kitti_000000_fov.bin": (4, "f32"),
    "nuscenes_lidar_top.pcd.bin": (5, "f32"),
    "nuscenes_10sweeps_f16.bin": (5, "f16"),
    "waymo_6_columns.bin": (6, "f32"),
}


def remarks_on_layout(paths, values, dtype):
    """For each file, the error or the warning about its layout, or the empty string."""
    flags = "--point-values", values, "--point-dtype", dtype, "--features", "mean", "--dry-run", "--json", "-q"
    lines = tool.run("voxelize", *paths, "-o", "out/", *flags, status=None).stdout.splitlines()[1:]
    return [
        record.get("error", "") + "".join(text for text in record["warnings"] if "--point-values" in text)
        for record in map(json.loads, lines)
    ]


def assert_only_the_true_layout_is_silent(points):
    for name, code in TYPES.items():
        points.astype(code).tofile(f"{name}.bin")
    for values in range(3, 9):
        for given in TYPES:
            for stored, remark in zip(
                TYPES, remarks_on_layout([f"{name}.bin" for name in TYPES], values, given), strict=True
            ):
                if (values, given) == (points.shape[1], stored):
                    assert remark == ""
                else:
                    advice = f"--point-values {points.shape[1]} --point-dtype {stored}"
                    assert advice in remark or "nuScenes sweep of 5" in remark, (values, given, stored, remark)


def real_scan(data, name):
    values, dtype = REAL_SCANS[name]
    return np.fromfile(data / "clouds" / name, TYPES[dtype]).reshape(-1, values)


def test_every_wrong_layout_of_scattered_points_names_the_right_one():
    assert_only_the_true_layout_is_silent(SCATTERED)


@pytest.mark.parametrize("name", REAL_SCANS)
def test_every_wrong_layout_of_a_real_scan_names_the_right_one(name, data):
    assert_only_the_true_layout_is_silent(real_scan(data, name)[:30000])


@pytest.mark.parametrize("name", REAL_SCANS)
def test_no_part_of_a_real_scan_is_called_implausible(name, data):
    points, random = real_scan(data, name), np.random.default_rng(4)
    for number in range(200):
        count = int(min(len(points), 2 ** random.uniform(3, 12)))
        start = random.integers(len(points) - count + 1)
        part = points[start : start + count] if number % 2 else points[np.sort(random.choice(len(points), count))]
        (random.permutation(part) if number % 3 == 0 else part).tofile(f"{number}.bin")
    assert set(remarks_on_layout([f"{number}.bin" for number in range(200)], *REAL_SCANS[name])) == {""}


@pytest.mark.parametrize("stored", [SCATTERED.astype(">f4"), SCATTERED.T.astype("f4"), np.int32(SCATTERED * 100)])
def test_a_preset_does_not_silence_a_layout_that_no_flag_describes(stored):
    stored.tofile("a.bin")
    assert "implausible" in tool.run("voxelize", "a.bin", "--preset", "kitti-pillars", "--strict", status=1).stderr


@pytest.mark.parametrize("dtype", ["f32", "f64"])
@pytest.mark.parametrize("computed_in", ["f4", "f8"])
def test_round_off_in_a_computed_cloud_is_plausible(dtype, computed_in):
    steps = np.cumsum(np.full(12, 0.1, computed_in)) - np.array(0.3, computed_in) * 2 - np.array(0.2, computed_in)
    assert 0 < np.abs(steps).min() < 1e-6
    np.stack(np.meshgrid(steps, steps, steps), -1).astype(TYPES[dtype]).tofile("grid.bin")
    assert remarks_on_layout(["grid.bin"], 3, dtype) == [""]


def test_doubles_give_the_result_of_their_floats():
    SCATTERED.tofile("doubles.bin")
    np.float32(SCATTERED).tofile("floats.bin")
    tool.run("voxelize", "doubles.bin", "--point-dtype", "f64", "--strict")
    tool.run("voxelize", "floats.bin", "--strict")
    assert Path("doubles.npz").read_bytes() == Path("floats.npz").read_bytes()


def test_an_intensity_on_another_scale_gets_a_hint():
    np.float32([[10, 0, 0, 255]]).tofile("a.bin")
    assert "--intensity-scale" in tool.run("voxelize", "a.bin", "--preset", "kitti-second", "--strict").stderr
    assert np.load("a.npz")["voxels"][0, 0].tolist() == [10, 0, 0, 255]
    assert "hint" not in tool.run("voxelize", "a.bin", "--intensity-scale", "1/255").stderr
    assert "hint" not in tool.run("voxelize", "a.bin", "--range", "0,-9,-9,20,9,9").stderr
    for intensities, has_hint in [([0.5], True), ([0.5, 1], True), ([0, 1], False)]:
        np.float32([[10, 0, 0, intensity, 0] for intensity in intensities]).tofile("b.bin")
        assert ("--intensity-scale" in tool.run("voxelize", "b.bin", "--preset", "nuscenes-pillars").stderr) == has_hint


@pytest.mark.parametrize("flags", [[], ["--range", "auto"]])
def test_an_integer_intensity_that_is_read_as_a_float_gets_a_warning(flags):
    points = np.float32(SCATTERED)
    points.view("<u4")[:, 3] = np.arange(len(points)) % 64 << 16 | 200  # A ring in the upper half, as drivers pack it.
    points.tofile("a.bin")
    assert "integers that were read as floats" in tool.run("voxelize", "a.bin", *flags, "--strict", status=1).stderr


@pytest.mark.parametrize("preset", ["nuscenes-pillars", "waymo-pillars"])
def test_a_ring_where_a_preset_has_another_field_gets_a_warning(preset):
    np.float32(np.column_stack([SCATTERED, np.arange(len(SCATTERED)) % 32])).tofile("a.bin")
    assert (
        "the ring of a raw nuScenes" in tool.run("voxelize", "a.bin", "--preset", preset, "--strict", status=1).stderr
    )


def write_timed_pcd(times):
    header = f"FIELDS x y z time\nSIZE 4 4 4 8\nTYPE F F F F\nPOINTS {len(times)}\nDATA ascii\n"
    Path("a.pcd").write_text(header + "".join(f"{1 + index} 0 0 {time!r}\n" for index, time in enumerate(times)))


def test_inspect_gives_the_range_of_every_field():
    write_timed_pcd([1.6e9, 1.6e9 + 0.125])
    fields = json.loads(tool.run("inspect", "a.pcd", "--json").stdout)["fields"]
    assert [(field["min"], field["max"]) for field in fields] == [(1, 2), (0, 0), (0, 0), (1.6e9, 1.6e9 + 0.125)]
    np.float32([[10, 0, 0, 255], [11, 0, 0, 3]]).tofile("a.bin")
    assert b"intensity (f32) from 3 to 255" in tool.run("inspect", "a.bin").stdout


@pytest.mark.parametrize(
    ("times", "dtype", "warning"),
    [
        ([1.6e9, 1.6e9 + 0.1], "f32", "f32 is too coarse for field 'time'"),
        ([0.0, 1.6e9, 1.6e9 + 0.1], "f32", "f32 is too coarse for field 'time'"),
        ([1e-9, 2e-8], "f16", "f16 is too coarse for field 'time'"),
        ([0.0, 254.0, 255.0], "f16", None),
        ([0.0, 1e300], "f32", "infinite in f32"),
        ([0.0, 7e4], "f16", "infinite in f16"),
        ([1000.0, 1000.125], "f16", "f16 is too coarse for field 'time'"),
        ([0.0, 0.1], "f16", None),
        ([1000.0, 1000.1], "f32", None),
        ([1.6e9 + 0.1] * 2, "f32", None),
    ],
)
def test_a_field_that_its_type_cannot_hold(times, dtype, warning):
    write_timed_pcd(times)
    tool.run("voxelize", "a.pcd", "--fields", "x,y,z,time", "--dtype", dtype)
    assert [warning in text for text in tool.records("a.npz")[0]["warnings"]] == [True] * bool(warning)


def test_real_fields_that_their_types_cannot_hold(data):
    flags = "--preset", "waymo-pillars", "--point-values", 6, "--dtype", "f16"
    assert "infinite in f16" in tool.run("voxelize", data / "clouds/waymo_6_columns.bin", *flags).stderr
    timed = data / "clouds/ring_timestamp_compressed.pcd"
    assert "too coarse for field 'timestamp'" in tool.run("voxelize", timed, "--fields", "x,y,z,timestamp").stderr


@pytest.mark.parametrize("name", ["a.bin", "a.pcd", "a"])
@pytest.mark.parametrize(
    ("start", "kind"), [(b"#ROSBAG V2.0\n", "ROS bag"), (b"\x89MCAP0\r\n", "MCAP"), (b"ASTM-E57", "E57")]
)
def test_a_recording_is_named(name, start, kind):
    Path(name).write_bytes((start + np.float32(SCATTERED).tobytes())[:1600])
    for command in ("voxelize", "inspect"):
        assert kind in tool.run(command, name, status=1).stderr


@pytest.mark.parametrize("flags", ["--point-values 4", "--preset kitti-pillars"])
def test_a_scan_comes_through_a_pipe(flags):
    np.float32(SCATTERED).tofile("a.bin")
    tool.run("voxelize", "a.bin")
    subprocess.run(["bash", "-c", f'"$0" voxelize <(cat a.bin) piped.npz {flags}', tool.PROGRAM], check=True)
    assert Path("piped.npz").read_bytes() == Path("a.npz").read_bytes()


def test_a_second_cloud_in_a_file_gets_a_warning():
    pcd = b"# .PCD v0.7\nFIELDS x y z intensity\nPOINTS 1\nDATA binary\n" + np.float32([9, 0, 0, 1]).tobytes()
    Path("a.pcd").write_bytes(pcd * 2)
    with open("b.npy", "wb") as file:
        for _ in range(2):
            np.save(file, np.float32([[9, 0, 0, 1]]))
    fields = "".join(f"property float {name}\n" for name in ("x", "y", "z", "intensity"))
    faces = "element face 1\nproperty list uchar int vertex_indices\n"
    mesh = f"ply\nformat ascii 1.0\nelement vertex 1\n{fields}{faces}end_header\n9 0 0 1\n3 0 0 0\n"
    Path("c.ply").write_text(mesh * 2)
    for name in ("a.pcd", "b.npy", *["c.ply"] * tool.has_module("pcl")):
        assert "not read" in tool.run("voxelize", name, "--strict", status=1).stderr


@pytest.mark.parametrize(
    ("rest", "warns"), [(np.float32([8, 0, 0, 1]).tobytes(), True), (bytes(4000), False), (b"\r\n", False)]
)
def test_points_that_a_binary_header_does_not_count_get_a_warning(rest, warns):
    header = b"FIELDS x y z intensity\nPOINTS 1\nDATA binary\n"
    Path("a.pcd").write_bytes(header + np.float32([9, 0, 0, 1]).tobytes() + rest)
    assert ("the 16 bytes that follow" in tool.run("voxelize", "a.pcd", "--strict", status=int(warns)).stderr) == warns
