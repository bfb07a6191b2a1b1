"""Saying why the user's code raised, and whether that tells anything about it."""

from __future__ import annotations

import re
import traceback

from .hooks import UserCode
from .messages import SideFailure, SourceLine

# How Python, SQLite and MindSpore's C++ report that the kernel refused a write.
_DENIED = re.compile(r"[Pp]ermission\b|readonly database|[Ee]rrno:? ?13\b")


class Refused(PermissionError):
    """The code tried something that a check does not let it do."""


def explain(error: BaseException, user: UserCode, fault: SideFailure) -> SideFailure:
    """`fault` says which layer was running."""
    frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        frames.append((error.filename, error.lineno or 1))
    sites = [SourceLine(user.path(filename) or "", line) for filename, line in frames if user.path(filename)]
    cause = _obstacle(error, [filename for filename, _ in frames])
    site = sites[-1] if sites else None
    return fault._replace(cause=cause or f"raises {_summary(error)}", conclusive=cause is None, site=site)


def _obstacle(error: BaseException, filenames: list[str]) -> str | None:
    if isinstance(error, SystemExit):
        parsing = any(re.search(r"(argparse|optparse)\.py$", filename) for filename in filenames)
        return "parses the command line" if parsing else f"exits with status {error.code or 0}"
    seen: list[BaseException] = []
    link: BaseException | None = error
    while link is not None and link not in seen:
        if any(kind.__name__ == "NotImplementedInRuntime" for kind in type(link).__mro__):
            return f"needs what the NumPy runtime lacks: {_first_line(link)}"
        if isinstance(link, Refused):
            return str(link)
        seen.append(link)
        link = link.__cause__ or link.__context__
    if _DENIED.search(str(error)):
        return f"is refused a file, as it may write only inside its folder: {_summary(error)}"
    if isinstance(error, MemoryError):
        return "runs out of memory"
    if isinstance(error, ModuleNotFoundError) and error.name and "." not in error.name:
        return f"needs the missing package {error.name}"
    return None


def _first_line(error: BaseException) -> str:
    lines = [line.strip() for line in str(error).splitlines() if re.search(r"\w", line)]
    return lines[0].replace(" (unknown location)", "")[:300] if lines else ""


def _summary(error: BaseException) -> str:
    return f"{type(error).__name__}: {_first_line(error)}".rstrip(": ")
