"""Makes sample_data/: three drawn pictures, their labels in three formats, and a ray-cast lidar scan.

Usage: make_sample_data.py FOLDER
"""

import json
import math
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from pycocotools import mask as coco_mask

Ring = list[float]
Floats = NDArray[np.float64]

CATEGORIES = {"house": 1, "tree": 2, "car": 5, "sun": 9, "flowers": 12}
COLOURS = {"house": (190, 90, 60), "tree": (30, 110, 50), "car": (30, 70, 200), "sun": (255, 215, 40)}
PICTURES = [("street.jpg", 960, 540), ("park.jpg", 427, 640), ("square.png", 333, 250)]


@dataclass
class Thing:
    category: str
    rings: list[Ring]


def outline(centre: tuple[float, float], radius: float, corners: int, dent: float = 1) -> Ring:
    ring: Ring = []
    for corner in range(corners):
        reach = radius * (dent if corner % 2 else 1)
        angle = 2 * math.pi * corner / corners
        ring += [centre[0] + reach * math.cos(angle), centre[1] + reach * math.sin(angle)]
    return ring


def things_in(width: int, height: int, random: np.random.Generator) -> list[Thing]:
    """Back to front. Some overlap, some have several rings, and the sun leaves the picture."""
    unit = min(width, height) / 10
    shapes = {
        "house": [[-2, 0, 2, 0, 2, -2.5, 2.4, -2.5, 0, -4.4, -2.4, -2.5, -2, -2.5]],
        "tree": [[-0.2, 0, 0.2, 0, 0.15, -2, -0.15, -2], outline((0, -2.6), 1.3, 26, 0.85)],
        "car": [
            [-1.6, -0.3, 1.6, -0.3, 1.6, -0.9, 0.9, -1, 0.5, -1.5, -0.8, -1.5, -1.1, -1, -1.6, -0.9],
            outline((-0.9, -0.3), 0.33, 12),
            outline((0.9, -0.3), 0.33, 12),
        ],
    }
    things = [Thing("sun", [outline((width - 0.9 * unit, 1.1 * unit), 1.5 * unit, 32, 0.7)])]
    for category, ground, places in [
        ("house", 0.68, [0.3]),
        ("tree", 0.74, [0.12, 0.5, 0.8]),
        ("car", 0.9, [0.35, 0.7]),
    ]:
        for place in places:
            origin = np.array([place * width, ground * height]) + random.uniform(-0.3, 0.3, 2) * unit
            scale = unit * random.uniform(0.8, 1.15)
            things.append(
                Thing(
                    category,
                    [(np.reshape(ring, (-1, 2)) * scale + origin).ravel().tolist() for ring in shapes[category]],
                )
            )
    return [Thing(thing.category, [[round(value, 2) for value in ring] for ring in thing.rings]) for thing in things]


def flower_bed(width: int, height: int) -> NDArray[np.bool_]:
    y, x = np.mgrid[:height, :width]
    return np.asarray((np.sin(x / 3.1) * np.sin(y / 2.3) > 0.55) & (y > 0.93 * height) & (x < 0.5 * width))


def draw(width: int, height: int, things: list[Thing], random: np.random.Generator) -> Image.Image:
    depth = np.linspace(0, 1, height)[:, None, None]
    backdrop = np.where(depth < 0.62, [90, 150, 235] + depth * [160, 110, 20], [150, 190, 90] - depth * [70, 50, 30])
    picture = Image.fromarray(np.broadcast_to(backdrop, (height, width, 3)).astype(np.uint8))
    for thing in things:
        for ring in thing.rings:
            ImageDraw.Draw(picture).polygon(ring, fill=COLOURS[thing.category])
    pixels = np.array(picture, dtype=np.float64)
    pixels[flower_bed(width, height)] = (235, 90, 170)
    return Image.fromarray((pixels + random.normal(0, 4, pixels.shape)).clip(0, 255).astype(np.uint8))


def annotation(category: str, segmentation: Any, rle: Any) -> dict[str, Any]:
    return {
        "category_id": CATEGORIES[category],
        "segmentation": segmentation,
        "area": int(coco_mask.area(rle)),
        "bbox": coco_mask.toBbox(rle).tolist(),
        "iscrowd": int(category == "flowers"),
    }


def flower_annotation(width: int, height: int, compressed: bool) -> dict[str, Any]:
    bed = np.asfortranarray(flower_bed(width, height), dtype=np.uint8)
    rle = coco_mask.encode(bed)
    changes = np.flatnonzero(np.diff(bed.ravel(order="F"), prepend=0))
    counts = rle["counts"].decode() if compressed else np.diff(changes, prepend=0, append=bed.size).tolist()
    return annotation("flowers", {"size": [height, width], "counts": counts}, rle)


def write_yolo(path: Path, width: int, height: int, things: list[Thing]) -> None:
    """A row holds one ring, so a thing of several rings takes several rows."""
    with path.open("w") as file:
        for thing in things:
            for ring in thing.rings:
                shares = (np.reshape(ring, (-1, 2)) / [width, height]).clip(0, 1).ravel()
                print(list(COLOURS).index(thing.category), *(f"{share:.4f}" for share in shares), file=file)


def write_labelme(path: Path, picture: str, width: int, height: int, things: list[Thing]) -> None:
    shapes = [
        {
            "label": thing.category,
            "points": np.reshape(ring, (-1, 2)).tolist(),
            "group_id": group,
            "shape_type": "polygon",
        }
        for group, thing in enumerate(things)
        for ring in thing.rings
    ]
    document = {"shapes": shapes, "imagePath": f"../pictures/{picture}", "imageHeight": height, "imageWidth": width}
    path.write_text(json.dumps(document, separators=(",", ":")) + "\n")


def write_pictures(folder: Path, random: np.random.Generator) -> None:
    for name in ("pictures", "yolo/labels", "labelme"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    (folder / "yolo/data.yaml").write_text(f"names: [{', '.join(COLOURS)}]\n")
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for image_id, (name, width, height) in enumerate(PICTURES, 1):
        things = things_in(width, height, random)
        draw(width, height, things, random).save(folder / "pictures" / name, quality=90, subsampling=2 * (image_id % 2))
        write_yolo(folder / f"yolo/labels/{Path(name).stem}.txt", width, height, things)
        write_labelme(folder / f"labelme/{Path(name).stem}.json", name, width, height, things)
        images.append({"id": image_id, "file_name": name, "width": width, "height": height})
        found = [
            annotation(t.category, t.rings, coco_mask.merge(coco_mask.frPyObjects(t.rings, height, width)))
            for t in things
        ]
        for entry in [*found, flower_annotation(width, height, compressed=image_id != 1)]:
            annotations.append({"id": 101 + len(annotations), "image_id": image_id, **entry})
    categories = [{"id": number, "name": name} for name, number in CATEGORIES.items()]
    document = {"images": images, "categories": categories, "annotations": annotations}
    (folder / "annotations.json").write_text(json.dumps(document, separators=(",", ":")) + "\n")


def street_boxes(random: np.random.Generator) -> list[tuple[Floats, Floats]]:
    """Opposite corners of the ground, the houses on both sides, and parked cars."""
    boxes = [(np.array([-200, -200, -3.0]), np.array([200, 200, -1.73]))]
    half_house, half_car = np.array([5, 4, 3]), np.array([2.1, 0.9, 0.73])
    for side in (-1, 1):
        for along in range(-10, 80, 14):
            centre = np.array([along, side * random.uniform(15, 24), 1.0])
            boxes.append((centre - half_house, centre + half_house))
        for along in range(7, 55, 11):
            centre = np.array([along + random.uniform(-2, 2), side * random.uniform(3, 6), -1.0])
            boxes.append((centre - half_car, centre + half_car))
    return boxes


def write_scan(folder: Path, random: np.random.Generator) -> None:
    pitch, yaw = np.meshgrid(
        np.radians(np.linspace(2, -22, 40)), np.radians(np.linspace(-100, 100, 900)), indexing="ij"
    )
    rays = np.stack([np.cos(pitch) * np.cos(yaw), np.cos(pitch) * np.sin(yaw), np.sin(pitch)], -1).reshape(-1, 3)
    distance = np.full(len(rays), np.inf)
    intensity = np.zeros(len(rays))
    for low, high in street_boxes(random):
        entering = np.minimum(low / rays, high / rays).max(1)
        hit = (entering > 0) & (entering < np.maximum(low / rays, high / rays).min(1)) & (entering < distance)
        distance[hit], intensity[hit] = entering[hit], random.uniform(0.1, 0.9)
    seen = distance < 90
    noise = random.normal(0, 0.015, (2, seen.sum()))
    points = np.column_stack([rays[seen] * (distance[seen] + noise[0])[:, None], intensity[seen] + noise[1]])
    header = (
        "# .PCD v0.7\nVERSION 0.7\nFIELDS x y z intensity\nSIZE 4 4 4 4\nTYPE F F F F\nCOUNT 1 1 1 1\n"
        f"WIDTH {len(points)}\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS {len(points)}\nDATA binary\n"
    )
    (folder / "scan.pcd").write_bytes(header.encode() + points.astype("<f4").tobytes())


if __name__ == "__main__":
    write_pictures(Path(sys.argv[1]), np.random.default_rng(1))
    write_scan(Path(sys.argv[1]), np.random.default_rng(2))
