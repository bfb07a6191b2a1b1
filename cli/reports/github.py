"""The report as the workflow commands of GitHub Actions."""

from __future__ import annotations

from ...migrate_rules.batch.results import Report
from ..terminal import printable
from .hosting import hosted_findings, severity


def github_report(report: Report) -> str:
    """One annotation a line."""
    lines = []
    for finding, _ in hosted_findings(report):
        level = severity(finding, report).replace("note", "notice")
        title = _property(f"msrewrite ({finding.rule})")
        place = f"file={_property(finding.path)},line={finding.line},col={finding.column}"
        lines.append(f"::{level} title={title},{place}::{_data(finding.message)}\n")
    lines += [
        f"::notice title={_property(f'msrewrite ({note.topic})')}::{_data(note.message)}\n" for note in report.notes
    ]
    return "".join(lines)


def _data(text: str) -> str:
    return printable(text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A"))


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
