"""Operators that print values or leave them for a summary."""

from __future__ import annotations

from typing import Any

from ...core import (
    Tensor,
    concrete,
    export,
    primitive,
    wrap,
)
from ...state import session


@export("ops.print_")
@primitive("Print")
def print_values(*values: Any) -> None:
    for value in values:
        print(repr(value) if isinstance(value, Tensor) else value)


def _register_summary(kind: str) -> None:
    @primitive(f"{kind.title()}Summary")
    def summary(name: str, value: Tensor) -> None:
        """The value waits for the next record. If no SummaryRecord is open, it goes nowhere."""
        if (waiting := session().summaries) is not None:
            waiting[kind, name] = wrap(concrete(value))


for _kind in ("scalar", "image", "tensor", "histogram"):
    _register_summary(_kind)
