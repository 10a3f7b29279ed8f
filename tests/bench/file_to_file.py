"""Times whole processes, ours and the peers', on the same files, and checks what they wrote.

Prints Markdown tables, and leaves a chart of the first in $TENSORPREP_CHART if that is set.
Parts: normalize letterbox qwen2_vl voxelize masks devices one_core. The part `released` runs only if named, and
sets this build beside the program that $TENSORPREP_RELEASED names.
"""

import os
import shutil
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image

from bench import chart
from support import tool

CORES = len(os.sched_getaffinity(0))
HAS_GPU = shutil.which("nvidia-smi") is not None
ROUNDS = int(os.environ.get("TENSORPREP_ROUNDS", 3))
FEWER = int(os.environ.get("TENSORPREP_FEWER_CASES", 1))
FLAGS = {"normalize": ["--preset", "torchvision", "--dtype", "f16"], "qwen2-vl": ["--preset", "qwen2-vl"]}
COMMANDS = {"qwen2-vl": "normalize"}
BARS = []


@cache
def originals(job):
    """COCO's photographs are 4:4:4, so each is also saved again as 4:2:0."""
    if job == "voxelize":
        return [shutil.copyfile(tool.DATA / "clouds/kitti_000000.bin", "scan.bin")]
    files = []
    for path in sorted(tool.DATA.glob("images/photos/0*.jpg")):
        files += shutil.copyfile(path, path.name), f"{path.stem}_420.jpg"
        Image.open(path).convert("RGB").save(files[-1], quality=95, subsampling="4:2:0")
    return files


@cache
def inputs(job, count):
    if job in ("letterbox", "qwen2-vl"):
        return inputs("normalize", count)
    name = f"{job}{count}"
    if job == "masks":
        tool.write_repeated_coco(f"{name}.json", count)
        return f"{name}.json"
    os.mkdir(name)
    files = originals(job)
    for number in range(count):
        os.link(files[number % len(files)], f"{name}/{number:06}{Path(files[0]).suffix}")
    return name


def remove(folder):
    """Freeing tens of gigabytes takes one thread longer than writing them took."""
    files = [entry.path for entry in os.scandir(folder) if entry.is_file()]
    with ThreadPoolExecutor(CORES) as pool:
        list(
            pool.map(
                lambda part: subprocess.run(
                    ["xargs", "rm", "-f"], input="\n".join(files[part::CORES]).encode(), check=True
                ),
                range(CORES),
            )
        )
    shutil.rmtree(folder)


def first_results(folder):
    """The main array of each of the first 40 inputs, which are all different."""
    names = sorted(
        name for name in os.listdir(folder) if name.count(".") == 1 and name.endswith((".npy", ".npz", ".png"))
    )
    readers = {".npy": np.load, ".npz": lambda path: np.load(path)["voxels"], ".png": tool.png}
    return [readers[name[-4:]](f"{folder}/{name}") for name in names[:40]]


def ours(job, count, *flags):
    return [tool.PROGRAM, COMMANDS.get(job, job), inputs(job, count), "out/", *FLAGS.get(job, []), "-q", *flags]


def peer(name, source, processes=CORES):
    return [sys.executable, Path(__file__).with_name("file_peers.py"), name, source, "out", processes]


def ceiling(work, source, size, threads=CORES):
    return [tool.PROGRAM.with_name("tensorprep_ceiling"), work, source, "out", size, threads]


def race(commands, rounds=ROUNDS):
    """Takes turns. Returns each command's median seconds, and its first results."""
    seconds, results = [[] for _ in commands], []
    for _ in range(rounds):
        for command, times in zip(commands, seconds, strict=True):
            start = time.perf_counter()
            subprocess.run(list(map(str, command)), check=True)
            times.append(time.perf_counter() - start)
            if len(results) < len(commands):
                results.append(first_results("out"))
            remove("out")
    return [statistics.median(times) for times in seconds], results


def result_bytes(job):
    subprocess.run(ours(job, 100), check=True)
    sizes = [entry.stat().st_size for entry in os.scandir("out") if entry.name.endswith((".npy", ".npz", ".png"))]
    remove("out")
    return sum(sizes) // 100


def row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def heading(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|")


def differing_text(got, want):
    counts = [tool.differing(*pair) for pair in zip(got, want, strict=True)]
    assert counts
    return f"{sum(counts) / sum(array.size for array in want):.0%}" if sum(counts) else "none"


def contest(job, count, peers, limit):
    """`peers` are (title, name, inputs); the first is the reference. `limit` is (title, work)."""
    if not BARS:
        heading("Job", "Program", "Inputs", "Inputs a second", "tensorprep is", "Values unlike the reference's")
    count //= FEWER
    entries = [("tensorprep", count, ours(job, count))]
    entries += [(title, share // FEWER, peer(name, inputs(job, share // FEWER))) for title, name, share in peers]
    entries += [
        (limit[0], count, ceiling(limit[1], inputs("normalize" if job == "masks" else job, count), result_bytes(job)))
    ]
    seconds, results = race([command for _, _, command in entries])
    rates = [share / taken for (_, share, _), taken in zip(entries, seconds, strict=True)]
    assert differing_text(results[0], results[1]) == "none"
    for index, ((title, share, _), rate) in enumerate(zip(entries, rates, strict=True)):
        is_limit = index == len(entries) - 1
        ratio = f"{rates[0] / rate:.0%} of it" if is_limit else f"{rates[0] / rate:.1f}x" if index else ""
        differing = "" if is_limit or index == 1 else differing_text(results[index], results[1])
        row("" if index else f"`{job}`", title, f"{share:,}", f"{rate:,.0f}", ratio, differing)
    BARS.append((job, [(title, rate) for (title, _, _), rate in zip(entries[:-1], rates, strict=False)]))


def normalize():
    peers = [(f"Pillow, {CORES} processes", "pillow", 10_000)]
    peers += [("torchvision on CUDA", "torchvision_cuda", 10_000)] if HAS_GPU else []
    contest("normalize", 200_000, peers, ("Writing alone", "write"))


def letterbox():
    contest("letterbox", 10_000, [(f"OpenCV, {CORES} processes", "opencv", 10_000)], ("Writing alone", "write"))


def qwen2_vl():
    peers = [(f"Its processor, {CORES} processes", "qwen2_vl", 8_000)]
    contest("qwen2-vl", 8_000, peers, ("Writing alone", "write"))


def voxelize():
    contest(
        "voxelize", 10_000, [(f"spconv, {CORES} processes", "spconv", 10_000)], ("Reading and writing alone", "read")
    )


def masks():
    contest("masks", 118_000, [(f"pycocotools, {CORES} processes", "pycocotools", 11_800)], ("Writing alone", "write"))


def devices():
    heading("Job", "Inputs", "`cpu`, s", "`cuda`, s", "`auto`, s", "`auto` over the better")
    for job in ("normalize", "letterbox", "voxelize", "masks") if HAS_GPU else ():
        for count in (1, 100, 10_000):
            # Short runs are noisy, and cheap to repeat.
            (cuda,), (got,) = race([ours(job, count, "--device", "cuda")])
            (cpu, auto), (want, _) = race(
                [ours(job, count, "--device", name) for name in ("cpu", "auto")], ROUNDS * (5 if count <= 100 else 1)
            )
            assert differing_text(got, want) == "none"
            row(
                f"`{job}`" if count == 1 else "",
                f"{count:,}",
                *(f"{taken:.3f}" for taken in (cpu, cuda, auto)),
                f"{auto / min(cpu, cuda):.2f}",
            )


def one_core():
    heading("Job", "ms an image", "The floor", "Over the floor", "Python", "Ratio")
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    count = 400
    for job, name in [("normalize", "pillow"), ("letterbox", "opencv")]:
        source = inputs(job, count)
        commands = [
            ours(job, count, "--device", "cpu"),
            ceiling("decode", source, result_bytes(job), 1),
            peer(name, source, 1),
        ]
        own, floor, python = (1000 * taken / count for taken in race(commands)[0])
        row(f"`{job}`", f"{own:.2f}", f"{floor:.2f}", f"{own / floor - 1:.0%}", f"{python:.2f}", f"{python / own:.1f}x")
    photo = originals("normalize")[0]
    own, python = race([[tool.PROGRAM, "letterbox", photo, "out/out.bin", "-q"], peer("opencv", photo, 1)], 5 * ROUNDS)[
        0
    ]
    row("One `letterbox in.jpg out.bin`", f"{1000 * own:.1f}", "", "", f"{1000 * python:.0f}", f"{python / own:.1f}x")


def released():
    heading("Job", "Inputs", "Output", "Released, s", "This build, s", "Ratio")
    cases = [("normalize", 100_000, "out/"), ("letterbox", 5_000, "out/"), ("voxelize", 5_000, "out/")]
    cases += [("masks", 118_000, "out/"), ("normalize", 10_000, "out/stack.npy"), ("letterbox", 1, "out/one.npy")]
    for job, count, output in cases:
        source = inputs(job, count // FEWER) if count > 1 else originals("normalize")[0]
        programs = os.environ["TENSORPREP_RELEASED"], tool.PROGRAM
        commands = [[program, job, source, output, *FLAGS.get(job, []), "-q"] for program in programs]
        (before, now), (want, got) = race(commands, ROUNDS * (20 if count == 1 else 1))
        assert differing_text(got, want) == "none"
        row(f"`{job}`", f"{count:,}", output, f"{before:.4f}", f"{now:.4f}", f"{now / before:.2f}")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["normalize", "letterbox", "qwen2_vl", "voxelize", "masks", "devices", "one_core"]:
        globals()[part]()
    if BARS and "TENSORPREP_CHART" in os.environ:
        Path(os.environ["TENSORPREP_CHART"]).write_text(chart.bars(BARS, "inputs a second"))
