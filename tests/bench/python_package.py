"""Times the Python package beside the C++ engine, and beside Pillow with torchvision. Prints Markdown tables.

Parts: one_call png loader memory. It needs the package, PyTorch and torchvision, and for `png` OpenCV.
"""

import contextlib
import io
import operator
import os
import statistics
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torchvision import transforms
from torchvision.io import decode_image
from torchvision.transforms.v2 import functional

import tensorprep as tp
from bench.file_to_file import inputs, originals
from support import tool

ROUNDS = int(os.environ.get("TENSORPREP_ROUNDS", 5))
DEVICES = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]
# What Python adds is a hundredth of a call, so it shows only between many short turns.
CALL_ROUNDS = 20 * ROUNDS
CALL_SECONDS = 0.2


def engine_seconds(device, batch_size, threads, kept_in, seconds, files, settings):
    """The mean time of a picture, and the mean of each file's least."""
    flags = [f"{name}={value}" for name, value in settings.items()]
    arguments = map(str, [device, batch_size, threads, kept_in, seconds, *flags, "--", *files])
    return list(
        map(float, subprocess.check_output([tool.PROGRAM.with_name("tensorprep_engine_bench"), *arguments]).split())
    )


def least_seconds(call, contents):
    """The mean of each file's least time. The noise in a plain mean is larger than what Python adds."""
    least = [float("inf")] * len(contents)
    end = time.perf_counter() + CALL_SECONDS
    while time.perf_counter() < end:
        for number, content in enumerate(contents):
            start = time.perf_counter()
            call(content)
            least[number] = min(least[number], time.perf_counter() - start)
    return statistics.mean(least)


def in_turns(rounds, *measurements):
    """The figures of each measurement. They take turns, so that a busy spell of the machine falls on all of them."""
    return zip(*([measure() for measure in measurements] for _ in range(rounds)), strict=True)


def print_call_row(title, files, side):
    steps = transforms.Resize(side * 8 // 7), transforms.CenterCrop(side), transforms.ToTensor()
    transform = transforms.Compose([*steps, transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])])
    settings = {"preset": "torchvision", "size": side}
    contents = [Path(file).read_bytes() for file in files]

    def ours(content):
        return tp.normalize(content, **settings)["images"]

    def theirs(content):
        return transform(Image.open(io.BytesIO(content)).convert("RGB"))

    assert all(tool.differing(ours(content)[0], theirs(content).numpy()) == 0 for content in contents)
    calls, engines, peers = in_turns(
        CALL_ROUNDS,
        lambda: least_seconds(ours, contents),
        lambda: engine_seconds("cpu", 1, 1, "memory", CALL_SECONDS, files, settings)[1],
        lambda: least_seconds(theirs, contents),
    )
    added = list(map(operator.sub, calls, engines))
    times = [f"{statistics.median(figures) * 1e6:,.0f} µs" for figures in (calls, added, peers)]
    print(f"| {title} | {' | '.join(times)} | {statistics.median(map(operator.truediv, peers, calls)):.1f}x |")


@contextlib.contextmanager
def on_one_core():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    torch.set_num_threads(1)
    yield
    os.sched_setaffinity(0, cores)


@on_one_core()
def one_call():
    Image.new("RGB", (16, 16)).save("tiny.jpg")
    print("| JPEG bytes | A Python call | Added to C++ | Pillow with torchvision | Ratio |\n|---|---|---|---|---|")
    print_call_row("COCO photographs", originals("normalize")[:40:2], 224)
    print_call_row("Their 4:2:0 copies", originals("normalize")[1:40:2], 224)
    print_call_row("16x16 to 7x7", ["tiny.jpg"], 7)


@on_one_core()
def png():
    import cv2

    cv2.setNumThreads(1)
    mean, std = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]

    def normalized(planes):
        return (planes / 255).sub_(mean).div_(std).half()

    def cropped(picture):
        return functional.center_crop(functional.resize(picture, [256]), [224])

    def by_opencv(content):
        pixels = cv2.resize(cv2.imdecode(np.frombuffer(content, np.uint8), cv2.IMREAD_COLOR_RGB), (455, 256))
        return normalized(functional.center_crop(torch.from_numpy(pixels).permute(2, 0, 1), [224]))

    def by_pillow(content):
        return normalized(functional.pil_to_tensor(cropped(Image.open(io.BytesIO(content)))))

    def by_torchvision(content):
        return normalized(cropped(decode_image(torch.frombuffer(content, dtype=torch.uint8))))

    def ours(content):
        return tp.normalize(content, preset="torchvision", dtype="f16")["images"]

    def saved_by_pillow(picture):
        picture.save(file := io.BytesIO(), "PNG", icc_profile=None)
        return file.getvalue()

    # Pillow filters most rows by Paeth's rule and compresses them hard, and OpenCV does neither.
    writers = {
        "Pillow": saved_by_pillow,
        "OpenCV": lambda picture: cv2.imencode(".png", np.array(picture)[..., ::-1])[1],
    }
    pictures = [Image.open(file).convert("RGB").resize((1280, 720)) for file in originals("normalize")[:40:2]]
    print(
        "| 720p PNG saved by | tensorprep | OpenCV | Pillow | torchvision | Ratio to the fastest |"
        + "\n"
        + "|---" * 6
        + "|"
    )
    for writer, save in writers.items():
        contents = [bytearray(save(picture)) for picture in pictures]
        assert all(tool.differing(ours(content)[0], by_pillow(content).numpy()) == 0 for content in contents)
        calls = ours, by_opencv, by_pillow, by_torchvision
        figures = in_turns(ROUNDS, *(partial(least_seconds, call, contents) for call in calls))
        times = list(map(statistics.median, figures))
        cells = " | ".join(f"{seconds * 1e3:.1f} ms" for seconds in times)
        print(f"| {writer} | {cells} | {min(times[1:]) / times[0]:.2f}x |")


def print_loader_row(device):
    settings = {"preset": "torchvision", "dtype": "f16"}
    files = originals("normalize")[:40]
    repeats = 1280 if device == "cuda" else 32 * len(os.sched_getaffinity(0))
    batches = tp.Loader(files * repeats, batch_size=256, device=device, framework="torch", **settings)

    def seconds_each():
        start = time.perf_counter()
        count = sum(len(batch["images"]) for batch in batches)
        return (time.perf_counter() - start) / count

    seconds_each()
    figures = in_turns(ROUNDS, seconds_each, lambda: engine_seconds(device, 256, 0, "files", 2, files, settings)[0])
    ours, engine = map(statistics.median, figures)
    print(f"| {device} | {1 / ours:,.0f} | {1 / engine:,.0f} | {engine / ours:.0%} |")


def loader():
    print("| Pictures a second | `Loader` | The C++ engine | Share |\n|---|---|---|---|")
    for device in DEVICES:
        print_loader_row(device)


def memory():
    print("| Resident megabytes after epoch | 1 | 10 | 50 | 100 |\n|---|---|---|---|---|")
    for device in DEVICES:
        training = {"shuffle": True, "random_crop": True, "random_flip": True, "preset": "torchvision"}
        batches = tp.Loader(inputs("normalize", 200), batch_size=32, device=device, framework="torch", **training)
        sizes = []
        for epoch in range(100):
            batches.set_epoch(epoch)
            assert sum(len(batch.records) for batch in batches) == 200
            resident = int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
            free, total = torch.cuda.mem_get_info() if device == "cuda" else (0, 0)
            sizes.append(f"{resident / 1e6:.0f}" + (f", and {(total - free) / 1e6:.0f} on the GPU" if total else ""))
        print(f"| {device} | {' | '.join(sizes[epoch - 1] for epoch in (1, 10, 50, 100))} |")


if __name__ == "__main__":
    for part in sys.argv[1:] or ["one_call", "png", "loader", "memory"]:
        {"one_call": one_call, "png": png, "loader": loader, "memory": memory}[part]()
        print()
