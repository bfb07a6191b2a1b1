"""Decides how many processes a run is worth, and has them migrate its files."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from ...rewrite.errors import SourceError
from .documents import DocumentMigrator, Task
from .results import FileResult

if TYPE_CHECKING:
    from .pool import Pool

_FILES_WORTH_A_PROCESS = 24


class Crew:
    """At most `jobs` processes, or one for each core. A few files are migrated in this process."""

    def __init__(self, migrator: DocumentMigrator, jobs: int | None) -> None:
        self._migrator, self._jobs = migrator, jobs or _usable_cores()
        self._pool: Pool[Task, FileResult] | None = None

    def expect(self, files: int) -> None:
        """Start the processes that so many files are worth."""
        workers = min(self._jobs, files // _FILES_WORTH_A_PROCESS)
        if workers > 1:
            from .pool import Pool  # here, because a small run has no time to import multiprocessing

            self._pool = self._pool or Pool(self._migrator)
            self._pool.grow_to(workers)

    def migrate(self, tasks: Sequence[Task]) -> Iterator[tuple[int, FileResult]]:
        """Each task's index and result, in any order."""
        self.expect(len(tasks))
        return self._pool.map(tasks, _lost) if self._pool else enumerate(map(self._migrator, tasks))

    def close(self) -> None:
        if self._pool:
            self._pool.close()


def _lost(task: Task) -> FileResult:
    cause = "the process that worked on this file died twice, perhaps for lack of memory"
    return FileResult.failure(task[0], "internal-error", SourceError(cause))


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
