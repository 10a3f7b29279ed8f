import hashlib
import shutil
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from support import tool

JOBS = {
    "letterbox": ["letterbox", tool.SAMPLES / "pictures", "--size", "64"],
    "bf16": ["normalize", tool.SAMPLES / "pictures", "--size", "64", "--dtype", "bf16"],
    "voxelize": ["voxelize", tool.SAMPLES / "scan.pcd"],
    "masks": ["masks", tool.SAMPLES / "annotations.json", "--mode", "instance"],
}


def digests(*paths):
    return [line.split()[0] for line in tool.run("digest", *paths).stdout.decode().splitlines()]


def test_the_recipe_that_the_docs_give():
    a, b = np.float32([[1, 2, 3], [4, 5, 6]]), np.int64([7])
    np.save("one.npy", np.asfortranarray(a.astype(">f4")))
    np.savez_compressed("two.npz", b=b, a=a)
    messages = [b"\nf32\n2x3\n" + a.tobytes(), b"a\nf32\n2x3\n" + a.tobytes() + b"b\ni64\n1\n" + b.tobytes()]
    assert digests("one.npy", "two.npz") == [hashlib.sha256(message).hexdigest() for message in messages]


@pytest.mark.parametrize("job", JOBS)
def test_formats_give_one_digest(job):
    formats = ["bin", "npy", "npz", "safetensors", *(["png"] if job == "masks" else [])]
    for name in formats:
        tool.run(*JOBS[job], "-o", f"{name}/", "--format", name)
    # A cloud's three arrays are three files in the first two formats.
    for group in [formats[:2], formats[2:]] if job == "voxelize" else [formats]:
        sums = tool.run("digest", group[0]).stdout.decode()
        for name in group:
            checked = tool.run(
                "digest", "--check", "-", input=sums.replace("bin" if group[0] == "bin" else "npz", name).encode()
            )
            assert checked.stdout.decode().count(": OK\n") == len(sums.splitlines())


@pytest.mark.parametrize("name", ["out.bin", "out.npy", "out.npz", "out.safetensors"])
def test_one_flipped_bit_fails(name):
    tool.run(*JOBS["letterbox"], "-o", name)
    Path("sums").write_bytes(b"\xef\xbb\xbf" + tool.run("digest", name).stdout.replace(b"\n", b"\r\n\r\n"))
    assert tool.run("digest", "-c", "sums", "-q").stdout == b""
    content = bytearray(Path(name).read_bytes())
    content[len(content) // 2] ^= 1
    Path(name).write_bytes(content)
    assert tool.run("digest", "--check", "sums", status=1).stdout.decode() == f"{name}: FAILED\n"


def test_odd_names_missing_files_and_bad_lists():
    np.save("a.npy", np.zeros(3))
    shutil.copy("a.npy", "b\\n\n c.npy")
    Path("sums").write_bytes(tool.run("digest", ".").stdout)
    assert len(tool.run("digest", "--check", "sums").stdout.splitlines()) == 2
    Path("a.npy").unlink()
    assert "a.npy: No such file" in tool.run("digest", "--check", "sums", status=1).stderr
    assert "line 2" in tool.run("digest", "--check", "-", input=b"\nnonsense\n", status=1).stderr
    assert "no digests" in tool.run("digest", "--check", "-", input=b"\n", status=1).stderr


@pytest.mark.parametrize(
    "job",
    [
        JOBS["letterbox"],
        [*JOBS["voxelize"], "--pad-voxels", "--dtype", "f16"],
        [*JOBS["masks"], "--letterbox", "64"],
        [*JOBS["masks"], "--mode", "targets"],
        [*JOBS["letterbox"][:2], "--preset", "detr", "--short-side", "50"],
    ],
)
def test_numpy_and_safetensors_load_what_we_write(job):
    for name in ("out.bin", "out.npy", "out.npz", "out.safetensors"):
        tool.run(*job, "-o", name)
    arrays = dict(np.load("out.npz"))
    assert arrays.keys() == load_file("out.safetensors").keys()
    for index, (name, array) in enumerate(arrays.items()):
        stem = f"out.{name}" if index else "out"
        assert tool.differing(load_file("out.safetensors")[name], array) == 0
        assert tool.differing(np.load(f"{stem}.npy"), array) == 0
        assert Path(f"{stem}.bin").read_bytes() == array.tobytes()


def test_unmerged_shards_are_typed_and_an_empty_folder_stops_nothing():
    tool.run(*JOBS["letterbox"], "-o", "whole/")
    for shard in ("0/2", "1/2"):
        tool.run(*JOBS["letterbox"], "-o", "shards/", "--format", "bin", "--shard", shard)
    Path("empty").mkdir()
    lines = tool.run("digest", "empty", "shards", status=1).stdout.decode().splitlines()
    assert [line.split()[0] for line in lines] == digests("whole")
