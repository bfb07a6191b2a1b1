"""A side's process, and what it can be asked."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from ....releases import Release
from ...importer import supported
from ..plan import CheckPlan
from ..probe.messages import BuiltNetwork, PassRequest, PassResult, SideFailure, SourceLine
from ..sides import SideError
from .channel import START_SECONDS, Channel, own_search_path
from .sandbox import Sandbox

_SCRIPT = Path(__file__).parents[1] / "probe" / "__main__.py"


class SideProcess:
    """Runs the code in `sandbox` as `release`, or on the MindSpore of `python`. It restarts itself after a crash."""

    is_separate = True

    def __init__(self, sandbox: Sandbox, release: Release, python: str | None, plan: CheckPlan) -> None:
        self._sandbox, self._side, self._top = sandbox, sandbox.side, sandbox.code
        self._release, self._python, self._plan = release, python, plan
        self._process: Channel | None = None
        self._obstacle = ""
        try:
            if not python:
                supported(release)
        except ValueError as error:
            self._obstacle = f"cannot be run: {error}, or give `verify` a real interpreter as --{self._side}-python"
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
        self.version = "" if python else str(release)
        self.settings_read: set[str] = set()

    @property
    def lines(self) -> set[SourceLine]:
        """The lines that ran for the chosen network."""
        lines = self._own_import_lines | self._build_lines | self._pass_lines
        files = {site.path for site in lines}  # a module is imported once, perhaps for an earlier network
        return lines | {site for site in self._import_lines if site.path in files}

    def launch(self) -> None:
        """Start the process, without waiting for it."""
        if self._process or self._obstacle:
            return
        self._process = Channel(self._sandbox, self._python, _SCRIPT, self._plan.memory)
        search_path = [] if self._python else own_search_path()
        self._send("start", str(self._top), None if self._python else str(self._release), search_path)
        self._starting, self._loaded, self._context, self._import_lines = True, None, None, set()

    def close(self) -> None:
        process, self._process = self._process, None
        if process:
            process.close()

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
        if self._obstacle:
            raise SideError(self._side, SideFailure(self._obstacle))
        self.launch()
        if self._starting:
            self._starting = False
            try:
                version, _ = self._await(max(START_SECONDS, self._plan.timeout), watch_memory=False)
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

    def build(self, seed: int, disturbed: bool = False, fresh: bool = False) -> BuiltNetwork:
        self.load()
        blueprint, self._build_lines = self._ask("build", self._expression, seed, disturbed, fresh, self._most_weights)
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
        assert self._process
        self._process.send((name, arguments))

    def _await(self, seconds: float, watch_memory: bool = True) -> tuple[Any, set[SourceLine]]:
        assert self._process
        try:
            reply, lines = self._process.receive(seconds, [self._process] if watch_memory else [])
        except SideError:
            self.close()
            raise
        if isinstance(reply, SideFailure):
            cause = reply.cause.replace(f"{self._top}{os.sep}", "")
            shown = reply.site and reply.site._replace(path=self._sandbox.shown_path(reply.site.path))
            raise SideError(self._side, reply._replace(cause=cause), shown)
        return reply, {SourceLine(*line) for line in lines}
