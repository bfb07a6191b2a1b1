"""The outcome of a run over files."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ...rewrite.source.errors import SourceError
from ..api.findings import Finding, Note, ReleaseChoice, Status
from ..rules.tables.safety_net import SOURCE_RELEASE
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
    releases: ReleaseChoice | None = None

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
    def releases(self) -> list[ReleaseChoice]:
        """The source and the target that were taken for each project."""
        return list(dict.fromkeys(file.releases for file in self.files if file.releases))

    @property
    def changed(self) -> list[FileResult]:
        """The files that were rewritten or, in a preview, would be."""
        return [file for file in self.files if file.changed]


def asking_once(files: Iterable[FileResult]) -> Iterator[FileResult]:
    """The files, with only the first of each project's questions about its source release."""
    asked = set()
    for file in files:
        kept = []
        for finding, excerpt in zip(file.findings, file.excerpts):
            question = file.releases and file.releases.project, finding.message
            if finding.rule != SOURCE_RELEASE.name or question not in asked:
                kept.append((finding, excerpt))
            if finding.rule == SOURCE_RELEASE.name:
                asked.add(question)
        yield file._replace(findings=tuple(it for it, _ in kept), excerpts=tuple(it for _, it in kept))
