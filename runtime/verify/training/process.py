"""One side's run of the program, as the check sees it: a series of pauses."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ....releases import Release
from ..isolate import Sandbox
from ..isolate.channel import START_SECONDS, Channel, own_search_path
from ..plan import CheckPlan
from ..probe.messages import SideFailure, SourceLine
from ..sides import SideError
from .command import Program, link_neighbours
from .recorder.events import END, Pause, Resume, RunOrder

_SCRIPT = Path(__file__).with_name("recorder") / "__main__.py"
_FRAME = re.compile(r'^  File "(.*)", line (\d+)', re.MULTILINE)


class ProgramProcess:
    """Runs `program` as `release`, or on the MindSpore of `python`. `options` are those of a RunOrder."""

    def __init__(
        self,
        sandbox: Sandbox,
        originals: list[Path],
        program: Program,
        release: Release,
        python: str | None,
        plan: CheckPlan,
        **options: Any,
    ) -> None:
        self._sandbox, self._timeout = sandbox, plan.timeout
        self._starting = python or f"the runtime as {release}"
        self._stack_file = sandbox.folder / "stacks"
        self.version = "" if python else f"{release} (NumPy runtime)"
        self.lines: set[SourceLine] = set()
        """The lines that have run."""
        self._channel = Channel(sandbox, python, _SCRIPT, plan.memory, cwd=sandbox.code)
        self._stack_file.touch()
        link_neighbours(sandbox.code, originals)
        order = RunOrder(
            program.words_for(sandbox.code, originals),
            str(sandbox.code),
            program.folders_in(sandbox.code),
            None if python else str(release),
            [] if python else own_search_path(),
            str(self._stack_file),
            plan.timeout,
            plan.seed,
            **options,
        )
        self._channel.send(order)

    def close(self) -> None:
        self._channel.close()

    def resume(self, resume: Resume) -> None:
        self._channel.send(resume)

    def next_pause(self, running: Sequence[ProgramProcess]) -> Pause:
        """Wait for it, and hold those `running` to their memory. A program that fails gives an END with a failure."""
        try:
            self._await_start()
            pause: Pause = self._channel.receive(self._timeout, [process._channel for process in running])
        except SideError as error:
            is_crash = error.failure.cause.startswith("crashes") and "Killed" not in error.failure.cause
            return Pause(
                END, None, [], [], [], [], failure=SideFailure(error.failure.cause, is_crash, self._stuck_at())
            )
        self.lines.update(SourceLine(*line) for line in pause.lines)
        if not pause.failure:
            return pause
        cause = pause.failure.cause
        if cause.startswith("exits with status") and (last_words := self._sandbox.last_words()):
            cause += f" after printing: {last_words}"
        return pause._replace(failure=pause.failure._replace(cause=cause.replace(f"{self._sandbox.code}{os.sep}", "")))

    def _await_start(self) -> None:
        starting, self._starting = self._starting, ""
        if not starting:
            return
        try:
            reply = self._channel.receive(max(START_SECONDS, self._timeout))
        except SideError as error:
            reply = error.failure
        if isinstance(reply, SideFailure):
            raise SideError(self._sandbox.side, SideFailure(f"cannot be run: starting {starting} {reply.cause}"))
        self.version = self.version or reply

    def _stuck_at(self) -> SourceLine | None:
        """The innermost line of the user's in the last stack that the process wrote."""
        stacks = re.split(r"^(?:Timeout|Fatal Python error)", self._stack_file.read_text(errors="replace"), flags=re.M)
        top = ascii(f"{self._sandbox.code}{os.sep}")[1:-1].replace("\\\\", "\\")
        for path, line in _FRAME.findall(stacks[-1]):
            if path.startswith(top):
                return SourceLine(_unescaped(path[len(top) :].replace(os.sep, "/")), int(line))
        return None


def _unescaped(path: str) -> str:
    """A stack is written in ASCII."""
    return path.encode().decode("unicode_escape", "replace")
