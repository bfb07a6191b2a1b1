"""Colour and progress for a person at a terminal. Anywhere else the text is plain, and rich is not even loaded."""

from __future__ import annotations

import contextlib
import os
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from rich.progress import Progress

StyledLine = Sequence[tuple[str, str]]
"""Pieces of text, each with a rich style or ""."""

_SECONDS_BEFORE_PROGRESS = 0.3
_SECONDS_PER_REFRESH = 0.1
_CONTROL_CHARACTER = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f]")


def print_lines(lines: Iterable[StyledLine], stream: TextIO) -> None:
    """Print each line unbroken. The text is never read as markup, and cannot send commands to the terminal."""
    lines = [[(_CONTROL_CHARACTER.sub(_escaped, text), style) for text, style in line] for line in lines]
    if _is_terminal(stream) and not os.environ.get("NO_COLOR") and any(style for line in lines for _, style in line):
        from rich.console import Console
        from rich.segment import Segment, Segments
        from rich.style import Style

        pieces = [Segment(text, Style.parse(style)) for line in lines for text, style in (*line, ("\n", ""))]
        Console(file=stream).print(Segments(pieces), crop=False)
    else:
        stream.write("".join("".join(text for text, _ in line) + "\n" for line in lines))


@contextlib.contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None] | None]:
    """Gives a function to call with the work done and its total. The bar appears only once the work takes a while."""
    if not _is_terminal(sys.stderr):
        yield None
        return
    bar: Progress | None = None
    due = time.monotonic() + _SECONDS_BEFORE_PROGRESS

    def update(done: int, total: int) -> None:
        nonlocal bar, due
        if time.monotonic() >= due and done < total:
            bar = bar or stack.enter_context(_new_bar(label, done, total))
            bar.update(bar.task_ids[0], completed=done, total=total, refresh=True)
            due = time.monotonic() + _SECONDS_PER_REFRESH

    with contextlib.ExitStack() as stack:
        yield update


def _new_bar(label: str, done: int, total: int) -> Progress:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    columns = (label, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    # No refreshing thread: a worker may be forked while the bar is up.
    bar = Progress(*columns, console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False)
    bar.add_task(label, completed=done, total=total)
    return bar


def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty() and os.environ.get("TERM") != "dumb"


def _escaped(match: re.Match[str]) -> str:
    return f"\\x{ord(match[0]):02x}"
