"""The kinds of node, and the values that nodes read and write. Numbers and names follow `mindspore.rewrite` 2.10."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from typing import Any


class NodeType(Enum):
    """What a node does. `Python` marks an opaque statement, of which only the reads and writes are known."""

    Unknown = 0
    CallCell = 1
    CallPrimitive = 2
    CallModule = 3
    CallFunction = 4
    CallMethod = 5
    Python = 6
    Input = 7
    Output = 8
    Tree = 9
    CellContainer = 10
    MathOps = 11
    ControlFlow = 12


class ValueType(Enum):
    """What a ScopedValue holds."""

    ConstantValue = 0
    StringValue = 0  # noqa: PIE796
    IntValue = 0  # noqa: PIE796
    FloatValue = 0  # noqa: PIE796
    TupleValue = 20
    ListValue = 21
    DictValue = 22
    NamingValue = 40
    CustomObjValue = 41
    UnsupportedValue = 50


class ScopedValue:
    """An argument or a target: the name `scope.value`, a constant, a collection of those, or an object."""

    def __init__(self, arg_type: ValueType, scope: str = "", value: Any = None) -> None:
        if not isinstance(arg_type, ValueType) or not isinstance(scope, str):
            raise TypeError("ScopedValue takes a ValueType and a str")
        self.type, self.scope, self.value = arg_type, scope, value

    @classmethod
    def create_naming_value(cls, name: str, scope: str = "") -> ScopedValue:
        """The variable `name`, or the attribute `scope.name`."""
        if not isinstance(name, str):
            raise TypeError(f"a name must be a str, not {type(name).__name__}")
        return cls(ValueType.NamingValue, scope, name)

    @staticmethod
    def create_name_values(names: Sequence[str], scopes: Sequence[str] | None = None) -> list[ScopedValue]:
        """One naming value for each of `names`."""
        if isinstance(names, str):
            raise TypeError(f"names must be a list, as in [{names!r}]")
        if scopes is not None and len(scopes) != len(names):
            raise ValueError(f"{len(names)} names need as many scopes, not {len(scopes)}")
        return [ScopedValue.create_naming_value(*pair) for pair in zip(names, scopes or [""] * len(names))]

    @classmethod
    def create_variable_value(cls, value: Any) -> ScopedValue:
        """A literal or a collection. Any other object, such as a Tensor, becomes an attribute of the Cell."""
        wrap = cls.create_variable_value
        if isinstance(value, ScopedValue):
            return value
        if value is None or value is ... or isinstance(value, (int, float, complex, str, bytes)):
            return cls(ValueType.ConstantValue, "", value)
        if isinstance(value, tuple):
            return cls(ValueType.TupleValue, "", tuple(map(wrap, value)))
        if isinstance(value, list):
            return cls(ValueType.ListValue, "", list(map(wrap, value)))
        if isinstance(value, dict):
            return cls(ValueType.DictValue, "", {wrap(key): wrap(item) for key, item in value.items()})
        return cls(ValueType.CustomObjValue, "", value)

    def _key(self) -> tuple[Any, ...]:
        value = self.value
        if self.type is ValueType.CustomObjValue:
            value = id(value)  # `==` on tensors is element-wise
        elif isinstance(value, (list, dict)):
            value = tuple(value.items() if isinstance(value, dict) else value)
        return self.type, self.scope, value

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ScopedValue) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __str__(self) -> str:
        return f"{self.scope}.{self.value}" if self.scope else str(self.value)

    __repr__ = __str__


def naming_value(dotted: str) -> ScopedValue:
    scope, _, name = dotted.rpartition(".")
    return ScopedValue(ValueType.NamingValue, scope, name)
