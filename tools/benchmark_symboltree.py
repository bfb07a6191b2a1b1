"""Time SymbolTree beside mindspore.rewrite: on the networks of a manifest, and on ever longer `construct` methods.

    tools/python_with_msrewrite.sh 2.10 tools/benchmark_symboltree.py [MANIFEST ZOO]

Each figure is taken in a fresh process with the package already imported. It covers `create` and `all_nodes()`,
because msrewrite opens a sub-Cell only when it is asked for.
"""

from __future__ import annotations

import argparse
import importlib
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import manifest_networks as networks
from mindspore import nn

PACKAGES = ("msrewrite.rewrite", "mindspore.rewrite")
LENGTHS = (625, 1250, 2500, 5000)
EDITS = 100


def time_create(package: str, network: Any, clock: Callable[[], float]) -> tuple[float, Any]:
    start = clock()
    tree = importlib.import_module(package).SymbolTree.create(network)
    tree.all_nodes()
    return clock() - start, tree


def long_network(folder: Path, length: int) -> Any:
    """Each statement binds a fresh name."""
    lines = [
        "from mindspore import nn",
        "class Long(nn.Cell):",
        "    def __init__(self):",
        "        super().__init__()",
    ]
    lines += ["        self.act = nn.ReLU()", "    def construct(self, x0):"]
    lines += [f"        x{number + 1} = self.act(x{number})" for number in range(length)]
    (folder / f"long_{length}.py").write_text("\n".join([*lines, f"        return x{length}\n"]), encoding="utf-8")
    sys.path.insert(0, str(folder))
    return importlib.import_module(f"long_{length}").Long()


def time_long(package: str, folder: Path, length: int, clock: Callable[[], float]) -> tuple[float, float]:
    """Seconds for `create`, and for one insert."""
    seconds, tree = time_create(package, long_network(folder, length), clock)
    create = importlib.import_module(package).Node.create_call_cell
    anchors = list(tree.nodes())[1 : -1 : length // EDITS]
    new_nodes = [create(nn.Tanh(), node.get_targets(), node.get_targets()) for node in anchors]
    start = clock()
    for node, new in zip(anchors, new_nodes):
        tree.insert(tree.after(node), new)
    return seconds, (clock() - start) / len(anchors)


def compare_networks(manifest: Path, zoo: Path, only: list[str] | None, clock: Callable[[], float]) -> None:
    rows = []
    for entry in networks.read_manifest(manifest, only):
        row = [
            networks.in_child(lambda p=package, e=entry: time_create(p, networks.build(e, zoo / e["root"]), clock)[0])
            for package in PACKAGES
        ]
        print(entry["id"], *(f"{each:.3f} s" if isinstance(each, float) else "fails" for each in row), flush=True)
        rows += [row] if all(isinstance(each, float) for each in row) else []
    ours, theirs = (statistics.median(column) for column in zip(*rows))
    print(
        f"median of {len(rows)} networks that both open: {ours:.3f} s against {theirs:.3f} s, {theirs / ours:.1f} times"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("manifest", nargs="?", type=Path)
    parser.add_argument("zoo", nargs="?", type=Path)
    parser.add_argument("--lengths", nargs="*", type=int, default=LENGTHS, metavar="N", help="at least 100 each")
    parser.add_argument("--only", nargs="+", metavar="ID", help="these networks of the manifest")
    parser.add_argument("--cpu", action="store_true", help="count CPU time instead of wall time")
    args = parser.parse_args()
    clock = time.process_time if args.cpu else time.perf_counter
    for package in PACKAGES:
        _ = importlib.import_module(package).SymbolTree
    with tempfile.TemporaryDirectory() as folder:
        for length in args.lengths:
            for package in PACKAGES:
                found = networks.in_child(lambda p=package, n=length: time_long(p, Path(folder), n, clock))
                shown = (
                    found
                    if isinstance(found, Exception)
                    else f"create {found[0]:.2f} s, insert {found[1] * 1000:.2f} ms"
                )
                print(f"{length} statements, {package}: {shown}", flush=True)
    if args.manifest and args.zoo:
        compare_networks(args.manifest, args.zoo.resolve(), args.only, clock)


if __name__ == "__main__":
    main()
