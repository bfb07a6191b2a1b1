"""Parameters: named tensors that a Cell owns."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from autograd.tracer import getval

from ...core import V2_5, V2_7, V2_10, Tensor, array, at_least, concrete, dtypes, export, store, wrap
from ...core.promotion import common_dtype
from .initializers import initializer

UNNAMED = "Parameter"


@export("Parameter")
class Parameter(Tensor):
    # Settings for distributed training, which do not change a result on one device.
    inited_param = init_mode = cache_shape = None
    is_init = sliced = unique = cache_enable = is_param_ps = init_in_server = False
    push_weight_to_server = pull_weight_from_server = False
    requires_aggr, comm_fusion = True, 0

    def __init__(
        self,
        default_input: Any,
        name: str | None = None,
        requires_grad: bool = True,
        layerwise_parallel: bool = False,
        parallel_optimizer: bool = True,
    ) -> None:
        if isinstance(default_input, bool):
            raise ValueError("a Parameter cannot be made from a bool")
        if not isinstance(default_input, (Tensor, np.ndarray, list, int, float)):
            raise TypeError(f"a Parameter cannot be made from {type(default_input).__name__}")
        if not isinstance(default_input, Tensor):
            default_input = Tensor(default_input, dtypes.int32 if isinstance(default_input, int) else None)
        self._rebind(default_input._snapshot())
        self._on_device = self._is_result = False
        self.name = name
        self.requires_grad = requires_grad
        self.layerwise_parallel, self.parallel_optimizer = layerwise_parallel, parallel_optimizer

    @property
    def name(self) -> str:
        return self._name

    @name.setter
    def name(self, name: str | None) -> None:
        if not isinstance(name, (str, type(None))):
            raise ValueError(f"a Parameter's name must be a string or None, but got {type(name).__name__}")
        self._name = (name or "").strip() or UNNAMED

    @property
    def requires_grad(self) -> bool:
        return self._requires_grad

    @requires_grad.setter
    def requires_grad(self, value: bool) -> None:
        if not isinstance(value, bool):
            raise TypeError(f"'requires_grad' must be a bool, but got {type(value).__name__}")
        self._requires_grad = value

    @property
    def data(self) -> Tensor:
        return Tensor(self) if at_least(V2_10) else self

    def _rebind(self, values: Any) -> None:
        """State outlives the gradient that is being taken, so it keeps no trace of it."""
        values = getval(values)
        super()._rebind(np.asarray(values) if isinstance(values, np.generic) else values)

    def _write(self, values: Any, index: Any = ...) -> None:
        super()._write(getval(values), index)

    def set_data(self, data: Any, slice_shape: bool = False) -> Parameter:
        if not isinstance(data, (Tensor, int, float)):
            raise TypeError(f"set_data takes a Tensor or a number, but got {type(data).__name__}")
        if not isinstance(data, Tensor):
            data = Tensor(data, self.dtype)
        own, incoming, strict = self._held.dtype, data._held.dtype, not at_least(V2_5)
        if strict and data.shape != self.shape and not slice_shape:
            raise ValueError(f"{self.name} has shape {self.shape}, which set_data cannot change to {data.shape}")
        if strict and common_dtype(own, incoming) != own:
            raise TypeError(f"{self.name} is {self.dtype}, and cannot take {data.dtype} values without loss")
        return self.assign_value(data if own == incoming else wrap(concrete(data.init_data()).astype(own)))

    def clone(self, init: Any = "same") -> Parameter:
        twin = self._duplicate()
        if isinstance(init, str) and init == "same":
            return twin
        return twin.set_data(initializer(init, self.shape, self.dtype))

    def _in_precision(self, dtype: np.dtype[Any]) -> Tensor:
        return StandIn(uncast(self), array(uncast(self)).astype(dtype))

    def add_pipeline_stage(self, stage: int) -> None:
        """Placement does not change a result."""

    def __deepcopy__(self, memo: dict[int, Any]) -> Parameter:
        twin = self._duplicate()
        twin.requires_grad = self.requires_grad or not at_least(V2_7)  # earlier releases forget the setting
        return twin

    def __repr__(self) -> str:
        return (
            f"Parameter (name={self.name}, shape={self.shape}, dtype={self.dtype}, requires_grad={self.requires_grad})"
        )

    __str__ = __repr__


class StandIn(Parameter):
    """Is read as other values than its source, and written like it: cast by `to_float`, or traced as an input."""

    def __init__(self, source: Parameter, values: Any) -> None:
        vars(self).update(vars(source), _own=values, _place=None)
        self.source = source

    def _rebind(self, values: Any) -> None:
        super()._rebind(values)
        store(self.source, concrete(self))


def uncast(tensor: Any) -> Any:
    return tensor.source if isinstance(tensor, StandIn) else tensor


@export("ParameterTuple")
class ParameterTuple(tuple[Parameter, ...]):
    def __new__(cls, iterable: Iterable[Parameter]) -> ParameterTuple:
        parameters = tuple(iterable)
        by_name: dict[str, Parameter] = {}
        for parameter in parameters:
            if not isinstance(parameter, Parameter):
                raise TypeError(f"a ParameterTuple holds Parameters, but got {type(parameter).__name__}")
            if by_name.setdefault(parameter.name, parameter) is not parameter:
                raise ValueError(f"two parameters of a ParameterTuple are called {parameter.name!r}")
        return super().__new__(cls, parameters)

    def clone(self, prefix: str, init: Any = "same") -> ParameterTuple:
        clones = [parameter.clone(init) for parameter in self]
        for clone in clones:
            clone.name = f"{prefix}.{clone.name}"
        return ParameterTuple(clones)
