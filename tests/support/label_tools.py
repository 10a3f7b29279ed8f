"""Label files of each format, and what each format's own tool draws for them, with the libraries that it uses."""

import base64
import io
import json
import math
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw

CITYSCAPES_IDS = {"unlabeled": 0, "road": 7, "building": 11, "polegroup": 18, "sky": 23, "person": 24, "car": 26}


def as_base64(picture, kind="PNG"):
    file = io.BytesIO()
    picture.save(file, kind)
    return base64.b64encode(file.getvalue()).decode()


def shape(label, points, kind="polygon", group=None, **more):
    return {"label": label, "points": points, "group_id": group, "shape_type": kind, "flags": {}, **more}


def write_labelme(path, shapes, size=(40, 30), **more):
    document = {"version": "5.5.0", "shapes": shapes, "imagePath": f"{Path(path).stem}.jpg", "imageData": None}
    document |= {"imageHeight": size[1], "imageWidth": size[0]} if size else {}
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(json.dumps(document | more, indent=2))
    return path


def write_yolo(path, rows):
    """A row is a class and its coordinates."""
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text("".join(" ".join(map(str, row)) + "\n" for row in rows))


def write_picture(path, size, orientation=1):
    exif = Image.Exif()
    exif[274] = orientation
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.new("RGB", size).save(path, exif=exif)


def labelme_bitmap(entry, size):
    """A patch lies at its first corner, and whole corners crop it."""
    patch = np.array(Image.open(io.BytesIO(base64.b64decode(entry["mask"])))) != 0
    corners = np.array(entry["points"])
    (left, top), (right, bottom) = corners.round().astype(int)
    if (corners % 1 == 0).all():
        patch = patch[: bottom - top + 1, : right - left + 1]
    canvas = Image.new("L", size)
    canvas.paste(Image.fromarray(patch.astype(np.uint8)), (int(left), int(top)))
    return np.array(canvas, bool)


def labelme_pixels(entry, size):
    kind, points = entry.get("shape_type"), [tuple(point) for point in entry["points"]]
    if kind == "mask":
        return labelme_bitmap(entry, size)
    canvas = Image.fromarray(np.zeros(size[::-1], np.uint8))
    draw = ImageDraw.Draw(canvas)
    (x, y), (last_x, last_y) = points[0], points[-1]
    if kind in ("circle", "point"):
        radius = 5 if kind == "point" else math.sqrt((x - last_x) ** 2 + (y - last_y) ** 2)
        draw.ellipse([x - radius, y - radius, x + radius, y + radius], outline=1, fill=1)
    elif kind == "rectangle":
        draw.rectangle([min(x, last_x), min(y, last_y), max(x, last_x), max(y, last_y)], outline=1, fill=1)
    elif kind in ("line", "linestrip"):
        draw.line(points, fill=1, width=10, joint="curve" if kind == "linestrip" else None)
    else:
        draw.polygon(points, outline=1, fill=1)
    return np.array(canvas, bool)


def labelme_masks(shapes, size, names):
    """The classes and the instances. `names` begin with __ignore__, which is -1, and _background_."""
    classes, instances = np.zeros((2, *size[::-1]), np.int32)
    numbers = {}
    for place, entry in enumerate(shapes):
        key = place if entry.get("group_id") is None else (entry["label"], entry["group_id"])
        pixels = labelme_pixels(entry, size)
        classes[pixels] = names.index(entry["label"]) - 1
        instances[pixels] = numbers.setdefault(key, len(numbers) + 1)
    return classes, instances


def cityscapes_mask(document):
    canvas = Image.new("L", (document["imgWidth"], document["imgHeight"]))
    draw = ImageDraw.Draw(canvas)
    for entry in document["objects"]:
        label = entry["label"] if entry["label"] in CITYSCAPES_IDS else entry["label"].removesuffix("group")
        if not entry.get("deleted") and label != "license plate":
            draw.polygon([tuple(point) for point in entry["polygon"]], fill=CITYSCAPES_IDS[label])
    return canvas


def yolo_objects(text, size):
    """Each polygon's class value and pixels."""
    import cv2

    objects = []
    for row in map(str.split, text.splitlines()):
        if len(row) > 5:
            ring = np.array(row[1:], np.float32).reshape(-1, 2) * np.float32(size)
            objects.append((int(row[0]) + 1, cv2.fillPoly(np.zeros(size[::-1], np.uint8), [ring.astype(np.int32)], 1)))
    return objects


def yolo_mask(text, size):
    """The smaller object is on top."""
    mask = np.zeros(size[::-1], np.uint8)
    for value, pixels in sorted(yolo_objects(text, size), key=lambda entry: -int(entry[1].sum())):
        mask[pixels.view(bool)] = value
    return mask


def panoptic_mask(annotation, folder, values):
    colours = np.array(Image.open(Path(folder, annotation["file_name"])), np.uint32)
    ids = colours[..., 0] + 256 * colours[..., 1] + 65536 * colours[..., 2]
    mask = np.zeros(ids.shape, np.uint8)
    for segment in annotation["segments_info"]:
        mask[ids == segment["id"]] = values[segment["category_id"]]
    return mask


def box_and_area(pixels):
    rows, columns = np.nonzero(pixels)
    box = [int(columns.min()), int(rows.min()), int(columns.max()) + 1, int(rows.max()) + 1] if rows.size else [0] * 4
    return box, rows.size
