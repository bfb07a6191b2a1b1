"""Changes to a layer itself: the arguments of its constructor, its weights, its precision and recomputation."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ...editing.cst import parsing
from ..building.declarations import RETURNS_ITSELF
from ..model import library, objects, reflection
from ..model.cell import CellModel
from ..model.errors import RewriteError
from ..model.layers import CELL_KINDS, CHOICE, PLAIN_COLLECTIONS, Layer
from ..model.new_code import value_code
from ..model.values import ScopedValue, ValueType
from .call_arguments import obstacle, positional_names, with_values
from .given_code import evaluate, localise, outermost_call

# The flags that Cell.recompute takes in 2.10. Older releases take only some of them.
_RECOMPUTE_OPTIONS = (
    "use_reentrant output_recompute early_stop mp_comm_recompute parallel_optimizer_comm_recompute "
    "recompute_slice_activation"
).split()


def _holder(layer: Layer) -> CellModel:
    assert layer.holder is not None
    return layer.holder


def set_constructor_argument(layer: Layer, key: int | str, value: Any) -> None:
    model = _holder(layer)
    journal = model.network.journal
    if layer.flavour in (*PLAIN_COLLECTIONS, CHOICE) or (layer.members and layer.members.edited):
        raise RewriteError(f"the arguments of this {layer.type_name or 'layer'} cannot be changed: edit its members")
    name = _parameter_name(layer, key)
    if isinstance(value, ScopedValue) and value.type is ValueType.NamingValue:
        code = localise(str(value), model, {})
        value = evaluate(code, model, {}) if layer.instance is not None else value
    else:
        value = _plain(value)
        code = value_code(value, model.network)
    journal.put(layer.arguments, name, code)
    if layer.instance is not None:
        _revise(layer, name, value)
    else:
        journal.put(layer.literals, name, value)
    if layer.recipe:
        if cause := obstacle(outermost_call(layer.recipe), [name], positional_names(layer)):
            raise RewriteError(f"{name} of this {layer.type_name} cannot be set: {cause}")
        revised = _with_argument(parsing.parse_expression(layer.recipe), layer, name)
        journal.set(layer, "recipe", parsing.code_of(revised))
    model.network.note_edit(model, of_layers=True)


def _with_argument(call: Any, layer: Layer, name: str) -> Any:
    if getattr(getattr(call.func, "attr", None), "value", None) in RETURNS_ITSELF:
        return call.with_changes(func=call.func.with_changes(value=_with_argument(call.func.value, layer, name)))
    return with_values(call, {name: layer.arguments[name]}, positional_names(layer))


def _plain(value: Any) -> Any:
    if isinstance(value, ScopedValue):
        return _plain(value.value)
    return type(value)(map(_plain, value)) if type(value) in (tuple, list) else value


def _parameter_name(layer: Layer, key: int | str) -> str:
    if not isinstance(key, (int, str)):
        raise TypeError(f"a parameter is named by a str or an int, not by {type(key).__name__}")
    if isinstance(key, int):
        names = positional_names(layer)
        if not 0 <= key < len(names):
            raise ValueError(f"{layer.type_name} has no known parameter at position {key}: give its keyword")
        return names[key]
    signature = library.constructor_signature(layer) if layer.instance is None else None
    if not key.isidentifier() or (signature and signature.unknown([key])):
        raise ValueError(f"{layer.type_name} has no parameter {key!r}")
    return key


def _revise(layer: Layer, name: str, value: Any) -> None:
    if layer.model and layer.model.edited:
        raise RewriteError(f"{layer.type_name} has been edited inside: change its arguments first")
    try:
        instance = reflection.revised(_current(layer), {**layer.changed_values, name: value}, fresh=[name])
    except Exception as error:
        raise RewriteError(f"{layer.type_name} cannot be made with {name}={value!r}: {error}") from error
    _holder(layer).network.journal.put(layer.changed_values, name, value)
    _take_instance(layer, instance)


def set_weights(layer: Layer, weights: Mapping[str, Any]) -> None:
    """Give a live layer of MindSpore's new Parameters with these values. The original keeps its own."""
    _take_instance(layer, reflection.with_weights(_current(layer), weights))
    _holder(layer).network.note_edit(_holder(layer), of_layers=True)


def _current(layer: Layer) -> Any:
    return _holder(layer).network.stand_ins.get(id(layer.instance), layer.instance)


def _take_instance(layer: Layer, instance: Any) -> None:
    network = _holder(layer).network
    if layer.model:
        network.journal.set(layer.model, "superseded", True)
    for field, new in (("original", layer.first_instance), ("instance", instance), ("model", None)):
        network.journal.set(layer, field, new)
    network.remember(instance, layer)


def set_precision(layer: Layer, dtype: Any) -> None:
    if not (isinstance(dtype, str) or objects.is_library(type(dtype))):
        raise TypeError(f"expected a dtype or its name, not {type(dtype).__name__}")
    name = str(dtype).lower().rpartition(".")[2]
    if name not in objects.PRECISION_FLAGS.values():
        raise ValueError(f"to_float takes float16, float32 or bfloat16, not {dtype}")
    _configure(layer, "precision", name)


def set_recompute(layer: Layer, options: dict[str, Any]) -> None:
    if not all(isinstance(value, bool) for value in options.values()):
        raise TypeError("the options of recompute are True or False")
    if unknown := sorted(options.keys() - _RECOMPUTE_OPTIONS):
        raise ValueError(f"recompute has no option {unknown[0]!r}; it has {', '.join(_RECOMPUTE_OPTIONS)}")
    _configure(layer, "recompute", options)


def _configure(layer: Layer, field: str, value: object) -> None:
    if layer.kind not in CELL_KINDS or layer.flavour in (*PLAIN_COLLECTIONS, CHOICE):
        raise RewriteError(f"this {layer.type_name or 'layer'} is not one Cell")
    model = _holder(layer)
    model.network.journal.set(layer, field, value)
    model.network.note_edit(model, of_layers=True)
