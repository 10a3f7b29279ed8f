"""Measures how whole runs' time and memory grow, and prints a line for each question."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image

from support import las_files, tool


def measured(*arguments, **options):
    """Seconds, and the most megabytes that the process held."""
    start = time.perf_counter()
    subprocess.run(["time", "-f", "%M", "-o", "peak", tool.PROGRAM, *map(str, arguments), "-q"], check=True, **options)
    return np.array([time.perf_counter() - start, int(Path("peak").read_text()) * 1024 / 1e6])


def text(measure):
    return "{:.2f} s, {:.0f} MB".format(*measure)


def linked(folder, count, sources):
    """Hard links, a thousand to a subfolder."""
    for number in range(count):
        part = Path(folder, str(number // 1000))
        if number % 1000 == 0:
            part.mkdir(parents=True)
        if number % 1000 < len(sources):
            shutil.copyfile(sources[number % 1000], part / f"{number % 1000}.jpg")
        else:
            os.link(part / f"{number % 1000 % len(sources)}.jpg", part / f"{number % 1000}.jpg")


def many_inputs():
    Image.open(tool.SAMPLES / "pictures/street.jpg").resize((128, 128)).save("small.jpg")
    runs = []
    for count in (100_000, 1_000_000):
        linked("in", count, ["small.jpg"])
        arguments = "letterbox", "in", "out", "--size", "32", "--dtype", "u8"
        runs.append(measured(*arguments))
        again = measured(*arguments, "--resume")
        print(f"{count:,} JPEG files of 128x128: {text(runs[-1])}")
        print(f"resumed: {text(again)}, {again[0] / runs[-1][0]:.3f} of the run")
        subprocess.run(["rm", "-r", "in", "out"], check=True)
    print(f"ten times the inputs take {runs[1][0] / runs[0][0]:.1f}x the time")


def timed(*command):
    start = time.perf_counter()
    subprocess.run(list(map(str, command)), stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def split_runs():
    Image.open(tool.SAMPLES / "pictures/street.jpg").resize((128, 128)).save("small.jpg")
    linked("in", 80_000, ["small.jpg"])
    Path("list").write_text("".join(f"{path}\n" for path in Path("in").rglob("*.jpg")))
    command = tool.PROGRAM, "letterbox", "--size", "32", "--dtype", "u8", "--root", "in", "-q"
    whole = timed(*command, "--list", "list", "-o", "whole")
    split = timed("xargs", "-a", "list", "-n", 1000, *command, "-o", "split")
    print(f"80,000 files: {whole:.1f} s in one run, {split / whole:.2f}x that through xargs -n 1000")
    each = {}
    for count in (100, 1000):
        shards = (("in/0", "in/1", "-o", f"of{count}", "--shard", f"{index}/{count}") for index in range(count))
        each[count] = sum(timed(*command, *shard) for shard in shards) / count
    print(f"a shard of 2,000 inputs: {1000 * each[100]:.0f} ms among 100, {1000 * each[1000]:.0f} ms among 1,000")
    subprocess.run(["rm", "-r", "in", "whole", "split", "of100", "of1000"], check=True)


def checking():
    times = []
    for count in (2000, 20_000):
        np.savez("a.npz", **{f"a{number}": np.zeros(1) for number in range(count)})
        times.append(timed(tool.PROGRAM, "compare", "a.npz", "a.npz"))
    print(f"compare of 20,000 arrays: {times[1]:.2f} s, {times[1] / times[0]:.1f}x that of 2,000")
    np.save("a.npy", np.random.default_rng(1).standard_normal(1 << 27, np.float32).astype(np.float16))
    inspect, digest = (timed(tool.PROGRAM, name, "a.npy") for name in ("inspect", "digest"))
    print(f"inspect of 268 MB of f16: {inspect:.2f} s, {inspect / digest:.1f}x digest")


def large_stack():
    Path("list").write_text(f"{tool.SAMPLES}/pictures/street.jpg\n" * 4100)
    for name, budget in [("stack.npz", "2G"), ("stack.npy", "64M")]:
        result = measured("letterbox", "--list", "list", name, "--memory", budget)
        print(f"{name} of {os.stat(name).st_size / 1e9:.1f} GB with --memory {budget}: {text(result)}")
        os.unlink(name)


def survey_tile():
    """A square kilometre in LAS format 6, flown in strips, where three points in ten hit trees."""
    strips, points = 50, 10**6
    random = np.random.default_rng(0)
    records = np.zeros((points, las_files.STANDARD_BYTES[6]), "u1")
    with open("tile.las", "wb") as file:
        file.write(las_files.header(strips * points, 6, minor=4))
        for strip in range(strips):
            x, y = 20 * (strip + np.sort(random.random(points))), 1000 * random.random(points)
            is_tree = random.random(points) < 0.3
            z = 30 + 10 * np.sin(x / 50) + 20 * is_tree * random.random(points)
            records[:, :12] = (np.column_stack([x, y, z]) / las_files.SCALE).astype("<i4").view("u1")
            records[:, 16] = np.where(is_tree, 5, 2)
            file.write(records)
    flags = "--origin auto --range auto --max-voxels none --max-points-per-voxel none --features mean --device cpu"
    for case in "--voxel-size 0.5", "--voxel-size 0.5 --label-field classification", "--voxel-size 0.1":
        result = measured("voxelize", "tile.las", "tile.npz", *flags.split(), *case.split())
        print(f"50 million points, {case}, {tool.records('tile.npz')[0]['voxels']:,} voxels: {text(result)}")
        os.unlink("tile.npz")
    os.unlink("tile.las")


def threads():
    linked("in", 2000, sorted(tool.DATA.glob("images/photos/0*.jpg")))
    arguments = "normalize", "in", "out", "--preset", "torchvision", "--dtype", "f16"
    seconds = {1: [], 2: []}
    for count in [1, 2] * 3:
        seconds[count].append(measured(*arguments, "-j", count)[0])
        shutil.rmtree("out")
    one, two = (2000 / statistics.median(seconds[count]) for count in (1, 2))
    print(f"COCO photographs to torchvision f16: {one:.0f}/s on one thread, {two:.0f}/s on two, {two / one:.2f}x")
    shutil.rmtree("in")


def large_clouds():
    sweeps = np.fromfile(tool.DATA / "clouds/nuscenes_10sweeps_f16.bin", np.float16).reshape(-1, 5).astype(np.float32)
    runs = []
    for copies in (4, 40):
        # Side by side, so that ten times the points make ten times the voxels.
        np.concatenate([sweeps + np.float32([120 * copy, 0, 0, 0, 0]) for copy in range(copies)]).tofile("cloud.bin")
        grid = "--preset", "nuscenes-centerpoint", "--range=-54,-54,-5,4800,54,3", "--max-voxels", "9000000"
        runs.append(
            np.median(
                [
                    measured("voxelize", "cloud.bin", "out.bin", *grid, "--features", "mean", "-j", "1")
                    for _ in range(5)
                ],
                0,
            )
        )
        print(f"a cloud of {copies * len(sweeps):,} points: {text(runs[-1])}")
    print("ten times the points take {:.1f}x the time and {:.1f}x the memory".format(*runs[1] / runs[0]))


def large_pictures():
    Path("large").mkdir()
    Image.open(tool.SAMPLES / "pictures/street.jpg").resize((6000, 5000)).save("large/0.ppm")
    for number in range(1, 16):
        os.link("large/0.ppm", f"large/{number}.ppm")
    result = measured("letterbox", "large", "out", "--memory", "64M", "-j", "16")
    print(f"sixteen PPM files of 90 MB with --memory 64M -j 16: {text(result)}")
    subprocess.run(["rm", "-r", "large", "out"], check=True)


def long_stream():
    for count in (100_000, 1_000_000):
        with subprocess.Popen(["head", "-c", str(count * 64 * 64 * 3), "/dev/zero"], stdout=subprocess.PIPE) as source:
            result = measured("letterbox", "-", "stack.npy", "--raw", "64x64:rgb24", "--size", 8, stdin=source.stdout)
        print(f"{len(np.load('stack.npy', 'r')):,} frames of 64x64 from a pipe, into a stack of 8x8: {text(result)}")
    subprocess.run(["rm", "stack.npy", "stack.npy.jsonl"], check=True)


def seconds_to_rewrite(path, pieces):
    """Replaces a file with as many bytes, which one thread writes in equal pieces."""
    piece = b"x" * (os.stat(path).st_size // pieces)
    os.remove(path)
    start = time.perf_counter()
    with open(path, "wb", buffering=0) as file:
        for _ in range(pieces):
            file.write(piece)
    return time.perf_counter() - start


def archives():
    """The count suits the machine's cores, so that each run takes a few seconds."""
    count = 2000 * len(os.sched_getaffinity(0))
    linked("in", count, sorted(tool.DATA.glob("images/photos/0*.jpg")))
    subprocess.run(["tar", "-cf", "in.tar", "--hard-dereference", "--sort=name", "-C", "in", "."], check=True)
    # Hard links would keep the folder's few pictures in the CPU's cache, and the archive's copies not.
    subprocess.run("rm -r in && mkdir in && tar -xf in.tar -C in", shell=True, check=True)
    parts = sorted(os.listdir("in"))
    for part in parts:
        subprocess.run(["tar", "-cf", f"in{part}.tar", "--sort=name", "-C", "in", part], check=True)
    shards = [f"in{part}.tar" for part in parts]
    routes = {
        "folder to folder": ["in", "out"],
        "archives of 1,000 to --pack 1000": [*shards, "-o", "out/", "--pack", 1000],
        "one archive to one archive": ["in.tar", "out.tar"],
    }
    for recipe in (["--preset", "torchvision", "--dtype", "f16"], ["--size", "96", "--dtype", "u8"]):
        seconds = {route: [] for route in [*routes, "writing one file alone"]}
        for route in [*routes] * 3:
            start = time.perf_counter()
            tool.run("normalize", *routes[route], *recipe, "-q")
            seconds[route].append(time.perf_counter() - start)
            if os.path.exists("out.tar"):
                seconds["writing one file alone"].append(seconds_to_rewrite("out.tar", count))
            subprocess.run(["rm", "-rf", "out", "out.tar", "out.tar.jsonl"], check=True)
        rates = {route: count / statistics.median(times) for route, times in seconds.items()}
        print(f"{count:,} COCO photographs, {' '.join(recipe)}:")
        for route, rate in rates.items():
            print(f"  {route}: {rate:.0f}/s, {rate / rates['folder to folder']:.2f}x")
    subprocess.run(["rm", "-r", "in", "in.tar", *shards], check=True)


def large_masks():
    count = tool.write_repeated_coco("train.json", 118_000)
    size, result = os.stat("train.json").st_size / 1e6, measured("masks", "train.json", "out")
    print(f"masks of {count:,} images from {size:.0f} MB of JSON: {text(result)}, {result[1] / size:.1f}x the file")
    shutil.rmtree("out")
    random = np.random.default_rng(1)
    rings = [(random.random(2) + random.uniform(-0.3, 0.3, (12, 2))) * (8532, 4800) for _ in range(1000)]
    tool.write_coco("huge.json", [[ring.ravel().tolist()] for ring in rings], (8532, 4800))
    for mode in ("semantic", "instance", "objects"):
        print(
            f"8532x4800 with 1,000 objects, --mode {mode}: {text(measured('masks', 'huge.json', mode, '--mode', mode))}"
        )


if __name__ == "__main__":
    parts = [
        "threads",
        "large_pictures",
        "large_clouds",
        "large_masks",
        "large_stack",
        "long_stream",
        "archives",
        "survey_tile",
        "many_inputs",
        "split_runs",
        "checking",
    ]
    for part in sys.argv[1:] or parts:
        globals()[part]()
        sys.stdout.flush()
