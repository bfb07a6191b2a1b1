"""Standard output and error that take any text, and whose reader may leave early."""

from __future__ import annotations

import codecs
import contextlib
import errno
import io
import os
import sys
from collections.abc import Iterator

from .terminal import printable


def prepare_streams() -> None:
    """Make printing safe for any text. An ASCII locale is one that nobody chose, so it gets UTF-8."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # closed by the caller, or under pythonw
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            is_ascii = codecs.lookup(stream.encoding).name == "ascii"
            stream.reconfigure(encoding="utf-8" if is_ascii else stream.encoding, errors="backslashreplace")


@contextlib.contextmanager
def ignoring_closed_pipe() -> Iterator[None]:
    """Leave the block quietly if the reader of standard output has gone, as `head` does."""
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except OSError as error:
        _abandon_broken_streams()
        closed_on_windows = os.name == "nt" and error.errno == errno.EINVAL and error.filename is None
        if not (isinstance(error, BrokenPipeError) or closed_on_windows):
            raise


def _abandon_broken_streams() -> None:
    """Python flushes once more on exit, and would complain then."""
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def write_bytes(data: bytes) -> None:
    """Print bytes as they are: no encoding, and no translation of line ends. A terminal gets them as safe text."""
    if sys.stdout.isatty():
        lines = data.decode("utf-8", "surrogateescape").replace("\r\n", "\n").split("\n")
        sys.stdout.write("\n".join(map(printable, lines)))
    else:
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
