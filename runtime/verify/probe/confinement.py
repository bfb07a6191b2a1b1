"""Keeps the user's code to its side's copy, from inside its process. This stops accidents, not malice."""

from __future__ import annotations

import importlib.util
import json
import os
import sys
import sysconfig
from collections.abc import Sequence
from importlib.machinery import ModuleSpec
from types import FrameType
from typing import Any

from .failures import Refused
from .hooks import UserCode

SETTINGS_VARIABLE = "MSREWRITE_SANDBOX"

_CONNECTS = {"socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"}
_STARTS = {"os.system", "os.exec", "os.spawn", "os.posix_spawn", "subprocess.Popen"}
# For each path that an event changes: its position, that of the folder that it is relative to, and whether a link at
# its end is followed.
_WRITES = {
    "open": [(0, None, True)],
    "os.truncate": [(0, None, True)],
    "os.chflags": [(0, None, True)],
    "os.setxattr": [(0, None, True)],
    "os.removexattr": [(0, None, True)],
    "sqlite3.connect": [(0, None, True)],
    "os.chmod": [(0, 2, True)],
    "os.chown": [(0, 3, True)],
    "os.utime": [(0, 3, True)],
    "os.mkdir": [(0, 2, False)],
    "os.remove": [(0, 1, False)],
    "os.rmdir": [(0, 1, False)],
    "os.symlink": [(1, 2, False)],
    "os.link": [(0, 2, True), (1, 3, False)],
    "os.rename": [(0, 2, False), (1, 3, False)],
    "shutil.rmtree": [(0, None, True)],
}
_WRITING_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_STREAMS = (os.devnull, "/dev/stdout", "/dev/stderr")
_NEVER_THE_USERS = ("mindspore", "msrewrite", "numpy")


def confine(user: UserCode, allow_programs: bool = False) -> None:
    """For the rest of a process that a `Sandbox` started."""
    settings = json.loads(os.environ[SETTINGS_VARIABLE])
    finder: Any = _OwnCopyFinder(settings["originals"], settings["copy"], settings["other_copy"])
    sys.meta_path.insert(0, finder)
    sys.path[:] = [folder for entry in sys.path for folder in filter(None, (finder.copy_of_folder(entry), entry))]
    standard = sysconfig.get_path("stdlib")

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event in _WRITES:
            _check_write(event, arguments, settings["copy"])
        elif event in _CONNECTS and user.caller() and not _is_local_socket(arguments, settings["folder"]):
            raise Refused("opens a network connection")
        elif event in _STARTS and not allow_programs and _asked_by_user(user, standard):
            raise Refused("starts another program")

    if hasattr(sys, "addaudithook"):  # from Python 3.8
        sys.addaudithook(audit)


def set_import_path(first: str, others: Sequence[str]) -> None:
    """Search `first` as Python does a script's folder, and `others` before anything that is installed."""
    standard = os.path.dirname(sysconfig.get_path("stdlib"))
    rest = [entry for entry in sys.path if entry != first and entry not in others]
    built_in = [entry for entry in rest if entry.startswith(standard + os.sep) and "-packages" not in entry]
    sys.path[:] = [first, *built_in, *others, *(entry for entry in rest if entry not in built_in)]


class _OwnCopyFinder:
    """However an import finds its way to the real project, it loads this side's copy of the file."""

    def __init__(self, originals: list[str], copy: str, other_copy: str) -> None:
        self._originals = sorted(originals, key=len, reverse=True)  # one may lie inside the other
        self._copy, self._other_copy = copy, other_copy

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name.partition(".")[0] in _NEVER_THE_USERS:
            return None
        finders = [finder for finder in sys.meta_path[sys.meta_path.index(self) + 1 :] if hasattr(finder, "find_spec")]
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        place = self._place(spec.origin) if spec and spec.has_location and spec.origin else None
        if place and os.path.isfile(os.path.join(self._copy, place)):
            return importlib.util.spec_from_file_location(name, os.path.join(self._copy, place))
        if place and os.path.isfile(os.path.join(self._other_copy, place)):
            raise ModuleNotFoundError(f"No module named {name!r}", name=name)
        return spec

    def copy_of_folder(self, folder: str) -> str | None:
        place = self._place(folder)
        copy = os.path.normpath(os.path.join(self._copy, place)) if place else None
        return copy if copy and os.path.isdir(copy) else None

    def _place(self, path: str) -> str | None:
        """Where `path` lies in the real project, if it does."""
        if _is_inside(path, os.path.dirname(self._copy)):
            return None
        for full in (os.path.abspath(path), os.path.realpath(path)):
            for original in self._originals:
                if _is_inside(full, original):
                    return os.path.relpath(full, original)
        return None


def _is_inside(path: str, folder: str) -> bool:
    return os.path.join(path, "").startswith(os.path.join(folder, ""))


def _check_write(event: str, arguments: tuple[Any, ...], copy: str) -> None:
    if event == "open" and not arguments[2] & _WRITING_FLAGS:
        return
    folder = os.path.dirname(copy)
    for position, base, follows in _WRITES[event]:
        if isinstance(arguments[position], int):
            continue
        given = os.fsdecode(arguments[position])
        if event == "sqlite3.connect":
            if "mode=ro" in given:
                continue
            given = given[len("file:") :].partition("?")[0] if given.startswith("file:") else given
        if base is not None and arguments[base] not in (None, -1):
            given = os.path.join(f"/dev/fd/{arguments[base]}", given)
        parent, name = os.path.split(given)
        entry = os.path.normpath(os.path.join(os.path.realpath(parent), name))
        path = os.path.realpath(given) if follows else entry
        if event == "open" and arguments[2] & os.O_TRUNC and _is_inside(entry, copy) and not _is_inside(path, folder):
            os.unlink(entry)  # a link to a large file of the project, such as an old checkpoint: the new one stays here
            continue
        harmless = given in _STREAMS or (event == "os.mkdir" and os.path.isdir(path))
        # Where the system does not tell which folder a descriptor stands for, opening that folder was the clue.
        if not (harmless or _is_inside(path, folder) or path.startswith("/dev/fd/")):
            raise Refused(f"writes outside its folder, to {path}")


def _is_local_socket(arguments: tuple[Any, ...], folder: str) -> bool:
    """Processes of one program talk through sockets in their temporary folder."""
    return len(arguments) == 2 and isinstance(arguments[1], str) and _is_inside(arguments[1], folder)


def _asked_by_user(user: UserCode, standard: str) -> bool:
    """Libraries may ask the system about itself."""
    frame: FrameType | None = sys._getframe(2)
    while frame:
        name = frame.f_code.co_filename
        if "importlib" in name or "site-packages" in name or not name.startswith((standard, "<frozen")):
            return user.site(frame) is not None
        frame = frame.f_back
    return False
