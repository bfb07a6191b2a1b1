"""A run over files, in two steps: plan every change, then save them.

Nothing is written until all files are migrated, because a file's migration may read its neighbours.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from ...rewrite.analysis.observed import Observations
from ...rewrite.source.errors import SourceError
from ...rewrite.source.files import StrPath, write_atomically
from ..engine.options import Options
from .discovery import SettingsLookup, discover
from .documents import DocumentMigrator, Task
from .patterns import Exclusions, portable
from .results import FileResult, Report, asking_once
from .settings import Settings
from .worker_pool import WorkerPool


def migrate_paths(
    paths: StrPath | Iterable[StrPath],
    options: Options = Options(),  # noqa: B008 (immutable)
    *,
    write: bool = True,
    exclude: Sequence[str] = (),
    docstrings: bool = False,
    markdown: bool = False,
    jobs: int | None = 1,
) -> Report:
    """Migrate files and folders in place, or with `write=False` only report. No configuration file is read.

    `exclude` holds .gitignore patterns, relative to the working directory. `jobs=None` uses every core; as always
    with processes, the calling script then needs an `if __name__ == "__main__":` guard. A missing path raises
    FileNotFoundError; a file that cannot be processed gives a finding.
    """
    names = [os.fspath(paths)] if isinstance(paths, (str, os.PathLike)) else [os.fspath(path) for path in paths]
    patterns = [exclude] if isinstance(exclude, str) else exclude
    settings = Settings(options, Exclusions(os.curdir, patterns) if patterns else None, docstrings, markdown)
    report = plan(names, lambda _folder: settings, preview=not write, jobs=jobs)
    return save(report) if write else report


def plan(
    paths: Sequence[str],
    settings_for: SettingsLookup,
    *,
    preview: bool,
    jobs: int | None = None,
    on_progress: Callable[[int, int], None] | None = None,
    observed: Mapping[str, Observations] | None = None,
) -> Report:
    """Work out every change. `on_progress` is told how many files are done, and of how many.

    `observed` is what a run of the program showed, by the path of each file.
    """
    with contextlib.closing(WorkerPool(DocumentMigrator(preview=preview, observed=observed), jobs)) as pool:
        found = discover(paths, settings_for, on_count=pool.expect)
        named = {str(Path(path)) for path in paths}
        tasks = [Task(path, it.options, it.docstrings, path in named) for path, it in found.files]
        results: dict[int, FileResult] = {}
        for index, result in pool.migrate(tasks):
            results[index] = result
            if on_progress:
                on_progress(len(results), len(tasks))

    files = list(asking_once(results[index] for index in range(len(tasks))))
    files += [FileResult.failure(path, "unreadable", SourceError(cause)) for path, cause in found.unreadable]
    skipped = [f"{portable(path)} is excluded" for path in found.excluded]
    skipped += [
        f"{portable(path)} links to a place outside the given paths; name it to migrate it"
        for path in found.outside_links
    ]
    skipped += [f"{portable(path)} is listed in a .gitignore file; name it to migrate it" for path in found.ignored]
    return Report(tuple(files), tuple(skipped))


def save(report: Report) -> Report:
    """Write the planned changes. A file that cannot be written stays as it was, and gets an error finding."""
    return report._replace(files=tuple(_save(file) if file.changed else file for file in report.files), written=True)


def _save(file: FileResult) -> FileResult:
    try:
        write_atomically(file.path, file.new, expected=file.old)
    except SourceError as error:
        return FileResult.failure(file.path, "unwritable", error)
    return file
