"""LAS files written from the specification's byte offsets, and the reading of a cloud's fields."""

import struct

import numpy as np

from support import tool

SCALE = (0.01, 0.001, 0.25)
OFFSET = (500000.5, 4100000, -20)
STANDARD_BYTES = (20, 28, 26, 34, 57, 63, 30, 36, 38, 59, 67)


def vlr(user, number, body):
    return struct.pack("<2x16sHH32x", user, number, len(body)) + body


def extra_bytes(*fields):
    """Each field is its name, type, options, scales and offsets."""
    entries = (
        struct.pack(
            "<2xBB32s76x24s24s32x",
            kind,
            options,
            name,
            np.float64(scales).data.tobytes(),
            np.float64(offsets).data.tobytes(),
        )
        for name, kind, options, scales, offsets in fields
    )
    return vlr(b"LASF_Spec", 4, b"".join(entries))


def header(points, point_format=0, minor=2, record_bytes=None, vlrs=(), evlr_start=0):
    size = {3: 235, 4: 375}.get(minor, 227)
    start = bytearray(size)
    start[:4], start[24:26] = b"LASF", (1, minor)
    record_bytes = record_bytes or STANDARD_BYTES[point_format]
    layout = (size, size + sum(map(len, vlrs)), len(vlrs), point_format, record_bytes, points if minor < 4 else 0)
    struct.pack_into("<HIIBHI", start, 94, *layout)
    struct.pack_into("<6d", start, 131, *SCALE, *OFFSET)
    if minor == 4:
        struct.pack_into("<QIQ", start, 235, evlr_start, evlr_start != 0, points)
    return bytes(start) + b"".join(vlrs)


def random_file(points, point_format=0, **options):
    """The file's bytes, and its coordinates in f64."""
    width = options.get("record_bytes") or STANDARD_BYTES[point_format]
    stored = np.random.default_rng(points).integers([-5000, 0, 0], [5000, 90000, 40], (points, 3), "<i4")
    records = np.zeros((points, width), "u1")
    records[:, :12] = stored.view("u1")
    return header(points, point_format, **options) + records.tobytes(), stored * SCALE + OFFSET


def read(path, *flags):
    """Every point as voxelize reads it, and the run's record."""
    everywhere = ("--features", "dynamic", "--range", "0,0,0,1,1,1", "--voxel-size", "1,1,1")
    tool.run("voxelize", path, "points.npz", *everywhere, "--overwrite", *flags)
    return np.load("points.npz")["points"], tool.records("points.npz")[0]
