"""The preset ultralytics-seg, against the masks of Ultralytics' own validation data set."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from ultralytics.cfg import get_cfg
from ultralytics.data.build import build_yolo_dataset
from ultralytics.data.converter import convert_coco

from support import tool
from support.label_tools import write_picture, write_yolo
from support.versions import named


def pairs(labels, images, side):
    data = {"names": dict(enumerate(map(str, range(80)))), "channels": 3}
    settings = get_cfg(overrides={"rect": False, "task": "segment", "imgsz": side})
    dataset = build_yolo_dataset(settings, images, 1, data, mode="val")
    flags = "--from", "yolo", "--images", images, "--preset", "ultralytics-seg", "--mode", "instance"
    tool.run("masks", labels, "masks.npy", *flags, "--letterbox", side)
    for mask, record in zip(np.load("masks.npy"), tool.records("masks.npy"), strict=True):
        sample = dataset[[Path(file).name for file in dataset.im_files].index(record["image"])]
        assert [entry["category_id"] for entry in record["instances"]] == sample["cls"].ravel().tolist()
        yield mask, sample["masks"][0].numpy().astype(np.uint16)


@pytest.mark.parametrize("side", [640, 1024])
def test_the_coco_sample(data, conforms, side):
    Path("annotations").mkdir()
    source = shutil.copyfile(data / "coco/coco_val2014_100.json", "annotations/instances_val.json")
    convert_coco("annotations", "set", use_segments=True)
    for image in json.loads(Path(source).read_text())["images"]:
        write_picture(f"set/images/val/{image['file_name']}", (image["width"], image["height"]))
    conforms(f"ultralytics-seg at {side}", named("ultralytics"), pairs("set/labels/val", "set/images/val", side))


def test_unusual_files(conforms):
    random = np.random.default_rng(7)

    def row(points, reach=0.6):
        return [
            random.integers(80),
            *(random.random(2) * (1 - reach) + random.random((points, 2)) * reach).round(6).ravel(),
        ]

    repeated = row(5)
    files = {
        "long": [row(1500, 0.1), row(1499), row(4)],
        "nearly": [row(998), row(999, 0.2), row(1000, 0.1), row(997)],
        "repeats": [row(4), repeated, row(6), repeated],
        "boxes": [row(4), row(2), row(3, 0.001)],
        "crowded": [row(4) for _ in range(200)],
        "most crowded": [row(3, 0.3) for _ in range(256)],
        "empty": [],
    }
    for name, rows in files.items():
        write_yolo(f"labels/{name}.txt", rows)
        write_picture(f"images/{name}.jpg", tuple(random.integers(50, 1500, 2).tolist()), 6 if name == "long" else 1)
    conforms("ultralytics-seg on unusual files", named("ultralytics"), pairs("labels", Path("images").resolve(), 640))
