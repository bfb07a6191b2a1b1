"""A side's process: starting it, asking it things, and ending it when it takes too much."""

from __future__ import annotations

import itertools
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

from ....releases import Release
from ..plan import CheckPlan
from ..probe.messages import BuiltNetwork, PassRequest, PassResult, SideFailure, SourceLine, receive, send
from ..sides import SideError
from .sandbox import Sandbox

_SCRIPT = Path(__file__).parents[1] / "probe" / "__main__.py"
_POLL_SECONDS = 0.1
_POLLS_PER_CENSUS = 30  # finding a process's children means listing every process
_START_SECONDS = 300


class SideProcess:
    """Runs the code in `sandbox` as `release`, or on the MindSpore of `python`. It restarts itself after a crash."""

    is_separate = True

    def __init__(self, sandbox: Sandbox, release: Release, python: str | None, plan: CheckPlan) -> None:
        self._sandbox, self._side, self._top = sandbox, sandbox.side, sandbox.code
        self._release, self._python, self._plan = release, python, plan
        self._process: subprocess.Popen[bytes] | None = None
        self._replies: queue.Queue[Any] = queue.Queue()
        self._starting = False
        self._module: tuple[str, list[str], list[str]] = ("", [], [])
        self._loaded: object = None
        self._context: object = None
        self._expression, self._most_weights = "", float("inf")
        self._built: tuple[int, bool] | None = None
        self._import_lines: set[SourceLine] = set()
        self._own_import_lines: set[SourceLine] = set()
        self._build_lines: set[SourceLine] = set()
        self._pass_lines: set[SourceLine] = set()
        self.version = "" if python else f"{release} (NumPy runtime)"
        self.settings_read: set[str] = set()

    @property
    def lines(self) -> set[SourceLine]:
        """The lines that ran for the chosen network."""
        lines = self._own_import_lines | self._build_lines | self._pass_lines
        files = {site.path for site in lines}  # a module is imported once, perhaps for an earlier network
        return lines | {site for site in self._import_lines if site.path in files}

    def launch(self) -> None:
        """Start the process, without waiting for it."""
        if self._process:
            return
        command = [self._python or sys.executable, str(_SCRIPT)]
        self._process = self._sandbox.start(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self._replies = queue.Queue()
        threading.Thread(target=_listen, args=(self._process.stdout, self._replies), daemon=True).start()
        search_path = [] if self._python else [os.path.abspath(entry) for entry in sys.path if _holds_us(entry)]
        self._send("start", str(self._top), None if self._python else str(self._release), search_path)
        self._starting, self._loaded, self._context, self._import_lines = True, None, None, set()

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            self._sandbox.stop(process)
            with suppress(OSError):
                assert process.stdin
                process.stdin.close()

    def choose_module(self, module: str, folders: list[str], argv: list[str]) -> None:
        """`folders`, relative to the top, are where imports are looked for; the first is the working directory."""
        self._module = module, [str(self._top / folder) for folder in folders], argv
        if self._context not in (None, (self._module[1][0], argv)):
            self.close()  # every project has its own `src`
        self.launch()

    def choose_network(self, expression: str, most_weights: float = float("inf")) -> None:
        self._expression, self._most_weights, self._built = expression, most_weights, None
        self.settings_read = set()
        self.forget_passes()

    def forget_passes(self) -> None:
        self._pass_lines = set()

    def load(self) -> None:
        self.launch()
        if self._starting:
            self._starting = False
            try:
                version, _ = self._await(max(_START_SECONDS, self._plan.timeout), watch_memory=False)
            except SideError as error:
                self.close()
                where = self._python or f"the runtime as {self._release}"
                cause = f"cannot be run: starting {where} {error.failure.cause}"
                raise SideError(self._side, SideFailure(cause)) from None
            self.version = version if self._python else self.version
        if self._loaded != self._module:
            self._context, self._built = (self._module[1][0], self._module[2]), None
            self._own_import_lines = self._ask("load", *self._module)[1]
            self._import_lines |= self._own_import_lines
            self._loaded = self._module

    def build(self, seed: int, disturbed: bool = False) -> BuiltNetwork:
        self.load()
        blueprint, self._build_lines = self._ask("build", self._expression, seed, disturbed, self._most_weights)
        self._built = seed, disturbed
        self.settings_read.update(blueprint.settings_read)
        return blueprint

    def perform(self, action: str, trial: PassRequest) -> PassResult:
        if not self._process or not self._built:
            self.build(*(self._built or (trial.seed, False)))
        (outcome, read), lines = self._ask("perform", action, trial)
        self.settings_read.update(read)
        self._pass_lines |= lines
        return outcome

    def _ask(self, name: str, *arguments: Any) -> tuple[Any, set[SourceLine]]:
        self._send(name, *arguments)
        return self._await(self._plan.timeout)

    def _send(self, name: str, *arguments: Any) -> None:
        assert self._process and self._process.stdin
        with suppress(OSError):  # it has died, which waiting for the reply will show
            send(self._process.stdin, (name, arguments))

    def _await(self, seconds: float, watch_memory: bool = True) -> tuple[Any, set[SourceLine]]:
        assert self._process
        deadline, message = time.monotonic() + seconds, None
        for poll in itertools.count(1):
            try:
                message = self._replies.get(timeout=_POLL_SECONDS)
                break
            except queue.Empty:
                if time.monotonic() > deadline:
                    raise self._stopped(f"gives no result in {seconds:g} s (--timeout)") from None
                with_children = poll % _POLLS_PER_CENSUS == 0
                if watch_memory and self._sandbox.megabytes(self._process, with_children) > self._plan.memory:
                    raise self._stopped(f"takes more than {self._plan.memory} MB of memory (--memory)") from None
        if message is None:
            raise self._stopped(self._cause_of_death())
        reply, lines = message
        if isinstance(reply, SideFailure):
            cause = reply.cause.replace(f"{self._top}{os.sep}", "")
            raise SideError(self._side, reply._replace(cause=cause))
        return reply, {SourceLine(*line) for line in lines}

    def _stopped(self, cause: str) -> SideError:
        self.close()
        return SideError(self._side, SideFailure(cause))

    def _cause_of_death(self) -> str:
        assert self._process
        try:
            status = self._process.wait(5)
        except subprocess.TimeoutExpired:
            return "breaks off the connection to its process"
        if status < 0:
            return f"crashes: {signal.strsignal(-status)}"
        last = self._sandbox.last_words()
        return f"exits with status {status}{f': {last}' if last else ''}"


def _holds_us(entry: str) -> bool:
    return os.path.isdir(os.path.join(entry, "msrewrite"))


def _listen(stream: IO[bytes], replies: queue.Queue[Any]) -> None:
    with stream, suppress(Exception):  # whatever ends the stream, the process is of no further use
        while True:
            replies.put(receive(stream))
    replies.put(None)
