"""What Python's own functions and methods make of lists, tuples and dicts."""

from __future__ import annotations

import ast
from collections.abc import Callable

from .names import CELL, DATASET, lineage
from .values import PENDING, Entries, Instance, Items, Plain, TensorValue, Value, item_of, merge, tuple_of

_SAME_ITEMS = frozenset(
    "builtins.list builtins.tuple builtins.reversed builtins.sorted builtins.iter itertools.cycle itertools.islice "
    "tqdm.tqdm tqdm.auto.tqdm mindspore.nn.CellList".split()
)
_SAME_VALUE = frozenset({"copy.copy", "copy.deepcopy", "builtins.abs"})
_ONE_ITEM = frozenset({"builtins.next", "builtins.sum", "builtins.max", "builtins.min", "random.choice"})
CONTAINER_FUNCTIONS = _SAME_ITEMS | _SAME_VALUE | _ONE_ITEM | {"builtins.enumerate", "builtins.zip"}


def iterated(whole: Value) -> Value:
    """What a `for` loop over the value gives."""
    if isinstance(whole, Instance) and DATASET in lineage(whole.cls):
        return Items(TensorValue())
    return item_of(whole)


def container_result(function: str, call: ast.Call, resolve: Callable[[ast.expr], Value]) -> Value:
    arguments = [resolve(node) for node in call.args]
    if any(argument is PENDING for argument in arguments):
        return PENDING
    if function == "mindspore.nn.CellList":
        return Items((iterated(arguments[0]) if arguments else None) or Instance(CELL))
    if not arguments or any(isinstance(node, ast.Starred) for node in call.args):
        return None
    if function in _SAME_VALUE:
        return arguments[0]
    if function == "builtins.zip":
        return Items(tuple_of(*map(iterated, arguments)))
    if function == "builtins.enumerate":
        return Items(tuple_of(Plain("int"), iterated(arguments[0])))
    if function in ("builtins.max", "builtins.min") and len(arguments) > 1:
        return merge(arguments)
    item = iterated(arguments[0])
    return item if function in _ONE_ITEM else item and Items(item)


def container_method_result(container: Items | Entries, method: str) -> Value:
    if method == "copy":
        return container
    if isinstance(container, Items):
        return container.item if method in ("pop", "__next__", "next") else None
    if method in ("get", "pop"):
        return container.value
    views = {"values": container.value, "keys": container.key, "items": tuple_of(container.key, container.value)}
    return Items(views[method]) if method in views else None
