import struct
from pathlib import Path

import numpy as np
import pytest

from support import references, tool

SCAN = tool.SAMPLES / "scan.pcd"
A, B, C = [1, 0, 0], [2, 0, 0], [3, 0, 0]
POINTS = np.float32([[1.5, -2.25, 0.5, 7], [30, 4, -1, 255], [1.5, -2.25, 0.75, 0]])
ROWS = "".join(" ".join(f"{value:g}" for value in point) + "\n" for point in POINTS)
HEADER = (
    "VERSION .7\nFIELDS x y z intensity\nSIZE 4 4 4 4\nTYPE F F F F\nCOUNT 1 1 1 1\n"
    "WIDTH 3\nHEIGHT 1\nPOINTS 3\nDATA {}\n"
)
PLY = (
    "ply\nformat {} 1.0\nelement vertex 3\n"
    + "".join(f"property float {n}\n" for n in ("x", "y", "z", "intensity"))
    + "end_header\n"
)
needs_pcl = pytest.mark.skipif(not tool.has_module("pcl"), reason="built without the PCL module")


def cloud(points, name="in.bin"):
    np.float32([[*point, index] for index, point in enumerate(points)]).tofile(name)
    return name


def result(*arguments):
    tool.run("voxelize", *arguments, "-o", "out.npz")
    record = tool.records("out.npz")[-1]
    assert (
        sum(record[key] for key in ("non_finite", "outside", "over_max_points", "over_max_voxels", "kept"))
        == record["points"]
    )
    return dict(np.load("out.npz")), record


def points_of(content, *flags, name="in.pcd"):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return result(name, "--features", "dynamic", *flags)[0]["points"]


def test_a_crowded_pillar_keeps_its_first_points():
    arrays, record = result(cloud([A] * 100))
    assert (arrays["voxels"][0, :, 3].tolist(), record["over_max_points"]) == (list(range(32)), 68)


def test_cells_come_from_a_true_f32_division():
    arrays, record = result(cloud([[14.623, -2.24, 0.253], [10, 39.679996, 0]]))
    assert (arrays["coords"].tolist(), record["outside"]) == ([[0, 234, 91]], 1)


def test_voxels_keep_filling_past_the_cap_and_the_loss_warns():
    arrays, record = result(cloud([A, B, C, A]), "--max-voxels", "2")
    assert (arrays["num_points"].tolist(), record["over_max_voxels"]) == ([2, 1], 1)
    assert "--max-voxels" in record["warnings"][0]


def test_points_that_are_not_finite_are_counted():
    arrays, record = result(cloud([[np.nan, 0, 0], [0.05, 0, 0]]))
    assert (arrays["num_points"].tolist(), record["non_finite"]) == ([1], 1)


def test_no_points_inside_is_a_success_with_a_warning():
    Path("none.pcd").write_text(HEADER.format("ascii").replace("3", "0"))
    for source in ("none.pcd", cloud([[-5, 0, 0]])):
        arrays, record = result(source, "--preset", "kitti-pillars")
        assert (arrays["voxels"].shape, arrays["coords"].shape, len(record["warnings"])) == ((0, 32, 4), (0, 3), 1)


def test_only_the_default_grid_warns_of_points_outside():
    source = cloud([A, [-5, 0, 0]])
    assert "--range auto" in result(source)[1]["warnings"][0]
    assert result(source, "--preset", "kitti-pillars")[1]["warnings"] == []


def test_a_small_cloud_after_a_large_one_is_the_same_as_alone():
    alone, large = result(cloud([A, B, A]))[0], result(SCAN)[0]
    stacked, record = result(SCAN, "in.bin", "-j", "1")
    assert record["row"] == 1
    assert tool.differing(stacked["voxels"], np.concatenate([large["voxels"], alone["voxels"]])) == 0
    assert stacked["coords"][-2:].tolist() == [[1, *cell] for cell in alone["coords"].tolist()]
    assert not stacked["coords"][:-2, 0].any()


@pytest.mark.parametrize(
    ("size", "cell"), [("0.1,0.1,0.2", [100, 2000, 3500]), ("0.0078125,0.0078125,0.0078125", [2560, 25600, 44800])]
)
def test_memory_follows_the_points_not_the_grid(size, cell):
    flags = "--range", "-200,-200,-20,200,200,20", "--voxel-size", size
    assert result(cloud([[150.001, 0.001, 0.001]]), *flags)[0]["coords"].tolist() == [cell]


def test_caps_far_above_the_points_take_no_memory():
    arrays = result(cloud([A] * 2000), "--max-points-per-voxel", "1000000", "--max-voxels", "2000000000")[0]
    assert (arrays["voxels"].shape, arrays["num_points"].tolist()) == ((1, 1000000, 4), [2000])


def test_padded_voxels_have_fixed_shapes():
    arrays = result(
        cloud([A, B]), cloud([C], "second.bin"), "--pad-voxels", "--max-voxels", "3", "--features", "pillar"
    )[0]
    assert (arrays["voxels"].shape, arrays["num_voxels"].tolist()) == ((2, 3, 32, 10), [2, 1])
    assert arrays["coords"][1].tolist() == [[0, 0, 248, 18], [0] * 4, [0] * 4]
    assert arrays["num_points"].tolist() == [[1, 1, 0], [1, 0, 0]]
    assert not arrays["voxels"][1, 1:].any()


def test_dynamic_gives_each_point_its_cell():
    arrays, record = result(cloud([A, [-5, 0, 0], A]), "--features", "dynamic", "--max-points-per-voxel", "1")
    assert arrays["coords"].tolist() == [[0, 248, 6], [-1, -1, -1], [0, 248, 6]]
    assert (sorted(arrays), record["kept"], record["voxels"]) == (["coords", "points"], 2, 1)


def test_f16_is_the_f32_result_rounded():
    flags = SCAN, "--features", "pillar"
    assert (
        tool.differing(result(*flags, "--dtype", "f16")[0]["voxels"], result(*flags)[0]["voxels"].astype(np.float16))
        == 0
    )


def test_auto_range_fits_each_cloud_and_does_not_stack():
    flags = "--range", "auto", "--voxel-size", "1,1,1"
    arrays, record = result(cloud([[-3, 5, 2], [1, 5.5, 4.5], [np.inf, 0, 0]]), *flags)
    assert (record["range"], record["grid"], arrays["coords"].tolist()) == (
        [-3, 5, 2, 2, 6, 5],
        [5, 1, 3],
        [[0, 0, 0], [2, 0, 4]],
    )
    assert "cannot be stacked" in tool.run("voxelize", "in.bin", SCAN, "-o", "out.npz", *flags, status=2).stderr


def test_origin_is_subtracted_in_f64_and_intensity_is_scaled():
    np.save("utm.npy", np.float64([[4320978.61, 289814.15, 170.76, 51]]))
    flags = "--origin", "4320970,289814,170", "--intensity-scale", "1/255", "--features", "dynamic"
    want = [
        np.float32(4320978.61 - 4320970),
        np.float32(289814.15 - 289814),
        np.float32(170.76 - 170),
        51 * np.float32(1 / 255),
    ]
    assert result("utm.npy", *flags)[0]["points"].tolist() == [want]


def test_raw_nuscenes_sweeps_warn(data):
    sweep = data / "clouds/nuscenes_lidar_top.pcd.bin"
    assert "--point-values" in result(sweep)[1]["warnings"][0]
    assert "time lag" in result(sweep, "--preset", "nuscenes-pillars")[1]["warnings"][0]
    assert result(data / "clouds/kitti_000000_fov.bin")[1]["warnings"] == []


def test_fields_are_read_by_declared_size_and_type():
    header = (
        "FIELDS x y z _ intensity _\nSIZE 8 8 8 1 1 1\nTYPE F F F U U U\nCOUNT 1 1 1 4 1 0\nPOINTS 3\nDATA binary\n"
    )
    body = b"".join(struct.pack("<ddd4xB", *point[:3], int(point[3])) for point in POINTS)
    assert tool.differing(points_of(header.encode() + body + b"trailing"), POINTS) == 0


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + (HEADER.format("ascii") + ROWS).replace("\n", "\r\n"),
        "\n# made by hand\n"
        + HEADER.format("ascii").swapcase()
        + "\n"
        + ROWS.replace(" ", "\t").replace("\n", " \n\n").strip(),
        "COLUMNS x y z intensity\nPOINTS 3\nDATA ascii\n" + ROWS.replace("30", "+3e1"),
        "FIELDS x y z intensity\nWIDTH 1\nHEIGHT 3\nDATA ascii\n" + ROWS,
        HEADER.format("binary").replace("\n", "\r\n").encode() + POINTS.tobytes(),
        # LZF's plain runs, of 24 bytes each.
        HEADER.format("binary_compressed").encode()
        + struct.pack("<IIB24sB24s", 50, 48, 23, POINTS.T.tobytes(), 23, POINTS.T.tobytes()[24:]),
    ],
)
def test_pcd_files_as_people_save_them(content):
    assert tool.differing(points_of(content, name="IN.PCD"), POINTS) == 0


@needs_pcl
@pytest.mark.parametrize(
    "content",
    [
        PLY.format("ascii") + ROWS,
        "\ufeff" + (PLY.format("ascii") + ROWS).replace("\n", " \r\n\r\n"),
        PLY.format("ascii")
        .replace("element", "element camera 1\nproperty int lens\nelement")
        .replace("property float y", "property list uchar int near\nproperty float y")
        + "35\n"
        + ROWS.replace("1.5 ", "1.5 2 8 9 ").replace("30 ", "30 0 "),
        PLY.format("binary_little_endian").encode() + POINTS.tobytes(),
        PLY.format("binary_big_endian").replace("\n", "\r\n").encode() + POINTS.astype(">f4").tobytes(),
    ],
)
def test_ply_files(content):
    assert tool.differing(points_of(content, name="in.ply"), POINTS) == 0


@pytest.mark.parametrize("header", [HEADER, pytest.param(PLY, marks=needs_pcl)])
@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("30 abc -1 255", "'abc' is not a number"),
        ("30 1,5 -1 255", "'1,5' is not"),
        ("30 4 -1", "the row is short"),
        ("1 2 3 4 5", "the row is long"),
    ],
)
def test_bad_text_rows_name_their_line(header, row, cause):
    Path("in.pcd").write_text(header.format("ascii") + ROWS.replace("30 4 -1 255", row))
    line = header.count("\n") + 2
    assert f"in.pcd: line {line}: {cause}" in tool.run("voxelize", "in.pcd", status=1).stderr


def test_a_value_past_its_type_is_an_error():
    Path("in.pcd").write_text(HEADER.format("ascii").replace("4 4\nTYPE F F F F", "4 1\nTYPE F F F I") + ROWS)
    assert "line 11: '255' does not fit 'intensity', which is i8" in tool.run("voxelize", "in.pcd", status=1).stderr


def test_a_presets_missing_field_is_zero_and_a_named_one_must_exist():
    got = points_of(HEADER.format("ascii") + ROWS, "--preset", "waymo-pillars")
    assert tool.differing(got, np.pad(POINTS, [(0, 0), (0, 1)])) == 0
    assert "elongation" in tool.records("out.npz")[0]["warnings"][0]
    assert tool.differing(points_of(HEADER.format("ascii") + ROWS, "--fields", "Y,x,z"), POINTS[:, [1, 0, 2]]) == 0
    assert "no field 'ring'" in tool.run("voxelize", "in.pcd", "--fields", "x,y,z,ring", status=1).stderr


def test_many_values_a_point():
    points = np.random.default_rng(1).uniform(0, 1, (500, 40)).astype(np.float32)
    points.tofile("in.bin")
    got, want = (
        result("in.bin", "--point-values", "40")[0],
        references.spconv(points, references.GRIDS["kitti-pillars"]),
    )
    assert [tool.differing(got[name], want[name]) for name in want] == [0, 0, 0]


def test_coordinates_too_far_for_f32_warn():
    np.save("utm.npy", np.float64([[500000, 4100000, 10, 0]]))
    assert "--origin" in result("utm.npy", "--range", "auto")[1]["warnings"][0]
    assert result("utm.npy", "--range", "auto", "--origin", "500000,4100000,0")[1]["warnings"] == []


@pytest.mark.parametrize(
    "content",
    [
        HEADER.format("ascii") + ROWS + ROWS,
        pytest.param(PLY.format("ascii") + ROWS + ROWS, marks=needs_pcl),
        pytest.param(PLY.format("binary_little_endian").encode() + POINTS.tobytes() * 2, marks=needs_pcl),
    ],
)
def test_rows_past_the_headers_count_warn(content):
    assert tool.differing(points_of(content), POINTS) == 0
    assert "more follows the 3 points" in tool.records("out.npz")[0]["warnings"][0]


def test_text_that_would_be_misread_is_named():
    Path("a.bin").write_text("1.5 2.5 0.1 0.3\n" * 10)
    assert "it is text" in tool.run("voxelize", "a.bin", status=1).stderr
    Path("a.pcd").write_text((HEADER.format("ascii") + ROWS).replace("\n", "\r"))
    assert "CR alone" in tool.run("voxelize", "a.pcd", status=1).stderr


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--features pillar --dtype f16 --format safetensors",
        "--pad-voxels --max-voxels 6000",
        "--max-points-per-voxel 20000 --max-voxels 9",
    ],
)
def test_a_folders_voxels_written_in_pieces_equal_a_files(flags):
    name = "scan.safetensors" if "safetensors" in flags else "scan.npz"
    for output in ("folder/", name):
        tool.run("voxelize", tool.SAMPLES / "scan.pcd", output, *flags.split())
    assert Path("folder", name).read_bytes() == Path(name).read_bytes()


def test_the_field_named_intensity_is_the_one_scaled():
    Path("a.pcd").write_text("FIELDS x y z ambient_intensity intensity\nPOINTS 1\nDATA ascii\n1 0 0 100 200\n")
    tool.run("voxelize", "a.pcd", "--fields", "x,y,z,ambient_intensity,intensity", "--intensity-scale", "0.5")
    assert np.load("a.npz")["voxels"][0, 0].tolist() == [1, 0, 0, 100, 100]


@needs_pcl
@pytest.mark.parametrize("line", ["Property float ring", "property\u00a0float ring", "property uint64 time"])
def test_a_ply_declaration_that_cannot_be_read_is_quoted(line):
    header = PLY.format("binary_little_endian").replace("end_header", f"{line}\nend_header")
    Path("a.ply").write_bytes(header.encode() + bytes(72))
    message = tool.run("voxelize", "a.ply", status=1).stderr
    assert "line 8" in message and line[-4:] in message
