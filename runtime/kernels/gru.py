"""The GRU operator: one layer, one direction, with every gate of every step as an output."""

from __future__ import annotations

from typing import NamedTuple

from .activations import sigmoid
from .arrays import Array, anp, cast, dtype_of, one_of, require_kind, require_rank
from .elementwise import clip, tanh
from .linalg import matmul


class Steps(NamedTuple):
    """Each field is (steps, batch, hidden), or (batch, steps, hidden) for input that is not time-major."""

    state: Array
    update: Array
    reset: Array
    new: Array
    hidden_new: Array  # the previous state's share of the new gate, before tanh


def gru(
    x: Array,
    weight_input: Array,
    weight_hidden: Array,
    bias_input: Array | None,
    bias_hidden: Array | None,
    state: Array,
    *,
    gate_order: str = "rzh",
    reset_after: bool = True,
    time_major: bool = True,
    cell_clip: float = -1.0,
) -> Steps:
    """The weights are (input or hidden, 3 * hidden), with the reset (r), update (z) and new (h) gates side by side.

    `reset_after` applies the reset gate after the hidden product, not before. A positive `cell_clip` bounds the state.
    """
    one_of("gate_order", gate_order, ("rzh", "zrh"))
    require_kind("gru", "f", x, weight_input, weight_hidden, state)
    require_rank("gru", x, 3)
    x = x if time_major else anp.swapaxes(x, 0, 1)
    hidden, dtype = weight_hidden.shape[0], dtype_of(state)
    for name, value, shape in (
        ("weight_input", weight_input, (x.shape[2], 3 * hidden)),
        ("weight_hidden", weight_hidden, (hidden, 3 * hidden)),
        ("bias_input", bias_input, (3 * hidden,)),
        ("bias_hidden", bias_hidden, (3 * hidden,)),
        ("the initial state", state, (x.shape[1], hidden)),
    ):
        if value is not None and value.shape != shape:
            raise ValueError(f"{name} must have shape {shape}, not {value.shape}")

    wide = anp.promote_types(dtype, "float32")
    state, weight_hidden = cast(state, wide), cast(weight_hidden, wide)

    def affine(values: Array, weight: Array, bias: Array | None, gates: slice = slice(None)) -> Array:
        product = matmul(values, weight[:, gates])
        return product if bias is None else product + cast(bias, wide)[gates]

    r, z, h = (slice(start, start + hidden) for start in (gate_order.index(gate) * hidden for gate in "rzh"))
    history = []
    for step in affine(cast(x, wide), cast(weight_input, wide), bias_input):
        recurrent = affine(state, weight_hidden, bias_hidden)
        reset, update = sigmoid(step[:, r] + recurrent[:, r]), sigmoid(step[:, z] + recurrent[:, z])
        hidden_new = recurrent[:, h] if reset_after else affine(reset * state, weight_hidden, bias_hidden, h)
        new = tanh(step[:, h] + (reset * hidden_new if reset_after else hidden_new))
        state = (1 - update) * new + update * state
        state = clip(state, -cell_clip, cell_clip) if cell_clip > 0 else state
        history.append((state, update, reset, new, hidden_new))
    return Steps(*(cast(anp.stack(series, 0 if time_major else 1), dtype) for series in zip(*history)))
