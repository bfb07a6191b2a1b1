"""Probes made from what the installed release exports: a grid of ordinary arguments, and its own docstring examples."""

from __future__ import annotations

import doctest
import inspect
import re
from collections.abc import Iterator
from typing import Any

import mindspore as ms
import mindspore.numpy as mnp
from mindspore import nn, ops

from .probe import Probe

ARGUMENTS = {
    0: [""],
    1: ["f32", "i32", "mask", "f16", "i64", "u8", "unit", "vector", "scalar", "square", "x4", "3", "(2, 3)"],
    2: [
        *("f32, g32", "i32, j32", "f32, j32", "i32, g32", "mask, other_mask", "f32, mask", "f16, g32", "i64, j32"),
        *("i32, 2", "i32, 2.5", "f16, 2.5", "2, j32", "f32, 0", "f32, 1", "f32, -1", "mask, 1", "f32, (1, 0)"),
        *("f32, ()", "square, square", "vector, vector", "f32, labels", "(f32, g32), 1", "(2, 3), ms.int32", "1, 4"),
    ],
    3: [
        "f32, g32, unit",
        "mask, f32, g32",
        "f32, -0.5, 1.0",
        "i32, 0, 1",
        "f32, labels, 0",
        "f32, 1, index",
        "0, 6, 2",
    ],
}
GRAPH_ARGUMENTS = {1: ["f32", "i32", "mask"], 2: ["f32, g32", "f32, 1", "i32, 1"], 3: ["f32, 0, 1"]}

# These talk to other processes, write files, compile code, change global state or return uninitialised memory.
_UNSUITABLE = re.compile(
    r"communication|set_context|Custom|hybrid|Summary|Print|print_|Dump|Push|Pull|AllGather|AllReduce|AlltoAll"
    r"|ReduceScatter|Broadcast\b|NeighborExchange|Distributed|Buffer|[eE]mpty|set_seed|Dataset|dataset|Model\b"
)


def introspected_probes() -> Iterator[Probe]:
    for prefix, module in (("ops", ops), ("mnp", mnp), ("nn", nn), ("Tensor", ms.Tensor)):
        for name in dir(module):
            member = getattr(module, name)
            if name.startswith("_") or _UNSUITABLE.search(name) or inspect.ismodule(member):
                continue
            api = f"{prefix}.{name}"
            yield from _example(api, member)
            if prefix == "Tensor":
                yield from _method(name, member)
            elif prefix != "nn" and inspect.isclass(member):
                yield from _primitive(api, member)
            elif prefix != "nn" and callable(member):
                yield from (Probe(api, f"{api}({arguments})") for arguments in _grid(member, ARGUMENTS))


def _grid(function: Any, table: dict[int, list[str]]) -> Iterator[str]:
    """The argument lists that `function` has room for, and the simplest with each option by keyword."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        return
    variadic = any(parameter.kind is parameter.VAR_POSITIONAL for parameter in parameters)
    named = [parameter for parameter in parameters if parameter.kind is parameter.POSITIONAL_OR_KEYWORD]
    required = sum(parameter.default is parameter.empty for parameter in named)
    for count in range(required, 4 if variadic else min(len(named), required + 1) + 1):
        yield from table.get(count, [])
    if not required or required not in table:
        return
    simplest = table[required][0]
    for parameter in named[required:]:
        if isinstance(parameter.default, bool):
            yield f"{simplest}, {parameter.name}={not parameter.default}"
        elif parameter.name == "axis":
            yield from (f"{simplest}, axis={axis}" for axis in ("1", "(0, 1)", "None"))
        elif parameter.default is None or isinstance(parameter.default, (int, float, str)):
            yield f"{simplest}, {parameter.name}={parameter.default!r}"


def _method(name: str, member: Any) -> Iterator[Probe]:
    for mode, table in (("pynative", ARGUMENTS), ("graph", GRAPH_ARGUMENTS)):
        if isinstance(member, property):
            yield Probe(f"Tensor.{name}", f"f32.{name}", mode)
            continue
        for arguments in _grid(member, table):
            receiver, _, rest = arguments.partition(", ")
            if receiver.isidentifier():
                yield Probe(f"Tensor.{name}", f"{receiver}.{name}({rest})", mode)


def _primitive(api: str, member: type) -> Iterator[Probe]:
    try:
        primitive = member()
    except Exception:
        return
    if not isinstance(primitive, ops.Primitive):
        return
    inputs = getattr(primitive, "input_names", None)
    for count in [len(inputs)] if inputs else [1, 2]:
        yield from (Probe(api, f"{api}()({arguments})") for arguments in ARGUMENTS.get(count, []))
        for arguments in {1: ["f32"], 2: ["f32, g32"]}.get(count, []):
            yield Probe(api, f"gradient({api}(), {arguments})")


def _example(api: str, member: Any) -> Iterator[Probe]:
    """The docstring's example, with what it prints as the result."""
    try:
        examples = doctest.DocTestParser().get_examples(inspect.getdoc(member) or "")
    except ValueError:
        return
    code = "".join(example.source for example in examples)
    if "print(" in code and not _UNSUITABLE.search(code):
        head = "import mindspore\nprinted = []\nprint = lambda *values: printed.extend(values)\n"
        yield Probe(api, f"{head}{code}printed", label=f"the example of {api}")
