"""DynamicGRUV2, the GRU operator."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import NotImplementedInRuntime, Tensor, array, generator, primitive
from ...kernels.arrays import Array, one_of, require_same_dtype
from ...kernels.gru import gru
from .arguments import attribute_types
from .random import drop

_CHECK_TYPES = attribute_types(
    cell_depth=int, keep_prob=float, cell_clip=float, num_proj=int, time_major=bool, reset_after=bool, is_training=bool
)


def _check(op: Any) -> None:
    _CHECK_TYPES(op)
    one_of("direction", op.direction, ("UNIDIRECTIONAL",))
    one_of("activation", op.activation, ("tanh",))
    one_of("gate_order", op.gate_order, ("zrh", "rzh"))
    if op.num_proj < 0:
        raise ValueError(f"num_proj must not be negative, but got {op.num_proj}")


@primitive("DynamicGRUV2", setup=_check)
def dynamic_gru(
    x: Tensor,
    weight_input: Tensor,
    weight_hidden: Tensor,
    bias_input: Tensor | None,
    bias_hidden: Tensor | None,
    seq_length: None,
    init_h: Tensor,
    *,
    direction: str = "UNIDIRECTIONAL",
    cell_depth: int = 1,
    keep_prob: float = 1.0,
    cell_clip: float = -1.0,
    num_proj: int = 0,
    time_major: bool = True,
    activation: str = "tanh",
    gate_order: str = "rzh",
    reset_after: bool = True,
    is_training: bool = True,
) -> tuple[Array, ...]:
    """(y, output_h, update, reset, new, hidden_new), in the dtype of `init_h`."""
    if cell_depth != 1:
        raise NotImplementedInRuntime("DynamicGRUV2 with a cell_depth other than 1")
    if seq_length is not None:
        raise ValueError("the seq_length of DynamicGRUV2 must be None")
    data, state = [array(value) for value in (x, weight_input, weight_hidden)], array(init_h)
    biases = [None if bias is None else array(bias) for bias in (bias_input, bias_hidden)]
    if any(value.dtype != np.float16 for value in data) or state.dtype not in (np.float16, np.float32):
        raise TypeError("DynamicGRUV2 needs float16 data and weights, and a float16 or float32 state")
    require_same_dtype("DynamicGRUV2", state, *(bias for bias in biases if bias is not None))
    options = {"gate_order": gate_order, "reset_after": reset_after, "time_major": time_major, "cell_clip": cell_clip}
    steps = gru(data[0], data[1], data[2], biases[0], biases[1], state, **options)
    y = steps.state[..., : num_proj or None]
    return drop(y, keep_prob, generator())[0] if is_training and keep_prob < 1 else y, *steps
