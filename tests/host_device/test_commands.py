"""The program's GPU route, on the device that executes on the host. TENSORPREP names the program that links it."""

import os
import subprocess
from pathlib import Path

import pytest

from support import tool

JOBS = [
    ("letterbox", tool.SAMPLES / "pictures", "out/"),
    ("voxelize", tool.SAMPLES / "scan.pcd", "out/"),
    ("masks", tool.SAMPLES / "annotations.json", "out/"),
]


def device_with(**limits):
    return {"env": {**os.environ, **{f"TENSORPREP_HOST_DEVICE_{name}": str(value) for name, value in limits.items()}}}


def test_both_routes_give_the_same_files():
    script = [tool.ROOT / "tests/gpu/device_parity.sh", tool.PROGRAM, tool.SAMPLES]
    done = subprocess.run(script, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.parametrize("job", JOBS, ids=lambda job: job[0])
@pytest.mark.parametrize(("limits", "cause"), [({"LAUNCHES": 0}, "GPU error"), ({"BYTES": 16}, "--device cpu")])
def test_a_failing_gpu_blames_no_input_and_the_run_can_be_resumed(job, limits, cause):
    assert cause in tool.run(*job, "--device", "cuda", status=3, **device_with(**limits)).stderr
    assert not [path for path in Path("out").rglob("*") if path.suffix in (".npy", ".npz", ".png", ".tmp")]
    tool.run(*job, "--device", "cuda:1", "--resume")
    tool.run(*job[:2], "clean/", "--device", "cpu")
    assert tool.contents("out") == tool.contents("clean")


def test_auto_goes_on_without_a_gpu_that_is_full():
    count = 500 if "TENSORPREP_FEWER_CASES" in os.environ else 3000  # The run must be long enough to start a GPU.
    Path("list").write_text(f"{tool.SAMPLES}/pictures/street.jpg\n" * count)
    job = ["letterbox", "--list", "list", "-", "--size", 16, "-j", 2, "--stats"]
    full = tool.run(*job, **device_with(BYTES=100000))
    assert "the GPU has too little free memory" in full.stderr
    assert full.stdout == count * tool.run("letterbox", f"{tool.SAMPLES}/pictures/street.jpg", "-", "--size", 16).stdout
