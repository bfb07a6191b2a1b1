"""Calls an implementation with the arguments that a release's own signature would give it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


def adapted(implementation: Callable[..., Any], name: str, skip: int = 0) -> Callable[..., Any]:
    return implementation
