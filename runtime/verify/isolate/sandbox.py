"""Where one side runs: its copy of the code, its own home and temporary folder, and nowhere else to write."""

from __future__ import annotations

import compileall
import functools
import json
import os
import shutil
import site
import subprocess
import sys
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..probe.confinement import SETTINGS_VARIABLE
from . import landlock
from .code_pair import CodePair
from .scratch import Scratch

# Without these, libraries keep their caches under the home folder.
_CACHE_VARIABLES = (
    *(f"XDG_{kind}_HOME" for kind in ("CACHE", "CONFIG", "DATA", "STATE")),
    *("MPLCONFIGDIR", "NUMBA_CACHE_DIR", "MS_COMPILER_CACHE_PATH", "GLOG_log_dir"),
)
_SHARED_MEMORY = "/dev/shm"


class Sandbox:
    """The `side` "old" or "new" of `pair`. `shared_memory` lets its processes use the locks of `multiprocessing`.

    `code` is a further copy of that side, from `pair.copy_new`. Each process is to call `probe.confinement.confine`
    before it runs the user's code.
    """

    def __init__(
        self, scratch: Scratch, pair: CodePair, side: str, shared_memory: bool = False, code: Path | None = None
    ) -> None:
        self._scratch, self._pair, self.side = scratch, pair, side
        self.code = code or (pair.old if side == "old" else pair.new)
        self.folder = self.code.parent
        self.log = self.folder / "log"
        self._home, self._temporary = self.folder / "home", self.folder / "tmp"
        self._writable = [str(self.folder), os.devnull]
        if shared_memory and os.path.isdir(_SHARED_MEMORY):
            self._writable.append(_SHARED_MEMORY)
        for folder in (self._home, self._temporary):
            folder.mkdir(exist_ok=True)
        if landlock.version():  # otherwise nothing would stop native code from writing through the links
            _link_visible_entries(os.path.expanduser("~"), self._home)

    def start(
        self, command: Sequence[str], *, cwd: Path | None = None, env: Mapping[str, str] | None = None, **streams: Any
    ) -> subprocess.Popen[bytes]:
        """`env` adds to the environment. `streams` are those of `Popen`: by default no input, and output to the log."""
        _cache_own_bytecode()

        def start_restricted() -> subprocess.Popen[bytes]:
            if landlock.version():
                landlock.restrict_thread(self._writable)
            with self.log.open("wb") as log:
                options = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log, **streams}
                environment = {**self._environment(), **(env or {})}
                return self._scratch.start(command, cwd=cwd or self.folder, env=environment, **options)

        # Landlock binds one thread and what it starts, so a thread is spent on it. The process is bound from birth.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(start_restricted).result()

    def stop(self, process: subprocess.Popen[bytes]) -> None:
        self._scratch.stop(process)

    def shown_path(self, path: str) -> str:
        return self._pair.shown_path(path, self.side)

    def last_words(self) -> str:
        """The last line of the log."""
        with self.log.open("rb") as log:
            log.seek(max(0, log.seek(0, os.SEEK_END) - 300))
            return log.read().decode(errors="replace").strip().rpartition("\n")[2]

    @staticmethod
    def megabytes(process: subprocess.Popen[bytes], with_children: bool = True) -> float:
        import psutil  # here, so that a check whose steps are all quick never loads it

        total = 0
        with suppress(psutil.Error):
            parent = psutil.Process(process.pid)
            for member in [parent, *(parent.children(recursive=True) if with_children else ())]:
                with suppress(psutil.Error):  # it has just ended
                    total += member.memory_info().rss
        return total / 2**20

    def _environment(self) -> dict[str, str]:
        threads = str(max(1, (os.cpu_count() or 2) // 2))
        settings = {
            "folder": str(self.folder),
            "copy": str(self.code),
            "other_copy": str(self._pair.new if self.side == "old" else self._pair.old),
            "originals": list(map(str, self._pair.originals)),
        }
        environment = {"OMP_NUM_THREADS": threads, "OPENBLAS_NUM_THREADS": threads, "GLOG_v": "3"}
        environment.update((name, value) for name, value in os.environ.items() if name not in _CACHE_VARIABLES)
        if search_path := environment.get("PYTHONPATH"):  # the process starts in another folder
            environment["PYTHONPATH"] = os.pathsep.join(map(os.path.abspath, search_path.split(os.pathsep)))
        return {
            **environment,
            **dict.fromkeys(("HOME", "USERPROFILE"), str(self._home)),
            **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self._temporary)),
            "PYTHONUSERBASE": site.getuserbase(),  # `pip install --user` put packages under the real home
            "PYTHONDONTWRITEBYTECODE": "1",
            "PYTHONHASHSEED": "0",
            "MPLBACKEND": "Agg",
            SETTINGS_VARIABLE: json.dumps(settings),
        }


def find_interpreter(given: str | None) -> str | None:
    if given is None:
        return None
    found = shutil.which(os.path.expanduser(given))
    if found is None:
        raise ValueError(f"{given}: no such Python interpreter")
    return os.path.abspath(found)  # not resolved: a virtual environment's is a link


def _link_visible_entries(real_home: str, home: Path) -> None:
    """So that `~/data` can be read. Hidden entries are caches and settings, of which a side gets empty ones."""
    with suppress(OSError):  # there may be no home
        for name in os.listdir(real_home):
            if not name.startswith("."):
                (home / name).symlink_to(os.path.abspath(os.path.join(real_home, name)))


@functools.cache
def _cache_own_bytecode() -> None:
    """A side cannot write it, and would compile the runtime anew each time, unless the installer has done so."""
    runtime = Path(__file__).parents[2]
    if not sys.dont_write_bytecode and os.access(runtime, os.W_OK):
        compileall.compile_dir(runtime, quiet=2)
