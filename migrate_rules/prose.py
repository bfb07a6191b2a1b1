"""Takes the comments and strings out of a text, without parsing it."""

from __future__ import annotations

import re

STRING_MARK = "$"

# A search for one character is ten times as fast as one for any of three, so a NUL is put before each `#` and quote.
_STRING = r'''"\0"\0"[^"]*(?:"(?!\0"\0")[^"]*)*"\0"\0"|"[^"\n]*(?:\n(?<=\\\n)[^"\n]*)*"'''
_STRINGS = _STRING + "|" + _STRING.replace('"', "'")
_PROSE = re.compile(rf"\0(#[^\n]*(?:\n\0#[^\n]*)*|{_STRINGS})")
_ESCAPE = re.compile(r"""\\[\\"']""")
_FIELD = re.compile(r"{([^{}]*)")
_KEY = re.compile(r"""\0(?:'[^']*'|"[^"]*")""")


def without_prose(text: str) -> str:
    """STRING_MARK stands for a string, but the fields of an f-string stay. Continued lines are joined."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    text = _ESCAPE.sub("_", text.replace("\t", " ")).replace("#", "\0#").replace('"', '\0"').replace("'", "\0'")
    pieces = _PROSE.split(text)
    pieces[1::2] = [
        "" if prose[0] == "#" else _fields(prose) if "{" in prose and "f" in before[-2:].lower() else STRING_MARK
        for before, prose in zip(pieces[::2], pieces[1::2])
    ]
    return "".join(pieces).replace("\\\n", " ")


def _fields(string: str) -> str:
    return f"({', '.join(_KEY.sub(STRING_MARK, field) for field in _FIELD.findall(string))})"
