"""Talking to a confined process, and ending it when it takes too much."""

from __future__ import annotations

import itertools
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from ..probe.messages import SideFailure, receive, send
from ..sides import SideError
from .sandbox import Sandbox

START_SECONDS = 300
"""What an interpreter is given to import MindSpore."""
_POLL_SECONDS = 0.1
_POLLS_PER_CENSUS = 30  # finding a process's children means listing every process


class Channel:
    """Starts `script` under `python`, or else under this interpreter. It may take `memory` megabytes."""

    def __init__(
        self, sandbox: Sandbox, python: str | None, script: Path, memory: int, cwd: Path | None = None
    ) -> None:
        self._sandbox, self._memory = sandbox, memory
        command = [python or sys.executable, str(script)]
        self._process = sandbox.start(command, cwd=cwd, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._messages: queue.Queue[Any] = queue.Queue()
        self._is_too_large = False
        threading.Thread(target=_listen, args=(self._process.stdout, self._messages), daemon=True).start()

    def close(self) -> None:
        self._sandbox.stop(self._process)
        with suppress(OSError):
            assert self._process.stdin
            self._process.stdin.close()

    def send(self, message: Any) -> None:
        assert self._process.stdin
        with suppress(OSError, ValueError):  # it has ended, which waiting for its next message will show
            send(self._process.stdin, message)

    def receive(self, seconds: float, watched: Sequence[Channel] = ()) -> Any:
        """The next message. Meanwhile, those `watched` are held to their memory. Without one, it raises SideError."""
        deadline, message = time.monotonic() + seconds, None
        for poll in itertools.count(1):
            with suppress(queue.Empty):
                message = self._messages.get(timeout=_POLL_SECONDS)
                break
            if time.monotonic() > deadline:
                raise self._stopped(f"gives no result in {seconds:g} s (--timeout)")
            for channel in watched:
                channel._check_memory(with_children=poll % _POLLS_PER_CENSUS == 0)
        if message is None:
            raise self._stopped(self._cause_of_death())
        return message

    def _check_memory(self, with_children: bool) -> None:
        if self._process.poll() is None and self._sandbox.megabytes(self._process, with_children) > self._memory:
            self._is_too_large = True
            self.close()

    def _stopped(self, cause: str) -> SideError:
        self.close()
        return SideError(self._sandbox.side, SideFailure(cause))

    def _cause_of_death(self) -> str:
        if self._is_too_large:
            return f"takes more than {self._memory} MB of memory (--memory)"
        try:
            status = self._process.wait(5)
        except subprocess.TimeoutExpired:
            return "breaks off the connection to its process"
        if status < 0:
            return f"crashes: {signal.strsignal(-status)}"
        last = self._sandbox.last_words()
        return f"exits with status {status}{f': {last}' if last else ''}"


def own_search_path() -> list[str]:
    """The entries of `sys.path` that a process needs to import msrewrite as this one does."""
    return [os.path.abspath(entry) for entry in sys.path if os.path.isdir(os.path.join(entry, "msrewrite"))]


def _listen(stream: IO[bytes], messages: queue.Queue[Any]) -> None:
    with stream, suppress(Exception):  # whatever ends the stream, the process is of no further use
        while True:
            messages.put(receive(stream))
    messages.put(None)
