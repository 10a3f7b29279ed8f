"""Every image processor class of transformers is either equalled or refused by name."""

import numpy as np
import pytest
import transformers

from support import processors, tool
from support.image_sets import noise_files, tensors
from support.processors import CLASSES, LISTED
from support.versions import named

# Widths and heights: small, thin, square, a pixel off a multiple or off the centre, and past the usual limits.
SHAPES = [(37, 41), (640, 480), (333, 500), (900, 120), (61, 700), (224, 227), (229, 224), (384, 384), (641, 640)]
SHAPES += [(1345, 799), (800, 1337), (70, 98), (2100, 1300)]
WANTED = "CLIP Siglip Siglip2 ViT Bit DINOv3ViT ConvNext Detr RTDetr GroundingDino Mask2Former Segformer Sam Sam2 DPT"
WANTED += " Blip Gemma3 Pixtral Qwen2VL GotOcr2 Llava LlavaNext"


def test_the_list_names_real_classes_and_the_models_that_use_them():
    assert (len(CLASSES), len(LISTED) >= 80) == (126, True)
    assert {f"{name}ImageProcessor" for name in WANTED.split()} <= LISTED.keys() <= CLASSES.keys()
    for name, row in LISTED.items():
        mapping = processors.IMAGE_PROCESSOR_MAPPING_NAMES.items()
        assert set(row["model_types"]) == {model for model, names in mapping if name in names.values()}


def listed_cases():
    """The default backend is one of the class's own, so it needs no run of its own under the second config."""
    for name in LISTED:
        explicit = processors.backends(name)[1:] or [None]
        yield from ((name, backend, "defaults") for backend in processors.backends(name))
        yield from ((name, backend, "changed") for backend in explicit)


@pytest.mark.parametrize(("name", "backend", "config"), list(listed_cases()))
def test_a_listed_class_is_equalled(name, backend, config, conforms):
    defaults = processors.saved_defaults(name)
    if config == "changed":
        processors.save(processors.other_config(defaults))
    processor, flags = processors.load(name, backend), processors.model_flags(backend)
    tolerance = processors.tolerance_of(backend)
    assert bool(tolerance) != LISTED[name]["exact"]
    files = [tool.SAMPLES / "pictures/street.jpg", *noise_files(SHAPES)]

    def pairs():
        ours = tensors(files, LISTED[name]["command"], *flags, "--format", "npz")
        for arrays, file in zip(ours, files, strict=True):
            yield from processors.comparable(arrays, processors.their_arrays(processor, [file]), tolerance)
        try:
            batch = processors.their_arrays(processor, files[:4])
        except (ValueError, RuntimeError):
            assert "cannot be stacked" in tool.run("normalize", *files[:4], *flags, "-o", "all.npz", status=2).stderr
            return
        tool.run("normalize", *files[:4], *flags, "-o", "all.npz")
        yield from processors.comparable(np.load("all.npz"), batch, tolerance)

    case = f"{name.removesuffix('ImageProcessor')}, {backend or 'auto'}, {config}"
    conforms(case + (", floats" if tolerance else ""), named("transformers"), pairs())


@pytest.mark.parametrize("name", sorted(CLASSES.keys() - LISTED.keys()))
def test_any_other_class_is_refused_by_name(name):
    processors.save({"image_processor_type": name})
    if name != "TimmWrapperImageProcessor":  # It has no defaults, and is read from timm's own file.
        getattr(transformers, name)().save_pretrained("model")
    message = tool.run("normalize", "--model", "model", "--print-config", status=2).stderr
    assert f"{name} cannot be reproduced" in message
    assert "comes nearest with --" in message
