"""The arithmetic operations of a layer or a function. A multiply-add counts as two, and moving data as none."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from typing import Any

Shape = tuple[int, ...]
Count = Callable[[Any, Sequence[Shape], Shape], int]  # from the layer, the shapes of its inputs, and that of its result


def _weight(layer: Any, inputs: Sequence[Shape]) -> Shape:
    weight = getattr(layer, "weight", None)
    return tuple(weight.shape) if weight is not None else next(iter(inputs[1:]), ())


def _bias(layer: Any, inputs: Sequence[Shape]) -> bool:
    return getattr(layer, "bias", None) is not None or len(inputs) > 2


def _convolution(layer: Any, inputs: Sequence[Shape], result: Shape) -> int:
    """Also a dense layer: each result is a sum over all of the weight's axes but the first."""
    return math.prod(result) * (2 * math.prod(_weight(layer, inputs)[1:]) + _bias(layer, inputs))


def _transposed(layer: Any, inputs: Sequence[Shape], result: Shape) -> int:
    return 2 * math.prod(inputs[0]) * math.prod(_weight(layer, inputs)[1:]) + math.prod(result) * _bias(layer, inputs)


def _product(layer: Any, inputs: Sequence[Shape], result: Shape) -> int:
    is_transposed = len(inputs[0]) > 1 and (
        getattr(layer, "transpose_a", False) or getattr(layer, "transpose_x1", False)
    )
    return 2 * math.prod(result) * inputs[0][-2 if is_transposed else -1]


def _pooling(layer: Any, inputs: Sequence[Shape], result: Shape) -> int:
    window = getattr(layer, "kernel_size", None)
    if window is None:
        return math.prod(inputs[0])
    return math.prod(result) * (window ** (len(result) - 2) if isinstance(window, int) else math.prod(window))


def _recurrent(layer: Any, inputs: Sequence[Shape], result: Shape) -> int:
    weights = sum(math.prod(each.shape) * len(each.shape) for each in layer.get_parameters())
    return math.prod(inputs[0][:-1]) * weights


def _for_each_result(count: int) -> Count:
    return lambda layer, inputs, result: count * math.prod(result)


_COUNTS: list[tuple[str, Count]] = [
    (r"conv\ddtranspose|convtranspose\dd", _transposed),
    (r"conv\dd|dense|linear", _convolution),
    (r"(batch)?matmul|matmult|bmm|mm|dot", _product),
    (r"(adaptive)?(avg|max)pool(\dd)?", _pooling),
    (r"(rnn|lstm|gru)(cell)?", _recurrent),
    (r"(sync)?batchnorm(\dd)?", _for_each_result(2)),
    (r"(layer|group|instance|rms)norm(\dd)?", _for_each_result(5)),
    (r"(log)?softmax", _for_each_result(3)),
    (
        r"(reduce)?(sum|mean|max|min|prod)|amax|amin|argmax|argmin|var|std|norm",
        lambda _, inputs, __: math.prod(inputs[0]),
    ),
    (
        r"(leaky|p|r)?relu6?|[cgs]?elu|fastgelu|silu|h?(ard)?(swish|sigmoid|tanh)|logsigmoid|mish|soft(plus|sign)|glu|"
        r"(bias|tensor)?add|sub|mult?|(real|floor)?div|mod|pow|neg|unaryopusub|abs|exp|log|r?sqrt|square|sin|cos|erf|"
        r"maximum|minimum|clamp|clip(byvalue)?",
        _for_each_result(1),
    ),
]


def flops_of(name: str, layer: Any, inputs: Sequence[Shape], results: Sequence[Shape]) -> int:
    word = name.replace("_", "").lower()
    count = next((count for pattern, count in _COUNTS if re.fullmatch(pattern, word)), None)
    return count(layer, inputs or results, results[0]) if count and results else 0
