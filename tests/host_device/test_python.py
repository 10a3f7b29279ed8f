"""The Python module on the device that executes on the host, whose arrays the test can read in place."""

import ctypes
import os
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import tensorprep as tp
from support import tool
from support.python_calls import PICTURES, assert_same_arrays

TYPES = {"f32": np.float32, "f16": np.float16, "i64": np.int64, "i32": np.int32, "u16": np.uint16, "u8": np.uint8}

pointer_of = ctypes.pythonapi.PyCapsule_GetPointer
pointer_of.restype, pointer_of.argtypes = ctypes.c_void_p, [ctypes.py_object, ctypes.c_char_p]


def in_place(array):
    """A NumPy view of a device array's memory. A DLTensor begins with the address of that."""
    assert array.__dlpack_device__() == (2, 1)
    capsule = array.__dlpack__()
    address = ctypes.c_void_p.from_address(pointer_of(capsule, b"dltensor")).value
    dtype = np.dtype(TYPES[array.dtype])
    memory = (ctypes.c_byte * (int(np.prod(array.shape)) * dtype.itemsize)).from_address(address)
    memory.owner = array
    return np.frombuffer(memory, dtype).reshape(array.shape)


class DeviceView:
    """Exports a NumPy view of device memory as the device array that it is."""

    def __init__(self, view):
        self.view, self.shape, self.streams = view, view.shape, []

    def __dlpack_device__(self):
        return 2, 1

    def __dlpack__(self, stream):
        self.streams.append(stream)
        capsule = self.view.__dlpack__()
        (ctypes.c_int32 * 2).from_address(pointer_of(capsule, b"dltensor") + 8)[:] = self.__dlpack_device__()
        return capsule


def device_memory(*shape):
    return in_place(tp.normalize(np.zeros(shape[:2], np.uint8), dtype="u8", layout="nhwc", device="cuda:1")["images"])[
        0
    ]


def on_host(result):
    return {name: in_place(array) for name, array in result.items()}


@pytest.mark.parametrize(
    ("call", "inputs", "keywords"),
    [
        (tp.letterbox, [*PICTURES, b"bad", PICTURES[0].read_bytes()[:3000], *map(Image.open, PICTURES)], {"size": 64}),
        (tp.letterbox, PICTURES, {"short_side": 40, "pad_to_largest": True, "random_flip": True}),
        (tp.voxelize, [tool.SAMPLES / "scan.pcd", b"bad", tool.SAMPLES / "scan.pcd"], {}),
        (tp.masks, tool.SAMPLES / "annotations.json", {"letterbox": 64, "mode": "instance"}),
        (tp.masks, tool.SAMPLES / "annotations.json", {"mode": "targets"}),
    ],
)
def test_the_device_gives_the_cpus_result(call, inputs, keywords):
    got, want = (call(inputs, **keywords, skip_failed=True, device=device) for device in ("cuda:1", "cpu"))
    assert_same_arrays(on_host(got), want)
    assert got.records == want.records


@pytest.mark.parametrize(
    "cut",
    [np.s_[:], np.s_[3:30, 5:41], np.s_[::2, ::3], np.s_[..., ::-1], np.s_[::-1], np.s_[..., 1], np.s_[..., :1]],
    ids=str,
)
def test_a_view_of_device_memory_is_an_input(cut):
    memory = device_memory(40, 50)
    memory[...] = np.random.default_rng(0).integers(0, 256, memory.shape)
    want = tp.letterbox(memory[cut].copy(), size=32)
    view = DeviceView(memory[cut])
    assert_same_arrays(on_host(tp.letterbox(view, size=32, device="cuda:1")), want)
    assert_same_arrays(tp.letterbox(view, size=32), want)
    assert view.streams == [1, 1]
    with pytest.raises(ValueError, match="lies on cuda:1, and device is cuda:0"):
        tp.letterbox(view, device="cuda:0")


def test_a_cloud_on_the_device():
    points = device_memory(100, 16).reshape(-1).view(np.float32).reshape(-1, 6)
    points[...] = np.random.default_rng(0).uniform(0, 0.9, points.shape)
    assert_same_arrays(
        on_host(tp.voxelize(DeviceView(points[:, :4]), device="cuda:1")), tp.voxelize(points[:, :4].copy())
    )


def test_out_on_the_device():
    out = DeviceView(device_memory(16, 16)[None])
    keywords = {"size": 16, "dtype": "u8", "layout": "nhwc"}
    assert tp.letterbox(PICTURES[0], **keywords, device="cuda:1", out=out)["images"] is out
    assert tool.differing(out.view, tp.letterbox(PICTURES[0], **keywords)["images"]) == 0
    for device, given in (("cpu", out), ("cuda:0", out), ("cuda:1", out.view)):
        with pytest.raises(ValueError, match=f"^out is .* on {device}$"):
            tp.letterbox(PICTURES[0], **keywords, device=device, out=given)


@pytest.mark.parametrize("prefetch", [1, 2, 3])
def test_a_loader_gives_the_cpus_batches(prefetch):
    for number, path in enumerate(PICTURES * 5):
        Path(f"train/{number % 4}").mkdir(parents=True, exist_ok=True)
        Path(f"train/{number % 4}/{number}{path.suffix}").symlink_to(path)
    keywords = {"size": 24, "random_crop": True, "random_flip": True, "shuffle": True, "batch_size": 4}
    held = list(tp.Loader("train", **keywords, device="cuda:1", prefetch=prefetch))
    for got, want in zip(held, tp.Loader("train", **keywords), strict=True):
        assert_same_arrays(on_host(got), want)


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("bad", [3, 4])
def test_a_loaders_runners_yield_and_fail_in_turn(first, bad):
    inputs = [b"bad" if number == bad else PICTURES[0] for number in range(7)]
    loader = tp.Loader(inputs, size=8, batch_size=1, device="cuda:1", prefetch=4)
    loader.load_state_dict(loader.state_dict() | {"batches_done": first})
    batches = iter(loader)
    assert [in_place(next(batches)["index"])[0] for _ in range(first, bad)] == list(range(first, bad))
    with pytest.raises(tp.InputError):
        next(batches)
    assert loader.state_dict()["batches_done"] == bad


def test_a_forked_child_is_told_that_cuda_cannot_work():
    tp.letterbox(PICTURES[0], device="cuda:1")
    if (child := os.fork()) == 0:
        try:
            tp.letterbox(PICTURES[0], device="cuda:1")
        except tp.DeviceError as error:
            os._exit(0 if "forked" in str(error) else 1)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0
