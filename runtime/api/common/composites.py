"""Operators on Python values and functions."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, ClassVar

from ...core import (
    V2_0,
    Tensor,
    array,
    constant,
    dtypes,
    export,
    ops,
    primitive,
    wrap,
)
from ...core.dtypes import Type
from ...kernels.arrays import cast
from .compiled_code import as_compiled
from .types import type_of


@export("ops.MultitypeFuncGraph")
class MultitypeFuncGraph:
    _FAMILIES: ClassVar[dict[str, Any]] = {
        "Number": (int, float),
        "Int": int,
        "Int64": int,
        "Float": float,
        "Float32": float,
        "Bool": bool,
        "Tensor": Tensor,
        "Tuple": tuple,
        "List": list,
        "String": str,
        "Dictionary": dict,
        "None": type(None),
    }

    def __init__(self, name: str, read_value: bool = False) -> None:
        self.name = name
        self.entries: list[tuple[tuple[Any, ...], Callable[..., Any]]] = []

    def register(self, *type_names: Any) -> Callable[[Any], Any]:
        def add(fn: Any) -> Any:
            self.entries.append((type_names, fn))
            return fn

        return add

    def _fits(self, value: Any, kind: Any) -> bool:
        if isinstance(kind, Type):
            return dtypes.is_subtype(type_of(value), kind)
        return callable(value) if kind == "Function" else isinstance(value, self._FAMILIES.get(kind, ()))

    def __call__(self, *args: Any) -> Any:
        for kinds, fn in self.entries:
            if len(self.entries) == 1 or (len(kinds) == len(args) and all(map(self._fits, args, kinds))):
                return as_compiled(fn)(*args)
        raise ValueError(f"{self.name} has no function for {[type(value).__name__ for value in args]}")


@export("ops.Map")
class Map:
    def __init__(self, ops: Any = None, reverse: bool = False) -> None:
        self.ops, self.reverse = ops, reverse

    def _each(self, fn: Any, items: tuple[Any, ...]) -> Any:
        return as_compiled(fn)(*items)

    def _over(self, fn: Any, sequences: tuple[Any, ...]) -> tuple[Any, ...]:
        if len({len(sequence) for sequence in sequences}) > 1:
            raise ValueError(f"the sequences given to {type(self).__name__} differ in length")
        step = -1 if self.reverse else 1
        return tuple(self._each(fn, items) for items in list(zip(*sequences))[::step])[::step]

    def __call__(self, *args: Any) -> Any:
        return self._over(args[0], args[1:]) if self.ops is None else self._over(self.ops, args)


@export("ops.HyperMap")
class HyperMap(Map):
    def _each(self, fn: Any, items: tuple[Any, ...]) -> Any:
        return self._over(fn, items) if isinstance(items[0], (tuple, list)) else as_compiled(fn)(*items)

    def __call__(self, *args: Any) -> Any:
        return self._each(args[0], args[1:]) if self.ops is None else self._each(self.ops, args)


constant("ops.hyper_add", HyperMap(lambda x, y: x + y))
constant("ops.composite.ones_like", HyperMap(lambda x: ops.OnesLike()(x)))
constant("ops.composite.zeros_like", HyperMap(lambda x: ops.ZerosLike()(x)), before=V2_0)
# Some releases have a second copy of these, apart from the one in `ops`.
constant("ops.composite.matmul", lambda *args, **kwargs: ops.matmul(*args, **kwargs))
constant("ops.composite.uniform", lambda *args, **kwargs: ops.uniform(*args, **kwargs))
constant("ops.operations._inner_ops.issubclass_", dtypes.is_subtype)
primitive("Partial")(lambda fn, *args: functools.partial(fn, *args))
primitive("operations.identity")(lambda x: x)
primitive("Depend")(lambda value, expr: value)
for _name, _implementation in {
    "partial": functools.partial,
    "depend": lambda value, expr: value,
    "make_range": lambda *bounds: tuple(range(*bounds)),
    "make_tuple": lambda *items: items,
    "make_list": lambda *items: list(items),
    "switch": lambda condition, if_true, if_false: if_true if condition else if_false,
    "switch_layer": lambda index, layers: layers[int(index)],
    "tuple_len": len,
    "list_len": len,
    "tuple_getitem": lambda items, index: items[index],
    "isconstant": lambda value: not isinstance(value, Tensor),
}.items():
    constant(f"ops.{_name}", _implementation)


@export("ops.mixed_precision_cast")
def mixed_precision_cast(dst_type: Any, value: Any) -> Any:
    if isinstance(value, (tuple, list)):
        return tuple(mixed_precision_cast(dst_type, item) for item in value)
    is_float = isinstance(value, Tensor) and value.dtype in dtypes.FLOATS
    return wrap(cast(array(value), dtypes.to_numpy(dst_type))) if is_float else value
