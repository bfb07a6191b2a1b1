"""`vmap`: a function applied to each slice in turn, with the results stacked."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ...core import Tensor, array, concrete, export, store, wrap
from ...core.arguments import typed
from ...core.registry import Namespace
from ...kernels import shapes
from ...kernels.arrays import one_axis
from .compiled_code import as_compiled, compiled
from .parameter import Parameter

_nn = Namespace("nn")


def _paired(value: Any, axes: Any) -> list[tuple[Any, Any]]:
    """Each item of a sequence with its axes. One axis stands for all items."""
    if isinstance(axes, (tuple, list)) and len(axes) != len(value):
        raise ValueError(f"vmap got {len(axes)} axes for {len(value)} values")
    return list(zip(value, axes if isinstance(axes, (tuple, list)) else [axes] * len(value)))


def _mapped(value: Any, axes: Any) -> list[tuple[Tensor, int]]:
    if isinstance(value, (tuple, list)):
        return [pair for item, axis in _paired(value, axes) for pair in _mapped(item, axis)]
    return [] if axes is None else [(value, one_axis(axes, array(value).ndim))]


def _with_parts(value: Any, axes: Any, parts: Any) -> Any:
    if isinstance(value, (tuple, list)):
        return tuple(_with_parts(item, axis, parts) for item, axis in _paired(value, axes))
    return value if axes is None else next(parts)


def _stacked(results: list[Any], axes: Any) -> Any:
    if isinstance(results[0], (tuple, list)):
        return tuple(_stacked(list(items), axis) for items, axis in _paired(list(zip(*results)), axes))
    axis = axes[0] if isinstance(axes, (tuple, list)) and len(axes) == 1 else axes
    tensors = [result if isinstance(result, Tensor) else Tensor(result) for result in results]
    return results[0] if axis is None else wrap(shapes.stack(list(map(array, tensors)), typed("out_axes", axis, int)))


def _slices(x: Tensor, axis: int) -> list[Tensor]:
    parts = wrap(list(shapes.unstack(array(x), axis)))
    return [Parameter(part, x.name) for part in parts] if isinstance(x, Parameter) else parts


@export("ops.vmap")
def vmap(fn: Any, in_axes: Any = 0, out_axes: Any = 0) -> Callable[..., Any]:
    @compiled()
    def run(*args: Any) -> Any:
        cells = list(fn) if isinstance(fn, _nn.CellList) else []  # one Cell for each slice
        mapped = _mapped(args, in_axes)
        sizes = {x.shape[axis] for x, axis in mapped} | ({len(cells)} if cells else set())
        if len(sizes) != 1:
            raise ValueError(f"the axes that vmap runs over must have one size, but have {sorted(sizes)}")
        slices = [_slices(x, axis) for x, axis in mapped]
        results = [
            as_compiled(function)(*_with_parts(args, in_axes, (parts[position] for parts in slices)))
            for position, function in enumerate(cells or [fn] * sizes.pop())
        ]
        for (x, axis), parts in zip(mapped, slices):
            if isinstance(x, Parameter):  # the function may have assigned to its slice
                store(x, shapes.stack(list(map(concrete, parts)), axis))
        return _stacked(results, out_axes)

    return run
