"""Times whole processes, ours and the peers', on the same files, and checks what they wrote.

Prints Markdown tables, and leaves a chart of the first in $TENSORPREP_CHART if that is set.
Parts: normalize letterbox qwen2_vl voxelize kitti nuscenes masks stack devices one_core. The part `released` runs
only if named, and sets this build beside the program that $TENSORPREP_RELEASED names.
Naming `tensorprep` leaves the peers out of the first table.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from bench import chart, photos
from bench.report import heading, not_run, row, share_text
from support import tool

CORES = len(os.sched_getaffinity(0))
HAS_GPU = shutil.which("nvidia-smi") is not None
ROUNDS = int(os.environ.get("TENSORPREP_ROUNDS", 3))
FEWER = float(os.environ.get("TENSORPREP_FEWER_CASES", 1))
FLAGS = {
    "normalize": ["--preset", "torchvision", "--dtype", "f16"],
    "qwen2-vl": ["--preset", "qwen2-vl"],
    "kitti": ["--kitti-calib", "calib", "--image-size", "1224x370"],
    "nuscenes": ["--preset", "nuscenes-centerpoint"],
}
# The words before a case's input, where they are not its name.
COMMANDS = {"qwen2-vl": ["normalize"], "kitti": ["voxelize"], "nuscenes": ["voxelize", "--sweeps"]}
SWEEPS = 10
RESULTS = ".npy", ".npz", ".png"
WITH_PEERS = "tensorprep" not in sys.argv[1:]
BARS, LOSSES, INEXACT = [], [], []


class Timing(NamedTuple):
    """The seconds of a whole run, its steady rate, and the cores that it kept busy."""

    seconds: float
    rate: float
    cores: float


def scaled(count):
    return max(1, round(count / FEWER))


@cache
def originals(job):
    """COCO's photographs are 4:4:4, so each is also saved again as 4:2:0."""
    if scan := {"voxelize": "kitti_000000.bin", "sweeps": "nuscenes_lidar_top.pcd.bin"}.get(job):
        return [shutil.copyfile(tool.DATA / "clouds" / scan, scan)]
    return [path for pair in zip(photos.files("coco"), photos.files("420"), strict=True) for path in pair]


def sweeps_file(name, folder):
    """The car drives at 10 m/s through a gentle bend, and its lidar turns 20 times a second."""

    def sweep(path, age):
        cos, sin = np.cos(0.004 * age), np.sin(0.004 * age)
        pose = [cos, -sin, 0, 0.01 * age, sin, cos, 0, -0.5 * age, 0, 0, 1, 0.002 * age, 0, 0, 0, 1]
        return {"path": f"{folder}/{path}", "time_lag": 0.05 * age} | ({"transform": pose} if age else {})

    with open(name, "w") as file:
        for number, paths in enumerate(np.reshape(sorted(os.listdir(folder)), (-1, SWEEPS))):
            print(json.dumps({"name": f"{number:06}", "sweeps": list(map(sweep, paths, range(SWEEPS)))}), file=file)
    return name


@cache
def inputs(job, count):
    if job in ("letterbox", "qwen2-vl"):
        return inputs("normalize", count)
    if job == "kitti":
        os.makedirs("calib", exist_ok=True)
        for number in range(count):
            shutil.copyfile(tool.DATA / "clouds/kitti_000000_calib.txt", f"calib/{number:06}.txt")
        return inputs("voxelize", count)
    if job == "nuscenes":
        return sweeps_file(f"{job}{count}.jsonl", inputs("sweeps", count * SWEEPS))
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
    names = sorted(name for name in os.listdir(folder) if name.count(".") == 1 and name.endswith(RESULTS))
    readers = {".npy": np.load, ".npz": lambda path: np.load(path)["voxels"], ".png": tool.png}
    return [readers[name[-4:]](f"{folder}/{name}") for name in names[:40]]


def ours(job, count, *flags, output="out/"):
    return [tool.PROGRAM, *COMMANDS.get(job, [job]), inputs(job, count), output, *FLAGS.get(job, []), "-q", *flags]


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
    count = 100 if job in ("masks", "kitti", "nuscenes") else len(originals("normalize"))
    subprocess.run(ours(job, count), check=True)
    sizes = [entry.stat().st_size for entry in os.scandir("out") if entry.name.endswith(RESULTS)]
    remove("out")
    return sum(sizes) // count


def differing_text(got, want):
    counts = [tool.differing(*pair) for pair in zip(got, want, strict=True)]
    assert counts
    return share_text(sum(counts), sum(array.size for array in want))


def run(command):
    """Seconds, and the cores that were busy."""
    start, cpu_start = time.perf_counter(), sum(os.times()[2:4])
    subprocess.run(list(map(str, command)), check=True, stderr=subprocess.PIPE, text=True)
    seconds = time.perf_counter() - start
    return seconds, (sum(os.times()[2:4]) - cpu_start) / seconds


def into_folder(command, count):
    """The rate is that of the files' times, from half of them to 95%: after a GPU has joined, and before the end."""
    seconds, cores = run(command)
    files = (entry for entry in os.scandir("out") if entry.name.count(".") < 2 and entry.is_file())
    start, end = np.quantile([entry.stat().st_mtime for entry in files], [0.5, 0.95])
    return Timing(seconds, 0.45 * count / (end - start) if end > start else count / seconds, cores)


def into_one_file(command, count):
    """Rows have no times of their own, so the rate is that of the inputs that a longer run adds to a shorter one."""
    shorter, _ = run(command(count // 3))
    remove("out")
    seconds, cores = run(command(count))
    return Timing(seconds, (count - count // 3) / (seconds - shorter) if seconds > shorter else count / seconds, cores)


def without_start(command, count):
    seconds, cores = run(command)
    return Timing(seconds, count / seconds, cores)


class Entry:
    """A row of the first table. `method` times `command`, and `kind` is ours, peer or limit."""

    def __init__(self, title, kind, command, method=into_folder):
        self.title, self.kind, self.command, self.method = title, kind, command, method
        self.timings, self.results, self.failure = [], None, None

    def take_turn(self, count):
        try:
            self.timings.append(self.method(self.command, count))
            if self.results is None and self.method is into_folder:
                self.results = first_results("out")
        except subprocess.CalledProcessError as error:
            if self.kind != "peer":
                sys.exit(f"{self.title} failed with status {error.returncode}: {error.stderr}")
            self.failure = not_run((error.stderr.splitlines() or [f"status {error.returncode}"])[-1])
        if os.path.exists("out"):
            remove("out")

    def median(self):
        return Timing(*map(statistics.median, zip(*self.timings, strict=True)))


def contest(job, count, entries):
    """The first entry is ours, and the first peer is the reference. All take turns on the same inputs."""
    if not BARS:
        print(photos.description())
        figures = "Steady, a second", "tensorprep is", "Start and stop, s", "Whole run, a second", "tensorprep is"
        heading("Job", "Program", "Inputs", *figures, "Cores", "Values unlike the reference's")
    entries = [entry for entry in entries if WITH_PEERS or entry.kind != "peer"]
    for entry in entries * ROUNDS:
        if not entry.failure:
            entry.take_turn(count)
    first, own = entries[0], entries[0].median()
    peers = [entry for entry in entries if entry.kind == "peer" and not entry.failure]
    for entry in entries:
        cells = f"`{job}`" if entry is first else "", entry.title, f"{count:,}"
        if entry.failure:
            row(*cells, entry.failure, *[""] * 6)
            continue
        seconds, rate, cores = entry.median()
        form = "" if entry is first else "{:.1f}x" if entry.kind == "peer" else "{:.0%} of it"
        differing = differing_text(entry.results, peers[0].results) if peers and entry in (first, *peers[1:]) else ""
        row(
            *cells,
            f"{rate:,.0f}",
            form.format(own.rate / rate),
            f"{max(0, seconds - count / rate):.2f}",
            f"{count / seconds:,.0f}",
            form.format(seconds / own.seconds),
            f"{cores:.1f}",
            differing,
        )
        if entry is first and differing not in ("", "none"):
            INEXACT.append(job)
        if entry in peers and (rate > own.rate or seconds < own.seconds):
            LOSSES.append(f"`{job}` to {entry.title}")
    # With no peer to stand beside, our bar is drawn beside its limits. Their titles are cut to fit.
    bars = (first, *peers) if peers else [entry for entry in entries if not entry.failure]
    BARS.append((job, [(entry.title.partition(", by ")[0], entry.median().rate) for entry in bars]))


def beside_peer(job, count, title, name, limit=("Writing alone", "write")):
    # Annotations are repeated in whole hundreds.
    count = max(100, round(scaled(count), -2))
    reads = SWEEPS if job == "nuscenes" else 1
    source = inputs({"masks": "normalize", "nuscenes": "sweeps"}.get(job, job), count * reads)
    alone = [*ceiling(limit[1], source, result_bytes(job)), reads]
    theirs = Entry(f"{title}, {CORES} processes", "peer", peer(name, inputs(job, count)))
    contest(job, count, [Entry("tensorprep", "ours", ours(job, count)), theirs, Entry(limit[0], "limit", alone)])


def normalize():
    beside_peer("normalize", 10_000, "Pillow", "pillow")


def letterbox():
    beside_peer("letterbox", 4_000, "OpenCV", "opencv")


def qwen2_vl():
    beside_peer("qwen2-vl", 8_000, "Its processor", "qwen2_vl")


def voxelize():
    beside_peer("voxelize", 3_000, "spconv", "spconv", ("Reading and writing alone", "read"))


def kitti():
    beside_peer("kitti", 4_000, "NumPy and spconv", "kitti", ("Reading and writing alone", "read"))


def nuscenes():
    beside_peer("nuscenes", 600, "NumPy and spconv", "nuscenes", ("Reading and writing alone", "read"))


def masks():
    beside_peer("masks", 5_000, "pycocotools", "pycocotools")


def stack():
    """Which way of writing one file is fastest depends on the file system, so each is tried on a short run."""
    count, size = scaled(12_000), result_bytes("normalize")

    def probe(way):
        seconds, _ = run(ceiling(way[0], inputs("normalize", count // 6), size, way[1]))
        remove("out")
        return seconds

    work, threads = min([("stack", 1), ("stack", CORES), ("mapped", min(4, CORES)), ("mapped", CORES)], key=probe)
    title = f"Writing one file alone, by {'mmap' if work == 'mapped' else 'pwrite'} on {threads} of the cores"
    entries = [
        Entry("tensorprep", "ours", partial(ours, "normalize", output="out/stack.npy"), into_one_file),
        Entry("tensorprep into a folder", "limit", ours("normalize", count)),
        Entry(title, "limit", ceiling(work, inputs("normalize", count), size, threads), without_start),
    ]
    contest("normalize into one stacked file", count, entries)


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
        source = inputs(job, scaled(count)) if count > 1 else originals("normalize")[0]
        programs = os.environ["TENSORPREP_RELEASED"], tool.PROGRAM
        commands = [[program, job, source, output, *FLAGS.get(job, []), "-q"] for program in programs]
        (before, now), (want, got) = race(commands, ROUNDS * (20 if count == 1 else 1))
        assert differing_text(got, want) == "none"
        row(f"`{job}`", f"{count:,}", output, f"{before:.4f}", f"{now:.4f}", f"{now / before:.2f}")


if __name__ == "__main__":
    everything = ["normalize", "letterbox", "qwen2_vl", "voxelize", "kitti", "nuscenes", "masks", "stack"]
    everything += ["devices", "one_core"]
    for part in [part for part in sys.argv[1:] if part != "tensorprep"] or everything:
        globals()[part]()
    if BARS and WITH_PEERS:
        print("\nWhere tensorprep loses to a peer that ran:", ", ".join(LOSSES) or "nowhere")
    if BARS and "TENSORPREP_CHART" in os.environ:
        Path(os.environ["TENSORPREP_CHART"]).write_text(chart.bars(BARS, "inputs a second"))
    if INEXACT:
        sys.exit(f"Values differ from the reference's under: {', '.join(INEXACT)}")
