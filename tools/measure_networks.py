"""Runs the networks of zoo_networks.json forward, with fixed weights and inputs, and compares two such runs.

    python-1.10 tools/measure_networks.py ZOO --save old.pickle
    python-2.10 tools/measure_networks.py PORT --against old.pickle
    msrewrite run --as 1.10 tools/measure_networks.py ZOO --against old.pickle

Outputs match if their shapes and dtypes are equal, and their values differ by at most the entry's "tolerance" (0.001
by default) of the largest value.
"""

from __future__ import annotations

import argparse
import pickle
from functools import partial
from pathlib import Path

import numpy as np
from manifest_networks import Entry, build, fill, in_child, read_manifest, run


def outputs(entry: Entry, tree: Path) -> list[np.ndarray]:
    network = build(entry, tree / entry["root"])
    fill(network, entry.get("gain", 1))
    return run(network, entry)


def difference(old: list[np.ndarray], new: list[np.ndarray] | Exception, tolerance: float) -> str | None:
    if isinstance(new, Exception):
        return str(new)
    if [(array.shape, array.dtype) for array in old] != [(array.shape, array.dtype) for array in new]:
        return "the shapes or dtypes differ"
    pairs = ((a.astype(np.float64), b.astype(np.float64)) for a, b in zip(old, new))
    worst = np.max([np.abs(a - b).max(initial=0) / np.abs(a).max(initial=1e-30) for a, b in pairs])
    return None if worst <= tolerance else f"the values differ by {worst:.2g} of the largest"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("tree", type=Path)
    action = parser.add_mutually_exclusive_group(required=True)
    action.add_argument("--save", type=Path)
    action.add_argument("--against", type=Path)
    parser.add_argument("--only", nargs="+", metavar="ID")
    args = parser.parse_args()
    entries = read_manifest(Path(__file__).with_name("zoo_networks.json"), args.only)
    results = {entry["id"]: in_child(partial(outputs, entry, args.tree.resolve())) for entry in entries}
    if args.save:
        args.save.write_bytes(pickle.dumps(results))
        print(f"{sum(isinstance(result, list) for result in results.values())} of {len(results)} ran")
        return
    old = pickle.loads(args.against.read_bytes())
    problems = {it["id"]: difference(old[it["id"]], results[it["id"]], it.get("tolerance", 1e-3)) for it in entries}
    for name in filter(problems.get, problems):
        print(f"{name}: {problems[name]}")
    print(f"{list(problems.values()).count(None)} of {len(problems)} match")


if __name__ == "__main__":
    main()
