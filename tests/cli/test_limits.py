"""What lies past a limit is refused by name, without the memory that it asks for."""

import base64
import gzip
import json
import struct
import tarfile
import zlib
from pathlib import Path

import numpy as np
import pytest

from support import las_files, tool
from support.containers import encoded, noise
from support.label_tools import shape, write_labelme

PAST_FILE_LIMIT = (16 << 30) + 512
TOO_MANY_PIXELS = "30000x30000 is more than 268435456 pixels"


def refusal(*arguments, status=1, **options):
    return tool.run(*arguments, status=status, **tool.memory_cap(1 << 30), **options).stderr


def png_claiming(side):
    png = encoded(noise(1)[0, ..., 0])
    chunk = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    return png[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + png[33:]


@pytest.mark.parametrize("name", ["in.tar", "in.tar.gz"])
def test_a_member_has_the_limit_of_a_file(name):
    member = tarfile.TarInfo("a.png")
    member.size = PAST_FILE_LIMIT
    header = member.tobuf()
    if name == "in.tar":
        tool.sparse_file(name, header, len(header) + member.size + 1024)
    else:
        Path(name).write_bytes(gzip.compress(header + bytes(1 << 20)))
    assert f"{name}: a.png: it is larger than the limit of 16384 MiB" in refusal("letterbox", name, "out/")


@pytest.mark.parametrize("is_piped", [False, True], ids=["file", "pipe"])
@pytest.mark.parametrize(
    ("name", "start", "flags"),
    [
        ("a.y4m", b"YUV4MPEG2 W30000 H30000\nFRAME\n", []),
        ("a.mjpeg", b"P6 30000 30000 255\n", []),
        ("a.mjpeg", png_claiming(30000), []),
        ("a.npy", b"\x93NUMPY\1\0\x46\0{'descr': '|u1', 'fortran_order': False, 'shape': (2,30000,30000,3)} \n", []),
        ("a.raw", bytes(9), ["--raw", "30000x30000:rgb24"]),
    ],
    ids=["y4m", "pnm", "png", "npy", "raw"],
)
def test_a_frame_has_the_limit_of_a_picture(name, start, flags, is_piped):
    tool.sparse_file(name, start, 1 << 20)
    message = refusal(
        "letterbox", "-" if is_piped else name, "out/", *flags, input=Path(name).read_bytes(), status=(1, 2)
    )
    assert TOO_MANY_PIXELS in message


def test_the_frame_after_one_with_too_many_pixels_keeps_its_number():
    small, large = (encoded(noise(1, side, side)[0], "PPM") for side in (8, 200))
    refusal("letterbox", "-", "out/", "--size", 8, "--max-pixels", 999, input=small + large + small)
    assert [record["status"] for record in tool.records("out")] == ["ok", "failed", "ok"]


def test_the_points_of_las():
    Path("a.las").write_bytes(las_files.header(2**28 + 1, minor=4))
    assert "a.las: 268435457 points are more than the limit" in refusal("voxelize", "a.las")


def test_the_sweeps_of_nuscenes():
    assert "1000" in refusal("voxelize", "--nuscenes", ".", "out/", "--sweep-count", 1001, status=2)


@pytest.mark.parametrize(
    "arguments", ["voxelize a.bin --model", "voxelize a.bin --labels a.label --label-map", "masks a.json --names"]
)
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "larger than the limit of 1 MiB"),
        ("[" * 10**6, "more than 64 levels"),
        ("- " * 500000, "more than 64 levels"),
        ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12)), "repeat more than"),
    ],
    ids=["size", "brackets", "dashes", "aliases"],
)
def test_every_yaml_file_is_bounded(arguments, text, cause):
    np.zeros(4, "f4").tofile("a.bin")
    np.zeros(1, "u4").tofile("a.label")
    write_labelme("a.json", [])
    tool.sparse_file("a.yaml", (text or "").encode(), len(text) if text else 2 << 30)
    message = refusal(*arguments.split(), "a.yaml", status=(1, 2))
    assert "a.yaml: " in message
    assert cause in message


def test_a_file_of_names():
    write_labelme("a.json", [])
    tool.sparse_file("large.txt", b"cat\n", 2 << 30)
    Path("long.txt").write_text("\n".join(map(str, range(65535))))
    Path("long.yaml").write_text(f"names: {list(range(65535))}")
    for name, cause in [
        ("large.txt", "it is larger than the limit of 16 MiB"),
        ("long.txt", "it has more than 65534 names"),
        ("long.yaml", "it has more than 65534 names"),
    ]:
        assert f"{name}: {cause}" in refusal("masks", "a.json", "--names", name, status=(1, 2))


def panoptic(side):
    return {
        "images": [{"id": 1, "file_name": "a.jpg", "width": side, "height": side}],
        "annotations": [{"image_id": 1, "file_name": "a.png", "segments_info": []}],
        "categories": [{"id": 1, "name": "cat"}],
    }


@pytest.mark.parametrize(
    "arguments",
    [
        "labelme.json",
        "embedded.json",
        "bitmap.json",
        "a_polygons.json",
        "panoptic.json --panoptic-dir pictures",
        "small_panoptic.json --panoptic-dir pictures",
        "pictures --from png",
        "yolo --from yolo --images pictures",
    ],
)
def test_every_label_format_has_the_pixel_limit(arguments):
    huge = png_claiming(30000)
    embedded = base64.b64encode(huge).decode()
    write_labelme("labelme.json", [], (30000, 30000))
    write_labelme("embedded.json", [], None, imageData=embedded)
    write_labelme("bitmap.json", [shape("cat", [[0, 0], [5, 5]], "mask", mask=embedded)])
    Path("a_polygons.json").write_text(json.dumps({"imgWidth": 30000, "imgHeight": 30000, "objects": []}))
    Path("panoptic.json").write_text(json.dumps(panoptic(30000)))
    Path("small_panoptic.json").write_text(json.dumps(panoptic(8)))
    for name, content in [("pictures/a.png", huge), ("yolo/a.txt", b"0 0 0 1 0 1 1\n")]:
        Path(name).parent.mkdir()
        Path(name).write_bytes(content)
    cause = "30000x30000 is far larger than the image" if arguments == "bitmap.json" else TOO_MANY_PIXELS
    assert cause in refusal("masks", *arguments.split(), "out/")


def test_a_circle_of_labelme():
    write_labelme("a.json", [shape("cat", [[0, 0], [10**8, 10**8]], "circle")])
    assert "a.json: shape 1: a circle or an ellipse is 282842712 pixels across" in refusal("masks", "a.json", "out/")


def test_the_slices_of_a_mask():
    write_labelme("a.json", [], (16000, 16000))
    assert "regions, and the limit is 65536" in refusal("masks", "a.json", "out.npy", "--tile", 1)
