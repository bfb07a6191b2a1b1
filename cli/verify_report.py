"""The report of a check, for people and for machines."""

from __future__ import annotations

import math
import shlex
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ..runtime.verify.probe.messages import SourceLine
from ..runtime.verify.results import NO_NETWORK, Difference, Report, Result, Verdict, list_sites
from .program_losses import loss_table
from .terminal import StyledLine

_STYLES = {Verdict.EQUIVALENT: "green", Verdict.NOT_VERIFIED: "yellow", Verdict.DIFFERS: "bold red"}


def options_of(result: Result) -> list[str]:
    """The options that repeat the check. There are none if it did not get as far as choosing a network."""
    if result.run:
        return ["--run", result.run]
    if ":" not in result.network:
        return []
    inputs = [word for item in result.inputs for word in ("--input", item)]
    return ["--net", result.network, *inputs, *(f"--argv={word}" for word in result.argv)]


def as_lines(report: Report, quiet: bool = False) -> Iterator[StyledLine]:
    """The worst comes last, nearest to the summary. `quiet` lists no network that is equivalent."""
    for verdict, style in list(_STYLES.items())[quiet:]:
        for result in (result for result in report.results if result.verdict is verdict):
            yield [
                (verdict.value, style),
                (": ", ""),
                (shlex.join(options_of(result)) or result.network or result.path, "bold"),
            ]
            yield from ([(f"  {line}", "")] for line in (*result.details(), *loss_table(result)))
            yield []
    if report.unchecked:
        yield [("unchecked", "yellow"), (": changed lines that never ran", "")]
        for path in dict.fromkeys(site.path for site in report.unchecked):
            yield [(f"  {list_sites(site for site in report.unchecked if site.path == path)}", "")]
        yield []
    counts = Counter(result.verdict for result in report.results)
    words = {verdict: verdict.value for verdict in Verdict} | {Verdict.DIFFERS: "different"}
    totals = ", ".join(f"{counts[verdict]} {word}" for verdict, word in words.items() if counts[verdict])
    sides = f"MindSpore {report.old_version or '?'} against {report.new_version or '?'}"
    yield [(f"{sides}: {totals}." if totals else f"{Verdict.NOT_VERIFIED.value}: {NO_NETWORK}.", "bold")]


def as_json(report: Report) -> dict[str, Any]:
    counts = Counter(result.verdict for result in report.results)
    return {
        "verdict": report.verdict.value,
        "old_version": report.old_version,
        "new_version": report.new_version,
        "results": list(map(_result, report.results)),
        "unchecked": list(map(_site, report.unchecked)),
        "summary": {verdict.value: counts[verdict] for verdict in Verdict},
    }


def _result(result: Result) -> dict[str, Any]:
    return {
        **result._asdict(),
        "verdict": result.verdict.value,
        "options": options_of(result),
        "differences": list(map(_difference, result.differences)),
        "ran": list(map(_site, result.ran)),
        "losses": [{"old": _finite(old), "new": _finite(new)} for old, new in result.losses],
    }


def _difference(difference: Difference) -> dict[str, Any]:
    size = _finite(difference.error)
    return {**difference._asdict(), "old": _site(difference.old), "new": _site(difference.new), "error": size}


def _finite(number: float | None) -> float | None:
    """JSON has no infinity and no NaN."""
    return number if number is not None and math.isfinite(number) else None


def _site(site: SourceLine | None) -> dict[str, Any] | None:
    return site._asdict() if site else None
