"""Times `masks` on one core beside a script of each label format's own tool, from files to PNG files.

Each script imports only what it uses, and draws as its tool does; tests/support/label_tools.py has the rules.
With arguments, this file is that script: label_formats.py FORMAT.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image

from bench.report import heading, row, share_text
from support import label_tools, tool

COUNT = round(1000 / float(os.environ.get("TENSORPREP_FEWER_CASES", 1)))
ROUNDS = int(os.environ.get("TENSORPREP_ROUNDS", 3))
VOC_TO_FIVE = {str(value): value % 5 for value in range(21)}


def each_file(folder):
    return sorted(Path(folder).iterdir())


def script_for_yolo():
    import cv2

    cv2.setNumThreads(1)
    for path in each_file("pictures"):
        mask = label_tools.yolo_mask(Path(f"yolo/{path.stem}.txt").read_text(), Image.open(path).size)
        cv2.imwrite(f"out/{path.stem}.png", mask)


def script_for_labelme():
    names = Path("names.txt").read_text().splitlines()
    for path in each_file("labelme"):
        document = json.loads(path.read_bytes())
        size = document["imageWidth"], document["imageHeight"]
        Image.fromarray(label_tools.labelme_masks(document["shapes"], size, names)[0].astype(np.uint8)).save(
            f"out/{path.stem}.png"
        )


def script_for_cityscapes():
    for path in each_file("cityscapes"):
        label_tools.cityscapes_mask(json.loads(path.read_bytes())).save(f"out/{path.stem}.png")


def script_for_panoptic():
    document = json.loads(Path("panoptic.json").read_bytes())
    values = {entry["id"]: entry["id"] for entry in document["categories"]}
    for annotation in document["annotations"]:
        Image.fromarray(label_tools.panoptic_mask(annotation, "panoptic", values)).save(
            f"out/{annotation['file_name']}"
        )


def script_for_png():
    table = np.arange(256, dtype=np.uint8)
    table[:21] = list(VOC_TO_FIVE.values())
    for path in each_file("png"):
        Image.fromarray(table[np.asarray(Image.open(path))]).save(f"out/{path.name}")


def copies(folder, files, count=COUNT):
    os.mkdir(folder)
    for number in range(count):
        shutil.copyfile(files[number % len(files)], f"{folder}/{number:06}{files[0].suffix}")


def coco_rings():
    """The size of each image of the COCO sample, and the class and the first ring of each of its objects."""
    document = json.loads((tool.DATA / "coco/coco_val2014_100.json").read_text())
    for image in document["images"]:
        entries = [
            entry for entry in document["annotations"] if entry["image_id"] == image["id"] and not entry["iscrowd"]
        ]
        rings = [(entry["category_id"], np.reshape(entry["segmentation"][0], (-1, 2))) for entry in entries]
        yield (image["width"], image["height"]), rings


def make_yolo():
    for number, (size, rings) in enumerate(coco_rings()):
        label_tools.write_picture(f"few_pictures/{number:03}.jpg", size)
        label_tools.write_yolo(
            f"few_rows/{number:03}.txt", [[kind, *(ring / size).round(6).ravel()] for kind, ring in rings]
        )
    copies("pictures", each_file("few_pictures"))
    copies("yolo", each_file("few_rows"))
    return COUNT, ["yolo", "--from", "yolo", "--images", "pictures"]


def make_labelme():
    copies("labelme", sorted(tool.DATA.glob("labels/labelme/*.json")))
    shutil.copyfile(tool.DATA / "labels/labelme/labels.txt", "names.txt")
    return COUNT, ["labelme", "--names", "names.txt"]


def make_cityscapes():
    """Cityscapes may not be passed on. So each scene has the rings of ten COCO images, spread over its canvas."""
    rings = [ring for _, of_image in coco_rings() for _, ring in of_image]
    random = np.random.default_rng(0)
    os.mkdir("scenes")
    for number, share in enumerate(np.array_split(np.arange(len(rings)), 10)):
        polygons = [[[0, 0], [2047, 0], [2047, 500], [0, 420]], [[0, 600], [2047, 560], [2047, 1023], [0, 1023]]]
        polygons += [(rings[index] + random.uniform(0, [1400, 540])).astype(int).tolist() for index in share]
        objects = [{"label": random.choice(list(label_tools.CITYSCAPES_IDS)), "polygon": ring} for ring in polygons]
        Path(f"scenes/{number}.json").write_text(
            json.dumps({"imgHeight": 1024, "imgWidth": 2048, "objects": objects}, indent=4)
        )
    copies("cityscapes", each_file("scenes"), COUNT // 4)
    return COUNT // 4, ["cityscapes"]


def make_panoptic():
    sample = tool.DATA / "labels/panoptic/panoptic_examples.json"
    document = json.loads(sample.read_text())
    annotations = document["annotations"]
    copies("panoptic", [sample.with_suffix("") / entry["file_name"] for entry in annotations])
    by_id = {image["id"]: image for image in document["images"]}
    chosen = [annotations[number % len(annotations)] for number in range(COUNT)]
    document["images"] = [
        by_id[entry["image_id"]] | {"id": n, "file_name": f"{n:06}.jpg"} for n, entry in enumerate(chosen)
    ]
    document["annotations"] = [entry | {"image_id": n, "file_name": f"{n:06}.png"} for n, entry in enumerate(chosen)]
    Path("panoptic.json").write_text(json.dumps(document))
    return COUNT, ["panoptic.json", "--classes", "raw"]


def make_png():
    copies("png", each_file(tool.DATA / "labels/voc"))
    Path("five.json").write_text(json.dumps(VOC_TO_FIVE))
    return COUNT, ["png", "--from", "png", "--classes", "five.json"]


def timed(command):
    """The seconds of a whole process, and its first masks."""
    shutil.rmtree("out", ignore_errors=True)
    os.mkdir("out")
    start = time.perf_counter()
    subprocess.run(command, check=True)
    return time.perf_counter() - start, [tool.png(path) for path in sorted(Path("out").glob("*.png"))[:100]]


def main():
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])
    heading("Labels", "Images", "tensorprep, a second", "The tool's script", "Ratio", "Pixels that differ")
    for name in ("yolo", "labelme", "cityscapes", "panoptic", "png"):
        count, arguments = globals()[f"make_{name}"]()
        commands = (
            [tool.PROGRAM, "masks", *arguments, "-o", "out/", "-q", "--device", "cpu"],
            [sys.executable, __file__, name],
        )
        turns = [list(map(timed, commands)) for _ in range(ROUNDS)]
        ours, theirs = (statistics.median(turn[side][0] for turn in turns) for side in (0, 1))
        got, want = turns[0][0][1], turns[0][1][1]
        differing = share_text(
            sum(tool.differing(*pair) for pair in zip(got, want, strict=True)), sum(mask.size for mask in want)
        )
        row(name, f"{count:,}", f"{count / ours:,.0f}", f"{count / theirs:,.0f}", f"{theirs / ours:.1f}x", differing)


if __name__ == "__main__":
    globals()[f"script_for_{sys.argv[1]}"]() if sys.argv[1:] else main()
