"""Decides how many processes a run is worth, and has them migrate its files."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING

from ...rewrite.source.errors import SourceError
from ..engine.migrator import migrate_source
from ..engine.options import Options
from .documents import DocumentMigrator, Task
from .results import FileResult

if TYPE_CHECKING:
    from .processes import Processes

_FILES_WORTH_A_PROCESS = 24


class WorkerPool:
    """At most `jobs` processes, or one for each core. A few files are migrated in this process."""

    def __init__(self, migrator: DocumentMigrator, jobs: int | None) -> None:
        self._migrator, self._jobs = migrator, jobs or _usable_cores()
        self._processes: Processes[Task, FileResult] | None = None

    def expect(self, files: int, options: Options) -> None:
        """Start the processes that so many files are worth, and have them get ready for these options."""
        workers = min(self._jobs, files // _FILES_WORTH_A_PROCESS)
        if workers > 1:
            from .processes import Processes  # here, because a small run has no time to import multiprocessing

            self._processes = self._processes or Processes(self._migrator)
            self._processes.grow_to(workers, partial(_port_a_sample, options))

    def migrate(self, tasks: Sequence[Task]) -> Iterator[tuple[int, FileResult]]:
        """Each task's index and result, in any order."""
        if tasks:
            self.expect(len(tasks), tasks[0].options)
        return self._processes.map(tasks, _lost) if self._processes else enumerate(map(self._migrator, tasks))

    def close(self) -> None:
        if self._processes:
            self._processes.close()


def _port_a_sample(options: Options) -> None:
    """Load the rules and the releases' APIs, while the search for files keeps only one core busy."""
    migrate_source("from mindspore import nn\nnn.Dropout(0.5)\n", options)


def _lost(task: Task) -> FileResult:
    cause = "the process that worked on this file died twice, perhaps for lack of memory"
    return FileResult.failure(task.path, "internal-error", SourceError(cause))


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
