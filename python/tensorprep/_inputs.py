"""From what a caller gives to what the native module takes."""

import contextlib
import os
import sys
from collections.abc import Iterable
from typing import Any, TypeAlias

import numpy as np

from . import _native
from ._options import check_cuda_is_usable

Path: TypeAlias = str | os.PathLike[str]
# A path, encoded bytes, an open file, a Pillow image, an array, or a sequence of those.
Inputs: TypeAlias = Any
# The corners x0, y0, x1, y1 of one picture's boxes, or a sequence of those with an entry for each picture.
Boxes: TypeAlias = Iterable[Any]

DLPACK_CUDA_DEVICES = (2, 13)  # Device memory, and managed memory.
CUDA_DEFAULT_STREAM = 1


def is_pillow_image(value: Any) -> bool:
    pillow = sys.modules.get("PIL.Image")
    return pillow is not None and isinstance(value, pillow.Image)


def is_one_input(value: Any) -> bool:
    if isinstance(value, (str, bytes, bytearray, memoryview)):
        return True
    if isinstance(value, np.ndarray):
        return not (value.ndim == 1 and value.dtype.kind in "UO")  # Such an array is a list of paths.
    return hasattr(value, "__dlpack__") or hasattr(value, "read") or not isinstance(value, Iterable)


def shared_array(array: Any) -> Any:
    """What the native module can import. The producer of a GPU's array is asked to order its pending work before
    the default stream, which the engine then waits for."""
    if isinstance(array, np.ndarray) or array.__dlpack_device__()[0] not in DLPACK_CUDA_DEVICES:
        return array
    check_cuda_is_usable()
    # PyTorch exports only the tensors of its current GPU.
    torch = sys.modules.get("torch")
    with torch.cuda.device(array.device) if torch and isinstance(array, torch.Tensor) else contextlib.nullcontext():
        return array.__dlpack__(stream=CUDA_DEFAULT_STREAM)


def _exportable(array: Any) -> Any:
    """DLPack has no byte order, and counts strides in elements, which a field of a structured array may not allow."""
    if array.dtype.isnative and not any(stride % (array.itemsize or 1) for stride in array.strides):
        return array
    return array.astype(array.dtype.newbyteorder("="))


def _pixels_of(image: Any, job: _native.Job) -> Any:
    """A Pillow image is decoded only now, so this gives the cause if that fails."""
    try:
        mode = "L" if image.mode == "L" else "RGB"
        if job.blends_alpha and (image.mode.endswith(("A", "a")) or "transparency" in image.info):
            mode = "RGBA"
        pixels = np.asarray(image if image.mode == mode else image.convert(mode))
    except (OSError, SyntaxError, ValueError) as error:
        return f"Pillow cannot read it: {error}"
    if not job.arrays_are_bgr or mode == "L":
        return pixels
    return pixels[..., ::-1] if mode == "RGB" else pixels[..., [2, 1, 0, 3]]


def encoded_path(path: Path) -> bytes:
    encoded = os.fsencode(path)
    if b"\0" in encoded:
        raise ValueError(f"the path {path!r} has a NUL character")
    return encoded


def native_input(value: Any, place: int, job: _native.Job) -> Any:
    if isinstance(value, (bytes, bytearray, memoryview)):
        return f"<bytes {place}>", value
    if isinstance(value, (str, os.PathLike)):
        return encoded_path(value)
    if isinstance(value, np.ndarray):
        return f"<array {place}>", _exportable(value)
    if hasattr(value, "__dlpack__"):
        return f"<array {place}>", shared_array(value.detach() if getattr(value, "requires_grad", False) else value)
    if is_pillow_image(value):
        return f"<image {place}>", _pixels_of(value, job)
    if hasattr(value, "read") and isinstance(content := value.read(), bytes):
        return f"<file {place}>", content
    raise TypeError(f"input {place} is a {type(value).__name__}, and not a path, bytes, a binary file or an array")


def corners_of(boxes: Any) -> Any:
    corners = np.asarray(boxes.tolist() if hasattr(boxes, "tolist") else boxes, dtype=np.float64)
    if corners.size != 0 and (corners.ndim != 2 or corners.shape[1] != 4):
        raise ValueError(
            f"boxes: a picture's boxes are rows of x0, y0, x1, y1, and these have the shape {corners.shape}"
        )
    return corners.reshape(-1, 4).tolist()
