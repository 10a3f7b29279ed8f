"""Against pycocotools."""

import json
from importlib.metadata import version
from pathlib import Path

import cv2
import numpy as np
import pytest

from support import references, tool

COCO = f"pycocotools {version('pycocotools')}"
DATA_SETS = [
    "coco_val2014_100",
    "roboflow_facade",
    "lvis_val_100",
    "coco_panoptic_2_rle",
    "cvat_brush_rle",
    "cvat_potato",
    "labelme2coco_voc",
    "labelstudio_path",
]


def object_pairs(document, *arguments):
    tool.run("masks", *arguments, "-o", "out/", "--mode", "objects", "-q")
    for record, (image, annotations) in zip(tool.records("out"), references.objects_by_image(document), strict=True):
        assert [entry["annotation_id"] for entry in record["instances"]] == [entry["id"] for entry in annotations]
        for output, annotation in zip(record["outputs"], annotations, strict=True):
            want = references.object_mask(annotation["segmentation"], image["width"], image["height"])
            yield cv2.imread(f"out/{output['path']}", cv2.IMREAD_UNCHANGED), cv2.transpose(want.T) * 255


@pytest.mark.parametrize("name", DATA_SETS)
def test_every_object(name, data, conforms):
    path = data / f"coco/{name}.json"
    conforms(f"objects of {name}", COCO, object_pairs(json.loads(path.read_text()), path))


def test_every_result(data, conforms):
    dataset, results = data / "coco/coco_val2014_100.json", data / "coco/coco_val2014_100_results_rle.json"
    numbered = [{"id": number, **entry} for number, entry in enumerate(json.loads(results.read_text()), 1)]
    document = {**json.loads(dataset.read_text()), "annotations": numbered}
    conforms("objects of a results list", COCO, object_pairs(document, results, "--annotations", dataset))


def test_every_object_of_sa1b(data, conforms):
    path = data / "coco/sa1b_layout_from_sav.json"
    file = json.loads(path.read_text())
    document = {
        "images": [{"id": 1, **file["image"]}],
        "annotations": [{"image_id": 1, **e} for e in file["annotations"]],
    }
    conforms("objects of an SA-1B file", COCO, object_pairs(document, path))


@pytest.mark.parametrize("name", ["coco_val2014_100", "lvis_val_100", "cvat_potato"])
def test_semantic_masks_in_pillow_and_opencv(name, data, conforms):
    def pairs():
        path = data / f"coco/{name}.json"
        tool.run("masks", path, "out/")
        for record, want in zip(
            tool.records("out"), references.semantic_masks(json.loads(path.read_text())), strict=True
        ):
            file = f"out/{record['outputs'][0]['path']}"
            yield np.stack([tool.png(file), cv2.imread(file, cv2.IMREAD_UNCHANGED)]), np.stack([want, want])

    conforms(f"semantic masks of {name}", COCO, pairs())


def test_panoptic_sample_equals_its_official_files(data, conforms):
    def pairs():
        tool.run("masks", data / "coco/coco_panoptic_2_rle.json", "out/", "--mode", "instance")
        for path in Path("out").glob("*.png"):
            ours = tool.png(path)
            official = tool.png(data / f"coco/coco_panoptic_{path.name}").astype(np.int64) @ [1, 256, 65536]
            # The two number their segments differently: ours are renamed after one pixel of each.
            names = np.array([0] + [official[ours == number][0] for number in range(1, ours.max() + 1)])
            assert len(set(names)) == len(names)
            yield names[ours], official

    conforms("instance masks of the panoptic sample", "COCO's PNG files", pairs())


def test_random_rings(conforms):
    random = np.random.default_rng(11)
    size, rings = (47, 31), []
    for _ in range(20000):
        reach = random.choice([0.2, 0.7, 1.5, 12])
        ring = (random.random(2) + random.uniform(-reach, reach, (random.integers(3, 12), 2))) * size
        rings.append(ring.round(random.choice([0, 1, 2, 9])).ravel().tolist())
    annotations = [{"image_id": number, "segmentation": [ring]} for number, ring in enumerate(rings, 1)]
    tool.write_coco("rings.json", annotations, size, names=[f"{number}.jpg" for number in range(len(rings))])
    tool.run("masks", "rings.json", "out.npy", "-q")
    wanted = (references.object_mask([ring], *size) for ring in rings)
    conforms("random rings", COCO, zip(np.load("out.npy"), wanted, strict=True))


@pytest.mark.parametrize("rule", ["maskrcnn", "detectron2"])
@pytest.mark.parametrize("size", [14, 28, 56, 112])
def test_targets(size, rule, data, conforms):
    def pairs():
        for name in ("coco_val2014_100", "roboflow_facade"):
            path = data / f"coco/{name}.json"
            tool.run("masks", path, "out.npz", "--mode", "targets", "--mask-size", size, "--target-rule", rule)
            yield from zip(
                np.load("out.npz")["targets"], references.targets(json.loads(path.read_text()), size, rule), strict=True
            )

    conforms(f"targets {size}x{size}, {rule}", COCO, pairs())
