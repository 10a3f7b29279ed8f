"""Real models from the hub, found by name in the local cache, give the logits that their own processors lead to."""

import numpy as np
import pytest
import timm
import torch
import transformers
from huggingface_hub import hf_hub_download

from support import processors, tool
from support.image_sets import image_files, rgb
from support.versions import named

FILES = [file for file in image_files() if file.suffix == ".jpg"][:6]


def our_arrays(name):
    tool.run("normalize", *FILES, "-o", "out.npz", "--model", name)
    return np.load("out.npz")


@pytest.mark.parametrize(
    "name", ["google/vit-base-patch16-224", "facebook/dinov2-small", "facebook/detr-resnet-50", "microsoft/resnet-50"]
)
def test_a_published_config(name, conforms):
    hf_hub_download(name, "config.json")
    theirs = processors.their_arrays(transformers.AutoImageProcessor.from_pretrained(name), FILES)
    conforms(f"--model {name}", named("transformers"), processors.comparable(our_arrays(name), theirs, 0))


@torch.no_grad()
def test_logits_in_transformers(conforms):
    name = "microsoft/resnet-50"
    model = transformers.AutoModelForImageClassification.from_pretrained(name).eval()
    processor = transformers.AutoImageProcessor.from_pretrained(name)
    theirs = model(**processor(list(map(rgb, FILES)), return_tensors="pt")).logits.numpy()
    ours = model(**{key: torch.from_numpy(value) for key, value in our_arrays(name).items()}).logits.numpy()
    assert len(set(theirs.argmax(axis=1))) > 1
    conforms(f"logits of --model {name}", named("transformers"), zip(ours, theirs, strict=True))


@torch.no_grad()
def test_logits_in_timm(conforms):
    name = "timm/resnet18.a1_in1k"
    model = timm.create_model(f"hf-hub:{name}", pretrained=True).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    theirs = model(torch.stack([transform(rgb(file)) for file in FILES])).numpy()
    ours = model(torch.from_numpy(our_arrays(name)["images"])).numpy()
    assert len(set(theirs.argmax(axis=1))) > 1
    conforms(f"logits of --model {name}", named("timm"), zip(ours, theirs, strict=True))
