"""Migrates the bytes of one file of any kind, and writes nothing."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from pathlib import Path

from ...rewrite.analysis.project import Project
from ...rewrite.source.errors import OUT_OF_MEMORY, SourceError
from ...rewrite.source.files import (
    SourceFile,
    check_size,
    decode_source,
    decode_utf8,
    read_bytes,
)
from ...rewrite.source.modules import is_notebook, size_limit
from ...rewrite.source.notebook_json import read_cells
from ...rewrite.source.text import split_lines
from ..api.findings import Finding, Migration, Status
from ..embedded.alignment import Alignment
from ..engine.migrator import migrate_source
from ..engine.options import Options
from .discovery import MARKDOWN_SUFFIXES
from .patterns import portable
from .results import FileResult

Task = tuple[str, Options, bool]
"""A path, its options, and whether its docstrings take part."""


class DocumentMigrator:
    """Migrates files that lie under `roots`. In a preview, findings point into the files as they are now."""

    def __init__(self, roots: Sequence[Path], *, preview: bool) -> None:
        self._roots, self._preview = roots, preview

    @functools.cached_property
    def _project(self) -> Project:
        return Project(self._roots)

    def __call__(self, task: Task) -> FileResult:
        return self.migrate(*task)

    def migrate(self, path: str, options: Options, docstrings: bool, data: bytes | None = None) -> FileResult:
        """Migrate the file at `path`, or `data` as if it stood there. Any failure becomes a finding."""
        try:
            data = read_bytes(path, size_limit(path)) if data is None else data
            check_size(len(data), size_limit(path))
            source = _decode(path, data)
            result = _result(path, source, self._migrate_text(path, source.text, options, docstrings))
            return as_unwritten(result) if self._preview else result
        except SourceError as error:
            return FileResult.failure(path, "unreadable", error)
        except MemoryError:
            return FileResult.failure(path, "unreadable", SourceError(OUT_OF_MEMORY))
        except Exception as error:  # a faulty rule, perhaps a team's own, must not stop the other files
            return FileResult.failure(path, "internal-error", SourceError(f"msrewrite failed on this file: {error!r}"))

    def _migrate_text(self, path: str, text: str, options: Options, docstrings: bool) -> Migration:
        def migrate(code: str) -> Migration:
            return migrate_source(code, options, path=path, project=self._project)

        if is_notebook(path):
            from ..embedded.notebooks import migrate_notebook

            return migrate_notebook(text, migrate)
        if _is_markdown(path):
            from ..embedded.markdown import migrate_markdown

            return migrate_markdown(text, migrate)
        if docstrings and ">>>" in text:
            from ..embedded.docstrings import migrate_with_docstrings

            return migrate_with_docstrings(text, migrate)
        return migrate(text)


def as_unwritten(result: FileResult) -> FileResult:
    """Make the findings of a result that will not be saved point into the old file."""
    if not result.changed:
        return result
    old, new = (_lines(result.path, _decode(result.path, data).text) for data in (result.old, result.new))
    alignments = {cell: Alignment(old[cell], new[cell]) for cell in {finding.cell for finding in result.findings}}
    findings = []
    for finding in result.findings:
        line, column = alignments[finding.cell].old_position(finding.line, finding.column)
        findings.append(finding._replace(line=line, column=column))
    return result._replace(findings=tuple(findings), excerpts=_excerpts(findings, old))


def _result(path: str, source: SourceFile, migration: Migration) -> FileResult:
    findings = tuple(finding._replace(path=portable(path)) for finding in migration.findings)
    excerpts = _excerpts(findings, _lines(path, migration.text)) if findings else ()
    if migration.text == source.text or any(finding.status is Status.ERROR for finding in findings):
        return FileResult(path, findings, excerpts, migration.notes)
    return FileResult(path, findings, excerpts, migration.notes, source.data, source.encode(migration.text))


def _excerpts(findings: Sequence[Finding], lines: dict[int | None, list[str]]) -> tuple[str, ...]:
    return tuple("".join(lines.get(found.cell, [])[found.line - 1 : found.line]).rstrip() for found in findings)


def _lines(path: str, text: str) -> dict[int | None, list[str]]:
    """The lines that findings count in, by cell."""
    if not is_notebook(path):
        return {None: split_lines(text)}
    return {cell.number: split_lines(cell.source) for cell in read_cells(text)}


def _decode(path: str, data: bytes) -> SourceFile:
    return decode_utf8(data) if is_notebook(path) or _is_markdown(path) else decode_source(data)


def _is_markdown(path: str) -> bool:
    return path.lower().endswith(MARKDOWN_SUFFIXES)
