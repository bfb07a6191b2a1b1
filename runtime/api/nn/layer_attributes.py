"""What a release's layer has beyond what it computes: helper attributes, and the names of its inputs."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ....releases import surface
from ...core import Tensor, dtypes, ops
from ...core.registry import MISSING, member
from ...state import release
from ..common.context import GRAPH_MODE, get_auto_parallel_context, get_context

# Real layers hold these operators under these names, and users' subclasses call them.
_PLAIN = "DType Abs Add Sub Mul Sqrt Square Exp Log Cast ReLU Sigmoid Tanh GeLU Erf Assign Transpose Tile Unique Concat"
_OPERATORS = {
    **{name.lower(): name for name in _PLAIN.split()},
    **dict.fromkeys(("shape", "shape_op", "get_shp"), "Shape"),
    **dict.fromkeys(("reshape", "reshape_flat", "reshape_first"), "Reshape"),
    **dict.fromkeys(("expand", "expand_dims"), "ExpandDims"),
    **dict.fromkeys(("sub_mean", "sub_var"), "Sub"),
    **dict.fromkeys(("mul_mean", "mul_var"), "Mul"),
    **dict.fromkeys(("assign_sub_mean", "assign_sub_var"), "AssignSub"),
    **dict.fromkeys(("gatherv2", "gather_revert"), "Gather"),
    "one_hot": "OneHot",
    "ones": "OnesLike",
    "array_mul": "MatMul",
    "greater_equal": "GreaterEqual",
    "gather_d": "GatherD",
    "embeddinglookup": "EmbeddingLookup",
    "sparse_softmax_cross_entropy": "SparseSoftmaxCrossEntropyWithLogits",
}
# Their other attributes that the runtime's layers have no use for, as they are on one CPU.
_VALUES: dict[str, Callable[[Any], Any]] = {
    "on_value": lambda cell: Tensor(1.0, vars(cell).get("dtype", dtypes.float32)),
    "off_value": lambda cell: Tensor(0.0, vars(cell).get("dtype", dtypes.float32)),
    "shp_flat": lambda cell: (-1,),
    "weight_one": lambda cell: cell.weight is None,
    "is_cpugpu": lambda cell: get_context("device_target") != "Ascend",
    "is_graph_mode": lambda cell: get_context("mode") == GRAPH_MODE,
    "parallel_mode": lambda cell: get_auto_parallel_context("parallel_mode"),
    **dict.fromkeys(("is_ge_backend", "is_global", "cache_enable", "forward_unique"), lambda cell: False),
    **dict.fromkeys(("seed0", "seed1"), lambda cell: 0),
}


def release_attribute(cell: Any, name: str) -> Any:
    """What the release's own layer has under `name`, or a placeholder for it; MISSING if it has nothing."""
    recorded, layer = surface(release()), cell._api_name
    canonical = None if name.startswith("_") else recorded.canonical(f"mindspore.{layer}.{name}")
    if canonical and name in _OPERATORS:
        return getattr(ops, _OPERATORS[name])()
    if canonical and name in _VALUES and not canonical.startswith("mindspore.nn.Cell."):
        return _VALUES[name](cell)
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
