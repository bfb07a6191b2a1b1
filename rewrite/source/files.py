"""Source files as bytes: reading, decoding, saving and patches. Every failure is a SourceError."""

from __future__ import annotations

import codecs
import contextlib
import io
import os
import re
import signal
import stat
import threading
from collections.abc import Iterator
from typing import NamedTuple, Union

from .errors import SourceError
from .text import SURROGATE, Lines, surrogate_in_code

StrPath = Union[str, "os.PathLike[str]"]

MEGABYTE = 1024 * 1024
MAX_SOURCE_BYTES = 5 * MEGABYTE
_STOP_SIGNALS = [number for number in signal.Signals if number.name in ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT")]
_FIRST_TWO_LINES = re.compile(rb"[^\r\n]*(?:\r\n?|\n)?[^\r\n]*")


class SourceFile(NamedTuple):
    """Bytes and their text. The text keeps its line ends, and has no byte order mark."""

    data: bytes
    text: str
    encoding: str
    errors: str = "strict"

    def encode(self, text: str) -> bytes:
        """The bytes of this file once it holds `text`: same encoding, same byte order mark."""
        if text == self.text:
            return self.data
        try:
            if self.text.encode(self.encoding, self.errors) != self.data:
                raise SourceError(f"saving as {self.encoding} would alter other characters: convert the file to UTF-8")
            return text.encode(self.encoding, self.errors)
        except UnicodeError as error:
            raise SourceError(f"the new text cannot be saved as {self.encoding}: convert the file to UTF-8") from error


def read_source(path: StrPath) -> SourceFile:
    """Read and decode a Python file."""
    return decode_source(read_bytes(path))


def read_bytes(path: StrPath, limit: int = MAX_SOURCE_BYTES) -> bytes:
    """Read a regular file of at most `limit` bytes."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode):
            raise SourceError("cannot be read: not a regular file")
        check_size(status.st_size, limit)
        descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))  # half the system calls of `open`
        try:
            data = os.read(descriptor, status.st_size + 1)
            if len(data) != status.st_size:
                data += b"".join(iter(lambda: os.read(descriptor, MEGABYTE), b""))
            return data
        finally:
            os.close(descriptor)
    except OSError as error:
        raise SourceError(f"cannot be read: {error.strerror or error}") from error


def check_size(size: int, limit: int = MAX_SOURCE_BYTES) -> None:
    """Refuse input of more than `limit` bytes."""
    if size > limit:
        raise SourceError(f"too large: the limit is {limit // MEGABYTE} MB")


def decode_source(data: bytes) -> SourceFile:
    """Decode as Python does: by the byte order mark or the coding comment, else as UTF-8.

    Python takes any bytes in a comment. Those that do not decode become lone surrogates, and are saved as they were.
    """
    source = _decode(data, _declared_encoding(data))
    advice = "save it as UTF-8, or name its encoding on line 1, as in `# coding: gbk`"
    _refuse_stray_byte(source, surrogate_in_code(source.text), advice)
    return source


def decode_utf8(data: bytes) -> SourceFile:
    """Decode a file of a format that is always UTF-8, with or without a byte order mark."""
    source = _decode(data, _utf8_flavour(data))
    stray = SURROGATE.search(source.text)
    _refuse_stray_byte(source, stray.start() if stray else None, "save it as UTF-8")
    return source._replace(errors="strict")


def _utf8_flavour(data: bytes) -> str:
    return "utf-8-sig" if data.startswith(codecs.BOM_UTF8) else "utf-8"


def _declared_encoding(data: bytes) -> str:
    match = _FIRST_TWO_LINES.match(data)
    if not match or b"coding" not in match[0]:
        return _utf8_flavour(data)
    import tokenize

    # Unlike the interpreter, tokenize refuses text in the declared encoding on these two lines.
    mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    head = mark + re.sub(rb"[\x80-\xff]", b"?", match[0][len(mark) :])
    try:
        return tokenize.detect_encoding(iter(head.splitlines(keepends=True)).__next__)[0]
    except SyntaxError as error:
        cause = "its byte order mark says UTF-8 and its coding comment does not" if mark else error.msg
        raise SourceError(f"cannot be decoded: {cause}") from error


def _decode(data: bytes, encoding: str) -> SourceFile:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise SourceError("cannot be decoded: it is UTF-16; save it as UTF-8")
    try:
        return SourceFile(data, data.decode(encoding, "surrogateescape"), encoding, "surrogateescape")
    except (LookupError, UnicodeError) as error:
        raise SourceError(f"cannot be decoded as {encoding}") from error


def _refuse_stray_byte(source: SourceFile, offset: int | None, advice: str) -> None:
    if offset is not None:
        cause = f"byte {ord(source.text[offset]) & 0xFF:#04x} is not {source.encoding.removesuffix('-sig')}"
        raise SourceError(f"cannot be decoded: {cause}; {advice}", *Lines(source.text).position(offset))


def write_atomically(path: StrPath, data: bytes, *, expected: bytes | None = None) -> None:
    """Make the file hold `data`, or leave it as it was. Mode bits, owner and links stay.

    With `expected`, a file that no longer holds those bytes is refused, so that nobody's later edit is lost.
    """
    target = os.path.realpath(path) if os.path.islink(path) else os.fspath(path)
    try:
        status = os.stat(target) if os.path.exists(target) else None
        if status and not stat.S_ISREG(status.st_mode):
            raise SourceError("cannot be written: not a regular file")
        if status and not (status.st_mode & 0o222 and os.access(target, os.W_OK)):
            raise SourceError("cannot be written: the file is read-only")
        if expected is not None and (not status or status.st_size != len(expected) or _content(target) != expected):
            raise SourceError("not written: another program changed the file in the meantime; run again")
        with deferring_termination():
            if status and status.st_nlink > 1:
                _overwrite(target, data)
            else:
                _replace(target, data, status)
    except OSError as error:
        raise SourceError(f"cannot be written: {error.strerror or error}") from error


@contextlib.contextmanager
def deferring_termination() -> Iterator[None]:
    """Let a request to stop take effect only after the block. A caller that writes in threads wraps them in this."""
    received: list[int] = []
    numbers = _STOP_SIGNALS if threading.current_thread() is threading.main_thread() else []
    # Not a signal mask: that holds for one thread, and any other would take the signal.
    handlers = {
        number: signal.signal(number, lambda number, _: received.append(number))
        for number in numbers
        if signal.getsignal(number) is not None  # a handler that Python did not set cannot be put back
    }
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        for number in received:
            signal.raise_signal(number)


def _content(path: str) -> bytes:
    with open(path, "rb") as stream:
        return stream.read()


def _replace(target: str, data: bytes, status: os.stat_result | None) -> None:
    temporary = os.path.join(os.path.dirname(target), f".msrewrite-{os.urandom(6).hex()}.tmp")
    mode = stat.S_IMODE(status.st_mode) if status else 0o666
    try:
        with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as stream:
            stream.write(data)
        if status:
            if hasattr(os, "chown"):
                for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
                    with contextlib.suppress(OSError):  # only root may give a file away
                        os.chown(temporary, owner, group)
            os.chmod(temporary, mode)
        os.replace(temporary, target)
    except BaseException:
        with contextlib.suppress(OSError):
            os.unlink(temporary)
        raise


def _overwrite(target: str, data: bytes) -> None:
    """Write in place, because a rename would part the file from its hard links; undo on any failure."""
    old = _content(target)
    with open(target, "r+b", buffering=0) as stream:

        def put(content: bytes, start: int) -> None:
            stream.seek(start)
            while start < len(content):
                start += stream.write(content[start:])

        try:
            put(data, len(old))  # growing first, a full disk shows before any old byte is touched
            put(data, 0)
            stream.truncate(len(data))
        except BaseException:
            stream.truncate(len(old))
            put(old, 0)
            raise


def unified_patch(path: str, old: bytes, new: bytes) -> bytes:
    """A patch that `git apply` takes, from the folder that `path` (written with `/`) is relative to."""
    import difflib

    # Git ends lines at LF alone, as BytesIO does: a CR is part of the line.
    old_lines, new_lines = io.BytesIO(old).readlines(), io.BytesIO(new).readlines()
    lines = difflib.diff_bytes(
        difflib.unified_diff, old_lines, new_lines, _patch_name(f"a/{path}"), _patch_name(f"b/{path}")
    )
    return b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)


def _patch_name(path: str) -> bytes:
    name = path.encode("utf-8", "surrogateescape")
    escaped = re.sub(rb'[\x00-\x1f"\\]', lambda match: b"\\%03o" % match[0][0], name)
    if escaped != name:
        return b'"' + escaped + b'"'
    return name + b"\t" if b" " in name else name
