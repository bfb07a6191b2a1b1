"""Works out, from a live layer, the constructor call that would make it again."""

from __future__ import annotations

import ast
import inspect
import sys
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from . import live

UNKNOWN = object()
_SIMPLE = (bool, int, float, str, type(None))
_INITIALISED = {"moving_var_init": "moving_variance", "embedding_table": "embedding_table", "w": "w"}
_BOOKKEEPING = ("_", "seed", "arguments_key", "training", "requires_grad", "is_top_cell", "mixed_precision_type")


def _momentum(cell: Any) -> Any:
    return round(1 - cell.momentum, 12)


def _of_conv1d(name: str) -> Callable[[Any], Any]:
    return lambda cell: getattr(cell, name)[-1]


# Arguments that a layer stores in another form.
_RECOVERED: dict[tuple[str, str], Callable[[Any], Any]] = {
    **{(f"BatchNorm{rank}d", "momentum"): _momentum for rank in (1, 2)},
    **{(f"BatchNorm{rank}d", "affine"): lambda cell: cell.gamma.requires_grad for rank in (1, 2)},
    **{("Conv1d", name): _of_conv1d(name) for name in ("kernel_size", "stride", "padding", "dilation")},
    ("GELU", "approximate"): lambda cell: cell.approximate not in (False, "none"),
    ("Conv2dBnAct", "momentum"): lambda cell: _momentum(cell.batchnorm),
    ("PReLU", "channel"): lambda cell: cell.w.shape[0],
}


def parameters_of(cls: type) -> list[inspect.Parameter]:
    try:
        return list(inspect.signature(cls.__init__).parameters.values())[1:]
    except (TypeError, ValueError):
        return []


def constructor_arguments(layer: Any) -> dict[str, Any]:
    """The arguments that differ from their defaults; UNKNOWN for one that the layer does not reveal."""
    cls = type(layer)
    constructor = live.defining_class(cls, "__init__")
    if constructor is live.library_base(cls, "Cell"):
        return {}
    stored = None if live.is_library(constructor) else _stored_parameters(cls)
    found = {}
    for parameter in parameters_of(cls):
        name, default = parameter.name, parameter.default
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        if stored is not None:
            value = live.fields(layer).get(stored.get(name, ""), UNKNOWN)
        else:
            value = _library_argument(layer, name)
            if value is UNKNOWN and default is not parameter.empty:
                continue
        if isinstance(value, tuple) and len(value) > 1 and len(set(map(repr, value))) == 1 and _is_pair(layer, name):
            value = value[0]
        if isinstance(value, str) and name == "pad_mode":
            value = value.lower()
        if not (value is default or (isinstance(value, (*_SIMPLE, tuple)) and repr(value) == repr(default))):
            found[name] = value
    return found


def _is_pair(layer: Any, name: str) -> bool:
    return live.is_cell(layer) and live.is_library(type(layer)) and name in ("kernel_size", "stride", "dilation")


def _library_argument(layer: Any, name: str) -> Any:
    if live.is_primitive(layer):
        return getattr(layer, "init_attrs", {}).get(name, vars(layer).get(name, UNKNOWN))
    recover = next((_RECOVERED[key] for cls in live.lineage(type(layer)) if (key := (cls, name)) in _RECOVERED), None)
    if recover:
        try:
            return recover(layer)
        except (AttributeError, TypeError):
            return UNKNOWN
    own = live.fields(layer)
    if name.endswith("_init") or name in _INITIALISED:
        return _initialiser(own.get(_INITIALISED.get(name, name.removesuffix("_init"))))
    if name == "dtype":
        weight = next((value for value in own.values() if live.is_parameter(value)), None)
        return UNKNOWN if weight is None or str(weight.dtype) == "Float32" else weight.dtype
    for key in (name, "format" if name == "data_format" else name):
        if key in own:
            return own[key]
    parts = [value for key, value in own.items() if key != "cast" and (live.is_cell(value) or live.is_primitive(value))]
    return next((value for part in parts if (value := _library_argument(part, name)) is not UNKNOWN), UNKNOWN)


def _initialiser(parameter: Any) -> Any:
    """Constant weights are part of the source. Any others travel in a checkpoint."""
    values = parameter.asnumpy() if live.is_parameter(parameter) else None
    if values is None or not values.size or values.min() != values.max():
        return UNKNOWN
    constant = float(str(values.flat[0]))
    return {0.0: "zeros", 1.0: "ones"}.get(constant, constant) if values.ndim != 1 or values.size > 1 else constant


def _stored_parameters(cls: type) -> dict[str, str]:
    """For each `self.attribute = parameter` in the constructor, the attribute by parameter."""
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(cls.__init__)))
    except (OSError, TypeError, SyntaxError):
        return {parameter.name: parameter.name for parameter in parameters_of(cls)}
    rebound = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store)}
    found = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Assign):
            target, value = node.targets[0], node.value
            both = isinstance(target, ast.Tuple) and isinstance(value, ast.Tuple)
            pairs = zip(getattr(target, "elts", ()), getattr(value, "elts", ())) if both else [(target, value)]
            for left, right in pairs:
                if isinstance(left, ast.Attribute) and isinstance(right, ast.Name) and right.id not in rebound:
                    found[right.id] = left.attr
    return found


@contextmanager
def leaving_no_trace(values: Any) -> Iterator[None]:
    """Constructing a layer draws random numbers, and renames the parameters of the Cells that it is given."""
    numpy = sys.modules.get("numpy")
    state = numpy.random.get_state() if numpy else None
    names = [(p, p.name) for value in values if live.is_cell(value) for _, p in live.named_parameters(value)]
    try:
        yield
    finally:
        for parameter, name in names:
            parameter.name = name
        if numpy:
            numpy.random.set_state(state)


def reproduces(layer: Any, arguments: dict[str, Any]) -> bool:
    """Whether the call with `arguments` makes a layer like this one. Only MindSpore's own layers are tried out."""
    if any(value is UNKNOWN for value in arguments.values()):
        return False
    if not live.is_library(live.defining_class(type(layer), "__init__")) or live.is_primitive(layer):
        return True
    try:
        with leaving_no_trace(arguments.values()):
            return _settings(type(layer)(**arguments)) == _settings(layer)
    except Exception:
        return False


def _settings(value: Any) -> Any:
    if live.is_parameter(value):
        return tuple(value.shape), str(value.dtype)
    if live.is_primitive(value):
        return type(value).__name__, _settings(getattr(value, "init_attrs", {}))
    if live.is_cell(value):
        return type(value).__name__, _settings(live.fields(value))
    if isinstance(value, dict):
        kept = {key: item for key, item in value.items() if not str(key).startswith(_BOOKKEEPING)}
        found = {key: _settings(item) for key, item in kept.items() if not str(key).endswith("_init")}
        return {key: item for key, item in found.items() if item is not None}
    if isinstance(value, (tuple, list)):
        items = [_settings(item) for item in value]
        return items[0] if items and items.count(items[0]) == len(items) else items
    if isinstance(value, float):
        return round(value, 10)
    return value.lower() if isinstance(value, str) else value if isinstance(value, _SIMPLE) else None


def revised(layer: Any, changes: dict[str, Any]) -> Any:
    """A layer like this one but for some arguments. It shares each parameter whose shape stays the same."""
    arguments = constructor_arguments(layer)
    unknown = {name for name, value in arguments.items() if value is UNKNOWN}
    if unknown - changes.keys() or not (unknown or reproduces(layer, arguments)):
        missing = ", ".join(sorted(unknown - changes.keys())) or "other arguments"
        raise ValueError(f"its {missing} cannot be read back from the live layer")
    with leaving_no_trace(arguments.values()):
        new = type(layer)(**{**arguments, **changes})
    if live.is_cell(layer):
        old = dict(live.named_parameters(layer))
        for path, owner in live.descendants(new):
            for name, fresh in list(vars(owner)["_params"].items()):
                kept = old.get(path + name)
                if fresh is not None and kept is not None and _settings(kept) == _settings(fresh):
                    vars(owner)["_params"][name] = fresh if f"{name}_init" in changes else kept
    return new
