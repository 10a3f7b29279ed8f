"""The keywords that say how a job runs. None of them changes a byte of its result."""

import operator
import os
import re
import sys
from typing import Any, Literal, NamedTuple, TypedDict

from . import _native
from ._errors import DeviceError

FRAMEWORKS = ("numpy", "torch", "dlpack")

HELP = """
        device: Where the work runs and the result lies: "cpu" (the default), "cuda" or "cuda:N".
        framework: Whose arrays the result holds: "numpy" (the default on the CPU), "torch", or "dlpack" (the
            default on a GPU), which any library can take with its from_dlpack.
        skip_failed: Leave out an input that fails, and say why in its record, instead of raising InputError.
        strict: Let an input fail if it gives a warning.
        jobs: The number of threads. The default is that of the cores that the process may use.
        memory: The budget for inputs that are being decoded, in bytes or such as "512M".
        list: A file that names further inputs, one on each line, or with null=True each ended by NUL.
        config: A TOML file of settings, as --print-config writes it. Keywords override it."""


class RunKeywords(TypedDict, total=False):
    device: Any
    framework: Literal["numpy", "torch", "dlpack"] | None
    skip_failed: bool
    strict: bool
    jobs: int | None
    memory: int | str | None
    list: str | os.PathLike[str] | None
    null: bool
    config: str | os.PathLike[str] | None


class RunnerKind(NamedTuple):
    """The arguments of a runner, which holds threads and a GPU's streams."""

    gpu: int | None
    threads: int
    memory: str | None
    strict: bool
    sharers: int = 1  # How many runners divide the memory budget among them.


class RunOptions(NamedTuple):
    runner: RunnerKind
    framework: str
    skip_failed: bool


def whole_number(name: str, value: Any, least: int, most: int = 2**63 - 1) -> int:
    if not hasattr(value, "__index__") or not least <= operator.index(value) <= most:
        raise ValueError(f"{name}: {value!r} is not a whole number from {least} to {most}")
    return operator.index(value)


def _gpu_of(device: Any) -> int | None:
    if device is None or device == "cpu":
        return None
    found = re.fullmatch(r"cpu|cuda(?::(\d{1,4}))?", str(device))
    if not found:
        raise ValueError(f"device: {device!r} is not cpu, cuda or cuda:N")
    if found[0] != "cuda":
        return int(found[1]) if found[1] else None
    # Each rank of a training run makes its own GPU the current one, and then says only "cuda".
    torch = sys.modules.get("torch")
    return int(torch.cuda.current_device()) if torch and torch.cuda.is_initialized() else 0


def take_run_options(keywords: dict[str, Any]) -> RunOptions:
    """Removes these from the keywords."""
    gpu = _gpu_of(keywords.pop("device", None))
    framework = keywords.pop("framework", None) or ("numpy" if gpu is None else "dlpack")
    if framework not in FRAMEWORKS:
        raise ValueError(f"framework: {framework!r} is not one of {', '.join(FRAMEWORKS)}")
    if framework == "numpy" and gpu is not None:
        raise ValueError("framework: a NumPy array cannot lie on a GPU; use torch or dlpack")
    jobs, memory = keywords.pop("jobs", None), keywords.pop("memory", None)
    runner = RunnerKind(
        gpu,
        0 if jobs is None else whole_number("jobs", jobs, 1, 1024),
        None if memory is None else str(memory),
        bool(keywords.pop("strict", False)),
    )
    return RunOptions(runner, framework, bool(keywords.pop("skip_failed", False)))


_process_that_used_cuda: int | None = None


def check_cuda_is_usable() -> None:
    """CUDA may hang in a forked child of a process that has used it, so it is not even asked there."""
    global _process_that_used_cuda
    torch = sys.modules.get("torch")
    if _process_that_used_cuda not in (None, os.getpid()) or (torch and torch.cuda._is_in_bad_fork()):
        raise DeviceError(
            "CUDA cannot work in a process that was forked after its parent used it; "
            "start workers with the spawn method, or give them device='cpu' and arrays on the host"
        )
    _process_that_used_cuda = os.getpid()


class IdleRunners:
    """Starting threads and a GPU's streams takes longer than a small batch does, so runners are used again."""

    MAX_KINDS = 8

    def __init__(self) -> None:
        self._process = os.getpid()
        self._by_kind: dict[RunnerKind, list[_native.Runner]] = {}

    def take(self, kind: RunnerKind) -> _native.Runner:
        if self._process != os.getpid():
            self._process, self._by_kind = os.getpid(), {}
        if kind.gpu is not None:
            check_cuda_is_usable()
        try:
            return self._by_kind[kind].pop()
        except LookupError:
            pass
        return _native.Runner(*kind)

    def give_back(self, kind: RunnerKind, runner: _native.Runner) -> None:
        if len(self._by_kind) >= self.MAX_KINDS and kind not in self._by_kind:
            self._by_kind = {}
        self._by_kind.setdefault(kind, []).append(runner)
