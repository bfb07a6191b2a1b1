"""What a migration reports."""

from __future__ import annotations

import enum
from typing import NamedTuple

from ...releases import ReleaseRange


class Status(str, enum.Enum):
    """What became of a site."""

    FIXED = "fixed"
    REVIEW = "review"
    MANUAL = "manual"
    ERROR = "error"


class Finding(NamedTuple):
    """One site. `line` and `column` count characters from 1, in the migrated text."""

    path: str
    line: int
    column: int
    rule: str
    message: str
    status: Status
    cell: int | None = None
    """In a notebook, the cell's number from 1; `line` then counts within that cell."""


class Note(NamedTuple):
    """A difference of the whole framework, said once per run."""

    topic: str
    message: str


class ReleaseChoice(NamedTuple):
    """The releases between which a file was ported, and why these."""

    project: str
    """The top folder of the file's project; empty for a text by itself."""
    source: ReleaseRange
    """The releases that the code may be written for. A change among them is not ported where that could do harm."""
    source_reason: str
    target: ReleaseRange
    target_reason: str


class Migration(NamedTuple):
    """The outcome for one text."""

    text: str
    findings: tuple[Finding, ...]
    notes: tuple[Note, ...] = ()
    releases: ReleaseChoice | None = None
