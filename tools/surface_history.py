"""Adds one release's rows to releases/surfaces.tsv and releases/recorded.tsv. It needs nothing of msrewrite."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path


def add_recording(folder: Path, version: str, origin: str, rows: Iterable[str]) -> None:
    """Replace what `folder` holds about the release of that version. `rows` lack the column of releases."""
    release = ".".join(version.split(".")[:2])
    heading, *lines = (folder / "recorded.tsv").read_text(encoding="utf-8").splitlines()
    recorded = {line.partition("\t")[0]: line for line in lines}
    holders: dict[str, set[str]] = defaultdict(set)
    for line in (folder / "surfaces.tsv").read_text(encoding="utf-8").splitlines():
        name, spans, rest = line.split("\t", 2)
        holders[f"{name}\t{rest}"] = _expand(spans, list(recorded)) - {release}
    for row in rows:
        holders[row].add(release)
    recorded[release] = f"{release}\t{version}\t{origin}"
    order = sorted(recorded, key=lambda text: tuple(map(int, text.split("."))))
    merged = (row.replace("\t", f"\t{_spans(held, order)}\t", 1) for row, held in holders.items() if held)
    _write(folder / "surfaces.tsv", sorted(merged))
    _write(folder / "recorded.tsv", [heading, *map(recorded.__getitem__, order)])


def _expand(spans: str, order: list[str]) -> set[str]:
    ends = (span.split("..") for span in spans.split(","))
    return {it for first, last in ends for it in order[order.index(first) : order.index(last or order[-1]) + 1]}


def _spans(held: set[str], order: list[str]) -> str:
    """A span that reaches the newest release is left open, so that a new release changes few lines."""
    runs = (list(run) for is_held, run in itertools.groupby(order, held.__contains__) if is_held)
    return ",".join(f"{run[0]}..{'' if run[-1] == order[-1] else run[-1]}" for run in runs)


def _write(path: Path, lines: Iterable[str]) -> None:
    path.write_bytes("".join(f"{line}\n" for line in lines).encode())
