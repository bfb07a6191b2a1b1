"""All changes of a run as one patch."""

from __future__ import annotations

import os
from collections.abc import Sequence

from ...migrate_rules.batch.patterns import portable, relative_to
from ...migrate_rules.batch.results import Report
from ...rewrite.source.files import unified_patch
from ..terminal import print_message


def patch_of(report: Report, arguments: Sequence[str]) -> bytes:
    """The patch, for the working directory. Git takes no path that leaves it or passes through a link."""
    targets = {portable(os.path.realpath(file.path)): file for file in report.changed}
    base = portable(os.path.realpath(os.curdir))
    if any(relative_to(target, base) is None for target in targets):
        folders = [portable(os.path.realpath(path)) for path in arguments if os.path.isdir(path)]
        base = portable(os.path.commonpath(folders + [os.path.dirname(target) for target in targets]))
        print_message(f"the paths in this patch are relative to {base}")
    return b"".join(
        unified_patch(relative_to(target, base) or target, file.old, file.new) for target, file in targets.items()
    )
