"""A run stays within its budget, and reads headers before it reads files.

The bounds are loose: a run that breaks the rule takes several times as much.
"""

import os
import resource
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from support import system_faults, tool

STREET = tool.SAMPLES / "pictures/street.jpg"
pytestmark = pytest.mark.skipif(tool.IS_SANITIZED, reason="a sanitizer's own memory is larger than the limits")


def peak_megabytes(*arguments, status=0, **options):
    """A forked child would start with this process's peak, so GNU time makes the measurement."""
    done = subprocess.run(
        ["time", "-f", "%M", "-o", "peak", tool.PROGRAM, *map(str, arguments)], capture_output=True, **options
    )
    assert done.returncode == status, done.stderr
    return int(Path("peak").read_text().split()[-1]) / 1024


def copies_of(path, count):
    Path("in").mkdir()
    for number in range(count):
        os.link(path, f"in/{number}{Path(path).suffix}")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.ppm", {}),
        ("a.bmp", {}),
        ("a.png", {}),
        ("a.tif", {"compression": "tiff_lzw"}),
        ("a.webp", {"method": 0}),
        ("a.jpg", {}),
        ("a.jpg", {"progressive": True, "subsampling": 0}),
    ],
)
@pytest.mark.parametrize("output", ["out/", "out.npy"])
def test_many_large_pictures_take_the_budget_more_than_one_does(name, options, output):
    Image.open(STREET).resize((4000, 3000), Image.NEAREST).save(name, **options)
    copies_of(name, 12)
    flags = "--size", 64, "--memory", "32M", "-j", 12, "--device", "cpu"
    assert peak_megabytes("letterbox", "in", output, *flags) < peak_megabytes("letterbox", name, "a.npy", *flags) + 48


def test_a_resume_checks_copied_inputs_without_holding_them():
    tool.sparse_file("a.pgm", b"P5 9000 9000 255\n", 17 + 9000 * 9000)
    copies_of("a.pgm", 8)
    job = "letterbox", "in", "out/", "--size", 16, "-j", 8, "--device", "cpu", "--resume"
    tool.run(*job)
    os.unlink("a.pgm")  # This changes the ctime of its other links, as a copy would.
    assert peak_megabytes(*job) < 50


@pytest.mark.parametrize("threads", [8, 192])
def test_no_small_picture_fails_under_a_limit_on_addresses(threads):
    Image.open(STREET).save("a.jpg")
    copies_of("a.jpg", 300)
    limit = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))}
    tool.run("letterbox", "in", "out/", "--dtype", "u8", "-j", threads, "--device", "cpu", **limit)
    assert len(tool.records("out")) == 300


def test_pictures_that_fit_only_one_at_a_time_are_retried_alone():
    tool.sparse_file("a.pgm", b"P5 12000 12000 255\n", 19 + 12000 * 12000)
    copies_of("a.pgm", 6)
    flags = "--size", 16, "--memory", "1T", "-j", 4, "--device", "cpu"
    tool.run("letterbox", "in", "out/", *flags, **tool.memory_cap(400 << 20))
    assert len(tool.records("out")) == 6


@pytest.mark.parametrize("output", ["out.npy", "out.tar"])
def test_a_longer_stream_takes_no_more_memory(output):
    def peak_for(frames):
        with subprocess.Popen(["head", "-c", str(64 * frames), "/dev/zero"], stdout=subprocess.PIPE) as source:
            flags = "--raw", "8x8:gray", "--size", 1, "--device", "cpu", "-j", 2
            return peak_megabytes("letterbox", "-", output, *flags, stdin=source.stdout)

    # Keeping as little as each frame's item would take 30 MB.
    assert peak_for(150_000) < peak_for(1000) + 10


@pytest.mark.parametrize("output", [["out.tar"], ["out/", "--pack", 60]])
def test_results_wait_for_a_slow_archive_only_within_the_budget(output):
    """They take 440 MB together. A full disk must also end the wait of the threads that are held back."""
    copies_of(shutil.copyfile(STREET, "a.jpg"), 180)
    job = ["letterbox", "in", *output, "--dtype", "f16", "--memory", "32M", "-j", 4]
    limit = 50 << 20
    slow = system_faults.slow_writes(5000)
    full = tool.run(
        *job, status=3, timeout=60, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)), **slow
    )
    assert "File too large" in full.stderr
    assert peak_megabytes(*job, **slow) < 80


def test_few_results_wait_for_a_disk_that_would_take_long_to_write_them():
    """A run that is stopped has to write them first. They take 220 MB together, which the budget would allow."""
    copies_of(shutil.copyfile(STREET, "a.jpg"), 90)
    job = ["letterbox", "in", "out/", "--pack", 1000, "--dtype", "f16", "--memory", "512M", "-j", 2]
    assert peak_megabytes(*job, **system_faults.slow_writes(25000)) < 150


def test_annotation_files_are_loaded_in_turn():
    Path("in").mkdir()
    ring = np.random.default_rng(1).uniform(0, 22, 400).tolist()
    text = Path(tool.write_coco("one.json", [[ring]] * 40, names=["NAME.jpg"])).read_text()
    for number in range(400):
        Path(f"in/{number}.json").write_text(text.replace("NAME", str(number)))
    assert 400 * len(text) > 120e6
    assert peak_megabytes("masks", "in", "out/", "--memory", "8M", "-j", 2, "--shard", "3/40") < 50
    assert len(list(Path("out").glob("*.png"))) == 10


def test_a_scan_with_too_many_points_is_refused_by_its_size():
    tool.sparse_file("a.bin", b"", (2**28 + 1) * 16)
    assert "268435457 points" in tool.run("voxelize", "a.bin", status=1, **tool.memory_cap(300 << 20)).stderr


@pytest.mark.parametrize(
    ("command", "name", "start", "cause"),
    [
        (["inspect"], "a.pcd", b"FIELDS x y z\nPOINTS 268435457\nDATA binary\n", "268435457 points"),
        (["inspect"], "a.las", b"LASF", "LAS"),
        (["inspect"], "a.mp4", b"\0\0\0\x18ftypisom", "video"),
        (["inspect"], "a.ppm", b"P6 30000 30000 255\n", "30000x30000"),
        (["match", "tensor.npy"], "a.ppm", b"P6 30000 30000 255\n", "30000x30000"),
        (["masks", "out/"], "a.zip", b"PK\3\4", "ZIP"),
    ],
)
def test_every_command_refuses_a_large_file_by_its_header(command, name, start, cause):
    tool.sparse_file(name, start, 900 << 20)
    np.save("tensor.npy", np.zeros((1, 3, 8, 8), "f4"))
    assert cause in tool.run(command[0], name, *command[1:], status=1, **tool.memory_cap(300 << 20)).stderr


def test_a_dry_run_reads_only_the_header():
    tool.sparse_file("a.jpg", STREET.read_bytes(), 3 << 30)
    listed = tool.run("letterbox", "a.jpg", "a.bin", "--dry-run", **tool.memory_cap(300 << 20)).stdout
    assert str(3 * 640 * 640 * 4).encode() in listed


def test_pipes_can_be_padded_to_the_largest():
    Image.open(STREET).rotate(90, expand=True).save("tall.jpg")
    script = '"$0" letterbox <(cat "$1") <(cat tall.jpg) -o piped.npz --preset detr --short-side 64'
    subprocess.run(["bash", "-c", script, tool.PROGRAM, STREET], check=True)
    tool.run("letterbox", STREET, "tall.jpg", "-o", "files.npz", "--preset", "detr", "--short-side", 64)
    assert Path("piped.npz").read_bytes() == Path("files.npz").read_bytes()
    assert np.load("piped.npz")["images"].shape[0] == 2


def test_an_empty_pipe_is_opened_only_once():
    os.mkfifo("pipe")
    with subprocess.Popen(["sh", "-c", ": >pipe"]):
        done = tool.run("letterbox", STREET, "pipe", "-o", "a.npz", "--preset", "detr", status=1, timeout=60)
    assert "pipe: the file is empty" in done.stderr


def test_a_skipped_input_does_not_set_the_canvas():
    Image.open(STREET).rotate(90, expand=True).save("tall.jpg")
    os.truncate("tall.jpg", 3000)
    flags = "--preset", "detr", "--short-side", 64, "--skip-failed"
    tool.run("letterbox", STREET, "tall.jpg", STREET, "-o", "skipped.npz", *flags, status=None)
    tool.run("letterbox", STREET, STREET, "-o", "clean.npz", *flags)
    assert Path("skipped.npz").read_bytes() == Path("clean.npz").read_bytes()
