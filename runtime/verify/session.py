"""A whole check of code on disk: scratch copies, a process for each side, and the survey."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from .inputs import parse_input
from .plan import Network, Plan
from .results import Report
from .survey import Survey
from .worker import Worker
from .workspace import Workspace


def check(
    fill: Callable[[Workspace], None],
    plan: Plan,
    networks: Sequence[Network] = (),
    inputs: Sequence[Any] = (),
    progress: Callable[[int, int], None] | None = None,
) -> Report:
    """Check `networks`, or else those that the change touches, on `inputs` if given. Bad usage is a ValueError."""
    plan = plan.checked()
    parsed = [parse_input(item) for item in inputs]
    old_python, new_python = map(_interpreter, (plan.old_python, plan.new_python))
    with ExitStack() as stack:
        scratch = os.path.realpath(tempfile.mkdtemp(prefix="msrewrite-"))
        stack.callback(shutil.rmtree, scratch, ignore_errors=True)
        workspace = Workspace(Path(scratch))
        old = Worker("old", workspace.old, plan.source, old_python, plan)
        new = Worker("new", workspace.new, plan.target, new_python, plan)
        stack.callback(old.close)
        stack.callback(new.close)
        fill(workspace)
        survey = Survey(workspace, old, new, plan, progress)
        return survey.check_named(networks) if networks else survey.check_changed(parsed)


def _interpreter(given: str | None) -> str | None:
    if given is None:
        return None
    found = shutil.which(os.path.expanduser(given))
    if found is None:
        raise ValueError(f"{given}: no such Python interpreter")
    return os.path.abspath(found)  # not resolved: a virtual environment's is a link
