"""What users' Python does, written with the real libraries. Every expected value comes from here."""

import math

import cv2
import numpy as np
from PIL import Image
from pycocotools import mask as coco_mask

IMAGENET = np.float32([0.485, 0.456, 0.406]), np.float32([0.229, 0.224, 0.225])
LEVELS = np.float32([123.675, 116.28, 103.53]), np.float32([58.395, 57.12, 57.375])
GRIDS = {
    "kitti-pillars": ([0, -39.68, -3, 69.12, 39.68, 1], [0.16, 0.16, 4], 32, 40000),
    "kitti-second": ([0, -40, -3, 70.4, 40, 1], [0.05, 0.05, 0.1], 5, 40000),
    "nuscenes-pillars": ([-51.2, -51.2, -5, 51.2, 51.2, 3], [0.2, 0.2, 8], 20, 30000),
    "nuscenes-centerpoint": ([-54, -54, -5, 54, 54, 3], [0.075, 0.075, 0.2], 10, 160000),
    "waymo-pillars": ([-74.88, -74.88, -2, 74.88, 74.88, 4], [0.32, 0.32, 6], 20, 150000),
    "waymo-voxels": ([-75.2, -75.2, -2, 75.2, 75.2, 4], [0.1, 0.1, 0.15], 5, 150000),
}


def batch_of_one(pixels):
    return np.ascontiguousarray(pixels.transpose(2, 0, 1)[None])


def opencv_cubic(pixels, size):
    """Intel's IPP, which the wheels use by default, has other values."""
    used = cv2.ipp.useIPP()
    cv2.ipp.setUseIPP(False)
    resized = cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC)
    cv2.ipp.setUseIPP(used)
    return resized


def padded(bgr, canvas, resized):
    if resized != bgr.shape[1::-1]:
        bgr = cv2.resize(bgr, resized, interpolation=cv2.INTER_LINEAR)
    across, down = canvas[0] - resized[0], canvas[1] - resized[1]
    sides = down // 2, down - down // 2, across // 2, across - across // 2
    bgr = cv2.copyMakeBorder(bgr, *sides, cv2.BORDER_CONSTANT, value=(114, 114, 114))
    tensor = batch_of_one(bgr[..., ::-1]).astype(np.float32)
    tensor /= 255
    return tensor


def ultralytics(bgr, canvas=(640, 640)):
    height, width = bgr.shape[:2]
    ratio = min(canvas[0] / width, canvas[1] / height)
    return padded(bgr, canvas, (round(width * ratio), round(height * ratio)))


def ultralytics_val(bgr, side=640):
    ratio = side / max(bgr.shape[:2])
    return padded(bgr, (side, side), tuple(min(math.ceil(length * ratio), side) for length in bgr.shape[1::-1]))


def yolox(bgr, side=640):
    ratio = min(side / bgr.shape[0], side / bgr.shape[1])
    resized = cv2.resize(bgr, (int(bgr.shape[1] * ratio), int(bgr.shape[0] * ratio)), interpolation=cv2.INTER_LINEAR)
    canvas = np.full((side, side, 3), 114, np.uint8)
    canvas[: resized.shape[0], : resized.shape[1]] = resized
    return batch_of_one(canvas).astype(np.float32)


def mmdeploy(bgr):
    return ((bgr[..., ::-1].astype(np.float32) - LEVELS[0]) * (1 / LEVELS[1]))[None]


def imagenet(picture):
    planes = batch_of_one(np.asarray(picture)).astype(np.float32)
    planes /= 255
    planes -= IMAGENET[0][:, None, None]
    planes /= IMAGENET[1][:, None, None]
    return planes


def rf_detr(picture):
    return imagenet(picture.resize((576, 576), Image.BILINEAR))


def torchvision(picture):
    short = min(picture.size)
    picture = picture.resize(tuple(int(256 * side / short) for side in picture.size), Image.BILINEAR)
    left, top = (round((side - 224) / 2) for side in picture.size)
    return imagenet(picture.crop((left, top, left + 224, top + 224)))


def opencv_load(path):
    return cv2.imread(str(path))


def pillow_load(path):
    """But for 16-bit grey, which Pillow would clip to white: a listed difference."""
    picture = Image.open(path)
    if picture.mode.startswith("I"):
        picture = Image.fromarray((np.array(picture) >> 8).astype(np.uint8))
    return picture.convert("RGB")


def spconv_generator(grid, values):
    from spconv.utils import Point2VoxelCPU3d

    bounds, size, most_points, most_voxels = grid
    return Point2VoxelCPU3d(size, bounds, values, most_voxels, most_points)


def spconv(points, grid):
    from cumm import tensorview

    finite = np.ascontiguousarray(points[np.isfinite(points[:, :3]).all(1)], np.float32)
    generator = spconv_generator(grid, points.shape[1])
    arrays = generator.point_to_voxel(tensorview.from_numpy(finite))
    return dict(zip(["voxels", "coords", "num_points"], (array.numpy() for array in arrays), strict=True))


def spconv_point_index(points, grid):
    """What `PointToVoxel.generate_voxel_with_id` runs on the CPU. That class itself needs PyTorch."""
    from cumm import tensorview
    from spconv.core_cc.csrc.sparse.all import SpconvOps

    bounds, size, max_points, max_voxels = grid
    size, cells, strides, bounds = SpconvOps.calc_point2voxel_meta_data(size, bounds)
    voxels = np.zeros((max_voxels, max_points, points.shape[1]), np.float32)
    tables = np.zeros((max_voxels, 3), np.int32), np.zeros(max_voxels, np.int32), np.full(cells, -1, np.int32)
    index = np.zeros(len(points), np.int64)
    arrays = map(tensorview.from_numpy, [points, voxels, *tables, index])
    SpconvOps.point2voxel_cpu(*arrays, size, cells, strides, bounds, False, True)
    return index


def voxel_means(arrays):
    total = np.zeros_like(arrays["voxels"][:, 0])
    for slot in arrays["voxels"].transpose(1, 0, 2):
        total += slot
    return total / arrays["num_points"][:, None].astype(np.float32)


def pillar_features(arrays, grid, means, centres):
    voxels = arrays["voxels"]
    features = np.concatenate([voxels, voxels[..., :3] - means[:, None, :3], voxels[..., :3] - centres[:, None]], -1)
    return np.where((np.arange(grid[2]) < arrays["num_points"][:, None])[..., None], features, np.float32(0))


def pillars(arrays, grid):
    size, low = np.float32(grid[1]), np.float32(grid[0][:3])
    centres = size / 2 + arrays["coords"][:, ::-1].astype(np.float32) * size + low
    return pillar_features(arrays, grid, voxel_means(arrays), centres)


def openpcdet_pillars(arrays, grid):
    """The same features in OpenPCDet's order of operations."""
    means = arrays["voxels"].sum(1) / arrays["num_points"][:, None].astype(np.float32)
    offsets = np.float32(np.array(grid[1]) / 2 + grid[0][:3])
    centres = arrays["coords"][:, ::-1].astype(np.float32) * np.float32(grid[1]) + offsets
    return pillar_features(arrays, grid, means, centres)


def rle_of(segmentation, width, height):
    if isinstance(segmentation, list):
        return coco_mask.merge(coco_mask.frPyObjects([ring for ring in segmentation if len(ring) >= 6], height, width))
    return (
        coco_mask.frPyObjects(segmentation, height, width) if isinstance(segmentation["counts"], list) else segmentation
    )


def object_mask(segmentation, width, height):
    return coco_mask.decode(rle_of(segmentation, width, height))


def composed(masks, values, shape, dtype=np.uint8, smallest_on_top=True):
    canvas = np.zeros(shape, dtype)
    for index in sorted(range(len(masks)), key=lambda index: -int(masks[index].sum()) if smallest_on_top else 0):
        canvas[masks[index] != 0] = values[index]
    return canvas


def objects_by_image(document):
    """Each image with its annotations, in file order."""
    found = {image["id"]: (image, []) for image in document["images"]}
    for annotation in document["annotations"]:
        found[annotation["image_id"]][1].append(annotation)
    return list(found.values())


def semantic_masks(document):
    values = {id_: value for value, id_ in enumerate(sorted(category["id"] for category in document["categories"]), 1)}
    for image, annotations in objects_by_image(document):
        masks = [object_mask(entry["segmentation"], image["width"], image["height"]) for entry in annotations]
        classes = [values[entry["category_id"]] for entry in annotations]
        yield composed(masks, classes, (image["height"], image["width"]), np.uint16 if len(values) > 254 else np.uint8)


def own_box(annotation):
    x, y, width, height = annotation["bbox"]
    return np.float32([x, y, x + width, y + height])


def target(segmentation, box, size, image, rule="maskrcnn"):
    sides = box[2:] - box[:2]
    sides = np.maximum(sides, np.float32(1)) if rule == "maskrcnn" else np.maximum(np.float64(sides), 0.1)
    if isinstance(segmentation, dict):
        x, y = (
            np.floor(np.float64(box[axis]) + (np.arange(size) + 0.5) * np.float64(sides[axis]) / size)
            for axis in (0, 1)
        )
        framed = np.pad(object_mask(segmentation, image["width"], image["height"]), 1)
        return np.float32(
            framed[np.ix_(y.clip(-1, image["height"]).astype(int) + 1, x.clip(-1, image["width"]).astype(int) + 1)]
        )
    rings = [(np.array(ring, sides.dtype).reshape(-1, 2) - box[:2]) * (size / sides) for ring in segmentation]
    return np.float32(object_mask([ring.ravel().tolist() for ring in rings], size, size))


def targets(document, size, rule="maskrcnn"):
    images = {image["id"]: image for image in document["images"]}
    return np.stack(
        [target(e["segmentation"], own_box(e), size, images[e["image_id"]], rule) for e in document["annotations"]]
    )
