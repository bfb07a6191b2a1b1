"""Release numbers."""

from __future__ import annotations

import re
from typing import NamedTuple


class Release(NamedTuple):
    """A MindSpore release, ordered by number: 2.1 comes before 2.10."""

    major: int
    minor: int

    @classmethod
    def parse(cls, text: str) -> Release:
        """Read "2.10" or "2.2.14"; a patch release counts as its minor release."""
        match = re.fullmatch(r"([0-9]{1,3})\.([0-9]{1,3})(\.[0-9]+(rc[0-9]+)?)?", text.strip())
        release = cls(int(match[1]), int(match[2])) if match else None
        if release is None or not (cls(1, 0) <= release <= V1_10 or V2_0 <= release <= V2_10):
            raise ValueError(f"unknown MindSpore release {text!r}: use one from 1.0 to {V1_10} or {V2_0} to {V2_10}")
        return release

    @property
    def neighbours(self) -> tuple[Release, ...]:
        """The measured releases that stand for this one: itself, or the nearest on each side."""
        below = [release for release in MEASURED if release <= self][-1:]
        above = [release for release in MEASURED if release >= self][:1]
        return tuple(dict.fromkeys(below + above))

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"


V1_10 = Release(1, 10)
V2_0 = Release(2, 0)
V2_10 = Release(2, 10)
MEASURED = (V1_10, V2_0, V2_10)
