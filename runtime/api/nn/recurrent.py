"""RNN, LSTM and GRU layers, and their single steps."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import V2_5, Tensor, array, at_least, concrete, dtypes, export, wrap
from ...core.arguments import typed, whole
from ...kernels.arrays import anp, cast, one_of, require_rank, require_same_dtype
from ...kernels.recurrent_steps import Weights, scan
from ..common.initializers import Uniform, initializer
from ..common.parameter import Parameter, ParameterTuple
from .cell import Cell
from .dropout import Dropout

_GATES = {"LSTM": 4, "GRU": 3, "RNN_TANH": 1, "RNN_RELU": 1}
_NAMES = ("weight_ih", "weight_hh", "bias_ih", "bias_hh")


def _shapes(kind: str, inputs: int, hidden: int, has_bias: bool) -> list[tuple[int, ...]]:
    units = _GATES[kind] * whole("hidden_size", hidden)
    biases = [(units,)] * 2 if typed("has_bias", has_bias, bool) else []
    return [(units, whole("input_size", inputs)), (units, hidden), *biases]


def _plain_kind(nonlinearity: str) -> str:
    return f"RNN_{one_of('nonlinearity', nonlinearity, ('tanh', 'relu')).upper()}"


def _state(kind: str, hx: Any, x: Tensor, shape: tuple[int, ...]) -> tuple[Any, ...]:
    if kind == "LSTM" and len(typed("hx", hx, tuple)) != 2:
        raise TypeError("the state of an LSTM must be a pair of Tensors")
    state = tuple(map(array, hx if kind == "LSTM" else (hx,)))
    require_same_dtype(kind, array(x), *state)
    if any(part.shape != shape for part in state):
        raise ValueError(f"the state of this {kind} must have shape {shape}, but has {state[0].shape}")
    return state


def _as_returned(kind: str, state: Any) -> Any:
    return wrap(tuple(state) if kind == "LSTM" else state[0])


class _Recurrent(Cell):
    _kind: str

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        has_bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        **later: Any,
    ) -> None:
        super().__init__()
        dtype = later.pop("dtype", dtypes.float32) if at_least(V2_5) else dtypes.float32
        if self._kind == "RNN":
            self._kind = _plain_kind(later.pop("nonlinearity", "tanh"))
        if later:
            raise TypeError(f"{self.cls_name} has no parameter {next(iter(later))!r}")
        self.hidden_size, self.num_layers, self.has_bias = hidden_size, whole("num_layers", num_layers), has_bias
        self.batch_first, self.bidirectional = (
            typed("batch_first", batch_first, bool),
            typed("bidirectional", bidirectional, bool),
        )
        self.dropout, self.is_lstm = typed("dropout", dropout, float), self._kind == "LSTM"
        self.dropout_op = Dropout(1.0 - dropout)
        suffixes = ("", "_reverse") if bidirectional else ("",)
        lists: list[list[Parameter]] = [[], [], [], []]
        for layer in range(num_layers):
            shapes = _shapes(self._kind, hidden_size * len(suffixes) if layer else input_size, hidden_size, has_bias)
            for suffix in suffixes:
                for parameters, name, shape in zip(lists, _NAMES, shapes):
                    # From NumPy's global stream and in this order, the numbers are those of real MindSpore.
                    values = np.random.uniform(-(hidden_size**-0.5), hidden_size**-0.5, shape)
                    parameters.append(Parameter(Tensor(values, dtype), f"{name}_l{layer}{suffix}"))
        self.w_ih_list, self.w_hh_list, self.b_ih_list, self.b_hh_list = map(ParameterTuple, lists)

    def construct(self, x: Tensor, hx: Any = None, seq_length: Tensor | None = None) -> Any:
        require_rank(self.cls_name, x, 3)
        values = anp.swapaxes(array(x), 0, 1) if self.batch_first else array(x)
        directions = 2 if self.bidirectional else 1
        shape = (self.num_layers * directions, values.shape[1], self.hidden_size)
        start = (
            (np.zeros(shape, values.dtype),) * (1 + self.is_lstm) if hx is None else _state(self._kind, hx, x, shape)
        )
        lengths = None if seq_length is None else concrete(seq_length)
        if lengths is not None and lengths.shape != shape[1:2]:
            raise ValueError(f"'seq_length' must hold {shape[1]} lengths, but has shape {lengths.shape}")
        lists = [stored for stored in (self.w_ih_list, self.w_hh_list, self.b_ih_list, self.b_hh_list) if stored]
        ends = []
        for layer in range(self.num_layers):
            if layer:
                values = array(self.dropout_op(wrap(values)))
            outputs = []
            for index in range(layer * directions, (layer + 1) * directions):
                weights = Weights(*(cast(array(stored[index]), values.dtype) for stored in lists))
                state = tuple(part[index] for part in start)
                output, end = scan(self._kind, values, state, weights, lengths, backward=index % directions == 1)
                outputs.append(output)
                ends.append(end)
            values = anp.concatenate(outputs, -1)
        last = [anp.stack(parts) for parts in zip(*ends)]
        return wrap(anp.swapaxes(values, 0, 1) if self.batch_first else values), _as_returned(self._kind, last)


class _Step(Cell):
    _kind: str

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        has_bias: bool = True,
        nonlinearity: str = "tanh",
        dtype: Any = dtypes.float32,
    ) -> None:
        super().__init__()
        if self._kind == "RNN":
            self._kind, self.nonlinearity = _plain_kind(nonlinearity), nonlinearity
        self.input_size, self.hidden_size, self.has_bias = input_size, hidden_size, has_bias
        self.bias_ih = self.bias_hh = None
        for name, shape in zip(_NAMES, _shapes(self._kind, input_size, hidden_size, has_bias)):
            setattr(self, name, Parameter(initializer(Uniform(hidden_size**-0.5), shape, dtype)))

    def construct(self, x: Tensor, hx: Any) -> Any:
        state = _state(self._kind, hx, x, (len(x), self.hidden_size))
        weights = Weights(*(array(getattr(self, name)) for name in _NAMES[: 4 if self.has_bias else 2]))
        require_same_dtype(self.cls_name, array(x), weights.input)
        return _as_returned(self._kind, scan(self._kind, array(x)[None], state, weights)[1])


for _kind in ("RNN", "LSTM", "GRU"):
    export(f"nn.{_kind}")(type(_kind, (_Recurrent,), {"_kind": _kind}))
    export(f"nn.{_kind}Cell")(type(f"{_kind}Cell", (_Step,), {"_kind": _kind}))
