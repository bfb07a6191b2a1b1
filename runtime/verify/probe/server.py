"""The loop in a side's process: one request, one reply, until its input closes."""

from __future__ import annotations

import gc
import importlib
import os
import sys
import warnings
from contextlib import ExitStack
from typing import Any

from .builder import NetworkBuilder, NetworkSettings
from .confinement import confine
from .coverage import LineCoverage
from .failures import explain
from .hooks import UserCode
from .messages import BuiltNetwork, PassRequest, PassResult, SideFailure, receive, send
from .runner import Instruments, NetworkRunner


class ProbeServer:
    """Each public method is a request."""

    def __init__(self) -> None:
        self.user = UserCode(None)
        self.subject: NetworkRunner | None = None
        self.coverage = LineCoverage()
        self._for_life = ExitStack()

    def start(self, top: str, release: str | None, search_path: list[str]) -> str:
        """Import MindSpore: the runtime as `release`, or the real one if that is None. Gives its version."""
        if release:
            sys.path += [entry for entry in search_path if entry not in sys.path]
            self._for_life.enter_context(importlib.import_module("msrewrite.runtime").running_as(release))
        ms = importlib.import_module("mindspore")
        self.user = UserCode(top)
        instruments = Instruments.install(ms, self.user, self._for_life)
        self.coverage.install(self.user, self._for_life)
        confine(self.user)
        self._builder = NetworkBuilder(instruments, self._for_life, real=not release)
        gc.freeze()
        gc.enable()
        return str(ms.__version__)

    def load(self, module: str, folders: list[str], argv: list[str]) -> None:
        self.subject = None
        self._builder.load(module, folders, argv)

    def build(self, expression: str, seed: int, disturbed: bool, fresh: bool, most_weights: float) -> BuiltNetwork:
        """A `disturbed` build takes over the parameters of the one before, so that only other draws differ."""
        saved = self.subject.weights.save() if self.subject and disturbed else {}
        self.subject = None
        if fresh:
            self._builder.reload()
        self.subject = self._builder.build(expression, seed, disturbed, most_weights)
        self.subject.weights.restore(saved)
        return self.subject.blueprint(NetworkSettings.read)

    def perform(self, action: str, trial: PassRequest) -> tuple[PassResult, list[str]]:
        return getattr(self.subject, action)(trial), NetworkSettings.read


def serve() -> None:
    # Take the pipes for ourselves: what the user's code prints goes to the log, and it reads nothing.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    warnings.simplefilter("ignore")
    server = ProbeServer()
    while True:
        try:
            name, arguments = receive(requests)
        except EOFError:
            os._exit(0)  # without waiting for threads that the user's code left
        reply: Any
        try:
            reply = getattr(server, name)(*arguments)
        except BaseException as error:
            reply = explain(error, server.user, server.subject.fault if server.subject else SideFailure(""))
        send(replies, (reply, server.coverage.take()))
