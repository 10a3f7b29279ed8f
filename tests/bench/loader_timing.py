"""Times a stream of batches: its start, its steady rate and the cores that it keeps busy."""

import gc
import multiprocessing
import os
import statistics
import time
import traceback
from pathlib import Path

import torch

from bench.loader_programs import DEVICE

ROUNDS = int(os.environ.get("TENSORPREP_ROUNDS", 3))
WARM_UP_SECONDS, TRIAL_SECONDS = 0.1, 0.2


def now():
    """The time at which the batches so far are ready. Waiting for the whole device would wait for later ones too."""
    if DEVICE == "cuda":
        torch.cuda.current_stream().synchronize()
    return time.perf_counter()


def cpu_seconds():
    """Those of this process and of its workers."""
    stats = [Path(f"/proc/{child.pid}/stat").read_text() for child in multiprocessing.active_children()]
    ticks = sum(int(field) for stat in stats for field in stat.rpartition(")")[2].split()[11:13])
    return time.process_time() + ticks / os.sysconf("SC_CLK_TCK")


def first_batch(batches):
    """Seconds to the first batch, which in a new process include starting CUDA, and that batch."""
    start = time.perf_counter()
    batch = next(batches)
    return now() - start, batch.cpu().numpy().copy()


def rate_over(batches, seconds, least_batches):
    start, count, taken = now(), 0, 0
    while taken < least_batches or time.perf_counter() < start + seconds:
        count += len(next(batches))
        taken += 1
    return count / (now() - start)


def warm_up(batches):
    """Empties the queue, so that no round is credited with batches made before it."""
    rate_over(batches, WARM_UP_SECONDS, 2)


def steady(batches, count):
    """The medians of pictures a second and of busy cores, over rounds of `count` pictures that follow without a gap."""
    rates, cores = [], []
    for _ in range(ROUNDS):
        start, cpu_start, left = now(), cpu_seconds(), count
        while left > 0:
            left -= len(next(batches))
        seconds = now() - start
        rates.append((count - left) / seconds)
        cores.append((cpu_seconds() - cpu_start) / seconds)
    return statistics.median(rates), statistics.median(cores)


def trial(batches):
    warm_up(batches)
    return rate_over(batches, TRIAL_SECONDS, 3)


def search(make, settings, changes):
    """Tries each change in turn, and keeps those that help. `make(**settings)` gives a stream of batches.

    Returns the first stream's seconds to its first batch, and the best stream with its first batch and its settings.
    A stream that waits its turn does no work once its queue is full.
    """
    best_rate, best, start, failure = 0, None, None, None
    for change in [{}, *changes]:
        tried = settings | change
        try:
            batches = make(**tried)
            seconds, first = first_batch(batches)
            rate = trial(batches) if changes else 1
        except Exception as error:
            traceback.print_exc()
            failure = failure or error
            continue
        start = start or seconds
        if changes:
            print(f"{rate:,.0f} a second with {tried}", flush=True)
        if rate > best_rate:
            best_rate, best, settings = rate, (batches, first), tried
        del batches
        gc.collect()
    if best is None:
        raise failure
    return start, *best, settings
