"""Naming, picking and converting a cloud's columns."""

from pathlib import Path

import numpy as np
import pytest

from support import tool
from support.las_files import read

WAYMO = "x,y,z,intensity,elongation,nlz"


def scan(columns, points=3000):
    """Its columns differ in sign and size, as a lidar's do. The fifth is a ring."""
    random = np.random.default_rng(columns)
    values = random.uniform([5, -30, -2, 0, 0, -1], [60, 30, 0.5, 1, 32, -1], (points, 6))
    values[:, 4] = np.floor(values[:, 4])
    return values[:, :columns].astype("f4")


def write_pcd(path, records, encoding):
    types = [records.dtype[name] for name in records.dtype.names]
    header = f"FIELDS {' '.join(records.dtype.names)}\nSIZE {' '.join(str(kind.itemsize) for kind in types)}\n"
    header += f"TYPE {' '.join(kind.kind.upper() for kind in types)}\nPOINTS {len(records)}\nDATA {encoding}\n"
    text = "".join(" ".join(map(str, row)) + "\n" for row in records.tolist())
    Path(path).write_bytes(header.encode() + (text.encode() if encoding == "ascii" else records.tobytes()))


def with_field(name, dtype, values):
    return np.array([(5, 0, 0, value) for value in values], [*((axis, "f4") for axis in "xyz"), (name, dtype)])


@pytest.mark.parametrize(("name", "dtype"), [("a.bin", "f32"), ("a.bin", "f64"), ("a.dat", "f16"), ("a.npy", "f32")])
@pytest.mark.parametrize("columns", [[0, 1, 2, 3, 4], [1, 0, 2, 5], [0, 1, 2, 3, 4, 5], [0, 1, 2, 2, 3, 4, 5]])
def test_fields_pick_among_the_point_fields(name, dtype, columns):
    points = scan(6).astype(f"float{dtype[1:]}")
    np.save(name, points) if name.endswith("npy") else points.tofile(name)
    fields = ",".join(WAYMO.split(",")[column] for column in columns)
    got, _ = read(name, "--point-fields", WAYMO, "--fields", fields, "--point-dtype", dtype)
    assert tool.differing(got, points[:, columns].astype("f4")) == 0


def test_a_preset_picks_by_name_without_a_warning():
    scan(6).tofile("six.bin")
    scan(6)[:, :5].tofile("five.bin")
    tool.run("voxelize", "six.bin", "--preset", "waymo-pillars", "--point-fields", WAYMO, "--strict")
    tool.run("voxelize", "five.bin", "--preset", "waymo-pillars")
    assert Path("six.npz").read_bytes() == Path("five.npz").read_bytes()


def test_a_waymo_scan_names_the_flag_that_reads_it(data):
    command = ("voxelize", data / "clouds/waymo_6_columns.bin", "a.npz", "--preset", "waymo-pillars")
    assert f"--point-fields {WAYMO}" in tool.run(*command).stderr
    tool.run(*command, "--point-fields", WAYMO, "--intensity-tanh", "--strict")


def test_coordinates_need_not_come_first():
    scan(4)[:, ::-1].tofile("a.bin")
    tool.run("voxelize", "a.bin", "--point-fields", "intensity,z,y,x", "--strict")
    assert tool.differing(read("a.bin", "--point-fields", "intensity,z,y,x")[0], scan(4)) == 0


def test_a_constant_needs_point_fields_in_a_file_without_names():
    points = scan(5)
    points.tofile("a.bin")
    constant = ("--fields", "x,y,z,intensity,time_lag=0.25")
    assert tool.differing(read("a.bin", *constant)[0], points) == 0
    assert "only together with --point-fields" in tool.run("voxelize", "a.bin", *constant, "--strict").stderr
    named = ("--point-fields", "x,y,z,intensity,ring")
    assert tool.run("voxelize", "a.bin", "b.npz", *constant, *named, "--strict", "-q").stderr == ""
    points[:, 4] = 0.25
    assert tool.differing(read("a.bin", *constant, *named)[0], points) == 0
    points[:, :4].tofile("a.bin")
    assert tool.differing(read("a.bin", *constant, "--point-fields", "x,y,z,intensity")[0], points) == 0


def test_a_ring_that_is_read_as_the_lag_names_the_cure():
    scan(5).tofile("a.bin")
    said = tool.run("voxelize", "a.bin", "--preset", "nuscenes-pillars").stderr
    assert "--point-fields x,y,z,intensity,ring --fields x,y,z,intensity,time_lag=0" in said


@pytest.mark.parametrize("encoding", ["ascii", "binary"])
def test_a_constant_wins_over_a_field_of_its_name(encoding):
    write_pcd("a.pcd", with_field("t", "f4", [7]), encoding)
    assert read("a.pcd", "--fields", "x,y,z=-1,t=1/4,t")[0].tolist() == [[5, 0, -1, 0.25, 7]]


def test_the_new_settings_are_recorded_only_when_used_and_reproduce_the_run():
    scan(6).tofile("a.bin")
    flags = ("--point-fields", WAYMO, "--fields", "x,y,z,intensity,t=2", "--intensity-tanh", "--origin", "auto")
    plain = tool.run("voxelize", "--print-config").stdout.decode()
    assert not any(name in plain for name in ("point-fields", "intensity-tanh", "label-field"))
    Path("run.toml").write_bytes(tool.run("voxelize", *flags, "--print-config").stdout)
    assert tool.differing(read("a.bin", "--config", "run.toml")[0], read("a.bin", *flags)[0]) == 0


@pytest.mark.parametrize(
    ("flags", "status", "cause"),
    [
        ("--point-fields x,y,z,x", 2, "names 'x' twice"),
        ("--point-fields x,y,z,t=0", 2, "a constant belongs in --fields"),
        ("--point-fields x,y,z,i --point-values 5", 2, "--point-fields names 4"),
        ("--fields x,y,z --intensity-tanh", 2, "has no effect"),
        ("--point-fields x,y,z,i --fields x,y,z,j", 1, "no field 'j'; its fields are x y z i"),
        ("--point-fields x,y,z,a,b,c,d", 1, "4 names in --point-fields"),
        ("--label-field class", 1, "no field 'class' for --label-field"),
    ],
)
def test_contradictions_are_named(flags, status, cause):
    scan(4).tofile("a.bin")
    assert cause in tool.run("voxelize", "a.bin", *flags.split(), status=status).stderr


def test_point_fields_are_wrong_usage_only_if_no_input_takes_them():
    scan(4).tofile("a.bin")
    command = ("voxelize", "--point-fields", "x,y,z,intensity", "-o", "out/", tool.SAMPLES / "scan.pcd")
    assert "has no effect" in tool.run(*command, status=2).stderr
    tool.run(*command, "a.bin")


def test_tanh_follows_the_scale_and_is_within_two_ulp_of_numpy():
    bits = np.arange(0, 0x7F800001, 0x2000, dtype="u4")
    points = np.zeros((2 * len(bits) + 1, 4), "f4")
    points[:, 3] = np.concatenate([bits.view("f4"), -bits.view("f4"), [np.nan]])
    np.save("a.npy", points)
    got = read("a.npy", "--intensity-tanh", "--intensity-scale", "0.75")[0][:, 3]
    scaled = points[:-1, 3] * np.float32(0.75)
    for want, ulp in [(np.tanh(scaled), 2), (np.tanh(scaled.astype("f8")).astype("f4"), 1)]:
        assert np.abs(got[:-1].view("i4").astype("i8") - want.view("i4")).max() <= ulp
    assert np.isnan(got[-1])


@pytest.mark.parametrize("encoding", ["ascii", "binary"])
def test_origin_auto_is_the_floor_of_the_least_finite_point_in_f64(encoding):
    rows = [(500000.26, -0.5, 3), (499999.99999999, 7.125, 4), (-9, np.nan, -9), (-np.inf, 0, 0)]
    write_pcd("a.pcd", np.array(rows, [("x", "f8"), ("y", "f4"), ("z", "i2")]), encoding)
    got, record = read("a.pcd", "--fields", "x,y,z", "--origin", "auto")
    assert record["origin"] == [499999, -1, 3]
    assert tool.differing(got[:2], (np.array(rows[:2]) - [499999, -1, 3]).astype("f4")) == 0


@pytest.mark.parametrize("encoding", ["ascii", "binary"])
@pytest.mark.parametrize(("name", "dtype"), [("rgb", "f4"), ("rgb", "u4"), ("rgba", "i4")])
def test_a_packed_colour_is_split(encoding, name, dtype):
    packed = np.uint32([0x00123456, 0xFF01FE80]).view(dtype)
    write_pcd("a.pcd", with_field(name, dtype, packed), encoding)
    assert read("a.pcd", "--fields", "x,y,z,r,g,b")[0][:, 3:].tolist() == [[0x12, 0x34, 0x56], [1, 0xFE, 0x80]]


def test_a_packed_colour_with_the_bits_of_a_nan_is_split():
    records = with_field("rgb", "f4", [0])
    records["rgb"].view("u4")[:] = 0xFF90A0B0
    write_pcd("a.pcd", records, "binary")
    assert read("a.pcd", "--fields", "x,y,z,r,g,b")[0][:, 3:].tolist() == [[0x90, 0xA0, 0xB0]]


@pytest.mark.parametrize("encoding", ["ascii", "binary"])
@pytest.mark.parametrize(("dtype", "value"), [("f4", 1.5), ("f8", np.nan), ("u4", 2**31), ("i8", -(2**31) - 1)])
def test_a_label_that_is_no_i32_fails(encoding, dtype, value):
    write_pcd("a.pcd", with_field("label", dtype, [1, value]), encoding)
    assert f"'label' is {value} at point 1" in tool.run("voxelize", "a.pcd", "--label-field", "label", status=1).stderr


@pytest.mark.parametrize("encoding", ["ascii", "binary"])
@pytest.mark.parametrize(("dtype", "value"), [("u4", 2**31 - 1), ("i8", -(2**24) - 1), ("f8", 2**24 + 1), ("f4", 7)])
def test_a_label_does_not_pass_through_f32(encoding, dtype, value):
    write_pcd("a.pcd", with_field("label", dtype, [value]), encoding)
    tool.run("voxelize", "a.pcd", "--label-field", "label")
    assert np.load("a.npz")["voxel_labels"].tolist() == [value]
