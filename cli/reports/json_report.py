"""The report as JSON."""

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
        "releases": [{key: str(value) for key, value in choice._asdict().items()} for choice in report.releases],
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
