"""Batches for training, made ahead of the loop that takes them."""

import collections
import contextlib
import itertools
import os
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Literal

import numpy as np

from . import _native
from ._inputs import Inputs, is_one_input, samples_of
from ._options import IdleRunners, take_run_options, whole_number
from ._result import Result, result_of, warn_of

STATE_FORMAT = 1


class Loader:
    """Yields a data set in batches, each a `Result` that also has `index`, and `labels` if the samples have classes.

        loader = Loader("train/", batch_size=256, shuffle=True, preset="torchvision", random_crop=True)
        for epoch in range(90):
            loader.set_epoch(epoch)
            for batch in loader:
                step(batch["images"], batch["labels"])

    `inputs` and the other keywords are those of the job's function, such as `normalize`. Classes come from a folder's
    subfolders, which are numbered in sorted order, or from the `.cls` members of tar archives.

    `seed` and the epoch decide the shuffle and the random crops and flips; the device and the number of threads change
    nothing. Each of `world_size` ranks takes an equal share of the samples, for which the first few are repeated if
    need be. `drop_last` leaves out a last batch that is short. Up to `prefetch` batches are made ahead.
    """

    __module__ = "tensorprep"

    def __init__(
        self,
        inputs: Inputs = None,
        job: Literal["letterbox", "normalize", "voxelize", "masks"] = "normalize",
        *,
        batch_size: int = 32,
        shuffle: bool = False,
        seed: int = 0,
        epoch: int = 0,
        drop_last: bool = False,
        rank: int = 0,
        world_size: int = 1,
        prefetch: int = 2,
        **keywords: Any,
    ) -> None:
        self._batch_size = whole_number("batch_size", batch_size, 1)
        self._shuffle = bool(shuffle)
        self._seed = whole_number("seed", seed, 0)
        self._epoch = whole_number("epoch", epoch, 0)
        self._drop_last = bool(drop_last)
        self._world_size = whole_number("world_size", world_size, 1)
        self._rank = whole_number("rank", rank, 0, self._world_size - 1)
        self._prefetch = whole_number("prefetch", prefetch, 1)
        self._batches_done = 0
        self._resumes = False
        # A generator of inputs could not be read again by a copy in another process.
        self._arguments = job, inputs if is_one_input(inputs) else list(inputs), keywords
        self._open()
        warn_of(self._samples.remarks(), stacklevel=2)

    def _open(self) -> None:
        job, inputs, keywords = self._arguments
        keywords = dict(keywords)
        self._options = take_run_options(keywords)
        _, self._samples = samples_of(job, inputs, keywords, self._options.runner.gpu, for_loader=True)
        self._samples.check_for_loader(self._options.skip_failed, self._shuffle)
        self._idle_runners = IdleRunners()

    @property
    def classes(self) -> list[str]:
        """The names of the class folders. A label is an index into this."""
        return self._samples.class_folders()

    def __len__(self) -> int:
        """The batches of one epoch, which are as many on every rank."""
        share = -(-len(self._samples) // self._world_size)
        return share // self._batch_size if self._drop_last else -(-share // self._batch_size)

    def set_epoch(self, epoch: int) -> None:
        """Chooses the shuffle, crops and flips of the iterations that follow. Without it, each repeats the last."""
        if whole_number("epoch", epoch, 0) != self._epoch:
            self._epoch, self._batches_done, self._resumes = int(epoch), 0, False

    def _division(self) -> dict[str, Any]:
        """What decides which samples each batch has. The rank is left out, so one rank's state serves all."""
        return {
            "format": STATE_FORMAT,
            "samples": len(self._samples),
            "batch_size": self._batch_size,
            "shuffle": self._shuffle,
            "seed": self._seed,
            "world_size": self._world_size,
        }

    def state_dict(self) -> dict[str, Any]:
        """Where the loader stands, in plain values: after the last batch that it has yielded."""
        return self._division() | {"epoch": self._epoch, "batches_done": self._batches_done}

    def load_state_dict(self, state: Mapping[str, Any]) -> None:
        """Makes the next iteration go on from that state, in its epoch."""
        for name, own in self._division().items():
            if state.get(name) != own:
                raise ValueError(f"the state is of a loader with {name} {state.get(name)!r}, and this one has {own!r}")
        epoch = whole_number("epoch", state.get("epoch"), 0)
        self._batches_done = whole_number("batches_done", state.get("batches_done"), 0)
        self._epoch, self._resumes = epoch, True

    def __iter__(self) -> Iterator[Result]:
        if not self._resumes:
            self._batches_done = 0
        self._resumes = False
        order = np.arange(len(self._samples), dtype=np.int64)
        if self._shuffle:
            _native.shuffle(order, self._seed, self._epoch)
        padded = np.resize(order, len(order) + -len(order) % self._world_size)
        return self._batches(padded[self._rank :: self._world_size], self._epoch, self._batches_done)

    def _batches(self, share: Any, epoch: int, first: int) -> Iterator[Result]:
        kind, framework, skip_failed = self._options
        process = os.getpid()
        runner = self._idle_runners.take(kind)
        thread = ThreadPoolExecutor(1, "tensorprep")
        size = self._batch_size
        orders = (
            thread.submit(runner.load, self._samples, share[at : at + size].tolist(), skip_failed, self._seed, epoch)
            for at in range(first * size, len(self) * size, size)
        )
        ahead = collections.deque(itertools.islice(orders, self._prefetch))
        try:
            for number in range(first, len(self)):
                if os.getpid() != process:
                    raise RuntimeError("this iteration began before a fork; call iter() on the loader again")
                batch = ahead[0].result()
                ahead.popleft()
                ahead.extend(itertools.islice(orders, 1))
                assert batch is not None, "the runner is cancelled only at the end"
                if epoch == self._epoch:
                    self._batches_done = number + 1
                warn_of(batch.remarks(), stacklevel=2)
                result = result_of(batch, framework)
                if result["index"].shape[0] != 0:
                    yield result
                else:
                    failed = result.records[0]
                    warn_of([f"a whole batch failed, and is left out: {failed['input']}: {failed['error']}"], 2)
        finally:
            if os.getpid() == process:
                if ahead:
                    runner.cancel()
                # The garbage collector may end an abandoned iteration on that very thread, which cannot join itself.
                with contextlib.suppress(RuntimeError):
                    thread.shutdown(cancel_futures=True)
                if not ahead:
                    self._idle_runners.give_back(kind, runner)

    def __getstate__(self) -> dict[str, Any]:
        """A copy in a spawned process lists the inputs again."""
        return {name: value for name, value in vars(self).items() if name not in ("_samples", "_idle_runners")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._open()
