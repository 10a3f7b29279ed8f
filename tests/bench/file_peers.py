"""Each job as a good engineer would script it, from files to files. A peer imports only what it uses.

Usage: file_peers.py PEER INPUT OUTPUT PROCESSES
"""

import json
import os
import sys
from pathlib import Path

# Each process has one core, so NumPy's matrix products must not start threads of their own.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np


def on_all_cores(work, items, processes):
    """Workers are forked, so they inherit `work` and all that it holds."""
    if processes == 1:
        return [work(item) for item in items]
    import multiprocessing

    globals()["forked_work"] = work
    with multiprocessing.get_context("fork").Pool(processes) as pool:
        return list(pool.imap_unordered(call_forked_work, items, 16))


def call_forked_work(item):
    globals()["forked_work"](item)


def files_in(source):
    return sorted(source.iterdir()) if source.is_dir() else [source]


def opencv(source, target, processes):
    import cv2

    cv2.setNumThreads(1)

    def work(path):
        picture = cv2.imread(str(path))
        width, height = (round(side * (640 / max(picture.shape))) for side in picture.shape[1::-1])
        if (height, width) != picture.shape[:2]:
            picture = cv2.resize(picture, (width, height))
        top, left = (640 - height) // 2, (640 - width) // 2
        picture = cv2.copyMakeBorder(
            picture, top, 640 - height - top, left, 640 - width - left, cv2.BORDER_CONSTANT, value=[114] * 3
        )
        np.save(target / path.stem, np.divide(picture.transpose(2, 0, 1)[None, ::-1], np.float32(255), out=tensor))

    tensor = np.empty((1, 3, 640, 640), np.float32)
    on_all_cores(work, files_in(source), processes)


def pillow(source, target, processes):
    from PIL import Image

    mean, std = np.float32([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]

    def work(path):
        picture = Image.open(path).convert("RGB")
        picture = picture.resize([int(256 * side / min(picture.size)) for side in picture.size], Image.BILINEAR)
        left, top = (round((side - 224) / 2) for side in picture.size)
        planes = np.asarray(picture.crop((left, top, left + 224, top + 224))).transpose(2, 0, 1).astype(np.float32, "C")
        planes /= 255
        planes -= mean
        planes /= std
        np.save(target / path.stem, planes[None].astype(np.float16))

    on_all_cores(work, files_in(source), processes)


def qwen2_vl(source, target, processes):
    import torch
    from PIL import Image
    from transformers import Qwen2VLImageProcessor

    torch.set_num_threads(1)
    processor = Qwen2VLImageProcessor(size={"shortest_edge": 3136, "longest_edge": 12845056})

    def work(path):
        arrays = processor(Image.open(path).convert("RGB"), return_tensors="pt")
        np.save(target / path.stem, arrays["pixel_values"].numpy())
        np.save(target / f"{path.stem}.image_grid_thw.npy", arrays["image_grid_thw"].numpy())

    on_all_cores(work, files_in(source), processes)


def voxel_saver(preset, values, target):
    """It writes plain .npy files, which spares it the checksums of an .npz."""
    from cumm import tensorview

    from support import references

    generator = references.spconv_generator(references.GRIDS[preset], values)

    def save(stem, points):
        for name, array in zip(
            ["", ".coords", ".num_points"], generator.point_to_voxel(tensorview.from_numpy(points)), strict=True
        ):
            np.save(target / f"{stem}{name}.npy", array.numpy_view())

    return save


def spconv(source, target, processes):
    save = voxel_saver("kitti-pillars", 4, target)
    on_all_cores(
        lambda path: save(path.stem, np.fromfile(path, np.float32).reshape(-1, 4)), files_in(source), processes
    )


def kitti(source, target, processes):
    from support import lidar

    save = voxel_saver("kitti-pillars", 4, target)

    def work(path):
        points = np.fromfile(path, np.float32).reshape(-1, 4)
        save(path.stem, points[lidar.openpcdet_view(points, f"calib/{path.stem}.txt", (1224, 370))])

    on_all_cores(work, files_in(source), processes)


def nuscenes(source, target, processes):
    save = voxel_saver("nuscenes-centerpoint", 5, target)

    def points_of(sweep):
        points = np.fromfile(sweep["path"], np.float32).reshape(-1, 5)
        if "transform" in sweep:
            points = points[~((np.abs(points[:, 0]) < 1) & (np.abs(points[:, 1]) < 1))]
            matrix = np.reshape(sweep["transform"], (4, 4))
            points[:, :3] = (matrix[:3] @ np.vstack([points[:, :3].T, np.ones(len(points))])).T
        points[:, 4] = sweep["time_lag"]
        return points

    def work(cloud):
        save(cloud["name"], np.concatenate([points_of(sweep) for sweep in cloud["sweeps"]]))

    on_all_cores(work, list(map(json.loads, source.read_text().splitlines())), processes)


def pycocotools(source, target, processes):
    """Areas come from the RLEs, masks are painted in their own column-major order, and OpenCV writes the files."""
    import cv2

    from support import references

    cv2.setNumThreads(1)
    document = json.loads(source.read_bytes())
    values = {id_: value for value, id_ in enumerate(sorted(entry["id"] for entry in document["categories"]), 1)}
    images = references.objects_by_image(document)

    def work(index):
        image, annotations = images[index]
        rles = [references.rle_of(entry["segmentation"], image["width"], image["height"]) for entry in annotations]
        canvas = np.zeros((image["width"], image["height"]), np.uint8)
        for layer in np.argsort(-references.coco_mask.area(rles).astype(int), kind="stable") if rles else []:
            np.copyto(
                canvas,
                values[annotations[layer]["category_id"]],
                where=references.coco_mask.decode(rles[layer]).T.view(bool),
            )
        cv2.imwrite(f"{target}/{Path(image['file_name']).stem}.png", cv2.transpose(canvas))

    on_all_cores(work, range(len(images)), processes)


if __name__ == "__main__":
    os.makedirs(sys.argv[3])
    globals()[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]), int(sys.argv[4]))
