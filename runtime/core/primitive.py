"""The base of MindSpore's operator objects, and the decorator that makes one from a function."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from ...releases import V2_0, Release
from ..errors import NotImplementedInRuntime
from ..state import at_least, release
from .registry import export, lookup
from .tensor import returning_tensors

T = TypeVar("T")


class Primitive:
    """An operator: attributes are given to the constructor, inputs to the call."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.attrs: dict[str, Any] = {}
        self.init_attrs: dict[str, Any] = {"name": name}
        self.instance_name = ""

    def __call__(self, *inputs: Any) -> Any:
        """An operator that has no `__call__` of its own runs the kernel that is registered under its name."""
        registered = lookup(f"ops.{self.name}", release())
        if self.name in ("tuple_len", "list_len"):
            if at_least(V2_0):
                raise RuntimeError(f"there is no longer an operator called {self.name!r}")
            return len(*inputs)
        if not isinstance(registered, type) or registered.__call__ is Primitive.__call__:
            raise NotImplementedInRuntime(f"the operator {self.name}")
        return registered.__call__(self, *inputs)

    def add_prim_attr(self, name: str, value: Any) -> Primitive:
        self.__dict__[name] = self.attrs[name] = value
        return self

    def del_prim_attr(self, name: str) -> Primitive:
        if name in self.attrs:
            del self.__dict__[name], self.attrs[name]
        return self

    def init_prim_io_names(self, inputs: list[str], outputs: list[str]) -> None:
        self.add_prim_attr("input_names", inputs).add_prim_attr("output_names", outputs)

    def set_prim_instance_name(self, instance_name: str) -> Primitive:
        self.instance_name = instance_name
        return self

    def _placement(self, *args: Any, **kwargs: Any) -> Primitive:
        """Where and how often an operator runs does not change its result."""
        return self

    shard = set_stage = set_device = recompute = place = _placement

    def _clone(self) -> Primitive:
        return copy.deepcopy(self)

    def __repr__(self) -> str:
        attributes = ", ".join(f"{name}={value}" for name, value in self.attrs.items())
        return f"Prim[{self.name}]" + (f"<{attributes}>" if attributes else "")


def primitive(
    *names: str,
    since: Release | None = None,
    before: Release | None = None,
    setup: Callable[[Any], None] | None = None,
) -> Callable[[T], T]:
    """Register `mindspore.ops.<name>` from a function whose keyword-only parameters are the operator's attributes.

    `setup(operator)` runs at the end of the constructor, to check or normalise the attributes. A keyword-only
    parameter called `operator` receives the operator itself, for one that keeps state.
    """

    def register(compute: Any) -> Any:
        for name in names:
            export(f"ops.{name}", since=since, before=before)(_primitive_class(name.rpartition(".")[2], compute, setup))
        return compute

    return register


def _primitive_class(name: str, compute: Callable[..., Any], setup: Callable[[Any], None] | None) -> type[Primitive]:
    original = inspect.unwrap(compute)
    code = original.__code__
    keywords = code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]
    attributes = [keyword for keyword in keywords if keyword != "operator"]
    defaults = original.__kwdefaults__ or {}
    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    parameters = [
        inspect.Parameter(key, kind, default=defaults.get(key, inspect.Parameter.empty)) for key in attributes
    ]
    signature = inspect.Signature([inspect.Parameter("self", kind), *parameters], __validate_parameters__=False)
    run = returning_tensors(compute)

    def __init__(self: Primitive, *args: Any, **kwargs: Any) -> None:
        Primitive.__init__(self, name)
        given = {**defaults, **signature.bind(self, *args, **kwargs).arguments}
        for key in attributes:
            self.add_prim_attr(key, given[key])
            self.init_attrs[key] = given[key]
        if setup:
            setup(self)

    def _attribute(self: Primitive, key: str) -> Any:
        return vars(self)[key] if key in vars(self) else defaults[key]

    def __call__(self: Primitive, *inputs: Any, **named_inputs: Any) -> Any:
        return run(
            *inputs, **named_inputs, **{key: self if key == "operator" else _attribute(self, key) for key in keywords}
        )

    vars(__init__)["__signature__"] = signature
    namespace = {"__init__": __init__, "__call__": __call__, "__doc__": compute.__doc__, "__module__": "mindspore.ops"}
    return type(name, (Primitive,), namespace)
