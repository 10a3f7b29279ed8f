"""The Python package beside torchvision's transforms and loader, and inside transformers' pipelines."""

from pathlib import Path

import numpy as np
import pytest
import torch
import transformers
from PIL import Image
from scipy import stats
from torchvision import datasets, transforms
from torchvision.transforms import v2

import tensorprep as tp
from release.examples import run_examples
from support import references, tool
from support.image_sets import image_files, rgb
from support.versions import named

FILES = [file for file in image_files() if file.suffix == ".jpg"][-8:]
TO_TENSOR = transforms.Compose([transforms.ToTensor(), transforms.Normalize(*references.IMAGENET)])


def regions_of(result):
    return [record["regions"][0] for record in result.records]


@pytest.mark.parametrize("preset", ["torchvision", "torchvision-v2"])
def test_a_random_crop_is_resized_crop_on_its_box(preset, conforms):
    files = FILES * 5
    result = tp.normalize(files, preset=preset, random_crop=True, random_flip=True, seed=1, dtype="u8")
    wanted = []
    for file, region in zip(files, regions_of(result), strict=True):
        left, top, right, bottom = region["box"]
        picture = rgb(file) if preset == "torchvision" else v2.functional.pil_to_tensor(rgb(file))
        picture = v2.functional.resized_crop(picture, top, left, bottom - top, right - left, [224, 224])
        wanted.append(v2.functional.to_image(v2.functional.hflip(picture) if region["flip"] else picture).numpy())
    conforms(f"--random-crop --preset {preset}", named("torchvision"), zip(result["images"], wanted, strict=True))


@pytest.mark.parametrize("size", [(500, 375), (333, 500), (640, 100), (12, 9)])
def test_the_boxes_are_distributed_as_random_resized_crops(size):
    count = 20000
    pictures = np.broadcast_to(np.zeros(size[::-1], np.uint8)[None, ..., None], (count, *size[::-1], 1))
    regions = regions_of(tp.normalize(pictures, size=1, filter="pil-nearest", random_crop=True, random_flip=True))
    ours = np.array([region["box"] for region in regions])
    ours[:, 2:] -= ours[:, :2]
    torch.manual_seed(0)
    draw = transforms.RandomResizedCrop.get_params
    theirs = np.array([draw(torch.empty(1, *size[::-1]), (0.08, 1), (3 / 4, 4 / 3)) for _ in range(count)])[
        :, [1, 0, 3, 2]
    ]

    def measures(boxes):
        left, top, width, height = boxes.T
        return left, top, width, height, width * height, width / height, left + width, top + height

    assert min(stats.ks_2samp(a, b).pvalue for a, b in zip(measures(ours), measures(theirs), strict=True)) > 0.001
    assert stats.binomtest(sum(region["flip"] for region in regions), count).pvalue > 0.001


def losses_of(batches):
    torch.manual_seed(0)
    layers = torch.nn
    model = layers.Sequential(layers.Conv2d(3, 8, 8, 8), layers.ReLU(), layers.Flatten(), layers.Linear(8 * 28 * 28, 4))
    optimizer = torch.optim.SGD(model.parameters(), 0.002)
    losses = []
    for images, labels in batches:
        optimizer.zero_grad()
        loss = layers.functional.cross_entropy(model(images), labels)
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return np.array(losses)


def test_a_model_has_the_losses_that_it_has_from_a_data_loader(conforms):
    for number, file in enumerate(FILES * 5):
        Path(f"train/class{number % 4}").mkdir(parents=True, exist_ok=True)
        rgb(file).rotate(number).save(f"train/class{number % 4}/{number:02}.jpg")
    loader = tp.Loader("train", batch_size=4, shuffle=True, preset="torchvision", framework="torch")
    batches = []
    for epoch in range(10):
        loader.set_epoch(epoch)
        batches += loader
    folder = datasets.ImageFolder(
        "train", transforms.Compose([transforms.Resize(256), transforms.CenterCrop(224), TO_TENSOR])
    )
    order = torch.cat([batch["index"] for batch in batches]).tolist()
    theirs = losses_of(torch.utils.data.DataLoader(folder, 4, sampler=order))
    assert (len(theirs), loader.classes) == (100, folder.classes)
    assert theirs[-10:].mean() < theirs[:10].mean() / 2
    ours = losses_of((batch["images"], batch["labels"]) for batch in batches)
    conforms("losses of 100 steps from Loader", named("torchvision"), [(ours, theirs)])


class Pictures(torch.utils.data.Dataset):
    def __len__(self):
        return len(FILES)

    def __getitem__(self, index):
        return tp.normalize(FILES[index : index + 1] * 2, preset="rf-detr", framework="torch")["images"][1]


@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_in_the_workers_of_a_data_loader(method, conforms, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    Pictures()[0]
    ours = torch.utils.data.DataLoader(Pictures(), num_workers=2, multiprocessing_context=method, timeout=120)
    theirs = (references.rf_detr(rgb(file)) for file in FILES)
    conforms(
        f"calls in {method}ed workers", named("torchvision"), zip((row.numpy() for row in ours), theirs, strict=True)
    )


def test_tensors_go_in_and_come_out_without_a_copy():
    planes = v2.functional.pil_to_tensor(rgb(FILES[0]))
    out = torch.empty((1, 3, 576, 576), dtype=torch.bfloat16)
    assert tp.normalize(planes.permute(1, 2, 0), preset="rf-detr", dtype="bf16", out=out)["images"] is out
    assert torch.equal(out, torch.from_numpy(references.rf_detr(rgb(FILES[0]))).bfloat16())
    encoded = torch.frombuffer(bytearray(FILES[0].read_bytes()), dtype=torch.uint8)
    assert torch.equal(tp.normalize(encoded, preset="rf-detr", dtype="bf16", framework="torch")["images"], out)


@pytest.mark.parametrize(
    ("task", "name"), [("image-classification", "microsoft/resnet-50"), ("object-detection", "facebook/detr-resnet-50")]
)
def test_a_pipeline_gives_the_same_answer(task, name, data):
    theirs = transformers.pipeline(task, name)
    ours = transformers.pipeline(task, theirs.model, image_processor=tp.ImageProcessor.from_pretrained(name))
    assert isinstance(ours.image_processor, tp.ImageProcessor)
    paths = list(map(str, sorted(data.glob("images/photos/0*.jpg"))[:3]))
    answers = theirs(paths)
    assert all(answers)
    assert ours(paths) == answers


@pytest.mark.parametrize("backend", ["torchvision", "pil"])
@pytest.mark.parametrize(
    ("name", "keywords"),
    [
        ("facebook/dinov2-small", {"crop_size": {"height": 100, "width": 80}, "resample": Image.BILINEAR}),
        ("google/vit-base-patch16-224", {"size": {"height": 50, "width": 70}, "do_normalize": False}),
        ("google/vit-base-patch16-224", {"image_mean": [0.1, 0.2, 0.3], "rescale_factor": 0.01}),
        ("facebook/detr-resnet-50", {"size": {"shortest_edge": 100, "longest_edge": 120}}),
    ],
)
def test_a_processors_keywords(name, keywords, backend, conforms):
    pictures = [rgb(FILES[0]), np.array(rgb(FILES[1])), v2.functional.pil_to_tensor(rgb(FILES[2]))]
    automatic = transformers.AutoImageProcessor.from_pretrained(name, backend=backend)
    ours = tp.ImageProcessor.from_pretrained(name, backend=backend)
    assert ours.image_mean == automatic.image_mean
    theirs = automatic(list(map(rgb, FILES[:3])), return_tensors="pt", **keywords)
    for got in (
        ours(pictures, return_tensors="pt", **keywords),
        tp.ImageProcessor.from_pretrained(name, backend=backend, **keywords)(FILES[:3], return_tensors="pt"),
    ):
        assert got.keys() == theirs.keys()
        pairs = [(got[key].numpy(), theirs[key].numpy()) for key in theirs]
        conforms(f"ImageProcessor, {name}", named("transformers"), pairs)


def test_the_examples_of_the_manual():
    run_examples(tool.ROOT / "docs/python.md", at_hand=["PyTorch", "ONNX Runtime", "transformers"])
