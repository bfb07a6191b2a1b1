"""Runs inside a real MindSpore: `plan FILE` writes the probes, `run PROBES RESULTS` writes their outcomes."""

from __future__ import annotations

import json
import linecache
import os
import signal
import sys
import textwrap
import warnings
from pathlib import Path
from typing import Any

import mindspore as ms
import numpy as np
from mindspore import context

from . import namespace
from .introspected import introspected_probes
from .listed import listed_probes
from .probe import INPUTS, Probe, inputs_of
from .summary import summarise

SECONDS_PER_PROBE = 60


def evaluate(probe: Probe, number: int) -> Any:
    scope = dict(vars(namespace))
    names = [] if probe.label else inputs_of(probe.code)
    scope.update({name: ms.Tensor(eval(INPUTS[name], scope)) for name in names})
    *statements, expression = probe.code.splitlines()
    if probe.mode == "graph":
        body = textwrap.indent("\n".join([*statements, f"return {expression}"]), " " * 8)
        statements = [f"class Net{number}(nn.Cell):", f"    def construct({', '.join(['self', *names])}):", body]
        expression = f"Net{number}()({', '.join(names)})"
    # The graph compiler reads source files and looks names up in the module of the code that it compiles.
    path = Path(f"probe_{number}.py").resolve()
    path.write_text("\n".join([*statements, f"result = {expression}\n"]))
    module = sys.modules[path.stem] = type(sys)(path.stem)
    vars(module).update(scope, __name__=path.stem, __file__=str(path))
    linecache.checkcache(str(path))
    context.set_context(mode=context.GRAPH_MODE if probe.mode == "graph" else context.PYNATIVE_MODE)
    exec(compile(path.read_text(), str(path), "exec"), vars(module))
    return summarise(module.result)


def outcome(probe: Probe, number: int) -> dict[str, Any]:
    try:
        np.random.seed(0)
        first = evaluate(probe, number)
        np.random.seed(0)
        repeats = probe.mode == "graph" or json.dumps(first) == json.dumps(evaluate(probe, number))
    except Exception as error:
        return {"error": f"{type(error).__name__}: {' '.join(str(error).split())[:300]}"}
    return {"value": first, "repeats": repeats}


def run(probes: list[Probe], results: Path) -> None:
    """Write one line per probe. A child does the work, and another takes over after a probe that kills it."""
    results.write_text("")
    while (done := len(results.read_text().splitlines())) < len(probes):
        child = os.fork()
        if child == 0:
            with results.open("a") as file:
                for number in range(done, len(probes)):
                    signal.signal(signal.SIGALRM, signal.SIG_DFL)
                    signal.alarm(SECONDS_PER_PROBE)
                    result = outcome(probes[number], number)
                    print(json.dumps(result), file=file, flush=True)
            os._exit(0)
        if status := os.waitpid(child, 0)[1]:
            with results.open("a") as file:
                print(json.dumps({"error": f"Crash: wait status {status}"}), file=file)


def main(command: str, *paths: str) -> None:
    warnings.simplefilter("ignore")
    context.set_context(device_target="CPU")
    if command == "plan":
        Path(paths[0]).write_text(json.dumps([*listed_probes(), *introspected_probes()]))
    else:
        run([Probe(*row) for row in json.loads(Path(paths[0]).read_text())], Path(paths[1]))


if __name__ == "__main__":
    main(*sys.argv[1:])
