"""Linux's Landlock, with which the kernel refuses writes, whatever language the writer is in. See landlock(7)."""

from __future__ import annotations

import ctypes
import functools
import os
import struct
import sys
from collections.abc import Iterable

_CREATE_RULESET, _ADD_RULE, _RESTRICT_SELF = 444, 445, 446
_ASK_VERSION = _PATH_BENEATH = 1
_SET_NO_NEW_PRIVILEGES = 38
_WRITE_FILE = 1 << 1
_REMOVE_AND_MAKE = sum(1 << bit for bit in range(4, 13))
_MOVE = 1 << 13  # from version 2
_TRUNCATE = 1 << 14  # from version 3


@functools.cache
def version() -> int:
    """0 where there is no Landlock: on other systems, before Linux 5.13, or where it is switched off."""
    try:
        return _call("syscall", _CREATE_RULESET, 0, 0, _ASK_VERSION) if sys.platform == "linux" else 0
    except OSError:
        return 0


def restrict_thread(writable: Iterable[str]) -> None:
    """For good, let this thread and the processes that it starts write only to these files and below these folders."""
    on_files = _WRITE_FILE | _TRUNCATE * (version() >= 3)
    on_folders = on_files | _REMOVE_AND_MAKE | _MOVE * (version() >= 2)
    handled = struct.pack("=Q", on_folders)
    ruleset = _call("syscall", _CREATE_RULESET, handled, len(handled), 0)
    try:
        for path in writable:
            handle = os.open(path, os.O_PATH)
            try:
                rule = struct.pack("=Qi", on_folders if os.path.isdir(path) else on_files, handle)
                _call("syscall", _ADD_RULE, ruleset, _PATH_BENEATH, rule, 0)
            finally:
                os.close(handle)
        _call("prctl", _SET_NO_NEW_PRIVILEGES, 1, 0, 0, 0)
        _call("syscall", _RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(ruleset)


def _call(function: str, *arguments: int | bytes) -> int:
    words = [ctypes.c_long(argument) if isinstance(argument, int) else argument for argument in arguments]
    result = getattr(ctypes.CDLL(None, use_errno=True), function)(*words)
    if result < 0:
        raise OSError(ctypes.get_errno(), f"Landlock: {os.strerror(ctypes.get_errno())}")
    return result
