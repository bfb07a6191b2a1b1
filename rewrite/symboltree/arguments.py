"""Changes to the arguments of a layer's constructor."""

from __future__ import annotations

import ast
from typing import Any

from ..editing.calls import ArgumentList
from ..editing.edit_set import text_edits
from ..editing.edits import Edit, apply_edits
from ..source.text import Source
from . import library, reflection
from .binding import evaluate, localise
from .errors import RewriteError
from .language import edited_span
from .layers import Layer
from .markers import UNKNOWN_VALUE, as_markers, as_names, marker, parse_expression
from .spelling import spell_new
from .values import ScopedValue, ValueType


def set_constructor_argument(layer: Layer, key: int | str, value: Any) -> None:
    model = layer.holder
    assert model is not None
    workspace, journal = model.workspace, model.workspace.journal
    if layer.flavour in ("list", "tuple", "dict") or (layer.members and layer.members.edited):
        raise RewriteError(f"the arguments of this {layer.type_name} cannot be changed: edit its members")
    name = _parameter_name(layer, key)
    if isinstance(value, ScopedValue) and value.type is ValueType.NamingValue:
        code = localise(str(value), model, {})
        value = evaluate(code, model, {}) if layer.instance is not None else value
    else:
        value = _plain(value)
        code = spell_new(value, workspace, lambda _: marker(UNKNOWN_VALUE))
    journal.put(layer.arguments, name, code)
    if layer.instance is not None:
        _revise(layer, name, value)
    elif not (layer.calls or layer.recipe):
        raise RewriteError(
            f"this {layer.type_name} is not made by a constructor call of its own, but by code that others share; "
            "replace the node instead"
        )
    else:
        journal.put(layer.literals, name, value)
    for site in layer.calls:
        argument_edit(site.owner.module.source, site.expression, layer)
    if layer.recipe:
        journal.set(layer, "recipe", _revised_recipe(layer))
    workspace.check_editable(model, layer.members)


def _plain(value: Any) -> Any:
    if isinstance(value, ScopedValue):
        return _plain(value.value)
    return type(value)(map(_plain, value)) if type(value) in (tuple, list) else value


def _positional_names(layer: Layer) -> tuple[str, ...]:
    if layer.instance is not None:
        found = reflection.parameters_of(type(layer.instance))
        return tuple(each.name for each in found if each.kind in (each.POSITIONAL_ONLY, each.POSITIONAL_OR_KEYWORD))
    signature = library.constructor_signature(layer)
    return signature.positional if signature else ()


def _parameter_name(layer: Layer, key: int | str) -> str:
    if isinstance(key, int):
        names = _positional_names(layer)
        if not 0 <= key < len(names):
            raise ValueError(f"{layer.type_name} has no known parameter at position {key}: give its keyword")
        return names[key]
    signature = library.constructor_signature(layer) if layer.instance is None else None
    if not key.isidentifier() or (signature and signature.unknown([key])):
        raise ValueError(f"{layer.type_name} has no parameter {key!r}")
    return key


def _revise(layer: Layer, name: str, value: Any) -> None:
    assert layer.holder is not None
    workspace, journal = layer.holder.workspace, layer.holder.workspace.journal
    if layer.model and layer.model.edited:
        raise RewriteError(f"{layer.type_name} has been edited inside: change its arguments first")
    original = layer.instance if layer.original is None else layer.original
    values = {**layer.changed_values, name: value}
    try:
        instance = reflection.revised(original, values)
    except Exception as error:
        raise RewriteError(f"{layer.type_name} cannot be made with {name}={value!r}: {error}") from error
    if layer.model:
        journal.set(layer.model, "superseded", True)
    for field, new in (("original", original), ("instance", instance), ("changed_values", values), ("model", None)):
        journal.set(layer, field, new)
    workspace.remember(instance, layer)


def argument_edit(source: Source, call: ast.expr, layer: Layer) -> Edit:
    """The edit that gives `call` the changed arguments of `layer`."""
    if not isinstance(call, ast.Call):
        raise RewriteError(f"{layer.type_name} is not made by a plain call")
    arguments, positional = ArgumentList(source, call), _positional_names(layer)
    for name, marked in layer.arguments.items():
        code = as_names(marked)
        keyword = next((keyword for keyword in call.keywords if keyword.arg == name), None)
        index = positional.index(name) if name in positional else None
        leading = call.args if index is None else call.args[: index + 1]
        if keyword:
            arguments.set_value(keyword, code)
        elif any(isinstance(argument, ast.Starred) for argument in leading):
            raise RewriteError(f"{name} may be among the *arguments of {source.code(call)}")
        elif index is not None and index < len(call.args):
            arguments.set_value(call.args[index], code)
        elif any(keyword.arg is None for keyword in call.keywords) or len(call.args) > len(positional):
            raise RewriteError(f"{source.code(call)} may pass {name} already")
        else:
            arguments.add(code, name)
    (start, end), edits = source.span(call), text_edits(source, [arguments.edit()])
    return as_markers(Edit(start, end, edited_span(source.text, (start, end), edits)))


def _revised_recipe(layer: Layer) -> str:
    """Markers are hidden as names of the same length while the call is parsed."""
    assert layer.recipe is not None
    source, call = parse_expression(layer.recipe.replace("\0", "_").replace("@", "_"))
    source.text = layer.recipe
    return apply_edits(layer.recipe, [argument_edit(source, call, layer)])
