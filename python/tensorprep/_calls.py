"""The four jobs as functions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np

from . import _options, _settings
from ._inputs import Inputs, shared_array
from ._request import request_of, samples_of
from ._result import Result, result_of, warn_of

if TYPE_CHECKING:
    from ._keywords import LetterboxKeywords, MasksKeywords, NormalizeKeywords, VoxelizeKeywords

_idle_runners = _options.IdleRunners()

OUT_HELP = """
        out: A contiguous array on `device` that the first array is written into, or a dict of those by name."""


def _named_outputs(out: Any) -> dict[str, Any]:
    """The empty name stands for the first array."""
    named = dict(out) if isinstance(out, Mapping) else {"": out}
    for array in named.values():
        if not (hasattr(array, "__dlpack__") and hasattr(array, "shape")) or getattr(array, "requires_grad", False):
            raise ValueError("out: it must be an array, such as NumPy's or PyTorch's, that needs no gradient")
        if isinstance(array, np.ndarray) and not (array.flags.aligned and array.dtype.isnative):
            raise ValueError("out: it must be aligned, and have this machine's byte order")
    return named


def call(job: str, inputs: Inputs, out: Any, keywords: Mapping[str, Any], processor_overrides: str = "{}") -> Result:
    request = request_of(job, keywords, processor_overrides)
    kind, framework, skip_failed = request.options
    outputs = {} if out is None else _named_outputs(out)
    shared_outputs = {name: shared_array(array) for name, array in outputs.items()} if outputs else outputs
    samples = samples_of(request, inputs)
    if remarks := samples.remarks():
        warn_of(remarks, stacklevel=3)
    runner = _idle_runners.take(kind)
    try:
        batch = runner.call(samples, skip_failed, shared_outputs)
    finally:
        _idle_runners.give_back(kind, runner)
    assert batch is not None, "only a loader cancels its runner"
    if remarks := batch.remarks():
        warn_of(remarks, stacklevel=3)
    result = result_of(batch, framework)
    for name, array in outputs.items() if result else ():
        written = name or next(iter(result))
        rows = result[written].shape[0]
        result[written] = array if array.shape[0] == rows else array[:rows]
    return result


def letterbox(inputs: Inputs = None, *, out: Any = None, **keywords: Unpack[LetterboxKeywords]) -> Result:
    """Fits images into a padded canvas, as detectors expect.

    `inputs` is one image or a sequence of them. An image is a path, encoded bytes, a Pillow image or an HxWxC array,
    on the host or a GPU. A path may also name a folder, a tar archive or a file of frames. `boxes` takes a file, or
    the boxes themselves: rows of x0, y0, x1, y1 for one image, and a sequence of those for a sequence of images.
    """
    return call("letterbox", inputs, out, keywords)


def normalize(inputs: Inputs = None, *, out: Any = None, **keywords: Unpack[NormalizeKeywords]) -> Result:
    """Resizes, crops and normalizes images, as classifiers expect.

    `inputs` and `boxes` are as for `letterbox`.
    """
    return call("normalize", inputs, out, keywords)


def voxelize(inputs: Inputs = None, *, out: Any = None, **keywords: Unpack[VoxelizeKeywords]) -> Result:
    """Groups point clouds into voxels or pillars, as spconv does.

    `inputs` is one cloud or a sequence of them. A cloud is a path, the bytes of a file, or an array with a row for
    each point. For a sequence, a folder or an archive, `coords` has a first column that numbers the clouds.
    `sweeps` or `nuscenes` takes the place of `inputs`, and gives such a sequence.
    """
    return call("voxelize", inputs, out, keywords)


def masks(inputs: Inputs = None, *, out: Any = None, **keywords: Unpack[MasksKeywords]) -> Result:
    """Draws labels as masks, as their own tools do: COCO, panoptic, labelme, Cityscapes, YOLO and label PNGs.

    `inputs` is a path or a sequence of paths. The result has a mask for each image, and its `classes` explain the
    values. With `images`, the rows are those that `letterbox` or `normalize` gives for that folder.
    """
    return call("masks", inputs, out, keywords)


for _function in (letterbox, normalize, voxelize, masks):
    _function.__module__ = "tensorprep"
    _function.__doc__ = (
        f"{_function.__doc__}\n    How it runs:{OUT_HELP}{_options.HELP}\n\n"
        f"    Settings, which are the program's flags. A size is N or (width, height):\n"
        f"{_settings.help_of(_function.__name__)}\n\n"
        "    Raises InputError for a bad input, ValueError for a bad setting, and DeviceError if the GPU fails.\n"
    )
