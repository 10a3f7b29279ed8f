"""A stand-in for the image processors of transformers."""

import functools
import importlib
import importlib.util
import json
import os
from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from ._calls import call
from ._inputs import Inputs, Path, is_one_input
from ._settings import job_of

HUB_KEYWORDS = ("cache_dir", "force_download", "local_files_only", "revision", "token")
CONFIG_FILES = ["config.json", "preprocessor_config.json", "processor_config.json", "tokenizer_config.json"]
BACKENDS = {"torchvision": "torchvision", "pil": "pillow", "pillow": "pillow", None: None}
FRAMEWORKS = {"pt": "torch", "np": "numpy", None: "numpy"}


class Features(dict[str, Any]):
    """A processor's arrays, which can be used as transformers' BatchFeature is."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(name) from None

    @property
    def data(self) -> dict[str, Any]:
        return self

    def to(self, *arguments: Any, **keywords: Any) -> Self:
        """As `torch.Tensor.to` for each tensor, except that integers keep their type."""
        torch = importlib.import_module("torch")
        for name, tensor in self.items():
            if isinstance(tensor, torch.Tensor):
                device = torch.empty(0, device=tensor.device).to(*arguments, **keywords).device
                self[name] = tensor.to(*arguments, **keywords) if tensor.is_floating_point() else tensor.to(device)
        return self


def _channels_last(image: Any, data_format: str | None) -> Any:
    """As transformers does, this takes an array for channels first if that axis has one or three entries."""
    shape = list(getattr(image, "shape", ()))
    is_channels_first = data_format == "channels_first" if data_format else len(shape) > 2 and shape[-3] in (1, 3)
    if len(shape) < 3 or not is_channels_first:
        return image
    return image.movedim(-3, -1) if hasattr(image, "movedim") else np.moveaxis(image, -3, -1)


def _in_f32(image: Any) -> Any:
    return image.astype(np.float32) if isinstance(image, np.ndarray) and image.dtype == np.float64 else image


def _flattened(images: Inputs) -> Iterator[Any]:
    if is_one_input(images):
        yield images
    else:
        for element in images:
            yield from _flattened(element)


def _as_json(overrides: dict[str, Any]) -> str:
    # A size may be transformers' SizeDict, and a mean may be an array.
    return json.dumps(overrides, default=lambda value: value.tolist() if hasattr(value, "tolist") else dict(value))


class ImageProcessor:
    """Gives the arrays that `transformers.AutoImageProcessor` gives for the same model.

        processor = ImageProcessor.from_pretrained("./clip")
        inputs = processor(images, return_tensors="pt")

    Preprocessing needs no transformers. Every other attribute, such as `size` or `post_process_object_detection`, is
    that of transformers' own processor, where that is installed.
    """

    __module__ = "tensorprep"

    def __init__(self, model: Path, *, backend: str | None = None, device: Any = None, **overrides: Any) -> None:
        """`model` is as for `normalize`. `backend` is "torchvision" or "pil". Other keywords replace the keys of the
        processor's file, such as `size` or `do_normalize`."""
        if backend not in BACKENDS:
            raise ValueError(f"backend: {backend!r} is not torchvision or pil")
        self._model = os.path.abspath(model) if os.path.exists(model) else os.fspath(model)
        self._backend = backend
        self._device = device
        self._overrides = overrides
        # Transformers turns a picture that it opens itself. A Pillow image or an array is never turned.
        self._settings = {"model": self._model, "hf_backend": BACKENDS[backend], "exif": "apply"}
        job_of("normalize", self._settings, False, _as_json(overrides))

    @classmethod
    def from_pretrained(cls, name_or_path: Path, *, use_fast: bool | None = None, **keywords: Any) -> Self:
        """Takes the constructor's keywords too. If huggingface_hub is installed, it fetches the few files of a model
        that is given by its name, and takes `revision`, `cache_dir`, `token` and `local_files_only`."""
        hub = {name: keywords.pop(name) for name in HUB_KEYWORDS if name in keywords}
        keywords.pop("trust_remote_code", None)  # No model's code is ever run.
        if use_fast is not None:
            keywords.setdefault("backend", "torchvision" if use_fast else "pil")
        if not os.path.exists(name_or_path) and (hub or importlib.util.find_spec("huggingface_hub")):
            download = importlib.import_module("huggingface_hub").snapshot_download
            name_or_path = download(os.fspath(name_or_path), allow_patterns=CONFIG_FILES, **hub)
        return cls(name_or_path, **keywords)

    def __call__(
        self,
        images: Inputs,
        return_tensors: str | None = None,
        *,
        device: Any = None,
        input_data_format: str | None = None,
        **overrides: Any,
    ) -> Features:
        """Each picture is a sample of its own. `return_tensors` is "pt" for PyTorch, and otherwise gives NumPy."""
        if return_tensors not in FRAMEWORKS:
            raise ValueError(f"return_tensors: {return_tensors!r} is not 'pt', 'np' or None")
        device = device or self._device
        if str(device).startswith("cuda") and return_tensors != "pt":
            raise ValueError("a result on a GPU needs return_tensors='pt'")
        pictures = [_channels_last(_in_f32(image), input_data_format) for image in _flattened(images)]
        keywords = self._settings | {"device": device, "framework": FRAMEWORKS[return_tensors]}
        given = {name: value for name, value in overrides.items() if value is not None}
        return Features(call("normalize", pictures, None, keywords, _as_json(self._overrides | given)))

    preprocess = __call__

    @functools.cached_property
    def _of_transformers(self) -> Any:
        backend = {"backend": self._backend} if self._backend else {}
        automatic = importlib.import_module("transformers").AutoImageProcessor
        return automatic.from_pretrained(self._model, **backend, **self._overrides)

    def __setattr__(self, name: str, value: Any) -> None:
        """Setting a key, as in `processor.size = ...`, changes what follows."""
        if name.startswith("_"):
            super().__setattr__(name, value)
            return
        job_of("normalize", self._settings, False, _as_json(self._overrides | {name: value}))
        self._overrides = self._overrides | {name: value}
        vars(self).pop("_of_transformers", None)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if importlib.util.find_spec("transformers") is None:
            raise AttributeError(f"{name} is left to transformers, which is not installed")
        return getattr(self._of_transformers, name)
