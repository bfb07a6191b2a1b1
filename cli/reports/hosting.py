"""Findings as code hosts take them: they know the files of a repository, and nothing of cells."""

from __future__ import annotations

import functools
import os
from collections.abc import Iterator
from pathlib import Path

from ...migrate_rules.api.findings import Finding, Status
from ...migrate_rules.batch.ignored import repository_root
from ...migrate_rules.batch.patterns import portable
from ...migrate_rules.batch.results import Report


def hosted_findings(report: Report) -> Iterator[tuple[Finding, str]]:
    """Each finding with its source line. Its path counts from the root of the file's repository, if it has one."""
    root_of = functools.cache(repository_root)
    for file in report.files:
        if not file.findings:
            continue
        real = Path(os.path.realpath(file.path))
        root = root_of(str(real.parent))
        path = portable(str(real.relative_to(root)) if root else file.path)
        for finding, excerpt in zip(file.findings, file.excerpts):
            if finding.cell is not None:
                message = f"cell {finding.cell}, line {finding.line}: {finding.message}"
                finding = finding._replace(line=1, column=1, message=message)
            yield finding._replace(path=path), excerpt


def severity(finding: Finding, report: Report) -> str:
    """The level in SARIF's words: a fix that is still to be applied is a warning, and one that was made a note."""
    if finding.status is Status.FIXED:
        return "note" if report.written else "warning"
    return "warning" if finding.status is Status.REVIEW else "error"
