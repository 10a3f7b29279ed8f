"""Running one of transformers' image processors, and the program, from the same config."""

import copy
import json
import tomllib
from pathlib import Path

import numpy as np
import torch
import transformers
from transformers.models.auto.image_processing_auto import IMAGE_PROCESSOR_MAPPING_NAMES

from support import tool
from support.image_sets import rgb

# Each class's name, with the backends that it has.
CLASSES = {
    next(iter(names.values())).removesuffix("Pil"): list(names) for names in IMAGE_PROCESSOR_MAPPING_NAMES.values()
}
LISTED = {row["name"]: row for row in json.loads(tool.run("presets", "--json").stdout) if row["kind"] == "class"}
# These take a flat list of pictures for one sample.
NESTED = ("Idefics2", "Idefics3", "SmolVLM", "VideoMAE")


def backends(name):
    """None stands for the one that AutoImageProcessor picks."""
    return [None, *(CLASSES[name] if len(CLASSES[name]) > 1 else [])]


def saved_defaults(name):
    getattr(transformers, name)().save_pretrained("model")
    return json.loads(Path("model/preprocessor_config.json").read_text())


def save(config):
    Path("model").mkdir(exist_ok=True)
    Path("model/preprocessor_config.json").write_text(json.dumps(config))


def load(name, backend):
    # Some constructors write the file's limits into their class's defaults.
    kinds = [getattr(transformers, name + ("Pil" if twin else "")) for twin in range(len(CLASSES[name]))]
    sizes = [(kind, copy.deepcopy(kind.size)) for kind in kinds if hasattr(kind, "size")]
    try:
        return transformers.AutoImageProcessor.from_pretrained("model", **({"backend": backend} if backend else {}))
    finally:
        for kind, size in sizes:
            kind.size = size


def their_arrays(processor, files):
    """Each picture is a sample of its own."""
    nested = type(processor).__name__.startswith(NESTED)
    result = processor([[rgb(file)] if nested else rgb(file) for file in files], return_tensors="pt")
    arrays = {"pixel_values": result} if isinstance(result, torch.Tensor) else result
    return {name: np.asarray(value) for name, value in arrays.items() if len(value)}


def model_flags(backend):
    return ["--model", "model", *(["--hf-backend", backend.replace("pil", "pillow")] if backend else [])]


def comparable(ours, theirs, tolerance):
    """Pairs of arrays that have to be equal. Pixels within the tolerance count as equal."""
    assert sorted(ours) == sorted(theirs)
    assert next(iter(ours)).startswith("pixel_values")
    for name, want in theirs.items():
        got = ours[name]
        if tolerance and name == "pixel_values" and (got.shape, got.dtype) == (want.shape, want.dtype):
            got = np.where(np.abs(got - want) <= tolerance, want, got)
        yield got, want


def tolerance_of(backend):
    """1e-5 of the range of the pixels, after the conversion that the settings in force give them."""
    settings = tomllib.loads(tool.run("normalize", *model_flags(backend), "--print-config").stdout.decode())
    if "float" not in settings["filter"]:
        return 0
    return 1e-5 * 255 * settings.get("multiplier", 1 / settings.get("divisor", 1)) / min(settings["std"])


def other_config(config):
    """The same class with smaller sizes, another filter and other constants."""

    def smaller(value):
        if isinstance(value, dict):
            return {key: smaller(member) for key, member in value.items()}
        if isinstance(value, list):
            return list(map(smaller, value))
        return value and value * 3 // (8 if value > 400 else 4)

    sizes = "size crop_size pad_size max_image_size max_num_patches limit_side_len resize_short max_patches"
    changed = {key: smaller(config[key]) for key in sizes.split() if key in config}
    changed |= {"image_mean": [0.31, 0.52, 0.47], "image_std": [0.21, 0.33, 0.27], "rescale_factor": 0.0041}
    changed |= {"resample": 3 if config["resample"] == 2 else 2}
    others = {"size_divisor": 24, "ensure_multiple_of": 14, "crop_pct": 0.95, "max_soft_tokens": 70, "min_size": 20}
    others |= {"patch_size": 12, "merge_size": 3, "pooling_kernel_size": 2}
    others |= {"image_grid_pinpoints": [[288, 576], [576, 288], [576, 576], [864, 288]]}
    return config | changed | {key: value for key, value in others.items() if key in config}
