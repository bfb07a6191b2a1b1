"""What the measurements of `verify` share: the manifest of networks, and a log that lets a run be resumed.

A manifest is a JSON list. Each entry has `id`, `root` (its project's folder in the zoo), `module`, `build` (an
expression) and `inputs` (each with `shape` and `dtype`, and perhaps `low` and `high`), and may have `argv`.
"""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

Entry = dict[str, Any]


def read_manifest(path: Path) -> dict[str, Entry]:
    return {entry["id"]: entry for entry in json.loads(path.read_text(encoding="utf-8"))}


def read_log(path: Path) -> dict[str, Entry]:
    lines = path.read_text(encoding="utf-8").splitlines() if path.exists() else []
    return {record["id"]: record for record in map(json.loads, lines)}


def append(path: Path, record: Entry) -> None:
    with path.open("a", encoding="utf-8") as log:
        log.write(json.dumps(record) + "\n")


def resume(path: Path, tasks: Mapping[str, Callable[[], Entry]]) -> dict[str, Entry]:
    """Run the tasks that the log lacks, and give the records of all."""
    done = read_log(path)
    for name, task in tasks.items():
        if name not in done:
            start = sum(os.times()[:4])
            done[name] = {"id": name, **task(), "cpu": round(sum(os.times()[:4]) - start, 1)}
            append(path, done[name])
    return {name: done[name] for name in tasks}


def verify_entry(entry: Entry, old: Path, new: Path, target: str, **options: Any) -> Entry:
    """Check one network of the manifest, between two copies of its project."""
    from msrewrite.cli.verify_report import as_json
    from msrewrite.releases import ReleaseRange
    from msrewrite.runtime.verify.plan import CheckPlan, NamedNetwork
    from msrewrite.runtime.verify.session import check

    inputs = [
        f"{','.join(map(str, item['shape']))}:{item['dtype']}"
        + (f":{item['low']}..{item['high']}" if "low" in item else "")
        for item in entry["inputs"]
    ]
    network = NamedNetwork(f"{entry['module']}:{entry['build']}", inputs, entry.get("argv", []))
    plan = CheckPlan(target=ReleaseRange.parse(target), timeout=600, **options)
    return as_json(check(lambda pair: pair.take_paths(old, new), plan, [network]))["results"][0]


def account(result: Entry) -> str:
    return result["reason"] or "; ".join(f"{d['aspect']}: {d['message']}" for d in result["differences"])
