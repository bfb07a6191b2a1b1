"""Running the user's command as Python would, under the recorder."""

from __future__ import annotations

import faulthandler
import gc
import importlib
import os
import runpy
import sys
import types
import warnings
from contextlib import ExitStack
from importlib.machinery import SourceFileLoader

from ...probe.confinement import confine, set_import_path
from ...probe.failures import explain
from ...probe.hooks import UserCode
from ...probe.messages import SideFailure, receive, send
from .events import Pause, Resume, RunOrder
from .file_commands import serve_file_commands
from .steps import StepRecorder

_SHARE_OF_TIMEOUT = 0.9  # the stack must be written before the check gives up


def main() -> None:
    # Take the pipes for ourselves: what the program prints goes to the log, and it reads nothing.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    warnings.simplefilter("ignore")
    order: RunOrder = receive(requests)
    stacks = os.open(order.stack_file, os.O_WRONLY | os.O_CREAT | os.O_APPEND)

    def exchange(pause: Pause) -> Resume:
        faulthandler.cancel_dump_traceback_later()
        send(replies, pause)
        try:
            resume = receive(requests)
        except EOFError:
            os._exit(0)
        faulthandler.dump_traceback_later(order.timeout * _SHARE_OF_TIMEOUT, file=stacks)
        return resume

    for_life, user = ExitStack(), UserCode(order.copy)
    try:
        if order.release:
            sys.path += [entry for entry in order.search_path if entry not in sys.path]
            for_life.enter_context(importlib.import_module("msrewrite.runtime").running_as(order.release))
        ms = importlib.import_module("mindspore")
        importlib.import_module("mindspore.dataset")
        recorder = StepRecorder(ms, order, user, for_life, exchange)
    except Exception as error:
        send(replies, explain(error, user, SideFailure("")))
        return
    confine(user)
    serve_file_commands(user, for_life)
    gc.freeze()
    gc.enable()
    send(replies, str(ms.__version__))
    faulthandler.enable(stacks)
    faulthandler.dump_traceback_later(order.timeout * _SHARE_OF_TIMEOUT, file=stacks)
    try:
        _run(order)
    except BaseException as error:
        if not (isinstance(error, SystemExit) and error.code in (None, 0)):
            recorder.end(_failure(error, user))
    recorder.end()


def _run(order: RunOrder) -> None:
    first, *rest = order.words
    if first == "-m":
        set_import_path(order.copy, order.folders)
        sys.argv[:] = rest
        runpy.run_module(rest[0], run_name="__main__", alter_sys=True)
        return
    script = os.path.abspath(first)
    set_import_path(os.path.dirname(script), order.folders)
    sys.argv[:] = order.words
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    module.__file__, module.__loader__ = script, SourceFileLoader("__main__", script)
    # Through the loader, so that the script is instrumented as its imports are.
    exec(module.__loader__.source_to_code(module.__loader__.get_data(script), script), vars(module))


def _failure(error: BaseException, user: UserCode) -> SideFailure:
    failure = explain(error, user, SideFailure(""))
    if isinstance(error, SystemExit):  # a program is meant to parse its command line, so this is its own doing
        said = f"with status {error.code}" if isinstance(error.code, int) else f"with the message {str(error.code)!r}"
        return failure._replace(cause=f"exits {said}", conclusive=True)
    return failure
