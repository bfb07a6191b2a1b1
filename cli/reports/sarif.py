"""The report as SARIF 2.1.0, which code scanning services read."""

from __future__ import annotations

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from urllib.parse import quote

from ...migrate_rules.api.findings import Finding, Status
from ...migrate_rules.batch.results import Report
from ...migrate_rules.engine.registry import all_rules
from ..main import version
from ..terminal import print_message, printable
from .hosting import hosted_findings, severity

_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"
MAX_RESULTS = 5000  # GitHub shows no more, and chooses them itself
_URGENCY = (Status.ERROR, Status.MANUAL, Status.REVIEW, Status.FIXED)


def sarif_report(report: Report) -> str:
    """One log with one run."""
    results = list(_fingerprinted(hosted_findings(report)))
    notifications = [{"level": "note", "message": _message(note.message)} for note in report.notes]
    if len(results) > MAX_RESULTS:
        results.sort(key=lambda result: _URGENCY.index(result[0].status))
        left_out = Counter(finding.status.value for finding, _ in results[MAX_RESULTS:])
        remark = (
            f"GitHub shows at most {MAX_RESULTS:,} results, so this report keeps the most urgent and leaves out "
            f"{', '.join(f'{count:,} {status}' for status, count in left_out.items())}; --format json lists them all"
        )
        notifications.append({"level": "warning", "message": _message(remark)})
        print_message(remark)
        del results[MAX_RESULTS:]
    findings = [finding for finding, _ in results]
    indexes = {name: index for index, name in enumerate(sorted({finding.rule for finding in findings}))}
    invocation = {
        "executionSuccessful": all(finding.status is not Status.ERROR for finding in findings),
        "toolExecutionNotifications": notifications,
    }
    run = {
        "tool": {"driver": {"name": "msrewrite", "version": version(), "rules": [_rule(name) for name in indexes]}},
        "invocations": [invocation],
        "columnKind": "unicodeCodePoints",
        "results": [_result(finding, fingerprint, indexes[finding.rule], report) for finding, fingerprint in results],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _fingerprinted(sites: Iterable[tuple[Finding, str]]) -> Iterator[tuple[Finding, str]]:
    """A fingerprint stays the same when the site's line moves or is indented. Equal lines are numbered."""
    seen: Counter[str] = Counter()
    for finding, excerpt in sites:
        digest = hashlib.sha256(json.dumps([finding.path, finding.rule, excerpt.split()]).encode()).hexdigest()[:16]
        seen[digest] += 1
        yield finding, f"{digest}:{seen[digest]}"


def _message(text: str) -> dict[str, str]:
    """In SARIF, a single brace starts a placeholder."""
    return {"text": "\n".join(map(printable, text.split("\n"))).replace("{", "{{").replace("}", "}}")}


def _rule(name: str) -> dict[str, object]:
    rule = all_rules().get(name)
    reason = rule.reason if rule else "A file or a cell could not be processed, or its port did not verify."
    return {
        "id": name,
        "shortDescription": {"text": name},
        "fullDescription": _message(reason),
        "help": _message(reason),
    }


def _result(finding: Finding, fingerprint: str, rule_index: int, report: Report) -> dict[str, object]:
    location = {
        "artifactLocation": {"uri": _uri(finding.path)},
        "region": {"startLine": finding.line, "startColumn": finding.column},
    }
    return {
        "ruleId": finding.rule,
        "ruleIndex": rule_index,
        "level": severity(finding, report),
        "message": _message(finding.message),
        "locations": [{"physicalLocation": location}],
        "partialFingerprints": {"siteHash/v1": fingerprint},
        "properties": {"status": finding.status.value},
    }


def _uri(path: str) -> str:
    if not os.path.isabs(path):
        return quote(path, errors="surrogateescape")
    return "file://" + quote(str(PurePosixPath("/", path)), safe="/:", errors="surrogateescape")
