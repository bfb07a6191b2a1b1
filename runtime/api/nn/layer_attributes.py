"""What a release's layer has beyond what it computes: helper attributes, and the names of its inputs."""

from __future__ import annotations

from typing import Any

from ....releases import surface
from ...core import ops
from ...core.registry import MISSING, member
from ...state import release

# Real layers hold these operators under these names, and users' subclasses call them.
_HELPERS = {
    **dict.fromkeys(("shape", "shape_op", "get_shp"), "Shape"),
    **dict.fromkeys(("reshape", "reshape_flat"), "Reshape"),
    **dict.fromkeys(("expand", "expand_dims"), "ExpandDims"),
    **{name.lower(): name for name in ("DType", "Abs", "Add", "Sub", "Mul", "Sqrt", "Square", "Exp", "Log", "Cast")},
    **{name.lower(): name for name in ("ReLU", "Sigmoid", "Tanh", "GeLU", "Erf", "Assign", "Transpose", "Tile")},
}


def release_attribute(layer: str, name: str) -> Any:
    """What the release's own layer has under `name`, or a placeholder for it; MISSING if it has nothing."""
    recorded = surface(release())
    canonical = None if name.startswith("_") else recorded.canonical(f"mindspore.{layer}.{name}")
    if canonical and name in _HELPERS:
        return getattr(ops, _HELPERS[name])()
    if canonical and name in ("reduce_mean", "reduce_sum") and "Norm" in layer and layer != "nn.Norm":
        return (ops.ReduceMean if name == "reduce_mean" else ops.ReduceSum)(keep_dims=True)
    # Of Cell's own attributes only the methods count: most others exist only once something has set them.
    if canonical is None or (canonical.startswith("mindspore.nn.Cell.") and not recorded.definition(canonical)):
        return MISSING
    return member("nn.Cell", name, also=layer)


def check_inputs(layer: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    """Raises, with the names that the release uses, if its layer could not be called like this."""
    recorded = surface(release()).signature(f"mindspore.{layer}.construct")
    if recorded and (problem := recorded.problem(len(args), kwargs)):
        raise TypeError(f"{layer}.construct() {problem} in MindSpore {release()}") from None


def by_position(layer: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[tuple[Any, ...], dict[str, Any]]:
    """The arguments of a call of a built-in layer, whose inputs each release names in its own way."""
    recorded = surface(release()).signature(f"mindspore.{layer}.construct")
    if recorded is None:
        return args, kwargs
    check_inputs(layer, args, kwargs)
    inputs = [name for name in recorded.positional[len(args) :] if name not in recorded.defaults]
    return (*args, *map(kwargs.get, inputs)), {name: value for name, value in kwargs.items() if name not in inputs}
