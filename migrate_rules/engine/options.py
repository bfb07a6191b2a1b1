"""What a migration is asked to do."""

from __future__ import annotations

from typing import NamedTuple

from ...releases import V2_0, Release


class Options(NamedTuple):
    """The releases to port between, and the rules to use."""

    target: Release = V2_0
    source: Release | None = None
    """None: each file counts as 1.10, unless it shows that it was written for a later release."""
    select: frozenset[str] = frozenset()
    """The only rules to run; empty for all."""
    ignore: frozenset[str] = frozenset()
    renames: tuple[tuple[str, str], ...] = ()
    """A team's own moves, as pairs of old and new dotted names."""
