"""A file cut short gives the whole file's result or an error, and the batch goes on."""

from pathlib import Path

import numpy as np
import pytest

from support import tool

JOBS = {
    "images": (["pictures/*"], ["images/*/*"], "normalize --size 24 --dtype u8 --exif apply"),
    "clouds": (["*.pcd"], ["clouds/*.bin", "clouds/*.p??", "clouds/*.la?"], "voxelize --features dynamic"),
    "annotations": (["*.json"], ["coco/*.json"], "masks --letterbox 24"),
}
# Headerless clouds: their flags, which keep every value as it is in the file.
LAYOUTS = {
    "nuscenes_10sweeps_f16.bin": "--point-values 5 --point-dtype f16 --dtype f16",
    "nuscenes_lidar_top.pcd.bin": "--point-values 5",
}


def is_read(path):
    return (path.suffix != ".laz" or tool.has_module("laz")) and (path.suffix != ".ply" or tool.has_module("pcl"))


def samples():
    for kind, (own, real, _) in JOBS.items():
        files = [path for pattern in own for path in tool.SAMPLES.glob(pattern)]
        files += [path for pattern in real for path in (tool.DATA.glob(pattern) if tool.DATA else [])]
        yield from (pytest.param(kind, path, id=path.name) for path in sorted(files) if path.suffix != ".md")


def cut(whole, suffix):
    """The whole file is the last of the folder, so it is reached only if no cut ends the batch."""
    Path("in").mkdir()
    for length in np.linspace(0, len(whole) - 1, 20, dtype=int):
        Path(f"in/{length}{suffix}").write_bytes(whole[:length])
    Path(f"in/whole{suffix}").write_bytes(whole)
    return sorted(Path("in").iterdir())


@pytest.mark.parametrize(("kind", "path"), list(samples()))
def test_inputs(kind, path):
    command, *flags = JOBS[kind][2].split()
    flags += LAYOUTS.get(path.name, "").split()
    files = cut(path.read_bytes(), path.suffix)
    if kind == "annotations":
        # Every copy names the same images, so each has a run of its own.
        done = [tool.run(command, file, f"out{file.stem}/", *flags, "-q", status=None) for file in files]
        results = [
            tool.run("digest", ".", cwd=f"out{file.stem}").stdout
            for file, run in zip(files, done, strict=True)
            if run.returncode == 0
        ]
        assert all(str(file) in run.stderr for file, run in zip(files, done, strict=True) if run.returncode)
        assert done[-1].returncode == 0
        assert set(results) == {results[-1]}
        return
    done = tool.run(command, "in", "out/", *flags, "-q", "--format", "bin", status=1)
    records = tool.records("out")
    assert len(records) == 21
    assert records[-1]["status"] == ("ok" if is_read(path) else "failed")
    whole = Path("out/whole.bin").read_bytes() if is_read(path) else None
    for record in records[:-1]:
        if record["status"] == "failed":
            assert f"{record['input']}: " in done.stderr
            continue
        got = Path("out", record["outputs"][0]["path"]).read_bytes()
        # Without a header, a cut between two points is a smaller cloud.
        assert got == whole or (path.suffix == ".bin" and path.read_bytes().startswith(got)), record


@pytest.mark.parametrize("name", ["out.npy", "out.npz", "out.safetensors", "masks/street.png"])
def test_results(name):
    tool.run("voxelize", tool.SAMPLES / "scan.pcd", name if "out" in name else "unused.npz")
    tool.run("masks", tool.SAMPLES / "annotations.json", "masks/")
    files = cut(Path(name).read_bytes(), Path(name).suffix)
    done = tool.run("digest", "in", status=1)
    lines = done.stdout.decode().splitlines()
    assert {line.split()[0] for line in lines} == {tool.run("digest", name).stdout.decode().split()[0]}
    assert len(lines) + len(done.stderr.splitlines()) == len(files)
