"""The shell commands with which programs prepare their output folders, carried out in Python.

No other program may be started, since it could reach the network. In Python, each write is checked like any other.
"""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from ...probe.failures import Refused
from ...probe.hooks import UserCode, patch

_NEEDS_A_SHELL = re.compile(r"[\n;&|<>()$`*?\[{~#\\]")
_FAILED = 1 if os.name == "nt" else 1 << 8  # as `os.system` reports the exit status 1


def _make_folder(path: str, flags: str) -> None:
    if "p" in flags:
        os.makedirs(path, exist_ok=True)
    else:
        os.mkdir(path)


def _remove(path: str, flags: str) -> None:
    if "r" in flags.lower() and os.path.isdir(path) and not os.path.islink(path):
        shutil.rmtree(path)
    elif "f" not in flags or os.path.lexists(path):
        os.remove(path)


def _touch(path: str, flags: str) -> None:
    with open(path, "a"):
        os.utime(path)


_COMMANDS = {"mkdir": (_make_folder, "p"), "rm": (_remove, "rRf"), "touch": (_touch, "")}


def serve_file_commands(user: UserCode, undo: ExitStack) -> None:
    def system(original: Callable[[Any], int], command: Any) -> int:
        # The confinement would take this function for a library, so the user's calls must not get to the original.
        return _carry_out(command) if user.site(sys._getframe(2)) else original(command)

    patch(undo, os, "system", system)


def _carry_out(command: Any) -> int:
    try:
        name, *words = shlex.split(command) if isinstance(command, str) and not _NEEDS_A_SHELL.search(command) else []
    except ValueError:  # no words, or a quote that is not closed
        name, words = "", []
    flags = "".join(word[1:] for word in words if word.startswith("-"))
    paths = [word for word in words if not word.startswith("-")]
    if name not in _COMMANDS or not paths or not set(flags) <= set(_COMMANDS[name][1]):
        raise Refused("starts another program")
    status = 0
    for path in paths:
        try:
            _COMMANDS[name][0](path, flags)
        except Refused:
            raise
        except OSError:
            status = _FAILED
    return status
