"""The report as SARIF 2.1.0, which code scanning services read."""

from __future__ import annotations

import json
import os
from pathlib import PurePosixPath
from urllib.parse import quote

from ...migrate_rules.api.findings import Finding, Status
from ...migrate_rules.batch.results import Report
from ...migrate_rules.engine.registry import all_rules
from ..main import version
from .machine import in_file_terms, severity

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"


def sarif_report(report: Report) -> str:
    """One log with one run."""
    findings = report.findings
    indexes = {name: index for index, name in enumerate(sorted({finding.rule for finding in findings}))}
    invocation = {
        "executionSuccessful": all(finding.status is not Status.ERROR for finding in findings),
        "toolExecutionNotifications": [{"level": "note", "message": {"text": note.message}} for note in report.notes],
    }
    run = {
        "tool": {"driver": {"name": "msrewrite", "version": version(), "rules": [_rule(name) for name in indexes]}},
        "invocations": [invocation],
        "columnKind": "unicodeCodePoints",
        "results": [_result(in_file_terms(finding), indexes[finding.rule], report) for finding in findings],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(name: str) -> dict[str, object]:
    rule = all_rules().get(name)
    reason = rule.reason if rule else "The file could not be processed, or its port did not verify."
    return {
        "id": name,
        "shortDescription": {"text": name},
        "fullDescription": {"text": reason},
        "help": {"text": reason},
    }


def _result(finding: Finding, rule_index: int, report: Report) -> dict[str, object]:
    location = {
        "artifactLocation": {"uri": _uri(finding.path)},
        "region": {"startLine": finding.line, "startColumn": finding.column},
    }
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": severity(finding, report),
        "message": {"text": finding.message},
        "locations": [{"physicalLocation": location}],
        "properties": {"status": finding.status.value},
    }


def _uri(path: str) -> str:
    if not os.path.isabs(path):
        return quote(path, errors="surrogateescape")
    return "file://" + quote(str(PurePosixPath("/", path)), safe="/:", errors="surrogateescape")
