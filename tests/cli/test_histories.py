"""Random histories of one folder: runs are killed, inputs change in between, and standard streams are closed."""

import os
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest

from support import system_faults, tool

HISTORIES = 3 if tool.IS_SANITIZED else 50  # For each of the four jobs.
NAMES = [f"{'deep/' * (number % 2)}{number:02}" for number in range(24)]
FLAGS = {
    "letterbox": ["--size", "64"],
    "normalize": ["--crop", "48", "--format", "safetensors"],
    "voxelize": ["--format", "npy", "--max-voxels", "20"],  # Each cloud gives a warning, and three files.
    "masks": ["--letterbox", "64"],
}


def write_input(job, name, version):
    """Every version of an input has the same size, and only some have a time of their own. None is a spoilt one."""
    path = Path("in", name).with_suffix({"voxelize": ".bin", "masks": ".json"}.get(job, ".pgm"))
    values = np.random.default_rng([NAMES.index(name), version or 0])
    if version is None:
        path.write_text("spoilt")
    elif job == "voxelize":
        np.float32(values.random((40, 4)) * [60, 30, 1, 1]).tofile(path)
    elif job == "masks":
        shapes = [[values.integers(10, 60, 6).tolist()] for _ in range(1 + version % 3)]
        path.write_text(Path(tool.write_coco(path, shapes, (64, 64), names=[f"{name}.png"])).read_text().ljust(600))
    else:
        path.write_bytes(b"P5 8 6 255 " + values.bytes(48))
    os.utime(path, (1, 1 + (version or 0) // 2))


def stopped_run(arguments, draw):
    """Returns whether the run was cut short."""
    closed = [stream for stream in range(3) if draw.random() < 0.3]
    by_clock = draw.random() < 0.3
    number = draw.choice([signal.SIGKILL] * 3 + [signal.SIGTERM, signal.SIGHUP])
    options = (
        {}
        if by_clock
        else system_faults.signal_at(draw.choice(["rename"] * 3 + ["unlink"]), draw.randint(1, 20), number)
    )

    def prepare():
        signal.signal(signal.SIGHUP, signal.SIG_DFL)
        for stream in closed:
            os.close(stream)

    with subprocess.Popen(
        [tool.PROGRAM, *arguments], stderr=subprocess.DEVNULL, preexec_fn=prepare, **options
    ) as process:
        if by_clock:
            time.sleep(draw.uniform(0.005, 0.02))
            process.send_signal(number)
    assert process.returncode in (0, 1, -number)
    return process.returncode < 0


@pytest.mark.parametrize("job", FLAGS)
def test_every_history_ends_as_a_clean_run_does(job):
    cut_short = 0
    for seed in range(HISTORIES):
        draw = random.Random(f"{job} {seed}")
        for folder in ("in", "out", "clean"):
            shutil.rmtree(folder, ignore_errors=True)
        Path("in/deep").mkdir(parents=True)
        arguments = [job, "in", *FLAGS[job], *(["--mode", draw.choice(["semantic", "objects"])] * (job == "masks"))]
        versions = dict.fromkeys(NAMES[:18], 0)
        for name in versions:
            write_input(job, name, 0)
        if draw.random() < 0.6:
            tool.run(*arguments, "-o", "out")
        for _ in range(draw.randint(1, 4)):
            for name in draw.sample(NAMES, draw.randint(0, 20)):
                versions[name] = draw.choice([0, 0, 1, 2, 3, None])
                write_input(job, name, versions[name])
            more = ["--resume"] * draw.randint(0, 1) + ["-j", str(draw.randint(1, 3))]
            cut_short += stopped_run([*arguments, "-o", "out", *more], draw)
        # An input that ends spoilt would rightly keep its older output, which a clean run lacks.
        for name, version in versions.items():
            if version is None or draw.random() < 0.5:
                write_input(job, name, draw.choice([0, 0, 1]))
        tool.run(*arguments, "-o", "out", "--resume")
        tool.run(*arguments, "-o", "clean")
        assert tool.contents("out") == tool.contents("clean"), seed
        assert sorted(os.listdir("out/.tensorprep")) == ["lock", "manifest.state"], seed
    assert cut_short >= HISTORIES // 2
