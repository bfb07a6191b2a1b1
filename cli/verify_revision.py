"""Reading the old side from git, without touching the work tree or the index."""

from __future__ import annotations

import io
import os
import subprocess
from contextlib import suppress
from pathlib import Path

from ..runtime.verify.isolate.copying import LARGEST_DATA_FILE
from ..runtime.verify.isolate.import_roots import import_root
from .errors import UsageError

_LINK_MODE = b"120000"


def export_revision(revision: str, new: Path, folder: Path) -> Path:
    """Write into `folder` what `new` needs as it was at `revision`, and give the path that then stands for `new`."""
    new = Path(os.path.abspath(new))
    home = new if new.is_dir() else new.parent
    try:
        up = _git(home, "rev-parse", "--show-cdup").decode().strip()
        tree = (
            _git(home, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{tree}}").decode().strip()
        )
    except (OSError, subprocess.CalledProcessError):
        raise UsageError(f"{revision}: no such file or folder, and no git revision of {new.name or new}") from None
    top = home if new.is_dir() else import_root(new, Path(os.path.normpath(home / up)))[0]
    wanted = []
    for entry in filter(None, _git(top, "ls-tree", "-r", "-l", "-z", tree).split(b"\0")):
        details, _, path = entry.partition(b"\t")
        mode, kind, name, size = details.split()
        if kind == b"blob" and (path.endswith(b".py") or int(size) <= LARGEST_DATA_FILE):
            wanted.append((mode, name, os.fsdecode(path)))
    contents = io.BytesIO(_git(top, "cat-file", "--batch", feed=b"".join(name + b"\n" for _, name, _ in wanted)))
    for mode, _, path in wanted:
        data = contents.read(int(contents.readline().split()[2]) + 1)[:-1]
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        if mode == _LINK_MODE:
            with suppress(OSError):  # Windows may refuse
                os.symlink(os.fsdecode(data), folder / path)
        else:
            (folder / path).write_bytes(data)
    old = folder / new.relative_to(top)
    if not (wanted and old.exists()):
        raise UsageError(f"{new.name} is not in revision {revision}")
    return old


def _git(folder: Path, *arguments: str, feed: bytes = b"") -> bytes:
    return subprocess.run(["git", *arguments], cwd=folder, input=feed, capture_output=True, check=True).stdout
