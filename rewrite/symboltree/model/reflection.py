"""Works out, from a live layer, the constructor call that would make it again."""

from __future__ import annotations

import ast
import copy
import inspect
import itertools
import sys
import textwrap
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from . import objects

UNKNOWN = object()
_SIMPLE = (bool, int, float, str, type(None))
_INITIALISED = {"moving_var_init": "moving_variance", "embedding_table": "embedding_table", "w": "w"}
_BOOKKEEPING = (
    *("_", "seed", "arguments_key", "training", "requires_grad", "is_top_cell", "mixed_precision_type", "phase"),
    *("output_recompute", "output_no_recompute", "bprop_debug", "to_float_fp16", *objects.PRECISION_FLAGS),
)
_MAX_TRIALS = 100
_LARGEST_COMPARED_TENSOR = 4096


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
    constructor = objects.defining_class(cls, "__init__")
    if constructor is objects.library_base(cls, "Cell"):
        return {}
    stored = None if objects.is_library(constructor) else _stored_parameters(cls)
    found = {}
    for parameter in parameters_of(cls):
        name, default = parameter.name, parameter.default
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        if stored is not None:
            value = objects.fields(layer).get(stored.get(name, ""), UNKNOWN)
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
    return _completed(layer, found) if stored is not None and any(v is UNKNOWN for v in found.values()) else found


def _completed(layer: Any, arguments: dict[str, Any]) -> dict[str, Any]:
    """Fill in what a user's class does not store, by trying its defaults and then the numbers that the layer shows."""
    defaults = {each.name: each.default for each in parameters_of(type(layer)) if each.default is not each.empty}
    missing = [name for name, value in arguments.items() if value is UNKNOWN]
    wanted = settings(layer)
    numbers = list(dict.fromkeys((type(number), number) for number in _numbers(wanted)))
    choices = [[*[defaults.get(name)] * (name in defaults), *(number for _, number in numbers)] for name in missing]
    fitting = []
    for values in itertools.islice(itertools.product(*choices), _MAX_TRIALS):
        if settings_of_new(type(layer), {**arguments, **dict(zip(missing, values))}) == wanted:
            fitting = list(zip(missing, values))
            break
    found = {**arguments, **dict(fitting)}
    return {name: value for name, value in found.items() if name not in defaults or value is not defaults[name]}


def _numbers(found: Any) -> Iterator[Any]:
    if isinstance(found, (dict, list, tuple)):
        for item in found.values() if isinstance(found, dict) else found:
            yield from _numbers(item)
    elif isinstance(found, (int, float)):
        yield found


def is_kept_as_given(layer: Any, name: str) -> bool:
    """Whether one of MindSpore's layers has an argument under its own name, in a form that it takes again."""
    is_recovered = any((cls, name) in _RECOVERED for cls in objects.lineage(type(layer)))
    value = objects.fields(layer).get(name, UNKNOWN)
    is_plain = isinstance(value, (*_SIMPLE, tuple)) and name != "data_format"
    return objects.is_cell(layer) and objects.is_library(type(layer)) and is_plain and not is_recovered


def _is_pair(layer: Any, name: str) -> bool:
    return objects.is_cell(layer) and objects.is_library(type(layer)) and name in ("kernel_size", "stride", "dilation")


def _library_argument(layer: Any, name: str) -> Any:
    if objects.is_primitive(layer):
        return getattr(layer, "init_attrs", {}).get(name, vars(layer).get(name, UNKNOWN))
    recover = next(
        (_RECOVERED[key] for cls in objects.lineage(type(layer)) if (key := (cls, name)) in _RECOVERED), None
    )
    if recover:
        try:
            return recover(layer)
        except (AttributeError, TypeError):
            return UNKNOWN
    own = objects.fields(layer)
    if name.endswith("_init") or name in _INITIALISED:
        return _initialiser(own.get(_INITIALISED.get(name, name.removesuffix("_init"))))
    if name == "dtype":
        weight = next((value for value in own.values() if objects.is_parameter(value)), None)
        return UNKNOWN if weight is None or str(weight.dtype) == "Float32" else weight.dtype
    for key in (name, "format" if name == "data_format" else name):
        if key in own:
            return own[key]
    parts = [
        value for key, value in own.items() if key != "cast" and (objects.is_cell(value) or objects.is_primitive(value))
    ]
    return next((value for part in parts if (value := _library_argument(part, name)) is not UNKNOWN), UNKNOWN)


def _initialiser(parameter: Any) -> Any:
    """Constant weights are part of the source. Any others travel in a checkpoint."""
    values = parameter.asnumpy() if objects.is_parameter(parameter) else None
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
    names = [(p, p.name) for value in values if objects.is_cell(value) for _, p in objects.named_parameters(value)]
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
    if not objects.is_library(objects.defining_class(type(layer), "__init__")) or objects.is_primitive(layer):
        return True
    return settings_of_new(type(layer), arguments) == settings(layer)


def settings_of_new(cls: type, arguments: dict[str, Any], leading: Sequence[Any] = ()) -> Any:
    try:
        with leaving_no_trace(arguments.values()):
            return settings(cls(*leading, **arguments))
    except Exception:
        return UNKNOWN


def settings(value: Any) -> Any:
    """What tells one layer from another, weights aside, as plain data."""
    if objects.is_parameter(value):
        return tuple(value.shape), str(value.dtype)
    if objects.library_base(type(value), "Tensor"):
        return tuple(value.shape), value.asnumpy().tobytes() if value.size <= _LARGEST_COMPARED_TENSOR else None
    if inspect.isfunction(value):
        closure = objects.closure_of(value).items()
        return value.__qualname__, settings({name: item for name, item in closure if isinstance(item, _SIMPLE)})
    if objects.is_primitive(value):
        return type(value).__name__, settings(getattr(value, "init_attrs", {}))
    if objects.is_cell(value):
        return objects.written_class(type(value)).__name__, settings(objects.fields(value))
    if isinstance(value, dict):
        kept = {key: item for key, item in value.items() if not str(key).startswith(_BOOKKEEPING)}
        found = {key: settings(item) for key, item in kept.items() if not str(key).endswith("_init")}
        return {key: item for key, item in found.items() if item is not None}
    if isinstance(value, (tuple, list)):
        items = [settings(item) for item in value]
        return items[0] if items and items.count(items[0]) == len(items) else items
    if isinstance(value, float):
        return round(value, 10)
    return value.lower() if isinstance(value, str) else value if isinstance(value, _SIMPLE) else None


def revised(layer: Any, changes: dict[str, Any], fresh: Collection[str] = ()) -> Any:
    """A layer like this one but for some arguments. It shares each parameter whose shape stays the same.

    A parameter is new all the same if the argument that initialises it is among `fresh`.
    """
    arguments = constructor_arguments(layer)
    unknown = {name for name, value in arguments.items() if value is UNKNOWN}
    if unknown - changes.keys() or not (unknown or reproduces(layer, arguments)):
        missing = ", ".join(sorted(unknown - changes.keys())) or "other arguments"
        raise ValueError(f"its {missing} cannot be read back from the live layer")
    with leaving_no_trace(arguments.values()):
        new = type(layer)(**{**arguments, **changes})
    if objects.is_cell(layer):
        old = dict(objects.named_parameters(layer))
        cells = dict(objects.descendants(layer))
        for path, owner in objects.descendants(new):
            _take_state(owner, cells.get(path, layer), with_hooks=path in cells)
            for name, made in list(vars(owner)["_params"].items()):
                kept = old.get(path + name)
                if made is not None and kept is not None and settings(kept) == settings(made):
                    vars(owner)["_params"][name] = made if f"{name}_init" in fresh else kept
                elif made is not None:  # a frozen layer stays frozen
                    made.requires_grad &= kept.requires_grad if kept is not None else _is_trained(old)
    return new


def _is_trained(parameters: dict[str, Any]) -> bool:
    return not parameters or any(parameter.requires_grad for parameter in parameters.values())


def _take_state(new: Any, old: Any, with_hooks: bool) -> None:
    """What was set on a Cell after it was made."""
    new.add_flags(**{**old.get_flags(), "training": old.training})
    if dtype := objects.precision(old):
        objects.set_precision(new, dtype)
    for name, value in vars(old).items() if with_hooks and objects.hooks(old) else ():
        if "hook" in name:
            vars(new)[name] = copy.copy(value) if isinstance(value, dict) else value


def with_weights(layer: Any, weights: Mapping[str, Any]) -> Any:
    """A layer like this one, with new Parameters that hold the given arrays."""
    new, mindspore = revised(layer, {}), sys.modules["mindspore"]
    for name, array in weights.items():
        old = vars(new)["_params"][name]
        tensor = mindspore.Tensor(array, old.dtype)
        vars(new)["_params"][name] = mindspore.Parameter(tensor, name=name, requires_grad=old.requires_grad)
    return new
