import gzip
import io
import struct
import subprocess
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support import tool

GOOD = {
    "letterbox": tool.SAMPLES / "pictures/street.jpg",
    "normalize": tool.SAMPLES / "pictures/square.png",
    "voxelize": tool.SAMPLES / "scan.pcd",
    "masks": tool.SAMPLES / "annotations.json",
}


def fails_alone(job, name, *flags, **options):
    before = set(Path().iterdir())
    [line] = tool.run(job, name, *flags, status=1, **options).stderr.splitlines()
    assert line.startswith(f"tensorprep: {name}: ")
    assert set(Path().iterdir()) == before
    return line


@pytest.mark.parametrize("job", GOOD)
@pytest.mark.parametrize("fault", ["missing", "empty", "truncated", "wrong kind"])
def test_one_line_and_no_output(job, fault):
    good, name = GOOD[job].read_bytes(), f"bad{GOOD[job].suffix}"
    other = GOOD["letterbox" if job in ("voxelize", "masks") else "voxelize"].read_bytes()
    if fault != "missing":
        Path(name).write_bytes({"empty": b"", "truncated": good[: len(good) // 2], "wrong kind": other}[fault])
    causes = {
        "missing": ["No such file"],
        "empty": ["empty"],
        "truncated": ["truncated", "cut short"],
        "wrong kind": [", not a"],
    }
    line = fails_alone(job, name)
    assert any(cause in line for cause in causes[fault]), line


@pytest.mark.parametrize("job", GOOD)
def test_other_inputs_go_on(job):
    Path("in").mkdir()
    suffix = GOOD[job].suffix
    Path(f"in/a{suffix}").write_bytes(GOOD[job].read_bytes()[:300])
    Path(f"in/b{suffix}").symlink_to(GOOD[job])
    Path(f"in/c{suffix}").symlink_to("nowhere")
    assert "2 failed" in tool.run(job, "in", "out", status=1).stderr
    first, *middle, last = tool.records("out")
    assert (first["status"], last["status"], {record["status"] for record in middle}) == ("failed", "failed", {"ok"})
    listed = {output["path"] for record in middle for output in record["outputs"]}
    assert set(tool.contents("out")) - {"classes.json", "manifest.jsonl"} == listed


@pytest.mark.parametrize("extension", ["jpg", "png", "gif", "tga", "ppm", "bmp", "tif", "webp"])
def test_no_cut_image_is_filled_in(extension):
    Image.open(GOOD["normalize"]).resize((61, 40)).save(f"whole.{extension}")
    whole = Path(f"whole.{extension}").read_bytes()
    tool.run("normalize", f"whole.{extension}", "whole.bin")
    Path("in").mkdir()
    for length in np.linspace(1, len(whole) - 1, 60, dtype=int):
        Path(f"in/{length}.{extension}").write_bytes(whole[:length])
    lines = tool.run("normalize", "in", "out", "--format", "bin", "-q", status=1).stderr.splitlines()
    survivors = [path.read_bytes() for path in Path("out").glob("*.bin")]
    assert len(lines) + len(survivors) == 60
    assert set(survivors) <= {Path("whole.bin").read_bytes()}


@pytest.mark.parametrize(
    ("start", "kind"),
    [
        (b"\0\0\0\x18ftypheic", "HEIC"),
        (b"\0\0\0\x1cftypavif", "AVIF"),
        (b"<!DOCTYPE html>", "web page"),
        (b"version https://git-lfs", "LFS"),
    ],
)
def test_formats_that_are_not_read_are_named(start, kind):
    Path("a.jpg").write_bytes(start + bytes(64))
    assert kind in fails_alone("letterbox", "a.jpg")


def png_header(width, height):
    chunk = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n\0\0\0\x0d" + chunk + struct.pack(">I", zlib.crc32(chunk))


def jpeg_claiming(side):
    jpeg = GOOD["letterbox"].read_bytes()
    at = jpeg.index(b"\xff\xc0") + 5
    return jpeg[:at] + struct.pack(">HH", side, side) + jpeg[at + 4 :]


CLAIMS = {
    "a.png": ("letterbox", png_header(60000, 60000), "--max-pixels"),
    "a.jpg": ("letterbox", jpeg_claiming(60000), "--max-pixels"),
    "a.bmp": ("letterbox", b"BM" + bytes(12) + struct.pack("<Iii", 40, 60000, -60000) + bytes(40), "--max-pixels"),
    "a.ppm": ("letterbox", b"P6 60000 60000 255\n", "--max-pixels"),
    "a.npy": (
        "normalize",
        b"\x93NUMPY\x01\x00\x43\x00{'descr': '|u1', 'fortran_order': False, 'shape': (1000000000000,)}",
        "cut short",
    ),
    "a.pcd": ("voxelize", b"FIELDS x y z\nPOINTS 1000000000000\nDATA binary\n", "limit of 2^28"),
    "b.pcd": ("voxelize", b"FIELDS x y z\nPOINTS 200000000\nDATA ascii\n1 2 3\n", "cut short"),
    "c.pcd": (
        "voxelize",
        b"FIELDS x y z\nPOINTS 200000000\nDATA binary_compressed\n\1\0\0\0\0\x18\x0d\x8f\0",
        "damaged",
    ),
    "a.json": ("masks", b'{"info": ' + b"[" * 100000 + b"]" * 100000 + b"}", "64 levels"),
}


def in_zip(content):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as members:
        members.writestr("a.npy", content)
    return archive.getvalue()


def with_length(header):
    return struct.pack("<Q", len(header)) + header


DEEP = b"[" * 100000 + b"]" * 100000
PLY = b"ply\nformat binary_little_endian 1.0\nelement vertex 1000000000000\nproperty float x\nend_header\n"
CLAIMS |= {
    "a.gif": ("letterbox", b"GIF89a" + struct.pack("<HH", 60000, 60000) + bytes(40), "--max-pixels"),
    "a.tga": ("letterbox", b"\0\0\2" + bytes(9) + struct.pack("<HHH", 60000, 60000, 24) + bytes(40), "--max-pixels"),
    "a.tif": (
        "letterbox",
        b"II*\0" + struct.pack("<IHHHIIHHII", 8, 2, 256, 4, 1, 60000, 257, 4, 1, 60000) + bytes(40),
        "--max-pixels",
    ),
    "a.ply": ("voxelize", PLY, "limit of 2^28" if tool.has_module("pcl") else "pcl module"),
    "b.json": ("masks", DEEP, "64 levels"),
    "b.npy": ("digest", CLAIMS["a.npy"][1], "cut short"),
    "b.png": ("digest", CLAIMS["a.png"][1], "60000x60000"),
    "a.npz": ("digest", in_zip(CLAIMS["a.npy"][1]), "cut short"),
    "a.safetensors": (
        "digest",
        with_length(b'{"a":{"dtype":"U8","shape":[1000000000000],"data_offsets":[0,1000000000000]}}'),
        "cut short",
    ),
    "b.safetensors": ("digest", with_length(DEEP), "64 levels"),
}


@pytest.mark.parametrize("name", CLAIMS)
def test_huge_claims_are_refused_before_memory_is_taken(name):
    job, content, cause = CLAIMS[name]
    Path(name).write_bytes(content)
    assert cause in fails_alone(job, name, *([] if job == "digest" else ["out.npz"]), **tool.memory_cap(1 << 30))


@pytest.mark.parametrize(
    "arguments",
    [
        "normalize in.jpg --from-hf",
        "masks in.json --classes",
        "masks in.json --mode targets --boxes",
        "masks in.json --annotations",
        "normalize in.jpg --config",
    ],
)
def test_deep_nesting_is_refused_in_every_side_file(arguments):
    tool.write_coco("in.json", [])
    Path("deep").write_bytes(b"a = " + DEEP if "config" in arguments else DEEP)
    done = subprocess.run(
        [tool.PROGRAM, *arguments.split(), "deep"], capture_output=True, text=True, **tool.memory_cap(1 << 30)
    )
    assert done.returncode in (1, 2)
    assert "deep: " in done.stderr and "nest" in done.stderr


def test_the_pixel_limit_holds_for_masks_and_can_be_moved():
    tool.write_coco("a.json", [], size=(60000, 60000))
    assert "--max-pixels" in tool.run("masks", "a.json", status=1).stderr
    assert "960x540 is more than 1000" in fails_alone("letterbox", GOOD["letterbox"], "--max-pixels", "1000")
    assert "8 GiB" in fails_alone("letterbox", GOOD["letterbox"], "--size", "40000")


def test_a_missing_module_is_named():
    Path("bin").mkdir()
    Path("bin/tensorprep").write_bytes(tool.PROGRAM.read_bytes())
    Path("bin/tensorprep").chmod(0o755)
    Path("a.ply").write_bytes(PLY)
    done = subprocess.run(["bin/tensorprep", "voxelize", "a.ply"], capture_output=True, text=True)
    assert (done.returncode, "needs the pcl module" in done.stderr) == (1, True)


@pytest.mark.parametrize("compression", ["tiff_lzw", "tiff_adobe_deflate"])
def test_a_damaged_tiff_is_not_filled_in(compression):
    Image.open(GOOD["normalize"]).save("a.tif", compression=compression)
    whole = Path("a.tif").read_bytes()
    Path("a.tif").write_bytes(whole[:2000] + b"\xff" * 300 + whole[2300:])
    assert "damaged" in fails_alone("normalize", "a.tif")


def test_a_jpeg_that_ends_early_within_a_tiff():
    Image.open(GOOD["normalize"]).convert("RGB").save("a.tif", compression="jpeg")
    tool.run("normalize", "a.tif", "whole.npy")
    whole = Path("a.tif").read_bytes()
    Path("a.tif").write_bytes(whole[:1000] + b"\xff\xd9" + whole[1002:])
    assert "damaged" in fails_alone("normalize", "a.tif")


def test_a_tiff_of_floats_is_named():
    Image.new("F", (4, 4)).save("a.tif")
    assert "32-bit samples" in fails_alone("normalize", "a.tif")


def test_a_deeply_dotted_key_is_refused():
    Path("deep").write_text("a." * 100000 + "a = 1")
    assert "nest" in tool.run("letterbox", "--config", "deep", "--print-config", status=2).stderr


def test_cv_area_stops_where_opencvs_sum_overflows():
    np.save("a.npy", np.full((3000, 3000), 255, np.uint8))
    assert "2^23" in fails_alone("normalize", "a.npy", "-o", "b.npy", "--size", "1", "--filter", "cv-area")


def test_an_archive_is_not_taken_for_points():
    Path("a.bin").write_bytes(gzip.compress(bytes(1600)).ljust(160, b"\0"))
    assert "gzip archive, not a point cloud" in fails_alone("voxelize", "a.bin")
