"""Compare the first losses of a training program on real MindSpore and on the runtime.

    python tools/compare_losses.py [--release 1.10] [--steps 5] PROJECT train.py ARG...

A step is an outermost call of a Cell that holds an optimiser. The real release runs first, and records its initial
weights and the inputs of each step. The runtime then runs the same program with those. Dropout is switched off on both
sides, because their random numbers differ. Each side runs in a copy of PROJECT, so give other paths in full. The real
releases come from tools/install_mindspore.sh.
"""

from __future__ import annotations

import argparse
import contextlib
import os
import pickle
import runpy
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

LAB = Path(os.environ.get("MSREWRITE_LAB", Path.home() / ".cache" / "msrewrite-lab"))
TOLERANCE = 1e-3  # of a loss up to 1, and the same share of a larger one


class Enough(BaseException):
    pass


def unchanged(self: Any, x: Any) -> Any:
    return x


def plain(tensor: Any) -> tuple[str, tuple[int, ...], bytes]:
    """The two sides have different NumPy versions, which do not read each other's pickles."""
    values = tensor.asnumpy()
    return values.dtype.name, values.shape, values.tobytes()


def watch(steps: list[dict[str, Any]], count: int, given: list[dict[str, Any]] | None) -> None:
    """Append each step to `steps`, with the weights and inputs of `given` in place of the program's own."""
    import mindspore as ms

    call, seen, depth = ms.nn.Cell.__call__, set(), 0

    def tensor(dtype: str, shape: tuple[int, ...], content: bytes) -> Any:
        return ms.Tensor(np.frombuffer(content, dtype).reshape(shape).copy())

    def step(cell: Any, *inputs: Any, **named: Any) -> Any:
        nonlocal depth
        if depth or not any(isinstance(part, ms.nn.Optimizer) for _, part in cell.cells_and_names()):
            return call(cell, *inputs, **named)
        cell.init_parameters_data()
        fresh = {weight.name: weight for weight in cell.get_parameters() if id(weight) not in seen}
        seen.update(map(id, fresh.values()))
        if given:
            for name, weight in fresh.items():
                weight.set_data(tensor(*given[len(steps)]["weights"][name]))
            inputs = tuple(tensor(*x) if x else own for x, own in zip(given[len(steps)]["inputs"], inputs))
        entry = {
            "weights": {name: plain(weight) for name, weight in fresh.items()},
            "inputs": [plain(x) if isinstance(x, ms.Tensor) else None for x in inputs],
        }
        depth += 1
        output = call(cell, *inputs, **named)
        depth -= 1
        loss = output[0] if isinstance(output, (tuple, list)) else output
        steps.append({**entry, "loss": float(loss.asnumpy().mean())})
        if len(steps) == count:
            raise Enough
        return output

    ms.nn.Cell.__call__, ms.nn.Dropout.construct = step, unchanged


def use_one_worker() -> None:
    """Real MindSpore refuses more workers than the machine has cores."""
    import mindspore.dataset as ds

    ds.core.validator_helpers.cpu_count = lambda: 256
    ds.Dataset.num_parallel_workers = property(lambda self: 1, lambda self, count: None)


def run_side(args: argparse.Namespace) -> None:
    steps: list[dict[str, Any]] = []
    with contextlib.ExitStack() as stack:
        if args.side == "real":
            use_one_worker()
        else:
            from msrewrite.runtime import running_as

            stack.enter_context(running_as(args.release))
        watch(steps, args.steps, None if args.side == "real" else read(args.exchange, "real"))
        sys.argv, sys.path[0] = args.command, os.path.dirname(os.path.abspath(args.command[0]))
        with contextlib.suppress(Enough):
            runpy.run_path(args.command[0], run_name="__main__")
    (args.exchange / f"{args.side}.pickle").write_bytes(pickle.dumps(steps))


def read(folder: Path, side: str) -> list[dict[str, Any]]:
    return pickle.loads((folder / f"{side}.pickle").read_bytes())


def losses(side: str, python: Any, folder: Path, args: argparse.Namespace) -> list[float]:
    options = ["--side", side, "--exchange", folder, "--release", args.release, "--steps", str(args.steps)]
    command = [python, "-B", Path(__file__).resolve(), *options, args.project, *args.command]
    copy = shutil.copytree(args.project, folder / side)
    finished = subprocess.run(command, cwd=copy, capture_output=True, text=True, errors="replace")
    if finished.returncode:
        sys.exit(f"The program failed on the {side} side:\n{finished.stderr[-2000:]}")
    return [step["loss"] for step in read(folder, side)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--release", default="1.10")
    parser.add_argument("--steps", type=int, default=5)
    parser.add_argument("--side", help=argparse.SUPPRESS)
    parser.add_argument("--exchange", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("project", type=Path)
    parser.add_argument("command", nargs=argparse.REMAINDER)
    args = parser.parse_args()
    if args.side:
        run_side(args)
        return
    with tempfile.TemporaryDirectory() as folder:
        real = losses("real", LAB / "bin" / f"python-{args.release}", Path(folder), args)
        ours = losses("runtime", sys.executable, Path(folder), args)
    if not real or len(real) != len(ours):
        sys.exit(f"The real release made {len(real)} steps, and the runtime {len(ours)}.")
    print("step  real          runtime       difference")
    differences = np.abs(np.subtract(real, ours))
    for number, row in enumerate(zip(real, ours, differences), 1):
        print("{:<4}  {:<12.7g}  {:<12.7g}  {:.1e}".format(number, *row))
    sys.exit(not (differences <= TOLERANCE * np.maximum(np.abs(real), 1)).all())


if __name__ == "__main__":
    main()
