"""A temporary folder and the processes that work in it, none of which outlives the check."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from . import janitor

_ENDING_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class Scratch:
    """Made by `scratch_folder`."""

    def __init__(self, path: Path, janitor_input: IO[bytes]) -> None:
        self.path, self._janitor_input = path, janitor_input
        self._running: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.RLock()
        self._closed = False

    def start(self, command: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
        """Start a process as `Popen` does, in a group of its own."""
        with self._lock:
            if self._closed:  # a thread may still be at work when the check is interrupted
                raise OSError("the check has ended")
            process: subprocess.Popen[Any] = subprocess.Popen(command, start_new_session=True, **options)
            self._running.add(process)
            self._tell_janitor(process.pid)
        return process

    def stop(self, process: subprocess.Popen[bytes]) -> None:
        """End a process, and those that it started."""
        with self._lock:
            if process in self._running:
                janitor.kill_group(process.pid)
                process.wait()
                self._running.remove(process)
                self._tell_janitor(-process.pid)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for process in list(self._running):
                self.stop(process)

    def _tell_janitor(self, number: int) -> None:
        with suppress(OSError):  # the check goes on without one
            self._janitor_input.write(b"%d\n" % number)


@contextmanager
def scratch_folder() -> Iterator[Scratch]:
    """The folder and its processes go when the block ends, and also when this process is terminated or killed."""
    with _unwinding_on_signals(), ExitStack() as stack:
        path = os.path.realpath(tempfile.mkdtemp(prefix="msrewrite-"))
        stack.callback(shutil.rmtree, path, ignore_errors=True)
        # In a session of its own, so that a signal to our whole group leaves it to do its work.
        cleaner = subprocess.Popen(
            [sys.executable, "-I", "-S", janitor.__file__, path],
            bufsize=0,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        stack.enter_context(cleaner)
        assert cleaner.stdin
        scratch = Scratch(Path(path), cleaner.stdin)
        stack.callback(scratch.close)
        yield scratch


@contextmanager
def _unwinding_on_signals() -> Iterator[None]:
    """A signal that would end the process at once first leaves the block, and then does so."""
    received: list[int] = []

    def unwind(number: int, frame: object) -> None:
        received.append(number)
        if len(received) == 1:
            raise SystemExit(128 + number)

    is_main = threading.current_thread() is threading.main_thread()
    taken = [number for number in _ENDING_SIGNALS if is_main and signal.getsignal(number) is signal.SIG_DFL]
    for number in taken:
        signal.signal(number, unwind)
    try:
        yield
    finally:
        for number in taken:
            signal.signal(number, signal.SIG_DFL)
        if received:
            signal.raise_signal(received[0])
