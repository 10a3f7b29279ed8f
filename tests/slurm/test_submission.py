"""What slurm-array.sh asks of sbatch, which a script that records its calls stands in for."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support import tool

PICTURES = tool.SAMPLES / "pictures"
SBATCH = f"""#!{sys.executable}
import json, os, sys
options = sys.argv[1 : sys.argv.index("/dev/stdin")]
with open("calls", "a") as calls:
    print(json.dumps([options, [name for name in os.environ if name.startswith("SBATCH_")]]), file=calls)
print(7)
"""


def submit(*arguments, folder="out", **variables):
    """Returns how the script ended, and the options and variables of each call of sbatch."""
    tool.write_script("sbatch", SBATCH)
    Path("calls").write_text("")
    environment = {"PATH": f"{Path.cwd()}:{os.environ['PATH']}", "TENSORPREP": tool.PROGRAM, **variables}
    command = [tool.ROOT / "scripts/slurm-array.sh", "4", folder, *arguments]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    return done, [json.loads(line) for line in Path("calls").read_text().splitlines()]


def test_only_the_tasks_get_gpus_cores_and_memory_for_each_core():
    shared = ["--account", "lab", "--time=5"]
    hardware = ["--gres=gpu:1", "-G", "1", "--tres-per-task=gres/gpu:1", "-c16", "--mem-per-cpu", "1G"]
    variables = {"SBATCH_GRES": "gpu:1", "SBATCH_GPUS_PER_NODE": "1", "SBATCH_MEM_PER_CPU": "1G", "SBATCH_QOS": "low"}
    done, (tasks, merge) = submit(*shared, *hardware, "--", "letterbox", PICTURES, **variables)
    assert (done.returncode, done.stdout) == (0, "7\n7\n")
    assert tasks[0] == ["--parsable", "--job-name=tensorprep", "--requeue", *shared, *hardware, "--array=0-3"]
    assert set(tasks[1]) == set(variables)
    assert merge == [["--parsable", "--job-name=tensorprep-merge", *shared, "--dependency=afterany:7"], ["SBATCH_QOS"]]


@pytest.mark.parametrize(
    ("folder", "command", "cause"),
    [
        ("out", ["letterbox", "missing"], "No such file"),
        ("out", ["letterbox", PICTURES, "--no-manifest"], "needs the manifest"),
        ("out", ["masks", PICTURES / "street.jpg"], "it is a JPEG image"),
        ("earlier", ["letterbox", PICTURES], "other settings"),
        ("earlier/manifest.jsonl/below", ["letterbox", PICTURES], "Not a directory"),
    ],
)
def test_a_run_in_which_every_task_would_fail_is_not_submitted(folder, command, cause):
    tool.run("letterbox", PICTURES, "earlier/", "--size", 32)
    done, calls = submit("--", *command, folder=folder)
    assert (done.returncode, calls) == (2, [])
    assert cause in done.stderr


@pytest.mark.parametrize(
    "command",
    [["--device", "cuda:99", "--", PICTURES], ["damaged.jpg", PICTURES]],
    ids=["a GPU that only the tasks have", "one bad input"],
)
def test_a_run_that_can_work_is_submitted(command):
    Path("damaged.jpg").write_text("not a picture")
    done, calls = submit("--", "letterbox", *command)
    assert (done.returncode, len(calls), os.listdir("out")) == (0, 2, [])


def test_inputs_that_only_the_tasks_see_can_go_unchecked():
    done, calls = submit("--", "letterbox", "missing", TENSORPREP_SKIP_CHECK="1")
    assert (done.returncode, len(calls)) == (0, 2)
