"""What is to change in a call, in the form that the LibCST code reads. All code is a template with holes."""

from __future__ import annotations

from typing import NamedTuple

from .node_edits import NodeEdit


class Addition(NamedTuple):
    """A new argument, with its keyword or stars."""

    code: str
    is_first: bool = False


class ArgumentChange(NamedTuple):
    """What becomes of an old argument. `value` is None if the argument goes."""

    keyword: str | None
    value: str | None


class CallChanges(NodeEdit):
    template: str
    """The old call."""
    callee: str
    changes: list[ArgumentChange]
    added: list[Addition]
    inputs: str | None
    """What the call's result is then called with."""
    can_break: bool
