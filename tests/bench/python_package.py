"""Times the Python package beside the C++ engine, and beside Pillow with torchvision. Prints Markdown tables.

Parts: one_call loader memory. It needs the package, PyTorch and torchvision.
"""

import io
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

import torch
from PIL import Image
from torchvision import transforms

import tensorprep as tp
from bench.file_to_file import inputs, originals
from support import tool

ROUNDS = int(os.environ.get("TENSORPREP_ROUNDS", 5))
DEVICES = ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]


def engine_seconds(device, batch_size, threads, kept_in, files, settings):
    flags = [f"{name}={value}" for name, value in settings.items()]
    program = tool.PROGRAM.with_name("tensorprep_engine_bench")
    return float(
        subprocess.check_output([program, device, f"{batch_size}", f"{threads}", kept_in, "1", *flags, "--", *files])
    )


def seconds_each(call, contents):
    start, count = time.perf_counter(), 0
    while time.perf_counter() - start < 1:
        for content in contents:
            call(content)
        count += len(contents)
    return (time.perf_counter() - start) / count


def medians(*measurements):
    """They take turns, so that a busy spell of the machine falls on all of them."""
    rounds = [[measure() for measure in measurements] for _ in range(ROUNDS)]
    return [statistics.median(column) for column in zip(*rounds, strict=True)]


def one_call():
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    torch.set_num_threads(1)
    Image.new("RGB", (16, 16)).save("tiny.jpg")
    photos = originals("normalize")
    print("| JPEG bytes | A Python call | The C++ engine | Added | Pillow with torchvision |\n|---|---|---|---|---|")
    for title, files, side in [
        ("COCO", photos[::2], 224),
        ("Their 4:2:0 copies", photos[1::2], 224),
        ("16x16 to 7x7", ["tiny.jpg"], 7),
    ]:
        statistics_of_imagenet = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
        steps = transforms.Resize(side * 8 // 7), transforms.CenterCrop(side), transforms.ToTensor()
        transform = transforms.Compose([*steps, transforms.Normalize(*statistics_of_imagenet)])
        settings = {"preset": "torchvision", "size": side}
        contents = [Path(file).read_bytes() for file in files]

        def ours(content, settings=settings):
            return tp.normalize(content, **settings)["images"]

        def theirs(content, transform=transform):
            return transform(Image.open(io.BytesIO(content)).convert("RGB"))

        assert all(tool.differing(ours(content)[0], theirs(content).numpy()) == 0 for content in contents)
        call, engine, peer = medians(
            lambda: seconds_each(ours, contents),  # noqa: B023
            lambda: engine_seconds("cpu", 1, 1, "memory", files, settings),  # noqa: B023
            lambda: seconds_each(theirs, contents),  # noqa: B023
        )
        times = [f"{seconds * 1e6:,.0f} µs" for seconds in (call, engine, call - engine, peer)]
        print(f"| {title} | {' | '.join(times)}, {peer / call:.1f}x |")
    os.sched_setaffinity(0, cores)


def loader():
    print("| Pictures a second | `Loader` | The C++ engine | Share |\n|---|---|---|---|")
    settings = {"preset": "torchvision", "dtype": "f16"}
    for device in DEVICES:
        count = 51200 if device == "cuda" else 512 * len(os.sched_getaffinity(0))
        folder = inputs("normalize", count)
        files = sorted(map(str, Path(folder).iterdir()))[: 2 * len(originals("normalize"))]
        batches = tp.Loader(folder, batch_size=256, device=device, framework="torch", **settings)

        def epoch_seconds(batches=batches):
            start = time.perf_counter()
            return 1 / sum(len(batch["images"]) for batch in batches) * (time.perf_counter() - start)

        epoch_seconds()
        ours, engine = medians(epoch_seconds, lambda: engine_seconds(device, 256, 0, "files", files, settings))  # noqa: B023
        print(f"| {device} | {1 / ours:,.0f} | {1 / engine:,.0f} | {engine / ours:.0%} |")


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
    for part in sys.argv[1:] or ["one_call", "loader", "memory"]:
        {"one_call": one_call, "loader": loader, "memory": memory}[part]()
        print()
