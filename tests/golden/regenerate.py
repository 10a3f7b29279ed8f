"""Writes golden.json: digests of what OpenCV, Pillow, spconv and pycocotools make of sample_data."""

import json
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from support import references, tool

Case = tuple[str, dict[str, Any]]


def image_cases() -> Iterator[Case]:
    for name in ("street.jpg", "park.jpg", "square.png"):
        path = f"pictures/{name}"
        bgr, rgb = references.opencv_load(tool.SAMPLES / path), references.pillow_load(tool.SAMPLES / path)
        tensors = {
            f"letterbox {path}": references.ultralytics(bgr),
            f"letterbox {path} --size 416": references.ultralytics(bgr, (416, 416)),
            f"letterbox {path} --size 1280x736 --dtype f16": references.ultralytics(bgr, (1280, 736)).astype(
                np.float16
            ),
            f"letterbox {path} --preset ultralytics-val": references.ultralytics_val(bgr),
            f"letterbox {path} --preset yolox": references.yolox(bgr),
            f"normalize {path}": references.imagenet(rgb),
            f"normalize {path} --layout nhwc": references.imagenet(rgb).transpose(0, 2, 3, 1),
            f"normalize {path} --preset mmdeploy": references.mmdeploy(bgr),
            f"normalize {path} --preset torchvision": references.torchvision(rgb),
            f"normalize {path} --preset rf-detr": references.rf_detr(rgb),
        }
        yield from ((command, {"images": tensor}) for command, tensor in tensors.items())


def cloud_cases() -> Iterator[Case]:
    points = np.frombuffer((tool.SAMPLES / "scan.pcd").read_bytes().split(b"DATA binary\n")[1], np.float32).reshape(
        -1, 4
    )
    for preset, grid in references.GRIDS.items():
        arrays = references.spconv(np.pad(points, [(0, 0), (0, 0 if "kitti" in preset else 1)]), grid)
        yield f"voxelize scan.pcd --preset {preset}", arrays
        yield f"voxelize scan.pcd --preset {preset} --features pillar", {"voxels": references.pillars(arrays, grid)}
        yield f"voxelize scan.pcd --preset {preset} --features mean", {"voxels": references.voxel_means(arrays)}


def mask_cases() -> Iterator[Case]:
    document = json.loads((tool.SAMPLES / "annotations.json").read_text())
    names = [str(Path(image["file_name"]).with_suffix(".png")) for image in document["images"]]
    semantic = dict(zip(names, references.semantic_masks(document), strict=True))
    yield "masks annotations.json", semantic
    yield "masks annotations.json --mode binary", {name: (mask != 0) * np.uint8(255) for name, mask in semantic.items()}
    for size in (28, 56):
        yield (
            f"masks annotations.json --mode targets --mask-size {size}",
            {"targets": references.targets(document, size)},
        )


if __name__ == "__main__":
    golden = {
        "made_with": {name: version(name) for name in ("opencv-python-headless", "pillow", "pycocotools", "spconv")},
        "commands": {
            command: {name: tool.digest(array) for name, array in arrays.items()}
            for command, arrays in [*image_cases(), *cloud_cases(), *mask_cases()]
        },
    }
    Path(__file__).with_name("golden.json").write_text(json.dumps(golden, indent=1) + "\n")
