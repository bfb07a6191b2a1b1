"""The code that makes a new layer or a value. It has markers, and is parsed where it goes into the source."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from . import objects, reflection
from .language import is_identifier, literal_code
from .layers import Layer
from .markers import BORROWED, UNKNOWN_VALUE, marker, substitute
from .network import NetworkModel
from .objects import CELL_LIST, SEQUENTIAL

Refer = Callable[[Layer], str]
NOTHING = f"{marker('mindspore.nn.Identity')}()"  # keeps the place of a member that is gone
_LARGEST_TENSOR = 64


def layer_code(layer: Layer, recipe: str | None, network: NetworkModel, refer: Refer) -> str:
    """The expression that makes a new layer. `refer` gives the code for each layer that it holds."""
    if recipe is None:
        return _object_code(layer.instance, network, refer)
    return substitute(recipe, lambda key: refer(layer.borrowed[key[1:]]) if key[0] == BORROWED else marker(key))


def remaking_lines(layer: Layer, network: NetworkModel, refer: Refer) -> list[str]:
    """The body of a function that makes, from the `old` live layer, one with the changed arguments."""
    old, new, known = layer.first_instance, layer.instance, dict[str, str]()
    for name in (parameter.name for parameter in reflection.parameters_of(type(old))):
        if name in layer.changed_values:
            known[name] = value_code(layer.changed_values[name], network)
        elif name.endswith("_init"):
            known[name] = ""
        elif reflection.is_kept_as_given(old, name):
            known[name] = f"old.{name}"
    arguments = _argument_codes(new, lambda value: value_code(value, network, refer), known)
    closing = with_precision(")", objects.precision(new) if objects.is_cell(new) else None)
    lines = [f"new = {network.symbol(type(new))}(", *(f"    {code}," for code in arguments), closing]
    before = dict(objects.named_parameters(old))
    for path, parameter in objects.named_parameters(new):
        if all(map(is_identifier, path.split("."))):
            if before.get(path) is parameter:
                lines.append(f"new.{path} = old.{path}")
            elif not parameter.requires_grad:
                lines.append(f"new.{path}.requires_grad = False")
    for table in objects.hooks(old) if objects.is_cell(old) else ():
        lines += [f"for hook in old.{table}.values():", f"    new.register{table.removeprefix('_cell')}(hook)"]
    return [*lines, "return new"]


def value_code(value: Any, network: NetworkModel, refer: Refer = lambda _: marker(UNKNOWN_VALUE)) -> str:
    known = network.known_layer(value)
    return refer(known) if known and not known.new else _object_code(value, network, refer)


def _object_code(value: Any, network: NetworkModel, refer: Refer) -> str:
    def part(item: Any) -> str:
        layer = network.known_layer(item)
        return refer(layer) if layer and (layer.holder or not layer.new) else value_code(item, network, refer)

    if "generic" in objects.lineage(type(value)) and type(value).__module__ == "numpy":
        value = value.item()
    if value is None or isinstance(value, (bool, int, float, complex, str, bytes)):
        return literal_code(value)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{part(key)}: {part(item)}" for key, item in value.items()) + "}"
    if isinstance(value, (list, tuple)):
        inner = ", ".join(map(part, value))
        return f"[{inner}]" if isinstance(value, list) else f"({inner}{',' * (len(value) == 1)})"
    cls = type(value)
    if objects.library_base(cls, "Tensor") or objects.is_parameter(value):
        return _tensor_code(value, network)
    if not (objects.is_cell(value) or objects.is_primitive(value)):
        return network.symbol(value) if objects.public_name(value) else marker(UNKNOWN_VALUE)
    if cls.__name__ in (SEQUENTIAL, CELL_LIST) and objects.is_library(cls):
        code = sequence_code({key: part(cell) for key, cell in objects.children(value).items()}, cls.__name__)
    else:
        code = f"{network.symbol(cls)}({', '.join(_argument_codes(value, part, {}))})"
    return with_precision(code, objects.precision(value) if objects.is_cell(value) else None)


def _argument_codes(layer: Any, part: Callable[[Any], str], known: Mapping[str, str]) -> list[str]:
    arguments = reflection.constructor_arguments(layer)
    codes, by_position = [], True
    for parameter in reflection.parameters_of(type(layer)):
        name = parameter.name
        code = known[name] if name in known else part(arguments[name]) if name in arguments else ""
        required = parameter.default is parameter.empty and parameter.kind is not parameter.KEYWORD_ONLY
        by_position = by_position and required and bool(code)
        codes += [code if by_position else f"{name}={code}"] if code else []
    if marker(UNKNOWN_VALUE) not in "".join(codes) and not reflection.reproduces(layer, arguments):
        codes.append("**" + marker(UNKNOWN_VALUE))
    return codes


def _tensor_code(value: Any, network: NetworkModel) -> str:
    array = value.asnumpy()
    if array.size > _LARGEST_TENSOR:
        return marker(UNKNOWN_VALUE)

    def nested(item: Any) -> str:
        if item.ndim:
            return f"[{', '.join(map(nested, item))}]"
        return literal_code(float(str(item)) if item.dtype.kind == "f" else item.item())

    code = f"{marker('mindspore.Tensor')}({nested(array)}, {network.symbol(value.dtype)})"
    if not objects.is_parameter(value):
        return code
    return f"{marker('mindspore.Parameter')}({code}{'' if value.requires_grad else ', requires_grad=False'})"


def sequence_code(codes: Mapping[str, str], flavour: str = SEQUENTIAL) -> str:
    """A container of layers under these keys."""
    if flavour == CELL_LIST or list(codes) == [str(index) for index in range(len(codes))]:
        members = f"[{', '.join(codes.values())}]"
    else:
        pairs = (f"({literal_code(key)}, {code})" for key, code in codes.items())
        members = f"{marker('collections.OrderedDict')}([{', '.join(pairs)}])"
    return f"{marker('mindspore.nn.' + flavour)}({members})"


def with_precision(code: str, dtype: str | None) -> str:
    return f"{code}.to_float({marker('mindspore.' + dtype)})" if dtype else code


def recompute_code(target: str, options: Mapping[str, Any]) -> str:
    return f"{target}.recompute({', '.join(f'{name}={value}' for name, value in options.items())})"
