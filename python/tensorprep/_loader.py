"""Batches for training, made ahead of the loop that takes them."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import cycle
from typing import Any, Literal

import numpy as np

from . import _native
from ._inputs import Inputs, Path, encoded_path, is_one_input
from ._options import IdleRunners, whole_number
from ._prefetch import Prefetcher
from ._request import request_of, samples_of
from ._result import Result, result_of, warn_of
from ._settings import settings_of

STATE_FORMAT = 1
GPU_RUNNERS = 2
# The keywords of `masks` that a loader of pictures hands on. `pad_value` is the pictures' own.
LABEL_KEYWORDS = ["from_", "names", "panoptic_dir", "annotations", "crowd", "only_classes", "min_score"]
DRAWING_KEYWORDS = ["mode", "overlap", "fill", "classes", "background", "nearest"]
MASK_KEYWORDS = {name: name for name in LABEL_KEYWORDS + DRAWING_KEYWORDS} | {"mask_pad_value": "pad_value"}


class Loader:
    """Yields a data set in batches, each a `Result` that also has `index`, and `labels` if the samples have classes.

        loader = Loader("train/", batch_size=256, shuffle=True, preset="torchvision", random_crop=True)
        for epoch in range(90):
            loader.set_epoch(epoch)
            for batch in loader:
                step(batch["images"], batch["labels"])

    `inputs` and the other keywords are those of the job's function, such as `normalize`. Classes come from a folder's
    subfolders, which are numbered in sorted order, or from the `.cls` members of tar archives.

    `masks` names labels of any format that the function `masks` reads. A batch then also has `mask`, with a row for
    each row of the pictures, under the same resize, crop and flip. That function's keywords for labels and classes
    apply, such as `from_`, `names`, `classes`, `mode` and `nearest`. `mask_pad_value` is its `pad_value`.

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
        seed: int | None = None,
        epoch: int | None = None,
        drop_last: bool = False,
        rank: int = 0,
        world_size: int = 1,
        prefetch: int = 2,
        masks: Path | Sequence[Path] | None = None,
        **keywords: Any,
    ) -> None:
        self._batch_size = whole_number("batch_size", batch_size, 1)
        self._shuffle = bool(shuffle)
        self._drop_last = bool(drop_last)
        self._world_size = whole_number("world_size", world_size, 1)
        self._rank = whole_number("rank", rank, 0, self._world_size - 1)
        self._prefetch = whole_number("prefetch", prefetch, 1)
        self._batches_done = 0
        self._resumes = False
        self._mask_keywords = {}
        self._mask_paths = None
        if masks is not None:
            self._mask_keywords = {own: keywords.pop(name) for name, own in MASK_KEYWORDS.items() if name in keywords}
            self._mask_paths = [
                encoded_path(path) for path in ([masks] if isinstance(masks, (str, os.PathLike)) else masks)
            ]
        # Another process may list the inputs again, which a generator would not allow.
        self._arguments = job, inputs if is_one_input(inputs) else list(inputs), keywords
        settings = json.loads(self._open().settings())
        self._seed = whole_number("seed", settings.get("seed", 0) if seed is None else seed, 0)
        self._epoch = whole_number("epoch", settings.get("epoch", 0) if epoch is None else epoch, 0)
        # A remark may say why there is nothing to load.
        warn_of(self._samples.remarks(), stacklevel=2)
        self._samples.check_for_loader(self._options.skip_failed, self._shuffle)

    def _open(self) -> _native.Job:
        job, inputs, keywords = self._arguments
        request = request_of(job, keywords)
        self._options = request.options
        self._samples = samples_of(request, inputs, for_loader=True)
        if self._mask_paths is not None:
            self._samples.pair_masks(settings_of("masks", self._mask_keywords), self._mask_paths)
        self._idle_runners = IdleRunners()
        self._process = os.getpid()
        return request.job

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
            if self._resumes and epoch < self._epoch:
                remark = f"set_epoch({epoch}) drops the loaded state of epoch {self._epoch}; count from state['epoch']"
                warn_of([remark], stacklevel=2)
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

    def _reads_in_order(self) -> bool:
        """Compressed archives and annotation files are read under a lock and from a position."""
        return self._samples.is_sequential() or self._arguments[0] == "masks"

    def __iter__(self) -> Iterator[Result]:
        # A fork can share neither that lock nor that position.
        if self._process != os.getpid() and (self._reads_in_order() or self._mask_paths is not None):
            self._open()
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
        samples, size, seed = self._samples, self._batch_size, self._seed
        # A runner's threads wait for the GPU and for each other, so on a GPU a second runner makes every other batch.
        takes_turns = kind.gpu is not None and not self._reads_in_order()
        kind = kind._replace(sharers=min(self._prefetch, GPU_RUNNERS) if takes_turns else 1)
        runners = [self._idle_runners.take(kind) for _ in range(kind.sharers)]

        def make(runner: _native.Runner, number: int) -> _native.Batch | None:
            return runner.load(samples, share[number * size : (number + 1) * size].tolist(), skip_failed, seed, epoch)

        numbers, turns = range(first, len(self)), len(runners)
        prefetchers = [
            Prefetcher(partial(make, runner), numbers[turn::turns], len(range(turn, self._prefetch, turns)))
            for turn, runner in enumerate(runners)
        ]
        try:
            for number, prefetcher in zip(numbers, cycle(prefetchers)):
                batch = prefetcher.take()
                if epoch == self._epoch:
                    self._batches_done = number + 1
                warn_of(batch.remarks(), stacklevel=2)
                result = result_of(batch, framework)
                if next(iter(result)) != "index":
                    yield result
                else:
                    failed = result.records[0]
                    warn_of([f"a whole batch failed, and is left out: {failed['input']}: {failed['error']}"], 2)
        except BaseException:
            for runner in runners:
                runner.cancel()
            raise
        else:
            for runner in runners:
                self._idle_runners.give_back(kind, runner)
        finally:
            for prefetcher in prefetchers:
                prefetcher.close()

    def __getstate__(self) -> dict[str, Any]:
        """A copy in a spawned process lists the inputs again."""
        return {name: value for name, value in vars(self).items() if name not in ("_samples", "_idle_runners")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._open()
