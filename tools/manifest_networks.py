"""Builds the networks of a manifest on real MindSpore, each in a child process (POSIX only).

A manifest is a JSON list of entries with "id", "root", "module", "build" and "inputs", and optionally "gain", "argv"
and "stub".
"""

from __future__ import annotations

import importlib
import json
import multiprocessing
import os
import random
import sys
import traceback
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest.mock import MagicMock

import mindspore as ms
import numpy as np

Entry = dict[str, Any]


def read_manifest(path: Path, only: list[str] | None) -> list[Entry]:
    return [entry for entry in json.loads(path.read_text(encoding="utf-8")) if not only or entry["id"] in only]


def build(entry: Entry, root: Path) -> Any:
    os.chdir(root)
    sys.path.insert(0, str(root))
    sys.argv = [entry["id"], *entry.get("argv", [])]
    sys.dont_write_bytecode = True
    sys.modules.update({name: MagicMock() for name in entry.get("stub", [])})
    module = importlib.import_module(entry["module"])
    ms.set_context(device_target="CPU", mode=ms.PYNATIVE_MODE)
    seed()
    return eval(entry["build"], dict(vars(module))).set_train(False)


def seed() -> None:
    for set_seed in (random.seed, np.random.seed, ms.set_seed):
        set_seed(1)


def fill(network: Any, gain: float, key: Callable[[str], str] = str) -> None:
    """Give each float parameter a value that depends only on `key` of its path, and keeps activations near 1."""
    for path, parameter in network.parameters_and_names():
        dtype = np.dtype(ms.dtype_to_nptype(parameter.dtype))
        if dtype.kind == "f":
            unit = np.random.RandomState(zlib.crc32(key(path).encode())).uniform(-1, 1, parameter.shape)
            if path.endswith(("variance", "gamma", "running_var")):
                value = 1 + 0.2 * unit
            else:
                value = unit * (gain * np.sqrt(3 / np.prod(unit.shape[1:])) if unit.ndim > 1 else 0.1)
            parameter.set_data(ms.Tensor(np.asarray(value, dtype)))


def run(network: Any, entry: Entry) -> list[np.ndarray]:
    generator, inputs = np.random.RandomState(0), []
    for spec in entry["inputs"]:
        values = generator.uniform(spec.get("low", -1), spec.get("high", 1), spec["shape"])
        values = values if np.dtype(spec["dtype"]).kind == "f" else np.floor(values)
        inputs.append(ms.Tensor(values.astype(spec["dtype"])))
    seed()
    pending, arrays = [network(*inputs)], []
    for output in pending:
        if isinstance(output, (tuple, list, dict)):
            pending += output.values() if isinstance(output, dict) else output
        elif output is not None:
            arrays.append(np.array(output.asnumpy() if hasattr(output, "asnumpy") else output))
    return arrays


def in_child(task: Callable[[], Any], seconds: int = 300) -> Any:
    """The result of `task`, or a RuntimeError that says why there is none."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(False)

    def main() -> None:
        sink = os.open(os.devnull, os.O_WRONLY)
        os.dup2(sink, 1)
        os.dup2(sink, 2)
        try:
            sender.send(task())
        except BaseException as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            text = " ".join(str(error).split())[:200]
            sender.send(RuntimeError(f"{type(error).__name__} at {Path(frame.filename).name}:{frame.lineno}: {text}"))
        os._exit(0)

    child = context.Process(target=main)
    child.start()
    sender.close()
    try:
        return receiver.recv() if receiver.poll(seconds) else RuntimeError(f"no result in {seconds} s")
    except EOFError:
        return RuntimeError("the process died")
    finally:
        child.kill()
        child.join()
