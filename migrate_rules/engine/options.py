"""What a migration is asked to do."""

from __future__ import annotations

from typing import NamedTuple

from ...releases import EVERY_2X, Release, ReleaseRange


class Options(NamedTuple):
    """The releases to port between, and the rules to use."""

    target: Release | ReleaseRange = EVERY_2X
    source: Release | None = None
    """None: it is worked out for each project, from its declared dependency and from the API that it uses."""
    select: frozenset[str] = frozenset()
    """The only rules to run; empty for all."""
    ignore: frozenset[str] = frozenset()
    renames: tuple[tuple[str, str], ...] = ()
    """A team's own moves, as pairs of old and new dotted names."""
    from_target: bool = False
    """Take the code as written for some release of the target, and touch only what none of them accepts."""
    source_origin: str = "the options"
    target_origin: str = ""
    """Where `source` and `target` were given, for the report."""
