"""Runs a function over many items in worker processes, and outlives any of them.

The pools of the standard library hang or give up all remaining work when one worker is killed. Here each worker has
a pipe of its own, so its death concerns only the batch that it held.
"""

from __future__ import annotations

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from multiprocessing.connection import wait
from typing import Any, Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_LARGEST_BATCH = 32
_MOST_WORKERS = 61  # Windows waits for no more pipes at once
_ALLOCATIONS_PER_COLLECTION = 500_000


class Processes(Generic[Item, Result]):
    """Workers for one function, which must pickle; each keeps one copy of it. `close` ends them."""

    def __init__(self, function: Callable[[Item], Result]) -> None:
        self._function, self._size = function, 0
        self._idle: list[_Worker] = []
        self._busy: dict[Any, _Worker] = {}

    def grow_to(self, size: int, prepare: Callable[[], object] | None = None) -> None:
        """Start workers now, and have each call `prepare`, which must pickle, before its items come.

        The sooner one is forked, the less of this process's memory it holds.
        """
        while self._size < min(size, _MOST_WORKERS):
            self._idle.append(_Worker(self._function))
            self._size += 1
            if prepare:
                self._idle[-1].send(prepare)

    def map(self, items: Sequence[Item], lost: Callable[[Item], Result]) -> Iterator[tuple[int, Result]]:
        """Yield each item's index and result, in any order.

        The items of a worker that dies are tried again one by one; one that costs a second worker gives `lost(item)`.
        """
        shares, retries, idle, busy = _Shares(len(items)), deque[int](), self._idle, self._busy
        while shares or retries or busy:
            while (shares or retries) and len(busy) < self._size:
                worker = idle.pop() if idle else _Worker(self._function)
                busy[worker.connection] = worker
                worker.is_retrying = bool(retries)
                worker.batch = [retries.popleft()] if retries else shares.next_batch(worker)
                worker.send([items[index] for index in worker.batch])
            for connection in wait(list(busy)):
                worker = busy[connection]
                results = worker.receive()
                del busy[connection]
                if results is not None:
                    idle.append(worker)
                    yield from zip(worker.batch, results)
                    continue
                worker.stop()
                if worker.is_retrying:
                    yield worker.batch[0], lost(items[worker.batch[0]])
                else:
                    retries += worker.batch

    def close(self) -> None:
        for worker in (*self._idle, *self._busy.values()):
            worker.stop()


class _Shares:
    """Gives each worker a run of neighbouring items, because it keeps their surroundings cached.

    A worker whose run is used up takes the second half of the longest run that is left.
    """

    def __init__(self, count: int) -> None:
        self._runs: dict[_Worker | None, range] = {None: range(count)}

    def __bool__(self) -> bool:
        return any(self._runs.values())

    def next_batch(self, worker: _Worker) -> list[int]:
        runs = self._runs
        if not runs.get(worker):
            owner = max(runs, key=lambda each: len(runs[each]))
            kept = len(runs[owner]) // 2 if owner else 0
            runs[owner], runs[worker] = runs[owner][:kept], runs[owner][kept:]
        # Batches shrink towards the end, so that the workers finish together.
        size = max(1, min(_LARGEST_BATCH, len(runs[worker]) // 8))
        batch, runs[worker] = runs[worker][:size], runs[worker][size:]
        return list(batch)


class _Worker:
    def __init__(self, function: Callable[[Any], Any]) -> None:
        self.batch: list[int] = []
        self.is_retrying = False
        self.connection, far_end = multiprocessing.Pipe()
        self._process = multiprocessing.Process(target=_serve, args=(function, far_end), daemon=True)
        self._process.start()
        far_end.close()

    def send(self, message: list[Any] | Callable[[], object]) -> None:
        try:
            self.connection.send(message)
        except OSError:
            self._process.kill()  # `receive` will tell

    def receive(self) -> list[Any] | None:
        """The results of the batch, or None if the process has died."""
        try:
            return self.connection.recv()
        except (EOFError, OSError):
            return None

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self.connection.close()


def _serve(function: Callable[[Any], Any], connection: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what an interrupt means
    threading.Thread(target=_end_with_parent, daemon=True).start()
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)  # syntax trees are many small objects that die young
    try:
        while True:
            message = connection.recv()
            if isinstance(message, list):
                connection.send([function(item) for item in message])
            else:
                message()
    except (EOFError, OSError):
        return


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
