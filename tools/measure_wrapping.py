"""Wrap every Conv2d and Dense of real networks, and check that all are reached and that the output is right.

    tools/python_with_msrewrite.sh 2.10 tools/measure_wrapping.py MANIFEST ZOO [--save]

The wrapper scales its layer's output. The expected output comes from the untouched network, with the same scaling
patched into the two classes. With --save, the edit is also saved into a copy of the project, which is run afresh.
"""

from __future__ import annotations

import argparse
import importlib
import shutil
import sys
import tempfile
from pathlib import Path
from typing import Any

import manifest_networks as networks
import numpy as np
from mindspore import nn

from msrewrite.rewrite import SymbolTree, wrap_layers

KINDS = (nn.Conv2d, nn.Dense)
FACTOR = 0.9375
WRAPPER = f"""from mindspore import nn

calls = []


class Scaled(nn.Cell):
    def __init__(self, wrapped):
        super().__init__()
        self.wrapped = wrapped

    def construct(self, *inputs):
        calls.append(1)
        return self.wrapped(*inputs) * {FACTOR}
"""


def reference(entry: networks.Entry, root: Path) -> tuple[list[np.ndarray], int]:
    """The expected outputs, and how many calls of the layers lead to them."""
    network, calls = networks.build(entry, root), []
    networks.fill(network, entry.get("gain", 1.0))
    layers = {type(cell) for _, cell in network.cells_and_names() if isinstance(cell, KINDS)} | set(KINDS)
    for cls, original in {cls: cls.construct for cls in layers}.items():

        def scaled(self: Any, *inputs: Any, cls: type = cls, original: Any = original) -> Any:
            if type(self) is not cls:  # reached through super()
                return original(self, *inputs)
            calls.append(1)
            return original(self, *inputs) * FACTOR

        cls.construct = scaled
    return networks.run(network, entry), len(calls)


def rewritten(entry: networks.Entry, root: Path, save: bool) -> tuple[list[np.ndarray], int]:
    network, wrapper = networks.build(entry, root), importlib.import_module("scaling_wrapper")
    networks.fill(network, entry.get("gain", 1.0))
    names = sorted(parameter.name for parameter in network.get_parameters())
    tree = SymbolTree.create(network)
    wrap_layers(tree, KINDS, wrapper.Scaled)
    new = tree.get_network()
    for each in (network, new):
        if sorted(parameter.name for parameter in each.get_parameters()) != names:
            raise AssertionError("the names of the parameters changed")
    if any(isinstance(cell, wrapper.Scaled) for _, cell in network.cells_and_names()):
        raise AssertionError("the original changed")
    if save:
        tree.save()
        (root / "builder.txt").write_text(tree.get_builder_name() or "", encoding="utf-8")
    return networks.run(new, entry), len(wrapper.calls)


def from_saved(entry: networks.Entry, root: Path) -> tuple[list[np.ndarray], int]:
    network = networks.build(entry, root)
    networks.fill(network, entry.get("gain", 1.0), lambda path: path.replace(".wrapped", ""))
    if builder := (root / "builder.txt").read_text(encoding="utf-8"):
        homes = (module for module in list(sys.modules.values()) if builder in vars(module))
        network = getattr(next(homes), builder)(network).set_train(False)
    return networks.run(network, entry), len(importlib.import_module("scaling_wrapper").calls)


def difference(expected: tuple[list[np.ndarray], int], actual: Any) -> str | None:
    if isinstance(actual, Exception):
        return str(actual)
    if actual[1] != expected[1]:
        return f"{actual[1]} of {expected[1]} calls are wrapped"
    same = len(actual[0]) == len(expected[0]) and all(
        ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=0, atol=1e-4 * np.abs(theirs).max(initial=0))
        for ours, theirs in zip(actual[0], expected[0])
    )
    return None if same else "the output differs"


def measure(entry: networks.Entry, root: Path, save: bool) -> tuple[bool | None, str]:
    """Whether the network came out right (None if it does not run unedited), and a line about it."""
    expected = networks.in_child(lambda: reference(entry, root))
    if isinstance(expected, Exception):
        return None, f"does not run unedited: {expected}"
    problem = difference(expected, networks.in_child(lambda: rewritten(entry, root, save)))
    if save and not problem:
        problem = difference(expected, networks.in_child(lambda: from_saved(entry, root)))
        problem = problem and f"as saved: {problem}"
    return not problem, f"WRONG: {problem}" if problem else f"right, {expected[1]} calls"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("zoo", type=Path)
    parser.add_argument("--only", nargs="+", metavar="ID")
    parser.add_argument("--save", action="store_true")
    args = parser.parse_args()
    results = []
    for entry in networks.read_manifest(args.manifest, args.only):
        with tempfile.TemporaryDirectory() as scratch:
            root = Path(scratch, "project")
            shutil.copytree(args.zoo / entry["root"], root, copy_function=shutil.copyfile)
            (root / "scaling_wrapper.py").write_text(WRAPPER, encoding="utf-8")
            right, line = measure(entry, root, args.save)
        print(entry["id"], line, flush=True)
        results += [] if right is None else [right]
    print(f"{sum(results)} of {len(results)} networks that run are right")
    return 0 if results and all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
