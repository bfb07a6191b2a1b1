"""Stops a module's side effects from leaving the scratch folder by accident. It is no defence against malice."""

from __future__ import annotations

import os
import sys
import sysconfig
from types import FrameType
from typing import Any

from .failures import Refused
from .hooks import UserCode

_CONNECTS = {"socket.connect", "socket.getaddrinfo", "socket.gethostbyname", "socket.sendto"}
_STARTS = {"os.system", "os.exec", "os.spawn", "os.posix_spawn", "subprocess.Popen"}
# The positions of the paths that each changes.
_WRITES = {
    "open": (0,),
    "os.mkdir": (0,),
    "os.remove": (0,),
    "os.rmdir": (0,),
    "os.rename": (0, 1),
    "shutil.rmtree": (0,),
}
_WATCHED = {*_CONNECTS, *_STARTS, *_WRITES}


def install(user: UserCode, scratch: str) -> None:
    standard = sysconfig.get_path("stdlib")

    def asked_by_user() -> bool:
        """Libraries may keep their caches and ask the system about itself."""
        frame: FrameType | None = sys._getframe(2)
        while frame:
            name = frame.f_code.co_filename
            if "importlib" in name or "site-packages" in name or not name.startswith((standard, "<frozen")):
                return user.site(frame) is not None
            frame = frame.f_back
        return False

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in _WATCHED or (event == "open" and not arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            return
        if event in _CONNECTS and user.caller():
            raise Refused("opens a network connection")
        if event in _STARTS and asked_by_user():
            raise Refused("starts another program")
        for position in _WRITES.get(event, ()):
            if not isinstance(arguments[position], int) and asked_by_user():
                path = os.path.abspath(os.fsdecode(arguments[position]))
                existing = event == "os.mkdir" and os.path.isdir(path)
                if not (existing or path.startswith(scratch + os.sep) or path == os.path.abspath(os.devnull)):
                    raise Refused(f"writes outside its folder, to {path}")

    if hasattr(sys, "addaudithook"):  # from Python 3.8
        sys.addaudithook(audit)
