"""A build with CUDA, beside the old driver and the profiler of this folder."""

import os
import re
from pathlib import Path

from support import tool

STAND_INS = tool.PROGRAM.parents[1] / "tests/stand_ins"
STREET = tool.SAMPLES / "pictures/street.jpg"
OLD_DRIVER = {**os.environ, "LD_LIBRARY_PATH": str(STAND_INS)}
TOO_OLD = (
    "no usable GPU: the NVIDIA driver is too old, as it supports CUDA 11.4 and this tensorprep was built with CUDA"
)


def long_run(environment):
    """`auto` only looks for a GPU in a run that is long enough to gain from one."""
    Path("list").write_text(f"{STREET}\n" * 2000)
    return tool.run(
        "letterbox", "--list", "list", "out.npy", "--size", 32, "-j", 1, "--strict", "--stats", env=environment
    )


def test_auto_says_once_that_the_driver_is_too_old():
    assert long_run(OLD_DRIVER).stderr.count(f"hint: {TOO_OLD}") == 1


def test_auto_gives_no_hint_where_there_is_no_gpu():
    messages = long_run({**os.environ, "CUDA_VISIBLE_DEVICES": ""}).stderr
    assert "device cpu (no usable GPU" in messages
    assert "hint" not in messages


def test_a_gpu_that_was_asked_for_is_refused_with_both_versions():
    assert TOO_OLD in tool.run("letterbox", STREET, "out.npy", "--device", "cuda", status=3, env=OLD_DRIVER).stderr


def test_a_profiler_sees_each_step_of_an_input():
    environment = {**os.environ, "NVTX_INJECTION64_PATH": str(STAND_INS / "libtensorprep_profiler.so")}
    messages = tool.run("letterbox", STREET, "out/", "--device", "cpu", "-j", 1, env=environment).stderr
    steps = ["plan", "load", "run on the CPU", "store", "commit"]
    ranges = [event for step in steps for event in (f"begin {step}", "end")]
    assert re.findall(r"^nvtx (.*)", messages, re.MULTILINE) == ["domain tensorprep", *ranges]
