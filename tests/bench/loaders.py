"""Times JPEG files to batches on the GPU, from Python, beside other libraries. Prints Markdown tables.

A part names a case or a program of the tables below. If none of either is named, all of them run.
The part `start` runs only if named, and gives the median of several starts in place of one.
"""

import contextlib
import gc
import importlib
import os
import statistics
import sys
import time
from functools import cache, partial
from typing import NamedTuple

# PyTorch then looks for a GPU without starting CUDA, which a forked process could not use.
os.environ["PYTORCH_NVML_BASED_CUDA_CHECK"] = "1"

import numpy as np
import torch
from torchvision.models import resnet50

from bench import isolated, loader_programs, loader_timing, photos
from bench.loader_programs import DEVICE, SIDE
from bench.report import heading, not_run, row, share_text
from support import tool

FEWER = float(os.environ.get("TENSORPREP_FEWER_CASES", 1))


class Program(NamedTuple):
    title: str
    modules: tuple = ()
    is_fast: bool = False


class Case(NamedTuple):
    """A round of the slower programs has `short` pictures. Ours is timed on both numbers, to compare like with like."""

    title: str
    kind: str
    batch_size: int
    long: int
    short: int
    peers: dict
    cores: int | None = None


PROGRAMS = {
    "tensorprep": Program("tensorprep", ("tensorprep",), is_fast=True),
    "dali": Program("DALI", ("nvidia.dali.plugin.pytorch",), is_fast=True),
    "cv_cuda": Program("CV-CUDA with nvImageCodec", ("cvcuda", "nvidia.nvimgcodec")),
    "torchvision_cuda": Program("torchvision, `decode_jpeg` on CUDA"),
    "torchvision": Program("DataLoader with `decode_image`"),
    "pillow": Program("DataLoader with Pillow"),
}

# A peer has the settings that its search starts from, and the changes that it tries.
UNTUNED = {}, []
IN_WORKERS = {"torchvision": UNTUNED, "pillow": UNTUNED}
DALI = {"hw_decoder_load": 0.9, "threads_a_core": 1, "prefetch": 3, "roi": False, "mmap": True, "hints": True}


def loads(*shares):
    return [{"hw_decoder_load": share} for share in shares]


ROI, GPU_HUFFMAN, HALF_THREADS = {"roi": True}, {"hybrid_huffman_threshold": 0}, {"threads_a_core": 0.5}
SMALL = {
    "dali": (DALI, [*loads(1.0, 0.75), ROI, HALF_THREADS, {"mmap": False}, {"prefetch": 2, "hints": False}]),
    "cv_cuda": ({"hardware_load": 1.0}, [{"hardware_load": 0.75}]),
    "torchvision_cuda": UNTUNED,
    **IN_WORKERS,
}
FEW_CORES = {"dali": (DALI, [GPU_HUFFMAN, *loads(1.0), ROI, HALF_THREADS])}
LARGE = {
    "dali": (DALI | {"hw_decoder_load": 0.65}, [*loads(0.9, 0.4, 0.2), ROI]),
    "cv_cuda": ({"hardware_load": 0.5}, []),
    "torchvision_cuda": UNTUNED,
    **IN_WORKERS,
}
# The hardware decoder takes no progressive files, and `decode_jpeg` would decode their scans on a single core.
PROGRESSIVE = {
    "dali": (DALI | {"hw_decoder_load": 0.0, "prefetch": 2, "hints": False}, [ROI, {"decoder": "cpu", **ROI}]),
    "cv_cuda": ({"hardware_load": 1.0}, []),
    **IN_WORKERS,
}

CASES = {
    "coco": Case("COCO, 4:4:4", "coco", 256, 15_360, 1024, SMALL),
    "420": Case("4:2:0 copies", "420", 256, 15_360, 1024, SMALL),
    "coco_4": Case("COCO, on 4 cores", "coco", 256, 7680, 0, FEW_CORES, cores=4),
    "420_4": Case("4:2:0, on 4 cores", "420", 256, 7680, 0, FEW_CORES, cores=4),
    "resnet": Case("ResNet-50 on COCO", "coco", 256, 4096, 0, {"dali": (DALI | {"hw_decoder_load": 1.0}, [])}),
    "large": Case("12 megapixels", "large", 64, 768, 128, LARGE),
    "progressive": Case("Progressive copies", "progressive", 256, 1536, 512, PROGRESSIVE),
}


class Result(NamedTuple):
    name: str
    count: int
    rate: float
    cores: float
    start: float | None = None
    differing: str = ""
    settings: dict | None = None


@cache
def references(kind):
    return np.stack(photos.in_parallel(loader_programs.reference, photos.files(kind)))


def maker(name, case, files):
    """Imports are not timed. The list is long enough that hardly any round meets the end of an epoch."""
    for module in PROGRAMS[name].modules:
        importlib.import_module(module)
    paths = [files[number % len(files)] for number in range(4 * case.long)]
    return partial(getattr(loader_programs, name), paths, case.batch_size)


def measure(name, case, files, want, counts):
    start, batches, first, settings = loader_timing.search(maker(name, case, files), *case.peers.get(name, UNTUNED))
    differing = share_text(tool.differing(first, np.resize(want, (case.batch_size, 3, SIDE, SIDE))), first.size)
    loader_timing.warm_up(batches)
    figures = [loader_timing.steady(batches, count) for count in counts]
    for count, (rate, cores) in zip(counts, figures, strict=True):
        yield Result(name, count, rate, cores, start, differing, settings)


def measure_start(name, case, files):
    yield loader_timing.first_batch(maker(name, case, files)(**case.peers.get(name, UNTUNED)[0]))[0]


def measure_inference(feeds, case, files):
    """One process serves all feeds, since the model takes seconds to start."""
    model = resnet50().eval().to(DEVICE, torch.float16, memory_format=torch.channels_last)

    def timed(name, batches, settings=None):
        logits = map(model, batches)
        loader_timing.rate_over(logits, 0, 4)
        return Result(name, case.long, *loader_timing.steady(logits, case.long), settings=settings)

    with torch.no_grad():
        resident = torch.randn(case.batch_size, 3, SIDE, SIDE, device=DEVICE).half()
        resident = resident.contiguous(memory_format=torch.channels_last)
        yield timed("resident", iter(lambda: resident, None))
        for name, choices in feeds.items():
            make = partial(maker(name, case, files), channels_last=True)
            yield max((timed(name, make(**settings), settings) for settings in choices), key=lambda best: best.rate)


class Table:
    """Prints each result beside ours on as many pictures, and remembers the winning settings and our losses."""

    def __init__(self):
        self.ours, self.settings, self.losses, self.missing = {}, {}, [], []

    def add(self, case, result):
        title = PROGRAMS[result.name].title if result.name in PROGRAMS else "Resident data"
        if result.name == "tensorprep":
            self.ours[case.title, result.count] = result
        self.settings[case.title, result.name] = result.settings
        ours, ratio = self.ours.get((case.title, result.count)), ""
        if result.name == "resident":
            self.resident = result.rate
        elif ours and ours is not result:
            ratio = f"{ours.rate / result.rate:.2f}x"
            if ours.rate < result.rate:
                self.losses.append(f"{case.title}: {ratio} the rate of {title}")
            if result.start and ours.start > result.start:
                self.losses.append(f"{case.title}: starts in {ours.start:.2f} s, and {title} in {result.start:.2f} s")
        rate = f"{result.rate:,.0f}"
        if result.start is None and result.name != "resident":
            rate += f", {result.rate / self.resident:.0%} of resident"
        start = f"{result.start:.2f}" if result.start else ""
        settings = ", ".join(f"{key}={value}" for key, value in (result.settings or {}).items())
        row(
            case.title,
            title,
            f"{result.count:,}",
            rate,
            ratio,
            start,
            f"{result.cores:.1f}",
            result.differing,
            settings,
        )

    def run(self, case, names, *measurement):
        """`names` are the programs that the measurement should yield results for."""
        try:
            for result in isolated.results(case.cores, *measurement):
                self.add(case, result)
        except isolated.Failure as failure:
            for name in names:
                if (case.title, name) not in self.settings:
                    self.missing.append(f"{case.title}: {PROGRAMS[name].title}")
                    row(case.title, PROGRAMS[name].title, "", not_run(failure), *[""] * 5)


def run_case(table, case, names):
    files, want = photos.files(case.kind), references(case.kind)
    counts = {name: [case.long if PROGRAMS[name].is_fast else case.short] for name in names}
    if "tensorprep" in names and any(not PROGRAMS[name].is_fast for name in names):
        counts["tensorprep"].append(case.short)
    for name in names:
        table.run(case, [name], measure, name, case, files, want, counts[name])


def run_inference(table, case, names):
    """Beside a model, a peer may do better to leave the GPU's cores alone than with the settings that won without."""
    feeds = {name: [case.peers.get(name, UNTUNED)[0]] for name in names}
    for name, choices in feeds.items():
        if (winner := table.settings.get((CASES["coco"].title, name))) and winner not in choices:
            choices.append(winner)
    table.run(case, names, measure_inference, feeds, case, photos.files(case.kind))


def print_starts(names):
    heading("Program", "Seconds to the first batch of COCO, in a new process")
    for name in names:
        measurement = measure_start, name, CASES["coco"], photos.files("coco")
        try:
            seconds = [taken for _ in range(loader_timing.ROUNDS) for taken in isolated.results(None, *measurement)]
            row(PROGRAMS[name].title, f"{statistics.median(seconds):.2f}")
        except isolated.Failure as failure:
            row(PROGRAMS[name].title, not_run(failure))


def scaled(case):
    batch_size = 16 * max(1, round(case.batch_size / max(1, FEWER) / 16))
    long, short = (batch_size * max(1, round(count / FEWER / batch_size)) for count in (case.long, case.short))
    return case._replace(batch_size=batch_size, long=long, short=short)


def main(parts):
    if unknown := set(parts) - {*CASES, *PROGRAMS, "start"}:
        sys.exit(f"Unknown parts: {' '.join(sorted(unknown))}. There are: {' '.join([*CASES, *PROGRAMS])} start")
    names = [name for name in PROGRAMS if name in parts] or list(PROGRAMS)
    keys = [key for key in CASES if key in parts] or ([] if "start" in parts else list(CASES))
    # OpenMP's threads would not survive a fork.
    torch.set_num_threads(1)
    if "dali" in names:
        # Every process then inherits it. If it cannot be imported, each of its rows says why.
        with contextlib.suppress(Exception):
            importlib.import_module(*PROGRAMS["dali"].modules)
    gc.freeze()
    print(f"{photos.description()} The device is {DEVICE}, with {loader_programs.cores()} cores.")
    table, began = Table(), time.perf_counter()
    if keys:
        figures = "Pictures a round", "Pictures a second", "tensorprep is", "First batch, s", "Cores"
        heading("Case", "Program", *figures, "Values unlike Pillow's", "Best settings")
    for key in keys:
        case = scaled(CASES[key])
        print(f"{key} starts after {time.perf_counter() - began:.0f} s", file=sys.stderr, flush=True)
        entrants = [name for name in names if name == "tensorprep" or name in case.peers]
        (run_inference if key == "resnet" else run_case)(table, case, entrants)
    if "start" in parts:
        print_starts(names)
    print()
    for kind in dict.fromkeys(CASES[key].kind for key in keys):
        sizes = list(map(os.path.getsize, photos.files(kind)))
        print(f"`{kind}` is {len(sizes)} files of {statistics.mean(sizes) / 1000:,.0f} kB on average.")
    for title, lines in [("Not run", table.missing), ("Where tensorprep loses", table.losses)] if keys else []:
        print(f"\n{title}:", *(f"- {line}" for line in lines or ["None"]), sep="\n")
    is_exact = all(result.differing in ("none", "") for result in table.ours.values())
    return 0 if is_exact and not any(line.endswith(": tensorprep") for line in table.missing) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
