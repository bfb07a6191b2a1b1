"""The outcome of a run over files."""

from __future__ import annotations

from typing import NamedTuple

from ...rewrite.source.errors import SourceError
from ..api.findings import Finding, Note, Status
from .patterns import portable


class FileResult(NamedTuple):
    """One file. `old` and `new` are its bytes if the migration changes it, and both empty otherwise."""

    path: str
    findings: tuple[Finding, ...] = ()
    excerpts: tuple[str, ...] = ()
    """The source line of each finding."""
    notes: tuple[Note, ...] = ()
    old: bytes = b""
    new: bytes = b""

    @classmethod
    def failure(cls, path: str, rule: str, error: SourceError) -> FileResult:
        """The result for a file that is left untouched because of `error`."""
        return cls(path, (Finding(portable(path), error.line, error.column, rule, error.cause, Status.ERROR),), ("",))

    @property
    def changed(self) -> bool:
        """Whether the migration changes the file."""
        return self.old != self.new


class Report(NamedTuple):
    """All the files of a run, in the order in which they were found."""

    files: tuple[FileResult, ...]
    skipped: tuple[str, ...] = ()
    """A sentence for each path that was passed over although one might expect otherwise."""
    written: bool = False

    @property
    def findings(self) -> list[Finding]:
        """The findings of all files."""
        return [finding for file in self.files for finding in file.findings]

    @property
    def notes(self) -> list[Note]:
        """The differences of the whole framework that concern these files, each once."""
        return list(dict.fromkeys(note for file in self.files for note in file.notes))

    @property
    def changed(self) -> list[FileResult]:
        """The files that were rewritten or, in a preview, would be."""
        return [file for file in self.files if file.changed]
