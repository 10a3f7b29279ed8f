"""Setting a Python call beside the program."""

import json
import tomllib

import numpy as np

from support import tool

PICTURES = sorted(tool.SAMPLES.glob("pictures/*"))


def presets(*commands):
    listed = [row for row in json.loads(tool.run("presets", "--json").stdout) if row["kind"] == "preset"]
    return [(preset["command"], preset["name"]) for preset in listed if preset["command"] in commands]


def point_values(preset):
    return len(tomllib.loads(tool.run("voxelize", "--preset", preset, "--print-config").stdout.decode())["fields"])


def of_program(command, *inputs_and_flags):
    """The arrays, and the records without the paths of their files."""
    tool.run(command, *inputs_and_flags, "-o", "program.npz", status=None)
    records = tool.records("program.npz")
    for output in (output for record in records for output in record["outputs"]):
        del output["path"]
    with np.load("program.npz") as arrays:
        return dict(arrays), records


def assert_same_arrays(got, want):
    assert list(got) == list(want)
    assert {name: tool.differing(got[name], want[name]) for name in want} == dict.fromkeys(want, 0)


def strided_views(pixels):
    """The same picture in memory of several layouts. It takes NumPy's arrays and PyTorch's."""
    height, width, channels = pixels.shape
    zeros = pixels.new_zeros if hasattr(pixels, "new_zeros") else lambda shape: np.zeros(shape, pixels.dtype)
    views = {
        "pitched": zeros((height + 3, width + 5, channels))[2:-1, 1:-4],
        "every other column": zeros((height, 2 * width, channels))[:, ::2],
        "planar": zeros((channels, height, width)).swapaxes(0, 1).swapaxes(1, 2),
        "transposed": zeros((width, height, channels)).swapaxes(0, 1),
        "within more channels": zeros((height, width, channels + 1))[..., 1:],
    }
    if isinstance(pixels, np.ndarray):
        views |= {"reversed channels": zeros(pixels.shape)[..., ::-1], "upside down": zeros(pixels.shape)[::-1]}
    for view in views.values():
        view[...] = pixels
    return views
