"""The losses of the old and the new program, side by side and as curves."""

from __future__ import annotations

import math
import sys
from collections.abc import Iterator

from ..runtime.verify.results import Report, Result

_MOST_ROWS = 20


def loss_table(result: Result) -> Iterator[str]:
    """A long run is thinned out evenly, but for its last step and the first that differs."""
    if not result.losses:
        return
    first, count = _first_step(result), len(result.losses)
    stride = math.ceil(count / _MOST_ROWS)
    yield f"{'step':>4}  {'old loss':>12}  {'new loss':>12}"
    for step, losses in enumerate(result.losses, 1):
        if (step - 1) % stride == 0 or step in (first, count):
            old, new = ("-" if loss is None else f"{loss:#.6g}" for loss in losses)
            yield f"{step:>4}  {old:>12}  {new:>12}{'  <- first difference' * (step == first)}"


def plot_losses(report: Report, path: str) -> None:
    """Draw the losses of the report's program into the file `path`."""
    result = next((result for result in report.results if result.losses), None)
    if result is None:
        print(f"msrewrite: {path} was not written, because the run gave no loss", file=sys.stderr)
        return
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    figure = Figure(layout="constrained")
    axes = figure.add_subplot(xlabel="step", ylabel="loss")
    steps = range(1, len(result.losses) + 1)
    for losses, label, style in zip(zip(*result.losses), _labels(report), ("o-", "x--")):
        axes.plot(steps, [math.nan if loss is None else loss for loss in losses], style, label=label)
    if first := _first_step(result):
        axes.axvline(first, color="red", linestyle=":", label="first difference")
    axes.set_title(f"{result.path or result.run}: {result.verdict.value}", parse_math=False)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend()
    figure.savefig(path)


def _first_step(result: Result) -> int | None:
    return min((difference.step for difference in result.differences if difference.step), default=None)


def _labels(report: Report) -> tuple[str, str]:
    return f"old: MindSpore {report.old_version}", f"new: MindSpore {report.new_version}"
