"""A whole check of code on disk: scratch copies, a process for each side, and the survey."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import ExitStack
from typing import Any

from .compare.inputs import parse_input
from .isolate import CodePair, Sandbox, find_interpreter, scratch_folder
from .isolate.side_process import SideProcess
from .plan import CheckPlan, NamedNetwork
from .results import Report
from .survey import Survey


def check(
    fill: Callable[[CodePair], None],
    plan: CheckPlan,
    networks: Sequence[NamedNetwork] = (),
    inputs: Sequence[Any] = (),
    progress: Callable[[int, int], None] | None = None,
) -> Report:
    """Check `networks`, or else those that the change touches, on `inputs` if given. Bad usage is a ValueError."""
    plan = plan.checked()
    parsed = [parse_input(item) for item in inputs]
    old_python, new_python = map(find_interpreter, (plan.old_python, plan.new_python))
    with scratch_folder() as scratch, ExitStack() as stack:
        pair = CodePair(scratch.path)
        fill(pair)
        old = SideProcess(Sandbox(scratch, pair, "old"), plan.source, old_python, plan)
        stack.callback(old.close)
        ends = []
        for end in plan.ends:
            sandbox = Sandbox(scratch, pair, "new", code=pair.copy_new(str(end.target)) if ends else None)
            new = SideProcess(sandbox, end.target.first, new_python, plan)
            stack.callback(new.close)
            ends.append((end, new))
        survey = Survey(pair, old, ends, plan, progress)
        return survey.check_named(networks) if networks else survey.check_changed(parsed)
