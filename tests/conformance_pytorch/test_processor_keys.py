"""Each key of each listed class is changed in turn. The result equals the processor's, or the key is refused."""

import json
from pathlib import Path

import numpy as np
import pytest
import transformers

from support import processors, tool
from support.image_sets import noise_files, rgb
from support.processors import LISTED
from support.versions import named

SIZES = [96, [72, 120], {"height": 120, "width": 72}, {"shortest_edge": 72}, {"longest_edge": 144}]
SIZES += [{"shortest_edge": 96, "longest_edge": 120}, {"max_height": 96, "max_width": 144}]
# Every class accepts these, though not every class reads them.
OF_EVERY_CLASS = [
    *({"size": size} for size in SIZES),
    *({"resample": number} for number in range(6)),
    *({"do_center_crop": True, "crop_size": size} for size in (48, {"height": 501, "width": 61})),
    {"do_pad": True},
    {"do_pad": True, "pad_size": {"height": 720, "width": 768}},
    {"do_rescale": False, "do_normalize": False},
    {"rescale_factor": 1 / 255},
    {"image_mean": 0.4, "image_std": 0.3},
]
OF_SOME_CLASSES = {
    "do_pan_and_scan": [
        {"do_pan_and_scan": True}
        | {f"pan_and_scan_{key}": value for key, value in zip(keys, (side, most, 1.3), strict=True)}
        for keys in [("min_crop_size", "max_num_crops", "min_ratio_to_activate")]
        for side, most in ((20, 4), (60, 3), (100, 1))
    ],
    "temporal_patch_size": [{"temporal_patch_size": 3}, {"min_pixels": 50000}, {"max_pixels": 9000}],
    "min_patches": [{"crop_to_patches": True, "min_patches": 3, "max_patches": most} for most in (3, 7)],
    "limit_type": [{"limit_type": kind, "max_side_limit": 300} for kind in ("min", "resize_long")],
    "size_divisor": [{"size_divisor": None}, {"size_divisor": 0}, {"do_pad": True, "size_divisor": 20}],
    "include_top": [{"rescale_offset": True, "do_normalize": False, "include_top": False}],
    "crop_pct": [{"crop_pct": None}],
    "resize_short": [{"resize_short": None}],
    "format": [{"size": 96, "max_size": 120}, {"pad_and_return_pixel_mask": False}],
    "do_image_splitting": [{"return_row_col_info": True}],
    "patch_expand_factor": [{"patch_expand_factor": 2}],
    "do_reduce_labels": [{"size": None, "max_size": 900}],
}


def changes_to(config, processor):
    keys = config.keys() | processor.valid_kwargs.__annotations__.keys()
    yield from ({key: not value} for key, value in config.items() if isinstance(value, bool))
    yield from OF_EVERY_CLASS
    for key in sorted(keys & OF_SOME_CLASSES.keys()):
        yield from OF_SOME_CLASSES[key]


def outcome(name, backend, change, files):
    """Empty if all is well. A config on which the processor itself fails proves nothing."""
    try:
        processor = processors.load(name, backend)
        wanted = [processors.their_arrays(processor, [file]) for file in files]
    except Exception:
        return ""
    flags = processors.model_flags(backend)
    done = tool.run("normalize", *files, *flags, "--format", "npz", "-o", "out/", "--overwrite", status=(0, 1, 2))
    if done.returncode != 0:
        cause = done.stderr.split("Without that")[0]
        return "" if done.returncode == 2 and any(key in cause for key in change) else done.stderr
    tolerance = processors.tolerance_of(backend)
    for file, want in zip(files, wanted, strict=True):
        ours = np.load(f"out/{file.stem}.npz")
        if sorted(ours) != sorted(want):
            return f"{list(ours)} for {list(want)}"
        for got, theirs in processors.comparable(ours, want, tolerance):
            if tool.differing(got, theirs):
                return f"{file.name}: {got.dtype}{got.shape} differs from {theirs.dtype}{theirs.shape}"
    return ""


@pytest.mark.parametrize(
    ("name", "backend"), [(name, backend) for name in LISTED for backend in processors.backends(name)[1:] or [None]]
)
def test_each_key_is_honoured_or_refused(name, backend):
    config = processors.other_config(processors.saved_defaults(name))
    files = list(noise_files([(144, 72), (75, 202)]))
    faults = {}
    for change in list(changes_to(config, processors.load(name, backend))):
        processors.save(config | change)
        if fault := outcome(name, backend, change, files):
            faults[json.dumps(change)] = fault
    assert not faults, "\n".join(f"{change}: {fault}" for change, fault in faults.items())


def equals(processor, conforms, case, *flags):
    files = list(noise_files([(1400, 700), (333, 500)]))
    tool.run("normalize", *files, "-o", "out.npz", *flags)
    pairs = processors.comparable(np.load("out.npz"), processors.their_arrays(processor, files), 0)
    conforms(case, named("transformers"), pairs)


def test_the_file_of_a_whole_processor_wins(conforms):
    transformers.CLIPImageProcessor().save_pretrained("model")
    part = transformers.CLIPImageProcessor(crop_size=200)
    transformers.CLIPProcessor(part, transformers.CLIPTokenizer()).save_pretrained("model")
    processor = transformers.AutoImageProcessor.from_pretrained("model")
    equals(processor, conforms, "processor_config.json", "--model", "model")


@pytest.mark.parametrize(
    ("keys", "model"),
    [
        ({"feature_extractor_type": "DeiTFeatureExtractor"}, "vit"),
        ({"image_processor_type": "BitImageProcessorFast"}, "vit"),
        ({"size": 200}, "dinov2"),
    ],
)
def test_the_class_is_found_as_transformers_finds_it(keys, model, conforms):
    processors.save(keys)
    Path("model/config.json").write_text(json.dumps({"model_type": model}))
    processor = transformers.AutoImageProcessor.from_pretrained("model")
    equals(processor, conforms, f"class from {next(iter(keys))}", "--model", "model")


@pytest.mark.parametrize(
    ("module", "whole", "keys"),
    [
        ("internvl", "InternVL", {"image_processor_type": "GotOcr2ImageProcessor", "size": 448}),
        ("aya_vision", "AyaVision", {"image_processor_type": "GotOcr2ImageProcessor"}),
        ("qianfan_ocr", "QianfanOCR", {"image_processor_type": "GotOcr2ImageProcessor"}),
        ("got_ocr2", "GotOcr2", {"image_processor_type": "GotOcr2ImageProcessor", "crop_to_patches": True}),
        ("gemma3", "Gemma3", {"image_processor_type": "Gemma3ImageProcessor", "do_pan_and_scan": True}),
        ("siglip2", "Siglip2", {"image_processor_type": "Siglip2ImageProcessor", "max_num_patches": 64}),
        ("bridgetower", "BridgeTower", {"image_processor_type": "BridgeTowerImageProcessor", "do_normalize": False}),
    ],
)
def test_a_whole_processor_passes_its_own_defaults(module, whole, keys, conforms):
    source = __import__(f"transformers.models.{module}.processing_{module}", fromlist=["_"])
    passed = getattr(source, f"{whole}ProcessorKwargs")._defaults["images_kwargs"]
    processors.save(keys | {"processor_class": f"{whole}Processor"})
    processor = transformers.AutoImageProcessor.from_pretrained("model", **passed)
    equals(processor, conforms, f"defaults of {whole}Processor", "--model", "model")


def test_pixtrals_processor_passes_its_merged_patch(conforms):
    part = transformers.PixtralImageProcessor(patch_size=14)
    transformers.PixtralProcessor(
        part, transformers.CLIPTokenizer(), patch_size=14, spatial_merge_size=2
    ).save_pretrained("model")
    (file,) = noise_files([(510, 200)])
    theirs = transformers.PixtralProcessor.from_pretrained("model")(images=rgb(file), return_tensors="pt")
    tool.run("normalize", file, "out.npy", "--model", "model")
    conforms("PixtralProcessor, merged", named("transformers"), [(np.load("out.npy"), theirs["pixel_values"].numpy())])
