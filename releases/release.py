"""Release numbers."""

from __future__ import annotations

import itertools
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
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
        if release is None or not (release in RELEASES or cls(1, 0) <= release < RELEASES[0]):
            raise ValueError(
                f"unknown MindSpore release {text!r}: use one from 1.0 to {V1_10} or {V2_0} to {RELEASES[-1]}"
            )
        return release

    def __str__(self) -> str:
        return f"{self.major}.{self.minor}"


@dataclass(frozen=True)
class ReleaseRange:
    """The releases from `first` to `last`, both included. One release is a range too."""

    first: Release
    last: Release

    def __post_init__(self) -> None:
        if self.first > self.last:
            raise ValueError(f"the range {self} is reversed: write {self.last}..{self.first}")

    @classmethod
    def parse(cls, text: str) -> ReleaseRange:
        """Read "2.0..2.10", or one release such as "2.7"."""
        first, dots, last = text.partition("..")
        if dots and not (first.strip() and last.strip()):
            raise ValueError(f"the range {text!r} needs a release at each end, as in {EVERY_2X}")
        return cls(Release.parse(first), Release.parse(last if dots else first))

    @classmethod
    def of(cls, releases: Release | ReleaseRange) -> ReleaseRange:
        return releases if isinstance(releases, ReleaseRange) else cls(releases, releases)

    @property
    def ends(self) -> tuple[Release, ...]:
        """The first release and the last, or the only one."""
        return tuple(dict.fromkeys((self.first, self.last)))

    def __iter__(self) -> Iterator[Release]:
        return (release for release in RELEASES if release in self)

    def __contains__(self, release: Release) -> bool:
        return self.first <= release <= self.last

    def __str__(self) -> str:
        return "..".join(map(str, self.ends))


def _recorded() -> tuple[Release, ...]:
    with open(os.path.join(os.path.dirname(__file__), "recorded.tsv"), encoding="utf-8") as file:
        return tuple(Release(*map(int, line.partition("\t")[0].split("."))) for line in list(file)[1:])


def describe(releases: Iterable[Release]) -> str:
    """Releases in words, such as "2.0 to 2.2 and 2.7"."""
    chosen = set(releases)
    runs = [list(run) for is_chosen, run in itertools.groupby(RELEASES, chosen.__contains__) if is_chosen]
    return " and ".join(f"{run[0]} to {run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)


RELEASES = _recorded()
"""Every release whose API is recorded, oldest first."""
V1_2, V1_3, V1_4, V1_5, V1_6, V1_7, V1_8, V1_9, V1_10 = (Release(1, minor) for minor in range(2, 11))
V2_0, V2_1, V2_2, V2_3, V2_4, V2_5, V2_6, V2_7, V2_8, V2_9, V2_10 = (Release(2, minor) for minor in range(11))
EVERY_2X = ReleaseRange(V2_0, RELEASES[-1])
MEASURED = (V1_10, V2_0, V2_10)
"""The releases that the runtime can stand in for."""
BY_PRECEDENCE = tuple(dict.fromkeys((*MEASURED, *EVERY_2X, *reversed(RELEASES))))
"""The order in which releases are asked what a name stands for."""
