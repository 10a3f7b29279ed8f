"""Times tensorprep and its peers on one core, each pair back to back, and prints a table."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from cumm import tensorview
from PIL import Image

from bench import file_peers
from support import references, tool


def median_microseconds(call, before=lambda: None):
    times, end = [], time.perf_counter() + 0.4
    while len(times) < 3 or time.perf_counter() < end:
        before()
        start = time.perf_counter()
        call()
        times.append(1e6 * (time.perf_counter() - start))
    return statistics.median(times)


def timed_by(program, *arguments):
    return float(subprocess.check_output([tool.PROGRAM.with_name(program), *arguments]))


def report(case, time_ours, peer, time_theirs):
    """Takes turns, and keeps each side's best median, so that a busy neighbour decides neither."""
    ours, theirs = np.min([(time_ours(), time_theirs()) for _ in range(3)], 0)
    print(f"{case:<52}{ours:>10.0f} us   {peer:<24}{theirs:>10.0f} us{theirs / ours:>7.1f}x", flush=True)


def our_call(*arguments):
    return partial(timed_by, "tensorprep_cpu_bench", *arguments)


def their_call(function, argument):
    return partial(median_microseconds, partial(function, argument))


def images():
    Image.open(tool.DATA / "images/photos/zidane.jpg").resize((1920, 1080)).save("1080p.ppm")
    photos = [tool.DATA / f"images/photos/{name}.jpg" for name in ("000000000009", "000000000077", "bus", "zidane")]
    recipes = [
        ("ultralytics", references.opencv_load, references.ultralytics, "OpenCV, NumPy"),
        ("torchvision", references.pillow_load, references.torchvision, "Pillow, NumPy"),
    ]
    for preset, load, recipe, peer in recipes:
        for file in [*photos, "1080p.ppm"]:
            case = "{}, {}x{} pixels to tensor".format(preset, *Image.open(file).size)
            report(case, our_call("image", preset, file), peer, their_call(recipe, load(file)))


def clouds():
    kitti = np.fromfile(tool.DATA / "clouds/kitti_000000.bin", np.float32).reshape(-1, 4)
    sweeps = np.fromfile(tool.DATA / "clouds/nuscenes_10sweeps_f16.bin", np.float16).reshape(-1, 5).astype(np.float32)
    for preset, points in [("kitti-pillars", kitti), ("kitti-second", kitti), ("nuscenes-centerpoint", sweeps)]:
        points.tofile("cloud.bin")
        generator = references.spconv_generator(references.GRIDS[preset], points.shape[1])
        theirs = their_call(generator.point_to_voxel, tensorview.from_numpy(points))
        report(f"{preset}, {len(points):,} points to voxels", our_call("voxels", preset, "cloud.bin"), "spconv", theirs)
    if tool.PROGRAM.with_name("tensorprep_pcl_bench").exists():
        header = "FIELDS x y z intensity\nSIZE 4 4 4 4\nTYPE F F F F\nWIDTH {0}\nHEIGHT 1\nPOINTS {0}\nDATA ascii"
        np.savetxt("text.pcd", kitti, "%.8g", header=header.format(len(kitti)), comments="")
        theirs = partial(timed_by, "tensorprep_pcl_bench", "text.pcd")
        report(
            f"reading an ASCII PCD of {len(kitti):,} points",
            our_call("read", "kitti-pillars", "text.pcd"),
            "PCL",
            theirs,
        )


def tuned_mask_script(path, folder):
    os.makedirs(folder)
    file_peers.pycocotools(Path(path), Path(folder), 1)


def masks():
    count = tool.write_repeated_coco("coco.json", 1000)

    def per_image(folder, call):
        return lambda: median_microseconds(call, partial(shutil.rmtree, folder, True)) / count

    ours = per_image("ours", partial(tool.run, "masks", "coco.json", "ours", "-j", "1"))
    report(
        "masks, JSON to PNG files, an image",
        ours,
        "pycocotools, OpenCV",
        per_image("theirs", partial(tuned_mask_script, "coco.json", "theirs")),
    )
    sizes = np.zeros(2)
    for path in sorted(Path("ours").glob("*.png"))[:100]:
        assert tool.differing(tool.png(path), tool.png(f"theirs/{path.name}")) == 0
        Image.fromarray(tool.png(path)).save("pillow.png")
        sizes += path.stat().st_size, os.stat("pillow.png").st_size
    print(f"PNG files take {sizes[0] / 100:.0f} bytes each, {sizes[0] / sizes[1]:.2f} of Pillow's")


if __name__ == "__main__":
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    cv2.setNumThreads(1)
    for part in sys.argv[1:] or ["images", "clouds", "masks"]:
        globals()[part]()
