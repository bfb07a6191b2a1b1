"""What to tell the user when the old code fails: only an option that could mend that cause."""

from __future__ import annotations

import re
from collections.abc import Sequence

from ..probe.messages import SideFailure

_OTHER_RELEASE = re.compile(r"module 'mindspore[\w.]*' has no attribute|(from|named) 'mindspore[\w.]*'")
_BROKEN_CODE = re.compile(
    r"raises (Name|Import|ModuleNotFound|Syntax|Indentation|Tab)Error|module '[\w.]+' has no attr"
)
_GIVES = {"--net": "arguments", "--input": "inputs"}


def is_broken(failure: SideFailure) -> bool:
    """Whether the code is wrong on this line, whatever it is given."""
    return bool(_BROKEN_CODE.search(failure.cause))


def advice_for(failure: SideFailure, options: Sequence[str] = ()) -> str:
    """The end of a message. `options` are those that would replace what we guessed."""
    if failure.conclusive and _OTHER_RELEASE.search(failure.cause):
        return "; if it is written for another release, pass that as --from"
    if failure.cause == "parses the command line":
        return "; pass its words as --argv, after a --net"
    if options and failure.conclusive and not is_broken(failure):
        return "; give " + " and ".join(f"its {_GIVES[option]} with {option}" for option in options)
    return ""
