"""What a call or a loader gives."""

import importlib
import json
import warnings
from collections.abc import Iterable
from typing import Any

from . import _native
from ._errors import InputWarning


class DLPackArray:
    """An array that any library can take without a copy, as by `torch.from_dlpack(array)`. Its values are complete,
    so it can be used at once on any CUDA stream."""

    def __init__(self, exporter: Any, shape: tuple[int, ...], dtype: str) -> None:
        self._exporter = exporter
        self.shape = shape
        self.dtype = dtype

    def __dlpack__(self, **options: Any) -> Any:
        return self._exporter.__dlpack__(**options)

    def __dlpack_device__(self) -> Any:
        return self._exporter.__dlpack_device__()

    def __repr__(self) -> str:
        return f"DLPackArray(shape={self.shape}, dtype={self.dtype!r})"


class Result(dict[str, Any]):
    """The arrays of a job by their names, which are those in the program's files. Each array stays valid for as long
    as it is held."""

    __module__ = "tensorprep"
    _batch: _native.Batch | None = None
    _details: tuple[list[dict[str, Any]], list[dict[str, Any]]] | None = None

    @property
    def records(self) -> list[dict[str, Any]]:
        """The manifest's record of each input, such as its size and the matrix that leads back to it."""
        return self._read_details()[0]

    @property
    def classes(self) -> list[dict[str, Any]]:
        """For masks: the id, the name and the value of each class, as in `classes.json`."""
        return self._read_details()[1]

    def _read_details(self) -> tuple[list[dict[str, Any]], list[dict[str, Any]]]:
        # Most callers never look at these, and writing them costs more than the rest of a small call's overhead.
        if self._details is None and self._batch is not None:
            legend = self._batch.legend()
            self._details = json.loads(self._batch.records()), json.loads(legend)["classes"] if legend else []
        return self._details or ([], [])

    def __getstate__(self) -> dict[str, Any]:
        return {"_details": self._read_details()}


def result_of(batch: _native.Batch, framework: str) -> Result:
    result = Result()
    result._batch = batch
    for name, array, shape, dtype in batch.take_arrays(framework == "numpy"):
        if framework == "torch":
            array = importlib.import_module("torch").from_dlpack(array)
        result[name] = DLPackArray(array, tuple(shape), dtype) if framework == "dlpack" else array
    return result


def warn_of(remarks: Iterable[str], stacklevel: int) -> None:
    """`stacklevel` counts from the caller of this."""
    for remark in remarks:
        warnings.warn(remark, InputWarning, stacklevel + 1)
