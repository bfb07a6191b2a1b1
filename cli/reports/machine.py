"""The report as JSON, and as the workflow commands of GitHub Actions."""

from __future__ import annotations

import json
from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import Any

from ...migrate_rules.api.findings import Finding, Status
from ...migrate_rules.batch.results import Report

JSON_VERSION = 1


def json_report(report: Report, patch: bytes | None = None, extra: Mapping[str, object] | None = None) -> str:
    """One JSON document. It is all ASCII, so no encoding can harm it."""
    totals = Counter(finding.status for finding in report.findings)
    by_rule: dict[str, Counter[str]] = defaultdict(Counter)
    for finding in report.findings:
        by_rule[finding.rule][finding.status.value] += 1
    document: dict[str, Any] = {
        "version": JSON_VERSION,
        "findings": [_finding_json(finding) for finding in report.findings],
        "notes": [note._asdict() for note in report.notes],
        "summary": {
            "files": len(report.files),
            "changed": len(report.changed),
            "written": report.written,
            **{status.value: totals[status] for status in Status},
            "rules": dict(sorted(by_rule.items())),
            "skipped": report.skipped,
        },
        **(extra or {}),
    }
    if patch is not None:
        document["diff"] = patch.decode("utf-8", "surrogateescape")
    return json.dumps(document, indent=2) + "\n"


def _finding_json(finding: Finding) -> dict[str, object]:
    cell = {} if finding.cell is None else {"cell": finding.cell}
    place = {"path": finding.path, **cell, "line": finding.line, "column": finding.column}
    return {**place, "rule": finding.rule, "message": finding.message, "status": finding.status.value}


def severity(finding: Finding, report: Report) -> str:
    """The level in SARIF's words: a fix that is still to be applied is a warning, and one that was made a note."""
    if finding.status is Status.FIXED:
        return "note" if report.written else "warning"
    return "warning" if finding.status is Status.REVIEW else "error"


def in_file_terms(finding: Finding) -> Finding:
    """For readers that know nothing of cells: a finding in one points at its file, and its message names the cell."""
    if finding.cell is None:
        return finding
    return finding._replace(line=1, column=1, message=f"cell {finding.cell}, line {finding.line}: {finding.message}")


def github_report(report: Report) -> str:
    """One annotation a line."""
    lines = []
    for finding in map(in_file_terms, report.findings):
        level = severity(finding, report).replace("note", "notice")
        title = _property(f"msrewrite ({finding.rule})")
        place = f"file={_property(finding.path)},line={finding.line},col={finding.column}"
        lines.append(f"::{level} title={title},{place}::{_data(finding.message)}\n")
    lines += [
        f"::notice title={_property(f'msrewrite ({note.topic})')}::{_data(note.message)}\n" for note in report.notes
    ]
    return "".join(lines)


def _data(text: str) -> str:
    return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
