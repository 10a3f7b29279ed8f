"""Against Pillow's ImageDraw and cv2.fillPoly. TENSORPREP_DEVICE=cuda checks the GPU's drawing."""

import json
import math
import os
from pathlib import Path

import cv2
import numpy as np
import PIL
import pytest
from PIL import Image, ImageDraw

from support import tool

DEVICE = ["--device", os.environ.get("TENSORPREP_DEVICE", "cpu")]
LIBRARIES = {"pillow": f"Pillow {PIL.__version__}", "opencv": f"OpenCV {cv2.__version__}"}


def drawn(rings, size, fill):
    """The library's mask, in which the rings have the values 1, 2, 3 and so on."""
    if fill == "opencv":
        mask = np.zeros(size[::-1], np.uint8)
        for value, ring in enumerate(rings, 1):
            cv2.fillPoly(mask, [ring.astype(np.int32)], value)
        return mask
    mask = Image.new("L", size)
    for value, ring in enumerate(rings, 1):
        ImageDraw.Draw(mask).polygon(ring.ravel().tolist(), outline=value, fill=value)
    return np.asarray(mask)


def draw_pages(pages, fill, output):
    """Has the program draw each page, which is a size and some rings, with the values that `drawn` gives."""
    images = [
        {"id": n, "file_name": f"{n}.jpg", "width": size[0], "height": size[1]} for n, (size, _) in enumerate(pages)
    ]
    entries = [(n, value, ring) for n, (_, rings) in enumerate(pages) for value, ring in enumerate(rings, 1)]
    annotations = [
        {"id": number, "image_id": n, "category_id": value, "segmentation": [ring.ravel().tolist()]}
        for number, (n, value, ring) in enumerate(entries, 1)
    ]
    categories = [{"id": value, "name": str(value)} for value in range(1, 255)]
    Path("rings.json").write_text(json.dumps({"images": images, "categories": categories, "annotations": annotations}))
    tool.run("masks", "rings.json", output, "--fill", fill, "-q", *DEVICE)


def real_images(data):
    """The size and the rings of each image that has any."""
    for path in sorted((data / "coco").glob("*.json")):
        document = json.loads(path.read_text())
        for image in document.get("images", []) if isinstance(document, dict) else []:
            outlines = [entry["segmentation"] for entry in document["annotations"] if entry["image_id"] == image["id"]]
            rings = [ring for outline in outlines if isinstance(outline, list) for ring in outline]
            yield (image["width"], image["height"]), [np.reshape(ring, (-1, 2)) for ring in rings]
    for path in sorted((data / "coco/yolo_seg").glob("*-*.txt")):
        rows = [np.array(line.split()[1:], np.float32) for line in path.read_text().splitlines()]
        yield (640, 480), [row.reshape(-1, 2) * np.float32([640, 480]) for row in rows]
    for path in sorted((data / "labels/labelme").glob("*.json")):
        file = json.loads(path.read_text())
        yield (file["imageWidth"], file["imageHeight"]), [np.array(shape["points"]) for shape in file["shapes"]]


def spread_over_pages(rings):
    """Groups rings whose boxes lie apart, so that few masks show every pixel of every ring."""
    pages = []
    for ring in rings:
        low, high = ring.min(0) - 2, ring.max(0) + 2
        for page, lows, highs in pages:
            if len(page) < 254 and ((low > highs) | (high < lows)).any(1).all():
                break
        else:
            page, lows, highs = [], [], []
            pages.append((page, lows, highs))
        page.append(ring)
        lows.append(low)
        highs.append(high)
    return [page for page, _, _ in pages]


@pytest.mark.parametrize("fill", LIBRARIES)
def test_every_real_ring(fill, data, conforms):
    pages = [
        (size, page)
        for size, rings in real_images(data)
        for page in spread_over_pages(ring for ring in rings if len(ring) > 2)
    ]
    draw_pages(pages, fill, "out/")
    pairs = ((tool.png(f"out/{n}.png"), drawn(rings, size, fill)) for n, (size, rings) in enumerate(pages))
    conforms(f"{sum(len(rings) for _, rings in pages)} real rings, fill {fill}", LIBRARIES[fill], pairs)


def random_points(random, count, size):
    """Points in and around an image. Coarse ones tie, repeat and line up."""
    reach, grain = (0.1, 0.4, 1, 12)[random.integers(4)], (4, 1, 0.5, 2**-20)[random.integers(4)]
    points = (random.random(2) + random.uniform(-reach, reach, (count, 2))) * size
    return np.round(points / grain) * grain + 0.0


@pytest.fixture(scope="module")
def random_pages():
    random, size, pages = np.random.default_rng(21), (70, 35), []
    for number in range(50000):
        ring = random_points(random, random.integers(3, 12), size)
        if number % 5 == 0:
            ring = ring[random.integers(len(ring), size=len(ring))]
        if number % 10 == 1:
            # OpenCV walks every row from the top vertex down, so no vertex lies very far above the image.
            ring[0] = np.maximum(random.uniform(-1, 1, 2) * 10 ** random.uniform(2, 8), [-1e8, -1e4])
        pages.append((size, [ring]))
    return pages


@pytest.mark.parametrize("fill", LIBRARIES)
def test_random_rings(fill, random_pages, conforms):
    draw_pages(random_pages, fill, "out.npy")
    wanted = (drawn(rings, size, fill) for size, rings in random_pages)
    conforms(f"random rings, fill {fill}", LIBRARIES[fill], zip(np.load("out.npy"), wanted, strict=True))


def disc(draw, centre, radius):
    draw.ellipse([(centre[0] - radius, centre[1] - radius), (centre[0] + radius, centre[1] + radius)], 1, 1)


def circle(draw, points):
    (x, y), (rim_x, rim_y) = points
    disc(draw, (x, y), math.sqrt((x - rim_x) ** 2 + (y - rim_y) ** 2))


# For each type, how many points it may have, and what labelme asks of Pillow.
LABELME_SHAPES = {
    "polygon": (range(3, 9), lambda draw, points: draw.polygon(points, 1, 1)),
    "oriented_rectangle": ([4], lambda draw, points: draw.polygon(points, 1, 1)),
    "rectangle": ([2], lambda draw, points: draw.rectangle(np.sort(points, 0).ravel().tolist(), 1, 1)),
    "circle": ([2], circle),
    "point": ([1], lambda draw, points: disc(draw, points[0], 5)),
    "line": ([2], lambda draw, points: draw.line(points, 1, 10)),
    "linestrip": (range(2, 7), lambda draw, points: draw.line(points, 1, 10, "curve")),
}


@pytest.mark.parametrize("shape_type", LABELME_SHAPES)
def test_random_labelme_shapes(shape_type, conforms):
    random, size, wanted = np.random.default_rng(22), (70, 50), []
    counts, draw_shape = LABELME_SHAPES[shape_type]
    Path("labels").mkdir()
    for number in range(1000):
        points = [tuple(point) for point in random_points(random, random.choice(counts), size).tolist()]
        shapes = [{"label": "thing", "shape_type": shape_type, "points": points}]
        file = {"shapes": shapes, "imagePath": f"{number:04}.jpg", "imageWidth": size[0], "imageHeight": size[1]}
        Path(f"labels/{number:04}.json").write_text(json.dumps(file))
        mask = Image.new("L", size)
        draw_shape(ImageDraw.Draw(mask), points)
        wanted.append(np.asarray(mask))
    tool.run("masks", "labels", "out.npy", "-q", *DEVICE)
    conforms(f"random labelme shapes: {shape_type}", LIBRARIES["pillow"], zip(np.load("out.npy"), wanted, strict=True))
