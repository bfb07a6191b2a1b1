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
# Control characters other than the tab, those that reorder or break a line, and bytes that did not decode.
_UNPRINTABLE = re.compile("[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """One line of text, with an escape such as `\\x1b` for each character that a terminal would act on."""
    return _UNPRINTABLE.sub(_escaped, text)


def print_message(text: str) -> None:
    """Tell the user something on standard error."""
    print("msrewrite: " + "\n".join(map(printable, text.split("\n"))), file=sys.stderr)


def print_lines(lines: Iterable[StyledLine], stream: TextIO) -> None:
    """Print each line unbroken. The text is never read as markup, and cannot send commands to the terminal."""
    lines = [[(printable(text), style) for text, style in line] for line in lines]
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
    code = ord(match[0])
    is_byte = code < 0x100 or 0xDC80 <= code <= 0xDCFF
    return f"\\x{code & 0xFF:02x}" if is_byte else f"\\u{code:04x}"
