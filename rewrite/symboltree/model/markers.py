"""Stand-ins, in new code, for what can be written only once the code's place is known.

A marker is the call `__symbol__("key")`, so code with markers parses like any other. The key is a dotted name to
import, or starts with one of the signs below.
"""

from __future__ import annotations

import re
from collections.abc import Callable

MARKER_FUNCTION = "__symbol__"
BORROWED = "@"  # and a name: a layer that the network holds already
PART = "#"  # and a number: one of the parts of a slot
NEW_CLASS = "="  # and a number: a class that is added to the source
OLD = "<"  # the expression that the code takes the place of
UNKNOWN_VALUE = "?"  # an argument of a live layer that cannot be recovered; written as `...`

_MARKER = re.compile(rf'{MARKER_FUNCTION}\("([^"]*)"\)')
# What these names mean in code given as text, unless the file binds them itself.
CUSTOMARY = {
    "mindspore": "mindspore",
    "ms": "mindspore",
    "nn": "mindspore.nn",
    "ops": "mindspore.ops",
    "P": "mindspore.ops",
    "F": "mindspore.ops",
    "mint": "mindspore.mint",
    "mstype": "mindspore",
    "Tensor": "mindspore.Tensor",
    "Parameter": "mindspore.Parameter",
    "np": "numpy",
}


def marker(key: str) -> str:
    return f'{MARKER_FUNCTION}("{key}")'


def markers_in(code: str) -> list[str]:
    return _MARKER.findall(code)


def substitute(code: str, spell: Callable[[str], str]) -> str:
    return _MARKER.sub(lambda match: spell(match[1]), code)
