"""`jit` and the other markers for the graph compiler. Their options do not change a result."""

from __future__ import annotations

import functools
from collections.abc import Callable
from types import FunctionType, MethodType
from typing import Any

from ...core import V2_6, NotImplementedInRuntime, Tensor, constant, export, in_graph
from .compiled_code import as_compiled, compiled, compiled_result, interpreted


def _check_inputs(inputs: tuple[Any, ...], signature: Any) -> None:
    specs = signature if isinstance(signature, (tuple, list)) else (signature,)
    tensors = [value for value in inputs if isinstance(value, Tensor)]
    for value, spec in zip(tensors, specs):
        fits = value.ndim == spec.ndim and all(want in (-1, got) for want, got in zip(spec.shape, value.shape))
        if not fits or value.dtype != spec.dtype:
            raise ValueError(f"an input of {value.dtype}{list(value.shape)} does not match 'input_signature'")


@export("ms_function", "jit", before=V2_6)
def jit(fn: Any = None, input_signature: Any = None, **compiler_options: Any) -> Any:
    if fn is None:
        return functools.partial(jit, input_signature=input_signature)

    @functools.wraps(fn, updated=())
    def run(*args: Any, **kwargs: Any) -> Any:
        if input_signature is not None:
            _check_inputs(args, input_signature)
        if in_graph():
            return as_compiled(fn, in_libraries=True)(*args, **kwargs)
        with compiled():
            return compiled_result(as_compiled(fn, in_libraries=True)(*args, **kwargs))

    vars(run)["_is_jit"] = True
    return run


def is_jit(fn: Any) -> bool:
    return isinstance(fn, (FunctionType, MethodType)) and hasattr(fn, "_is_jit")


@export("jit", since=V2_6)
def jit_2_10(function: Any = None, **compiler_options: Any) -> Any:
    known = {"capture_mode", "jit_level", "dynamic", "fullgraph", "backend", "disable_format_transform", "exec_order"}
    if unknown := sorted(set(compiler_options) - known - {"ge_options", "infer_boost"}):
        raise ValueError(f"jit has no option called {unknown[0]!r}")
    return jit(function)


@export("ms_class", "jit_class")
def jit_class(cls: Any) -> Any:
    if not isinstance(cls, type):
        raise TypeError(f"only a class can be marked for the compiler, but got {cls!r}")
    return cls


@export("ops.constexpr")
def constexpr(fn: Any = None, get_instance: bool = True, **compiler_options: Any) -> Any:
    if fn is None:
        return functools.partial(constexpr, get_instance=get_instance)
    # The real one gives an object, so a decorated function in a class body does not become a method.
    operator = functools.update_wrapper(_Constant(fn), fn)
    return operator if get_instance else lambda: operator


class _Constant:
    def __init__(self, compute: Callable[..., Any]) -> None:
        self._compute = compute

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        with interpreted():
            return self._compute(*args, **kwargs)


def _marker(fn: Any = None, **options: Any) -> Any:
    if options.get("fp16") or options.get("fp32"):
        raise NotImplementedInRuntime("a precision flag on a function")
    return _marker if fn is None else fn


constant("ops._primitive_cache._get_cache_prim", lambda cls: cls)  # the real one only saves constructing it again
export("ops.primitive._primexpr")(constexpr)
for _name in (
    "_extends.cell_attr_register",
    "lazy_inline",
    "no_inline",
    "ops.core",
    "ops.composite.base.core",
    "ops.add_flags",
):
    constant(_name, _marker)
# It keeps an optimiser's arguments for a parallel planner.
constant("nn.optim.optimizer.opt_init_args_register", _marker)


class Mutable:
    """The base of the tuples, lists and dicts that `mutable` returns."""


_MUTABLE: dict[Any, Any] = {
    kind: type(f"_{kind.__name__.title()}", (Mutable, kind), {}) for kind in (tuple, list, dict)
}


@export("mutable")
def mutable(input_data: Any, dynamic_len: bool = False) -> Any:
    if isinstance(input_data, str):
        raise TypeError("a string cannot be made mutable")
    if isinstance(input_data, Tensor):
        input_data.const_arg = False
    return _MUTABLE[type(input_data)](input_data) if type(input_data) in _MUTABLE else input_data


@export("JitConfig")
class JitConfig:
    def __init__(self, **compiler_options: Any) -> None:
        self.jit_config_dict = compiler_options
