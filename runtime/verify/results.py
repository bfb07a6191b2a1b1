"""What a check finds."""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterable
from typing import NamedTuple

from .probe.messages import SourceLine

NO_NETWORK = "no network was found in the code that changed"


class Verdict(str, enum.Enum):
    """The answer for one network."""

    EQUIVALENT = "equivalent"
    DIFFERS = "differs"
    NOT_VERIFIED = "not verified"


class Difference(NamedTuple):
    """One way in which the two sides disagree."""

    aspect: str
    """One of "construction", "parameters", "initialisers", "outputs", "training" and "gradients"."""
    message: str
    layer: str | None = None
    """The attribute path of the layer with the first difference; "" is the network itself."""
    old: SourceLine | None = None
    new: SourceLine | None = None
    error: float | None = None
    """The largest difference, as a share of the old value."""
    step: int | None = None
    """The step of a program in which it first shows. Steps count from 1."""
    releases: tuple[str, ...] = ()
    """The ends of the target on which it shows, if the target is a range."""

    def describe(self) -> str:
        where = f"on {' and '.join(self.releases)}, " if self.releases else ""
        step = f"step {self.step}, " if self.step else ""
        return f"{where}{step}{self.aspect}: {self.message}"


class Result(NamedTuple):
    """The verdict on one network. `network` and `inputs` are the `--net` and `--input` values that repeat the check."""

    network: str
    """Empty for a file of which nothing ran."""
    inputs: tuple[str, ...]
    verdict: Verdict
    path: str = ""
    reason: str = ""
    """Why it was not verified."""
    differences: tuple[Difference, ...] = ()
    compared: tuple[str, ...] = ()
    """The aspects that agree."""
    remarks: tuple[str, ...] = ()
    ran: tuple[SourceLine, ...] = ()
    """The changed lines that this check ran."""
    argv: tuple[str, ...] = ()
    run: str = ""
    """The command line, if a program was checked and not a network."""
    losses: tuple[tuple[float | None, float | None], ...] = ()
    """The old and the new loss in each step of that program."""

    def details(self) -> list[str]:
        """The findings, as lines of text."""
        lines = [self.reason] if self.reason else []
        for difference in self.differences:
            lines.append(difference.describe())
            lines += [f"  {side} {site}" for side, site in (("old", difference.old), ("new", difference.new)) if site]
        if self.compared:
            lines.append(f"the same: {', '.join(self.compared)}")
        if self.ran and self.verdict is Verdict.EQUIVALENT:
            lines.append(f"changed lines that ran: {list_sites(self.ran)}")
        return [*lines, *(f"note: {remark}" for remark in self.remarks)]


class Report(NamedTuple):
    """The verdicts on all the networks of a change."""

    results: tuple[Result, ...]
    unchecked: tuple[SourceLine, ...] = ()
    """The changed lines that no completed check ran."""
    old_version: str = ""
    new_version: str = ""

    @property
    def verdict(self) -> Verdict:
        """The worst of the verdicts. Having found no network is no evidence."""
        verdicts = {result.verdict for result in self.results}
        if Verdict.DIFFERS in verdicts:
            return Verdict.DIFFERS
        return Verdict.EQUIVALENT if verdicts == {Verdict.EQUIVALENT} else Verdict.NOT_VERIFIED

    def with_paths(self, rename: Callable[[str, str], str]) -> Report:
        """The same, with each path replaced by `rename(path, side)`, where the side is "old" or "new"."""

        def moved(site: SourceLine, side: str = "new") -> SourceLine:
            return site._replace(path=rename(site.path, side))

        def renamed(result: Result) -> Result:
            differences = [
                found._replace(old=found.old and moved(found.old, "old"), new=found.new and moved(found.new))
                for found in result.differences
            ]
            path, ran = rename(result.path, "new"), tuple(map(moved, result.ran))
            return result._replace(path=path, ran=ran, differences=tuple(differences))

        return self._replace(results=tuple(map(renamed, self.results)), unchecked=tuple(map(moved, self.unchecked)))

    def __str__(self) -> str:
        lines = [] if self.results else [f"{self.verdict.value}: {NO_NETWORK}"]
        for result in self.results:
            lines += [
                f"{result.verdict.value}: {result.network or result.path}",
                *(f"  {line}" for line in result.details()),
            ]
        if self.unchecked:
            lines.append(f"unchecked: {list_sites(self.unchecked)}")
        return "\n".join(lines)


def list_sites(sites: Iterable[SourceLine]) -> str:
    """As in "net.py:3-5,9 head.py:2"."""
    spans: dict[str, list[list[int]]] = {}
    for path, line in sorted(set(sites)):
        runs = spans.setdefault(path, [])
        if runs and runs[-1][1] == line - 1:
            runs[-1][1] = line
        else:
            runs.append([line, line])
    return " ".join(
        f"{path}:" + ",".join(str(first) if first == last else f"{first}-{last}" for first, last in runs)
        for path, runs in spans.items()
    )
