"""A whole check of a program: the runs that it takes, and the verdict."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence

from ..compare.ends import merge_ends
from ..discover.changes import FileChange
from ..isolate import CodePair, find_interpreter
from ..plan import CheckPlan
from ..probe.messages import SourceLine
from ..results import Difference, Report, Result, Verdict
from ..sides import SideError
from .command import Program
from .gaps import Gap
from .lockstep import Lockstep
from .placing import TRACED_ASPECTS, place, unplaced
from .rounding import Ruling, judge_gaps
from .runs import ProgramRuns, Progress

SKIPPABLE_IN_A_RUN = ("initialisers", "batches")
_COMPARED = ("weights", "batches", "outputs", "losses", "updates", "results")
_COMPUTED_BY_NETWORKS = ("loss", "outputs", "update", "state", "results")


def check_program(
    fill: Callable[[CodePair], None], plan: CheckPlan, program: Program, progress: Progress | None = None
) -> Report:
    """Run `program` on the old and the new code that `fill` provides, and compare. Bad usage is a ValueError."""
    reports: dict[str, Report] = {}
    for end in checked_plan(plan, program).ends:
        checked = reports[str(end.target)] = _check_end(ProgramRuns(fill, end, program, progress))
        if checked.results[0].reason.startswith("the old code"):
            break  # it would only fail again
    results = {release: report.results[0] for release, report in reports.items()}
    worst = min(reversed(results.values()), key=lambda result: (not result.differences, not result.reason))
    result = merge_ends(results) if len(results) > 1 else worst
    unchecked = sorted({line for report in reports.values() for line in report.unchecked})
    new_version = " and ".join(report.new_version for report in reports.values())
    new_version = new_version.replace(" (NumPy runtime) and ", " and ")
    old_version = next(iter(reports.values())).old_version
    return Report((result._replace(losses=worst.losses),), tuple(unchecked), old_version, new_version)


def _check_end(runs: ProgramRuns) -> Report:
    plan, program = runs.plan, runs.program
    run, ruling, eager = _compare(runs)
    differences, losses = [], run.losses
    if ruling.real and ruling.real.aspect in TRACED_ASPECTS:
        traced = runs.compare(eager=True, traced=ruling.real)
        differences.append(place(ruling.real, traced, runs.same_kernels))
        losses = traced.losses if len(traced.losses) >= ruling.real.step else losses
    elif ruling.real:
        differences.append(unplaced(ruling.real))
    differences += _crash(run)
    reason = "" if differences else _lack_of_evidence(run, ruling, runs)
    verdict = Verdict.DIFFERS if differences else Verdict.NOT_VERIFIED if reason else Verdict.EQUIVALENT
    ran, unchecked = _changed_lines(runs, run.follower.lines)
    doubted = "batches" if "batches" in plan.skip or (ruling.undecided and ruling.undecided.aspect == "batch") else ""
    is_complete = not (differences or run.failures) and (not ruling.undecided or doubted)
    result = Result(
        program.command,
        (),
        verdict,
        runs.script,
        reason,
        tuple(differences),
        tuple(aspect for aspect in _COMPARED if is_complete and aspect in run.meter.compared - {doubted}),
        tuple(_remarks(run, ruling, runs, eager, verdict)),
        tuple(ran),
        run=program.command,
        losses=tuple(losses) if any(loss is not None for pair in losses for loss in pair) else (),
    )
    unchecked = sorted([*unchecked, *(ran if verdict is Verdict.NOT_VERIFIED else ())])
    return Report((result,), tuple(unchecked), run.leader.version, run.follower.version)


def checked_plan(plan: CheckPlan, program: Program) -> CheckPlan:
    """The plan with its interpreters found. A mistake in it or in the command raises ValueError."""
    if wrong := [aspect for aspect in plan.skip if aspect not in SKIPPABLE_IN_A_RUN]:
        raise ValueError(f"a run of a program cannot skip {wrong[0]!r}: choose from {', '.join(SKIPPABLE_IN_A_RUN)}")
    if program.words and program.steps < 1:
        raise ValueError(f"the number of steps must be at least 1, not {program.steps}")
    plan._replace(skip=()).checked()
    return plan._replace(old_python=find_interpreter(plan.old_python), new_python=find_interpreter(plan.new_python))


def _suspects(run: Lockstep, plan: CheckPlan) -> list[Gap]:
    skipped = "batch" if "batches" in plan.skip else ""
    return [gap for gap in run.gaps if gap.error > gap.tolerance and gap.aspect != skipped]


def _compare(runs: ProgramRuns) -> tuple[Lockstep, Ruling, bool]:
    """The run to go by, the ruling on its gaps, and whether it had to be made without compiling."""
    run, eager = runs.compare(), False
    if run.compiled and not run.failures and any(g.aspect in _COMPUTED_BY_NETWORKS for g in _suspects(run, runs.plan)):
        uncompiled = runs.compare(eager=True)
        if uncompiled.drew and not uncompiled.failures:  # such as dropout masks, which compiled code draws by itself
            run, eager = uncompiled, True
    if not (suspects := _suspects(run, runs.plan)):
        return run, Ruling(), eager
    with runs.control(eager) as control:
        return run, judge_gaps(suspects, control, runs.plan.skip), eager


def _crash(run: Lockstep) -> list[Difference]:
    failure = run.failures.get("new")
    if not failure or not failure.conclusive or "old" in run.failures:
        return []
    step = run.pacing.steps_taken + 1
    return [Difference("crash", f"the new program {failure.cause}", None, None, failure.site, step=step)]


def _lack_of_evidence(run: Lockstep, ruling: Ruling, runs: ProgramRuns) -> str:
    """Why a run without a real difference is no pass, if it is not."""
    for side, failure in run.failures.items():
        taken = run.pacing.steps_taken
        return str(SideError(side, failure)) + (f", after step {taken}" if taken else "")
    if gap := ruling.undecided:
        place = f" ({gap.new})" if gap.new else ""
        if gap.aspect == "batch" and runs.is_mixed:
            return (
                f"the batches{place} come from random transforms, which draw other numbers on the runtime than on real "
                "MindSpore; name both interpreters, or leave the batches out with `--skip batches`"
            )
        return (
            f"in step {gap.step}, {gap.message}{place}, but the old program does not agree with itself on that either"
        )
    if run.pacing.gave_up and not run.pacing.steps_taken:
        site = run.last_pause and run.last_pause.site
        return f"the old code {run.pacing.gave_up}{f' ({site})' if site else ''}"
    if not run.meter.compared - {"weights"}:
        return "the program takes no batch, calls no network and reads no tensor"
    old_losses = [old for old, _ in run.losses if old is not None]
    if old_losses and not any(map(math.isfinite, old_losses)):
        return "the loss of the old program is not finite in any step"
    if run.pacing.updates and not any(run.updated.values()):
        return f"no weight of the old program moves in its first {run.pacing.updates} steps; try more (--steps)"
    return ""


def _remarks(run: Lockstep, ruling: Ruling, runs: ProgramRuns, eager: bool, verdict: Verdict) -> Iterator[str]:
    if verdict is not Verdict.EQUIVALENT:
        return
    taken = run.pacing.steps_taken
    if run.pacing.gave_up:
        yield f"after step {taken}, the program {run.pacing.gave_up}, and was stopped"
    elif 0 < taken < runs.program.steps:
        yield f"the program ends after step {taken}"
    if ruling.rounding:
        worst = max(ruling.rounding, key=lambda gap: gap.error)
        yield f"rounding alone moves the old program as much as this: in step {worst.step}, {worst.message}"
    if eager:
        yield "compiled code draws its own random numbers, so the values were compared in a second run in PyNative mode"
    elif run.compiled and runs.plan.new_python:
        yield "lines that real MindSpore compiles cannot be seen to run, and are listed as unchecked"
    if runs.is_mixed and "batches" in run.meter.compared:
        yield "the data was not shuffled, because the runtime and real MindSpore shuffle differently"
    if run.meter.skipped_variance:
        yield "moving variances are not compared between releases: 2.10 changes them whatever the code says"


def _changed_lines(runs: ProgramRuns, executed: set[SourceLine]) -> tuple[Sequence[SourceLine], Sequence[SourceLine]]:
    """Those that ran, and those that did not."""
    ran, unchecked = [], []
    for path, (old, new) in runs.sources.items():
        change = FileChange(old, new)
        done = change.ran({line for file, line in executed if file == path})
        ran += [SourceLine(path, line) for line in sorted(done)]
        unchecked += [SourceLine(path, line) for line in sorted(change.lines - done)]
    return ran, unchecked
