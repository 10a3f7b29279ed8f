"""Options for `tool.run` that stage a fault of the system. system_faults.cpp says how."""

import functools
import os
import signal
import subprocess
import tempfile
from pathlib import Path


@functools.cache
def built_library():
    folder = tempfile.TemporaryDirectory()
    source = Path(__file__).with_suffix(".cpp")
    subprocess.run(["c++", "-std=c++20", "-shared", "-fPIC", source, "-o", f"{folder.name}/faults.so"], check=True)
    return folder


def preloaded(**variables):
    return {"env": {**os.environ, "LD_PRELOAD": f"{built_library().name}/faults.so", **variables}}


def signal_at(call, count, number=signal.SIGKILL, locks=""):
    return preloaded(SIGNAL_AT=f"{call}:{count}:{int(number)}", LOCKS=locks)


def with_locks(kind):
    return preloaded(LOCKS=kind)


def slow_writes(microseconds):
    return preloaded(SLOW_WRITES=str(microseconds))
