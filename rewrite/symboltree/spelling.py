"""Source for new layers."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from . import live, reflection
from .language import literal_code
from .layers import CELL_LIST, SEQUENTIAL, Layer
from .markers import UNKNOWN_VALUE, marker, substitute

if TYPE_CHECKING:
    from .workspace import Workspace

Refer = Callable[[Layer], str]
_LARGEST_TENSOR = 64


def spell(layer: Layer, workspace: Workspace, refer: Refer) -> str:
    """The expression that makes `layer`. `refer` gives the code for a layer that exists already."""
    recipe = layer.recipe
    if recipe is None:
        return spell_new(layer.instance, workspace, refer)
    return substitute(recipe, lambda name: refer(layer.borrowed[name[1:]]) if name[0] == "@" else marker(name))


def spell_new(value: Any, workspace: Workspace, refer: Refer) -> str:
    def part(item: Any) -> str:
        known = workspace.known_layer(item)
        return refer(known) if known and not known.new else spell_new(item, workspace, refer)

    if "generic" in live.lineage(type(value)) and type(value).__module__ == "numpy":
        value = value.item()
    if value is None or isinstance(value, (bool, int, float, complex, str, bytes)):
        return literal_code(value)
    if isinstance(value, dict):
        return "{" + ", ".join(f"{part(key)}: {part(item)}" for key, item in value.items()) + "}"
    if isinstance(value, (list, tuple)):
        inner = ", ".join(map(part, value))
        return f"[{inner}]" if isinstance(value, list) else f"({inner}{',' * (len(value) == 1)})"
    cls = type(value)
    if live.library_base(cls, "Tensor") or live.is_parameter(value):
        return _tensor(value, workspace)
    if cls.__name__ in (SEQUENTIAL, CELL_LIST) and live.is_library(cls):
        return f"{workspace.symbol(cls)}({part(list(live.children(value).values()))})"
    if not (live.is_cell(value) or live.is_primitive(value)):
        return workspace.symbol(value) if live.public_name(value) else marker(UNKNOWN_VALUE)
    arguments = reflection.constructor_arguments(value)
    texts, by_position = [], True
    for parameter in reflection.parameters_of(cls):
        required = parameter.default is parameter.empty and parameter.kind is not parameter.KEYWORD_ONLY
        by_position = by_position and required and parameter.name in arguments
        if parameter.name in arguments:
            texts.append(("" if by_position else f"{parameter.name}=") + part(arguments[parameter.name]))
    if marker(UNKNOWN_VALUE) not in "".join(texts) and not reflection.reproduces(value, arguments):
        texts.append("**" + marker(UNKNOWN_VALUE))
    return f"{workspace.symbol(cls)}({', '.join(texts)})"


def _tensor(value: Any, workspace: Workspace) -> str:
    array = value.asnumpy()
    if array.size > _LARGEST_TENSOR:
        return marker(UNKNOWN_VALUE)

    def nested(item: Any) -> str:
        if item.ndim:
            return f"[{', '.join(map(nested, item))}]"
        return literal_code(float(str(item)) if item.dtype.kind == "f" else item.item())

    code = f"{marker('mindspore.Tensor')}({nested(array)}, {workspace.symbol(value.dtype)})"
    if not live.is_parameter(value):
        return code
    return f"{marker('mindspore.Parameter')}({code}{'' if value.requires_grad else ', requires_grad=False'})"


def sequence(codes: list[str], flavour: str = SEQUENTIAL) -> str:
    return f"{marker('mindspore.nn.' + flavour)}([{', '.join(codes)}])"


def in_one_place(codes: list[str]) -> str:
    """What stands in a place that now holds these layers. An empty sequence passes its input on."""
    return codes[0] if len(codes) == 1 else sequence(codes)
