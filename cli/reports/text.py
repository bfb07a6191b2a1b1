"""The report for people: each site, a summary by rule, and the verdict last, where the eye rests."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator

from ...migrate_rules.api.findings import Finding, Status
from ...migrate_rules.batch.results import Report
from ..terminal import StyledLine

_STYLES = {Status.FIXED: "green", Status.REVIEW: "yellow", Status.MANUAL: "bold red", Status.ERROR: "bold magenta"}
_LONGEST_EXCERPT = 160
_SITE = re.compile(r"[\w.]+|.?")


def text_report(report: Report, *, list_fixes: bool, advise: bool) -> Iterator[StyledLine]:
    """The lines of the report. The sites come in order of urgency, so the worst stand nearest to the summary."""
    sites = [site for file in report.files for site in zip(file.findings, file.excerpts)]
    for status in Status:
        listed = [site for site in sites if site[0].status is status and (list_fixes or status is not Status.FIXED)]
        for finding, excerpt in listed:
            yield from _site(finding, excerpt, report)
        if listed:
            yield []
    notes = [("note: ", note.message) for note in report.notes]
    remarks = [*_releases(report), *notes] if advise else []
    remarks += [("skipped: ", sentence) for sentence in report.skipped if advise]
    for label, message in remarks:
        yield [(label, "cyan" if sites else ""), (message, "")]
    if remarks:
        yield []
    if sites:
        yield from _by_rule(report)
        yield []
    yield [(_verdict(report), "bold" if sites else "")]


def _releases(report: Report) -> Iterator[tuple[str, str]]:
    """Which source and target were taken, and why. Projects are named only where they differ."""
    for label, describe in (
        ("source: ", lambda choice: f"{choice.source} ({choice.source_reason})"),
        ("target: ", lambda choice: f"{choice.target} ({choice.target_reason})"),
    ):
        projects: dict[str, dict[str, None]] = {}
        for choice in report.releases:
            projects.setdefault(describe(choice), {})[choice.project] = None
        for words, (first, *others) in projects.items():
            more = f" and {_counted(len(others), 'other project')}" if others else ""
            yield label, words if len(projects) == 1 else f"{words}, in {first}{more}"


def location(finding: Finding) -> str:
    """`path:line:column`, with the cell in a notebook."""
    cell = "" if finding.cell is None else f"cell {finding.cell}:"
    return f"{finding.path}:{cell}{finding.line}:{finding.column}"


def _site(finding: Finding, excerpt: str, report: Report) -> Iterator[StyledLine]:
    label = (_label(finding.status, report), _STYLES[finding.status])
    first, *more = finding.message.split("\n")
    yield [(location(finding), "bold"), (": ", ""), label, (f" [{finding.rule}] ", "dim"), (first, "")]
    yield from ([("    " + line, "")] for line in more)
    concerns_whole_file = finding.status is Status.ERROR and (finding.line, finding.column) == (1, 1)
    if excerpt.strip() and not concerns_whole_file:
        offset = min(finding.column - 1, len(excerpt))
        start = max(0, offset - _LONGEST_EXCERPT // 2) if len(excerpt) > _LONGEST_EXCERPT else 0
        end = start + _LONGEST_EXCERPT
        before, after = excerpt[start:offset].lstrip(), excerpt[offset:end]
        site = _SITE.findall(after)[0]
        yield [
            (f"{finding.line:>6} | " + "..." * (start > 0), "dim"),
            (before, ""),
            (site, "underline"),
            (after[len(site) :], ""),
            ("..." * (end < len(excerpt)), "dim"),
        ]


def _by_rule(report: Report) -> Iterator[StyledLine]:
    counts = Counter((finding.rule, finding.status) for finding in report.findings)
    rules = [rule for rule, _ in Counter(finding.rule for finding in report.findings).most_common()]
    statuses = [status for status in Status if any(counts[rule, status] for rule in rules)]
    width = max(len(name) for name in ["rule", *rules])
    yield [(f"{'rule':<{width}}" + "".join(f"{_label(status, report):>9}" for status in statuses), "bold")]
    for rule in rules:
        cells = [(counts[rule, status], _STYLES[status]) for status in statuses]
        yield [(f"{rule:<{width}}", ""), *((f"{count or '-':>9}", style if count else "dim") for count, style in cells)]


def _verdict(report: Report) -> str:
    if not report.files:
        return "No files to migrate."
    counts = Counter(finding.status for finding in report.findings)
    checked = f"Checked {_counted(len(report.files), 'file')}"
    parts = []
    if report.changed:
        verb = "fixed" if report.written else "would fix"
        parts.append(f"{verb} {_counted(counts[Status.FIXED], 'site')} in {_counted(len(report.changed), 'file')}")
    if counts[Status.REVIEW]:
        parts.append(f"{counts[Status.REVIEW]} to review")
    if counts[Status.MANUAL]:
        parts.append(f"{counts[Status.MANUAL]} to port by hand")
    if failed := {finding.path for finding in report.findings if finding.status is Status.ERROR}:
        parts.append(f"{_counted(len(failed), 'file')} not processed")
    return f"{checked}: {', '.join(parts) or 'nothing to change'}."


def _label(status: Status, report: Report) -> str:
    return "fixable" if status is Status.FIXED and not report.written else status.value


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
