"""Making batches on a thread while their consumer works on earlier ones."""

import os
import queue
import sys
import threading
from collections.abc import Callable
from typing import Any

from . import _native


class Prefetcher:
    """Gives `make(number)` for each of `numbers` in turn, and keeps `depth` of them under way.

    concurrent.futures would take no work once the main thread has ended, though other threads may still be training.
    """

    def __init__(self, make: Callable[[int], _native.Batch | None], numbers: range, depth: int) -> None:
        self._process = os.getpid()
        self._is_closed = False
        # It holds a token for each batch that may be started. Unlike a semaphore, it is safe in the garbage collector.
        self._room: queue.SimpleQueue[None] = queue.SimpleQueue()
        for _ in range(min(depth, len(numbers))):
            self._room.put(None)
        self._made: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._thread = threading.Thread(target=self._work, args=(make, numbers), name="tensorprep", daemon=True)
        self._thread.start()

    def _work(self, make: Callable[[int], _native.Batch | None], numbers: range) -> None:
        try:
            for number in numbers:
                self._room.get()
                if self._is_closed:
                    return
                self._made.put(make(number))
        except Exception as error:
            self._made.put(error)

    def take(self) -> _native.Batch:
        """Raises what `make` raised, in its turn."""
        if os.getpid() != self._process:
            raise RuntimeError("this iteration began before a fork; call iter() on the loader again")
        made: _native.Batch | Exception = self._made.get()
        self._room.put(None)
        if isinstance(made, Exception):
            raise made
        return made

    def close(self) -> None:
        """Waits for the batch in hand, and drops those that were not taken."""
        if os.getpid() != self._process or sys.is_finalizing():
            return
        self._is_closed = True
        self._room.put(None)
        # The garbage collector may end an abandoned iteration on that very thread.
        if threading.current_thread() is not self._thread:
            self._thread.join()
        self._made = queue.SimpleQueue()
