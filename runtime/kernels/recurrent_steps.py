"""Recurrent layers: one step of each kind of cell, and the scan over a sequence."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .activations import relu, sigmoid
from .arrays import Array, anp
from .elementwise import where

State = tuple[Array, ...]  # the output, and for an LSTM its memory too


class Weights(NamedTuple):
    """Matrices have one row per gate unit."""

    input: Array
    hidden: Array
    input_bias: Array = None
    hidden_bias: Array = None


def _project(x: Array, matrix: Array, bias: Array) -> Array:
    product = anp.reshape(anp.dot(anp.reshape(x, (-1, x.shape[-1])), matrix.T), (*x.shape[:-1], -1))
    return product if bias is None else product + bias


def _lstm(from_input: Array, from_hidden: Array, state: State) -> State:
    admit, keep, candidate, emit = anp.split(from_input + from_hidden, 4, axis=-1)
    memory = sigmoid(keep) * state[1] + sigmoid(admit) * anp.tanh(candidate)
    return sigmoid(emit) * anp.tanh(memory), memory


def _gru(from_input: Array, from_hidden: Array, state: State) -> State:
    gated = 2 * state[0].shape[-1]
    reset, keep = anp.split(sigmoid(from_input[:, :gated] + from_hidden[:, :gated]), 2, axis=-1)
    candidate = anp.tanh(from_input[:, gated:] + reset * from_hidden[:, gated:])
    return (candidate + keep * (state[0] - candidate),)


STEPS: dict[str, Callable[[Array, Array, State], State]] = {
    "LSTM": _lstm,
    "GRU": _gru,
    "RNN_TANH": lambda from_input, from_hidden, state: (anp.tanh(from_input + from_hidden),),
    "RNN_RELU": lambda from_input, from_hidden, state: (relu(from_input + from_hidden),),
}


def scan(
    kind: str, x: Array, state: State, weights: Weights, lengths: np.ndarray | None = None, backward: bool = False
) -> tuple[Array, State]:
    """All the outputs for `x` of (time, batch, feature), and the last state. Past its length a sequence gives zeros."""
    from_inputs = _project(x, weights.input, weights.input_bias)
    order = -1 if backward else 1
    outputs = []
    for time in range(x.shape[0])[::order]:
        new = STEPS[kind](from_inputs[time], _project(state[0], weights.hidden, weights.hidden_bias), state)
        if lengths is None:
            state = new
            outputs.append(new[0])
        else:
            running = (time < lengths)[:, None]
            state = tuple(where(running, fresh, old) for fresh, old in zip(new, state))
            outputs.append(state[0] * running)
    return anp.stack(outputs[::order]), state
