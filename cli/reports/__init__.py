"""The report of a migration, for people and for machines."""

from __future__ import annotations

import io
from collections.abc import Mapping
from typing import TextIO

from ...migrate_rules.batch.results import Report
from ..terminal import print_lines
from .text import text_report

FORMATS = ("text", "json", "sarif", "github")


def print_report(
    report: Report,
    form: str,
    stream: TextIO,
    *,
    patch: bytes | None = None,
    quiet: bool = False,
    extra: Mapping[str, object] | None = None,
) -> None:
    """Print the report in one of the FORMATS. `patch` is the one that was asked for, if any; `extra` is for JSON."""
    if form == "text":
        lines = text_report(report, list_fixes=patch is None and not quiet, advise=not quiet)
        print_lines(lines, stream)
        return
    if isinstance(stream, io.TextIOWrapper):  # programs read these, whatever the console's encoding is
        stream.reconfigure(encoding="utf-8", errors=stream.errors)
    if form == "json":
        from .json_report import json_report

        stream.write(json_report(report, patch, extra))
    elif form == "github":
        from .github import github_report

        stream.write(github_report(report))
    else:
        from .sarif import sarif_report

        stream.write(sarif_report(report))
