"""What release 1.0 stored in tests/cli/stored_by_1_0, and how it was made.

Run as a module, with TENSORPREP naming a build of commit 949427e, this writes the files again. They are never to be
written by a later build, since their purpose is to show that later builds agree with that one.
"""

import os
import shutil
import signal
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from support import references, system_faults, tool

STORED = tool.ROOT / "tests/cli/stored_by_1_0"
LETTERBOX_PRESETS = ["ultralytics", "ultralytics-val", "yolox", "mmdet", "detr", "affine"]
NORMALIZE_PRESETS = ["imagenet", "torchvision", "timm", "clip", "dinov2", "vit", "rf-detr", "mmdeploy"]
FEATURES = ["raw", "mean", "pillar", "pillar-legacy", "dynamic"]
MODES = ["semantic", "binary", "instance", "objects", "targets"]

# Each command's results go into a folder named by its flags, and presets.sha256 holds their digests.
DIGESTED = [
    *(("letterbox", "pictures", "--preset", preset) for preset in LETTERBOX_PRESETS),
    *(("normalize", "pictures", "--preset", preset) for preset in NORMALIZE_PRESETS),
    *(("voxelize", "scan.pcd", "--preset", grid, "--features", kind) for grid in references.GRIDS for kind in FEATURES),
    *(("masks", "annotations.json", "--preset", preset) for preset in LETTERBOX_PRESETS),
    *(("masks", "annotations.json", "--mode", mode) for mode in MODES),
]

# Each job's input, and the flags that its settings.toml was printed from. Every job has six inputs.
JOBS = {
    "letterbox": ("inputs/pictures", "--preset yolox --size 4x3 --dtype f16"),
    "normalize": ("inputs/pictures", "--preset clip --size 3 --layout nhwc"),
    "voxelize": ("inputs/clouds", "--preset kitti-second --features mean"),
    "masks": ("inputs/annotations.json", "--mode instance --letterbox 16 --overlap last"),
}


def run_digested_commands():
    for job, source, *flags in DIGESTED:
        tool.run(job, tool.SAMPLES / source, f"presets/{job}/{'_'.join(flags[1::2])}/", *flags)


def set_input_times():
    """Git does not keep the times of files, which --resume compares."""
    for path in Path("inputs").rglob("*"):
        os.utime(path, (1_700_000_000, 1_700_000_000))


def arguments(job, folder):
    return job, JOBS[job][0], f"{job}/{folder}/", "--config", f"{job}/settings.toml"


def write_inputs():
    random = np.random.default_rng(1)
    for folder in ("pictures", "clouds"):
        Path("inputs", folder, "deep").mkdir(parents=True)
    names = ["a", "b", "c", "deep/d", "deep/e", "f"]
    for number, name in enumerate(names):
        Image.fromarray(random.integers(0, 256, (4, 3 + number, 3), np.uint8)).save(f"inputs/pictures/{name}.png")
        np.float32(random.random((5, 4)) * [60, 30, 1, 1]).tofile(f"inputs/clouds/{name}.bin")
    shapes = [{"image_id": 1 + n % 6, "segmentation": [[n, 1, 20, 2 + n, 3, 19]]} for n in range(9)]
    tool.write_coco("inputs/annotations.json", shapes, names=[f"{name}.jpg" for name in names])


def freeze():
    run_digested_commands()
    (STORED / "presets.sha256").write_bytes(tool.run("digest", "presets").stdout)
    write_inputs()
    set_input_times()
    for job, (_, flags) in JOBS.items():
        Path(job).mkdir()
        Path(job, "settings.toml").write_bytes(tool.run(job, "--print-config", *flags.split()).stdout)
        tool.run(*arguments(job, "finished"))
        # The kill leaves results on record, a result that is not on record yet, and a temporary file.
        rename = 4 if job == "masks" else 3
        tool.run(
            *arguments(job, "killed"), "-j", 1, status=-signal.SIGKILL, **system_faults.signal_at("rename", rename)
        )
        for shard in ("0/2", "1/2"):
            tool.run(*arguments(job, "sharded"), "--shard", shard)
    for folder in ("inputs", *JOBS):
        shutil.rmtree(STORED / folder, ignore_errors=True)
        shutil.copytree(folder, STORED / folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as work:
        os.chdir(work)
        freeze()
