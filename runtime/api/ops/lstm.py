"""The two LSTM operators."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...core import NotImplementedInRuntime, Tensor, array, primitive
from ...kernels.activations import sigmoid
from ...kernels.arrays import anp, cast, one_of, require_rank
from ...kernels.recurrent_steps import Weights, scan


@primitive("LSTM")
def lstm(
    x: Tensor,
    h: Tensor,
    c: Tensor,
    w: Tensor,
    *,
    input_size: int,
    hidden_size: int,
    num_layers: int,
    has_bias: bool,
    bidirectional: bool,
    dropout: float,
) -> Any:
    """`w` has the CPU layout: the input matrices, the hidden matrices, and one bias for each direction."""
    if num_layers != 1:
        raise NotImplementedInRuntime("ops.LSTM with several layers")
    require_rank("LSTM", x, 3)
    directions, units = 1 + bidirectional, 4 * hidden_size
    shapes = [(directions, units, input_size), (directions, units, hidden_size), *[(directions, units)] * has_bias]
    ends = np.cumsum([math.prod(shape) for shape in shapes]).tolist()
    if w.size != ends[-1]:
        raise NotImplementedInRuntime(f"ops.LSTM with {w.size} weights where the CPU layout has {ends[-1]}")
    flat = anp.ravel(array(w))
    parts = [anp.reshape(flat[start:end], shape) for start, end, shape in zip([0, *ends], ends, shapes)]
    outputs, states = zip(
        *(
            scan("LSTM", array(x), (array(h)[n], array(c)[n]), Weights(*(part[n] for part in parts)), backward=n == 1)
            for n in range(directions)
        )
    )
    workspace = np.zeros((1, 1), flat.dtype)
    return anp.concatenate(outputs, -1), *(anp.stack(parts) for parts in zip(*states)), workspace, workspace


def _check_dynamic_rnn(op: Any) -> None:
    for name, only in {"cell_type": "LSTM", "direction": "UNIDIRECTIONAL", "activation": "tanh"}.items():
        one_of(name, getattr(op, name), [only])


@primitive("DynamicRNN", setup=_check_dynamic_rnn)
def dynamic_rnn(
    x: Tensor,
    w: Tensor,
    b: Tensor,
    seq_length: Any,
    init_h: Tensor,
    init_c: Tensor,
    *,
    cell_type: str = "LSTM",
    direction: str = "UNIDIRECTIONAL",
    activation: str = "tanh",
    forget_bias: float = 0.0,
    is_training: bool = True,
) -> Any:
    """For every step: the output twice, the memory, the gates in the order (i, j, f, o), and tanh of the memory."""
    if seq_length is not None:
        raise ValueError("for DynamicRNN, 'seq_length' must be None")
    require_rank("DynamicRNN", x, 3)
    inputs, matrix, bias, output, memory = (cast(array(value), np.float32) for value in (x, w, b, init_h[0], init_c[0]))
    steps = []
    for time in range(len(x)):
        i, j, f, o = anp.split(anp.dot(anp.concatenate([inputs[time], output], 1), matrix) + bias, 4, axis=1)
        i, j, f, o = sigmoid(i), anp.tanh(j), sigmoid(f + forget_bias), sigmoid(o)
        memory = f * memory + i * j
        output = o * anp.tanh(memory)
        steps.append((output, output, memory, i, j, f, o, anp.tanh(memory)))
    return tuple(cast(anp.stack(series), array(b).dtype) for series in zip(*steps))
