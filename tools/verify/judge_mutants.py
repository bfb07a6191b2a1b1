"""Mutate ported networks, and record what real MindSpore makes of each mutant. Run it with that MindSpore's Python.

It shares no code with `verify`. A port and its mutant run on one release with one seed, so they can be compared number
for number: initial values, then the outputs and the inputs after each of the calls in MODES. It needs os.fork.
"""

from __future__ import annotations

import argparse
import importlib
import os
import random
import shutil
import signal
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from types import FrameType
from typing import Any

import mindspore as ms
import numpy as np
from common import Entry, append, read_log, read_manifest
from mutations import Mutation, mutations

MODES = ("as built", "evaluation", "batch of 1", "odd sizes", "large values", "training")


def arrays(value: Any) -> list[np.ndarray]:
    if isinstance(value, (tuple, list, dict)):
        return [leaf for item in (value.values() if isinstance(value, dict) else value) for leaf in arrays(item)]
    return [np.array(value.asnumpy())] if isinstance(value, ms.Tensor) else []


def thinned(values: list[np.ndarray]) -> list[tuple[Any, ...]]:
    return [(a.shape, a.dtype.name, a.ravel()[:: a.size // 20_000 * 2 + 1].astype(np.float32)) for a in values]


def apart(old: list[tuple[Any, ...]], new: list[tuple[Any, ...]], tolerance: float) -> bool:
    return len(old) != len(new) or any(
        a[:2] != b[:2] or not np.abs(a[2] - b[2]).max(initial=0) <= tolerance * np.abs(a[2]).max(initial=0)
        for a, b in zip(old, new)
    )


def filling(name: str, shape: tuple[int, ...], gain: float) -> np.ndarray:
    values = np.random.default_rng(zlib.crc32(name.encode())).standard_normal(shape, np.float32)
    if name.endswith(("gamma", "variance")):
        return np.exp(values / 6)
    return (
        values / 10 if len(shape) < 2 else values if "embedding" in name else values * gain / np.prod(shape[1:]) ** 0.5
    )


def observe(entry: Entry, root: Path, seen: Entry, port: Entry | None) -> None:
    """Fill `seen` with the initial values, every layer's output in both modes, and the layers that ran each line."""
    runners: dict[tuple[str, int], set[int]] = {}

    def trace(frame: FrameType, event: str, arg: Any) -> Any:
        if not frame.f_code.co_filename.startswith(str(root)):
            return None
        owner: FrameType | None = frame
        while owner and not isinstance(owner.f_locals.get("self"), ms.nn.Cell):
            owner = owner.f_back
        place = os.path.relpath(frame.f_code.co_filename, root), frame.f_lineno
        runners.setdefault(place, set()).add(id(owner.f_locals["self"]) if owner else 0)
        return trace

    module = importlib.import_module(entry["module"])
    ms.set_context(mode=ms.PYNATIVE_MODE, device_target="CPU")
    for seed in (random.seed, np.random.seed, ms.set_seed):
        seed(1)
    sys.settrace(None if port else trace)
    net = eval(entry["build"], dict(vars(module)))
    paths = {id(cell): path for path, cell in net.cells_and_names()}
    starts = {name: parameter.asnumpy() for name, parameter in net.parameters_and_names()}
    seen["starts"] = {
        name: (v.shape, v.dtype.name, v.size, float(v.std(dtype=np.float64))) for name, v in starts.items()
    }
    call = ms.nn.Cell.__call__

    def recording(cell: Any, *args: Any, **kwargs: Any) -> Any:
        result = call(cell, *args, **kwargs)
        if id(cell) in paths:
            layers.append((paths[id(cell)], thinned(arrays(result))))
        return result

    ms.nn.Cell.__call__ = recording
    for turn, mode in enumerate(MODES):
        if mode == "evaluation":
            fill(net, entry.get("gain", 1))
        if mode != "as built":
            net.set_train(mode == "training")
        if port and mode not in port:
            continue
        layers: list[Any] = []
        inputs = drawn_inputs(entry, mode, turn)
        try:
            net(*inputs)
        except Exception:
            if port or mode == "evaluation":
                raise
            continue  # the port does not take such inputs
        seen[mode] = layers
        seen[f"inputs {mode}"] = thinned(arrays(inputs))
        seen["runners"] = {place: {paths.get(owner) for owner in owners} for place, owners in runners.items()}
        so_far = {key: value for key, value in (port or {}).items() if key not in MODES[turn + 1 :]}
        if port and judge(so_far, seen, entry.get("tolerance", 1e-3), set())[0]:
            return


def fill(net: Any, gain: float) -> None:
    for name, parameter in net.parameters_and_names():
        values = parameter.asnumpy()
        if values.dtype.kind == "f" and (parameter.requires_grad or "moving" in name):
            parameter.set_data(ms.Tensor(np.asarray(filling(name, values.shape, gain), values.dtype)))


def drawn_inputs(entry: Entry, mode: str, turn: int) -> list[Any]:
    generator, inputs = np.random.default_rng(turn), []
    for item in entry["inputs"]:
        shape = list(item["shape"])
        if mode == "batch of 1":
            shape[:1] = [1]
        elif mode == "odd sizes" and len(shape) > 3:
            shape[-2:] = [size + 1 for size in shape[-2:]]
        draw = generator.uniform if "float" in item["dtype"] else generator.integers
        values = draw(item["low"], item["high"], shape) if "low" in item else generator.normal(size=shape)
        inputs.append(
            ms.Tensor((values * (100 if mode == "large values" and "low" not in item else 1)).astype(item["dtype"]))
        )
    return inputs


def attempt(entry: Entry, root: Path, port: Entry | None = None) -> Entry:
    """What `observe` saw before it ended or raised, on a fresh import of the project."""
    seen: Entry = {}
    call, modules = ms.nn.Cell.__call__, set(sys.modules)
    with suppress(Exception):
        observe(entry, root, seen, port)
    sys.settrace(None)
    ms.nn.Cell.__call__ = call
    for name in set(sys.modules) - modules:
        if (root / name.partition(".")[0]).exists() or (root / f"{name}.py").exists():
            del sys.modules[name]
    return seen


def judge(port: Entry, mutant: Entry, tolerance: float, runners: set[str]) -> tuple[str, list[str]]:
    """How the mutant differs, and the layers that it would be right to name."""
    if "starts" not in mutant:
        return "raises", []
    for name, (*form, size, spread) in port["starts"].items():
        # One changed initialiser shifts the draws of all that follow, so only the spread can be compared.
        *other_form, _, other = mutant["starts"].get(name, (None, 0, 0))
        rescaled = size > 15 and abs(other - spread) > min(0.8, 7 / size**0.5) * max(other, spread)
        if form != other_form or rescaled or (spread == 0) != (other == 0):
            first = next(name for name, start in port["starts"].items() if start != mutant["starts"].get(name))
            return "parameters", [first.rpartition(".")[0], name.rpartition(".")[0]]
    for mode in MODES:
        if port.get(mode) and mode not in mutant:
            return "raises", []
        if mode == "as built" and port["starts"] != mutant["starts"]:
            continue  # they drew other weights
        if port.get(mode) and apart(port[mode][-1][1], mutant[mode][-1][1], tolerance):
            first = next(a[0] for a, b in zip(port[mode], mutant[mode]) if a[0] != b[0] or apart(a[1], b[1], 1e-4))
            # Code between two layers is to blame on the layer that holds it, and shows in the next one.
            return mode, [first, *sorted(path for path in runners if path == "" or first.startswith(f"{path}."))]
        if port.get(mode) and apart(port[f"inputs {mode}"], mutant[f"inputs {mode}"], 0):
            return "inputs", ["", *sorted(runners)]
    return "", []


def chosen(root: Path, port: Entry, name: str, most: int) -> Iterator[tuple[str, Mutation]]:
    """Up to `most` mutations of each kind, on lines that ran, drawn with a fixed seed."""
    found = [
        (path, mutation)
        for path in sorted({path for path, _ in port["runners"]})
        for mutation in mutations((root / path).read_bytes())
        if (path, mutation.lines[0]) in port["runners"] or (path, mutation.lines[0] + 1) in port["runners"]
    ]
    random.Random(name).shuffle(found)
    for kind in sorted({mutation.kind for _, mutation in found}):
        yield from [item for item in found if item[1].kind == kind][:most]


def judge_network(name: str, entry: Entry, root: Path, log: Path, each: int) -> None:
    os.chdir(root)
    sys.path.insert(0, str(root))
    sys.argv[1:] = entry.get("argv", [])
    signal.alarm(1800)
    for descriptor in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
    done, port, again = read_log(log), attempt(entry, root), attempt(entry, root)
    for mode in MODES:
        if mode in port and (mode not in again or apart(port[mode][-1][1], again[mode][-1][1], 1e-4)):
            del port[mode]  # it does not repeat, so it cannot judge
    for path, mutation in chosen(root, port, name, each) if "evaluation" in port else ():
        label = f"{name} {path}:{mutation.lines[0]}@{mutation.start} {mutation.kind}"
        if label in done:
            continue
        source = (root / path).read_bytes()
        (root / path).write_bytes(mutation.applied(source))
        lines = range(mutation.lines[0], mutation.lines[1] + 1)
        runners = {runner for line in lines for runner in port["runners"].get((path, line), ())} - {None}
        differs, layers = judge(port, attempt(entry, root, port), entry.get("tolerance", 1e-3), runners)
        (root / path).write_bytes(source)
        append(
            log,
            {"id": label, "network": name, "path": path, "mutation": mutation, "differs": differs, "layers": layers},
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("port", type=Path, help="a copy of the zoo, migrated to this interpreter's release")
    parser.add_argument("--log", type=Path, required=True, help="the mutants so far, one a line")
    parser.add_argument("--each", type=int, default=2, help="mutants of each kind for each network")
    parser.add_argument("--only", nargs="+", metavar="ID")
    args = parser.parse_args()
    sys.dont_write_bytecode = True
    for name, entry in read_manifest(args.manifest).items():
        if args.only and name not in args.only:
            continue
        with tempfile.TemporaryDirectory() as scratch:
            root = Path(shutil.copytree(args.port / entry["root"], Path(scratch, "project")))
            if (child := os.fork()) == 0:  # a mutant may crash MindSpore
                try:
                    judge_network(name, entry, root, args.log.resolve(), args.each)
                    os._exit(0)
                finally:
                    os._exit(1)
            if os.waitpid(child, 0)[1]:
                print(f"{name}: the judge stopped early, so the log lacks some of its mutants", file=sys.stderr)


if __name__ == "__main__":
    main()
