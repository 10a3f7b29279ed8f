"""LAS and LAZ. tests/conformance/test_laspy.py sets every field of every point format beside laspy's."""

import json
import os
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest

from support import las_files, tool

needs_laz = pytest.mark.skipif(not tool.has_module("laz"), reason="built without the laz module")


def fields_of(content, names):
    Path("a.las").write_bytes(content)
    return las_files.read("a.las", "--fields", "X,Y,Z," + ",".join(names))[0][0, 3:].tolist()


@pytest.mark.parametrize(("minor", "point_format"), [(0, 0), (1, 1), (2, 3), (3, 5), (4, 1), (4, 10)])
def test_coordinates_are_scaled_and_shifted_in_f64(minor, point_format):
    content, coordinates = las_files.random_file(30000, point_format, minor=minor)
    Path("a.las").write_bytes(content)
    got, _ = las_files.read("a.las", "--fields", "x,y,z", "--origin", "auto")
    assert tool.differing(got, (coordinates - np.floor(coordinates.min(0))).astype("f4")) == 0
    got, _ = las_files.read("a.las", "--fields", "x,y,z", "--origin", "500000,4100000,0.1")
    assert tool.differing(got, (coordinates - [500000, 4100000, 0.1]).astype("f4")) == 0


def test_the_fields_of_the_older_formats():
    record = struct.pack("<3iHBBbBHd3H", 150, 2, 3, 60000, 0b10_101_011, 0b011_10010, -90, 7, 513, 12.5, 1, 2, 65535)
    want = {"x": 500002, "intensity": 60000, "return_number": 3, "number_of_returns": 5, "scan_direction_flag": 0}
    want |= {"edge_of_flight_line": 1, "classification": 18, "synthetic": 1, "key_point": 1, "withheld": 0}
    want |= {"scan_angle_rank": -90, "user_data": 7, "point_source_id": 513, "gps_time": 12.5, "Blue": 65535, "X": 150}
    assert fields_of(las_files.header(1, 3) + record, want) == list(want.values())


def test_the_fields_of_the_newer_formats():
    record = struct.pack("<3iH4BhHd4H", 1, 2, 3, 9, 0xFC, 0b01_10_1010, 200, 7, -30000, 513, 12.5, 1, 2, 3, 4)
    want = {"return_number": 12, "number_of_returns": 15, "synthetic": 0, "key_point": 1, "withheld": 0, "overlap": 1}
    want |= {"scanner_channel": 2, "scan_direction_flag": 1, "edge_of_flight_line": 0, "classification": 200}
    want |= {"scan_angle": -30000, "gps_time": 12.5, "red": 1, "nir": 4}
    assert fields_of(las_files.header(1, 8, minor=4) + record, want) == list(want.values())


def test_extra_bytes_have_their_names_scales_and_offsets():
    described = las_files.extra_bytes(
        (b"height", 4, 8 | 16, [0.5], [100]), (b"plain", 9, 0, [7], [7]), (b"normal", 22, 8, [1, 2, 4], [9, 9, 9])
    )
    content = las_files.header(1, record_bytes=31, vlrs=[las_files.vlr(b"other", 4, b"abc"), described])
    content += bytes(20) + struct.pack("<hf3b2B", -3, 1.5, 1, -1, 5, 77, 78)
    want = {"height": 98.5, "plain": 1.5, "normal": 1, "normal[1]": -2, "normal[2]": 20, "ExtraBytes[1]": 78}
    assert fields_of(content, want) == list(want.values())


def patched(content, offset, layout, *values):
    changed = bytearray(content)
    struct.pack_into(layout, changed, offset, *values)
    return changed


SOUND = las_files.random_file(10)[0]
FAULTS = {
    "cut short within its LAS header": SOUND[:200],
    "ends after 9 of 10 points": SOUND[:-1],
    "ends after 5 of 10 points": las_files.random_file(10, minor=4, evlr_start=475)[0],
    "ends before its points": patched(SOUND, 96, "<I", 9999),
    "it is LAS 2.2": patched(SOUND, 24, "B", 2),
    "point format is 11": patched(SOUND, 104, "B", 11),
    "points have 19 bytes, and their fields take 20": patched(SOUND, 105, "<H", 19),
    "points of 0 bytes": patched(SOUND, 105, "<H", 0),
    "y has the scale nan": patched(SOUND, 139, "<d", np.nan),
    "record 1 of 4294967295 runs into the points": patched(SOUND, 100, "<I", 2**32 - 1),
    "limit of 2^28": las_files.header(2**40, minor=4),
    "unknown type 31": las_files.header(0, record_bytes=21, vlrs=[las_files.extra_bytes((b"a", 31, 0, [], []))]),
    "their fields take 28": las_files.header(0, record_bytes=21, vlrs=[las_files.extra_bytes((b"a", 10, 0, [], []))]),
    "no LASzip record": patched(SOUND, 104, "B", 128),
}


@pytest.mark.parametrize("cause", FAULTS)
def test_a_damaged_file_is_refused_with_the_cause(cause):
    Path("a.las").write_bytes(FAULTS[cause])
    assert cause in tool.run("voxelize", "a.las", status=1, **tool.memory_cap(300 << 20)).stderr


def test_points_past_the_count_warn_and_extended_records_do_not():
    Path("stale.las").write_bytes(patched(SOUND, 107, "<I", 7))
    assert "counts 7 points, and the 60 bytes" in str(las_files.read("stale.las")[1]["warnings"])
    Path("a.las").write_bytes(las_files.random_file(10, minor=4, evlr_start=575)[0] + bytes(99))
    tool.run("voxelize", "a.las", "--origin", "auto", "--range", "auto", "--strict")


def test_a_large_file_is_never_held_whole():
    points, record_bytes = 20000, 30000
    Path("a.las").write_bytes(las_files.header(points, record_bytes=record_bytes))
    os.truncate("a.las", 227 + points * record_bytes)
    tool.run(
        "voxelize",
        "a.las",
        "a.npz",
        "--origin",
        "auto",
        "--range",
        "auto",
        "-j",
        1,
        **tool.memory_cap(300 << 20),
    )
    assert tool.records("a.npz")[0]["points"] == points


@pytest.mark.parametrize("changed", [None, 30, 5_000_000, -1])
def test_resuming_has_the_checksum_of_a_file_that_was_read_in_blocks(changed):
    content = bytearray(las_files.random_file(500000, minor=4, evlr_start=375 + 10**7)[0] + bytes(900000))
    Path("in").mkdir()
    Path("in/a.las").write_bytes(content)
    command = ("voxelize", "in", "out/", "--origin", "auto", "--resume")
    tool.run(*command)
    first = Path("out/a.npz").stat()
    if changed is not None:
        content[changed] ^= 1
    Path("copy").write_bytes(content)
    shutil.copystat("in/a.las", "copy")
    os.replace("copy", "in/a.las")
    tool.run(*command)
    assert (Path("out/a.npz").stat().st_mtime_ns == first.st_mtime_ns) == (changed is None)


def test_inspect_describes_the_header_and_every_field():
    content, coordinates = las_files.random_file(50, 7, minor=4)
    Path("a.las").write_bytes(content)
    facts = json.loads(tool.run("inspect", "a.las", "--json", "--origin", "auto").stdout)
    assert facts["las"] == {
        "version": "1.4",
        "point_format": 7,
        "compressed": False,
        "scale": [*las_files.SCALE],
        "offset": [*las_files.OFFSET],
    }
    fields = {field["name"]: field for field in facts["fields"]}
    assert (fields["y"]["dtype"], fields["y"]["max"]) == ("f64", coordinates[:, 1].max())
    assert (fields["Y"]["dtype"], fields["blue"]["dtype"]) == ("i32", "u16")
    assert facts["origin"] == np.floor(coordinates.min(0)).tolist()


@needs_laz
def test_laz_gives_the_values_of_its_las(data):
    flags = ("--origin", "auto", "--fields", "x,y,z,intensity,classification,gps_time,blue")
    (plain, _), (packed, _) = (las_files.read(data / f"clouds/simple_1_2.{end}", *flags) for end in ("las", "laz"))
    assert (len(packed), tool.differing(packed, plain)) == (1065, 0)


@needs_laz
def test_a_damaged_laz_fails_alone(data):
    sound = (data / "clouds/simple_1_2.laz").read_bytes()
    first_point = struct.unpack_from("<I", sound, 96)[0] + 8
    Path("in").mkdir()
    # Ones at the start of the arithmetic code send laz-perf far beyond its tables.
    for at in (first_point + 34, *range(first_point + 50, len(sound) - 200, 900)):
        for filler in (b"\xff", b"\0"):
            Path(f"in/{at}{filler.hex()}.laz").write_bytes(sound[:at] + filler * 64 + sound[at + 64 :])
    Path("in/sound.laz").write_bytes(sound)
    tool.run("voxelize", "in", "out/", status=1, timeout=60)
    *damaged, last = tool.records("out")
    assert last["status"] == "ok"
    assert all("compressed points are damaged" in record["error"] for record in damaged)


def test_without_the_module_laz_is_refused_with_a_way_to_get_it():
    Path("bin").mkdir()
    program = shutil.copy(tool.PROGRAM, "bin")
    laszip = las_files.vlr(b"laszip encoded", 22204, struct.pack("<I8xI16x4H", 2, 50000, 1, 6, 20, 2))
    Path("a.laz").write_bytes(las_files.header(1, 128, record_bytes=20, vlrs=[laszip]) + bytes(50))
    said = tool.run("voxelize", "a.laz", status=1, executable=program).stderr
    assert "needs the laz module" in said
    assert "laz-perf from conda-forge" in said
