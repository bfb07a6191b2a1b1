"""The library calls."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

from ...releases import Release, ReleaseRange
from .compare.inputs import parse_input
from .isolate.code_pair import CodePair
from .live import compare_live
from .plan import CheckPlan, NamedNetwork, default_target
from .results import Report, Verdict
from .session import check


def verify_code(
    old: str | os.PathLike[str],
    new: str | os.PathLike[str],
    *,
    net: str | None = None,
    inputs: Sequence[Any] = (),
    source: str | Release = "1.10",
    target: str | Release | ReleaseRange | None = None,
    old_python: str | os.PathLike[str] | None = None,
    new_python: str | os.PathLike[str] | None = None,
    seed: int = 0,
    skip: Collection[str] = (),
    timeout: float = 60,
    memory: int = 4096,
) -> Report:
    """Run `old` as release `source` and `new` as `target`, each in a process of its own, and compare their networks.

    Give two strings of source code, or two `Path`s to files or folders. The options are those of `msrewrite verify`.
    `target` is a release or a range, of which both ends are checked; by default every 2.x.
    Raises ValueError for bad options; whatever the code does becomes a verdict.
    """
    if isinstance(old, str) != isinstance(new, str):
        raise ValueError("give two sources as strings, or two paths as Path objects")

    def fill(pair: CodePair) -> None:
        if isinstance(old, str) and isinstance(new, str):
            pair.take_sources(old, new, "network.py")
        else:
            pair.take_paths(Path(old), Path(new))

    pythons = [None if python is None else os.fspath(python) for python in (old_python, new_python)]
    old_release = Release.parse(str(source))
    new_releases = default_target(old_release) if target is None else ReleaseRange.parse(str(target))
    plan = CheckPlan(old_release, new_releases, pythons[0], pythons[1], seed, skip, timeout, memory)
    return check(fill, plan, [NamedNetwork(net, _listed(inputs))] if net else [], _listed(inputs))


def verify_networks(
    old: Any, new: Any, *, inputs: Sequence[Any], own_weights: bool = False, seed: int = 0, skip: Collection[str] = ()
) -> Report:
    """Compare two built networks in this process. Their weights and modes are put back afterwards.

    With `own_weights`, each runs on the weights that it has, and parameters are not compared: use it for an edit that
    folds or drops some.
    """
    CheckPlan(seed=seed, skip=skip).checked()
    parsed = [parse_input(item) for item in _listed(inputs)]
    return Report((compare_live(old, new, parsed, seed, skip, own_weights),))


def assert_equivalent(old: Any, new: Any, **options: Any) -> Report:
    """For tests: `verify_code` or `verify_networks`, raising AssertionError unless the verdict is "equivalent"."""
    __tracebackhide__ = True
    report = (verify_code if isinstance(old, (str, os.PathLike)) else verify_networks)(old, new, **options)
    if report.verdict is not Verdict.EQUIVALENT:
        raise AssertionError(str(report))
    return report


def _listed(inputs: Any) -> Sequence[Any]:
    """One input may be given without a list around it."""
    if not isinstance(inputs, (list, tuple)) or (inputs and all(isinstance(size, int) for size in inputs)):
        return [inputs]
    return inputs
