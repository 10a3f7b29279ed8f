"""Exact preprocessing of images, point clouds and labels, on the CPU or a GPU.

Each call gives the bytes of the `tensorprep` program, and takes that program's flags as keywords:

    import tensorprep as tp
    images = tp.normalize(["a.jpg", "b.png"], preset="torchvision", dtype="f16")["images"]
"""

from . import _native
from ._calls import letterbox, masks, normalize, voxelize
from ._errors import DeviceError, InputError, InputWarning
from ._loader import Loader
from ._processor import ImageProcessor
from ._result import Result

__version__: str = _native.version

__all__ = [
    "DeviceError",
    "ImageProcessor",
    "InputError",
    "InputWarning",
    "Loader",
    "Result",
    "letterbox",
    "masks",
    "normalize",
    "voxelize",
]
