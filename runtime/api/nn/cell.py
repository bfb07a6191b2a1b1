"""The Cell: a tree of layers that owns and names its parameters."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ...core import (
    V2_5,
    V2_7,
    NotImplementedInRuntime,
    Primitive,
    Tensor,
    at_least,
    dtypes,
    export,
    in_graph,
    ops,
)
from ...core.registry import MISSING
from ...core.tensor import in_precision
from ...state import sessions
from ..common.compiled_code import as_compiled, compiled, compiled_result
from ..common.context import GRAPH_MODE, mode
from ..common.custom_gradients import call_with_bprop
from ..common.parameter import UNNAMED, Parameter, ParameterTuple, uncast
from .hooks import HookHandle, call_with_hooks
from .layer_attributes import by_position, check_inputs, release_attribute
from .precision import PRECISIONS, MixedPrecisionType, running

_STORES = ("_params", "_cells")
_HOOKS = ("_forward_pre_hook", "_forward_hook", "_backward_hook")


def _clash(message: str) -> Exception:
    return KeyError(message) if at_least(V2_7) else TypeError(message)


@export("nn.Cell")
class Cell:
    _api_name: str
    _precision: np.dtype[Any] | None = None  # set by to_float
    _running = 0  # how many calls of this cell are under way

    def __init__(self, auto_prefix: bool = True, flags: dict[str, Any] | None = None) -> None:
        vars(self).update({store: OrderedDict() for store in (*_STORES, *_HOOKS)})
        self.training = self.requires_grad = False
        self.phase = "train"
        self.param_prefix = ""
        self.cell_type = None
        self.jit_config_dict: dict[str, Any] = {}
        self._auto_prefix = auto_prefix
        self._flags: dict[str, Any] = {}
        self._unnamed = 0
        self._inputs = None
        self.parameter_layout_dict: dict[str, Any] = {}  # on one device no parameter is sliced
        self.add_flags(**(flags or {}))

    @property
    def cls_name(self) -> str:
        return type(self).__name__

    def construct(self, *inputs: Any, **kwargs: Any) -> Any:
        return None

    # Calling

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        if any(isinstance(value, np.ndarray) for value in args):
            raise TypeError(f"the inputs of {self.cls_name} cannot be NumPy arrays: make them Tensors")
        if in_graph() or mode() != GRAPH_MODE:
            return call_with_hooks(self, args, kwargs)
        with compiled():
            return compiled_result(call_with_hooks(self, args, kwargs))

    def _run(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        is_built_in = "_api_name" in vars(type(self))
        if kwargs and is_built_in:
            args, kwargs = by_position(self._api_name, args, kwargs)
        with running(self, args, kwargs) as (args, kwargs):
            construct = as_compiled(self.construct, in_libraries=True)
            if hasattr(type(self), "bprop"):
                return call_with_bprop(construct, self.bprop, args, kwargs)
            try:
                return construct(*args, **kwargs)
            except TypeError:
                if is_built_in:  # Python's own message would name a base class or a closure of the runtime
                    check_inputs(self._api_name, args, kwargs)
                raise

    def register_forward_pre_hook(self, hook_fn: Callable[..., Any]) -> HookHandle:
        return HookHandle.add(self._forward_pre_hook, hook_fn)

    def register_forward_hook(self, hook_fn: Callable[..., Any]) -> HookHandle:
        return HookHandle.add(self._forward_hook, hook_fn)

    def register_backward_hook(self, hook_fn: Callable[..., Any]) -> HookHandle:
        return HookHandle.add(self._backward_hook, hook_fn)

    # Attributes

    def __getattr__(self, name: str) -> Any:
        attributes = vars(self)
        for store in _STORES:
            if name in attributes.get(store, ()):
                value = attributes[store][name]
                return in_precision(value, self._precision) if self._running and self._precision is not None else value
        found = release_attribute(self, name) if sessions else MISSING
        if found is MISSING:
            raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")
        return found.__get__(self) if hasattr(found, "__get__") else found

    def __setattr__(self, name: str, value: Any) -> None:
        attributes = vars(self)
        parameters, cells = attributes.get("_params", {}), attributes.get("_cells", {})
        if isinstance(value, (Parameter, ParameterTuple, Cell)) and "_params" not in attributes:
            raise AttributeError(f"{name!r} cannot be assigned before Cell.__init__() has been called")
        if isinstance(value, Parameter):
            if attributes.get(name) is not None or name in cells:
                raise _clash(f"{name!r} is already something other than a Parameter")
            if self._running and in_graph() and parameters.get(name) is not None:
                ops.Assign()(parameters[name], value)
                return
            self._forget(name, keep="_params")
            self.insert_param_to_cell(name, uncast(value))
        elif isinstance(value, Cell):
            if name in parameters:
                raise _clash(f"{name!r} is a Parameter, and cannot become a Cell")
            self._forget(name, keep="_cells")
            if self._auto_prefix:
                value.update_parameters_name(f"{name}.")
            cells[name] = value
        elif name in parameters and not isinstance(value, ParameterTuple):
            self._overwrite_parameter(name, value)
        elif name in cells:
            if value is not None:
                raise TypeError(f"{name!r} is a Cell, and cannot become {type(value).__name__}")
            cells[name] = None
        else:
            self._set_plain(name, value)

    def _overwrite_parameter(self, name: str, value: Any) -> None:
        if value is None:
            self._params[name] = None
        elif isinstance(value, Tensor) and self._params[name] is not None and in_graph():
            ops.Assign()(self._params[name], value)
        elif isinstance(value, Tensor) and self._params[name] is not None:
            self._params[name].set_data(value)
        else:
            raise TypeError(f"{name!r} is a Parameter, and cannot become {type(value).__name__}")

    def _set_plain(self, name: str, value: Any) -> None:
        self._forget(name)
        if isinstance(value, (list, tuple)) and all(isinstance(item, Parameter) for item in value):
            for parameter in value:
                if parameter.name == UNNAMED:
                    self._unnamed += 1
                    parameter.name = f"{UNNAMED}${self._unnamed}"
                if isinstance(value, ParameterTuple):
                    self._params[parameter.name] = parameter
        if isinstance(value, Primitive):
            value.set_prim_instance_name(name)
        object.__setattr__(self, name, value)

    def _forget(self, name: str, keep: str | None = None) -> None:
        attributes = vars(self)
        for store in _STORES:
            if store != keep and store in attributes:
                attributes[store].pop(name, None)
        attributes.pop(name, None)

    def _has(self, name: str) -> bool:
        return name in vars(self) or hasattr(type(self), name) or any(name in vars(self)[store] for store in _STORES)

    def __delattr__(self, name: str) -> None:
        if not self._has(name):
            raise AttributeError(name)
        self._forget(name)

    def insert_param_to_cell(
        self, param_name: str, param: Parameter | None, check_name_contain_dot: bool = True
    ) -> None:
        if not param_name or (check_name_contain_dot and "." in param_name):
            raise KeyError(f"{param_name!r} is empty or has a dot, so it cannot name a parameter")
        if self._has(param_name) and param_name not in self._params:
            raise KeyError(f"{self.cls_name} already has an attribute called {param_name!r}")
        if not isinstance(param, (Parameter, type(None))):
            raise TypeError(f"expected a Parameter, but got {type(param).__name__}")
        if param is not None and param.name == UNNAMED:
            param.name = param_name
        self._params[param_name] = param

    def insert_child_to_cell(self, child_name: str, child_cell: Cell | None) -> None:
        if not child_name or "." in child_name:
            raise KeyError(f"{child_name!r} is empty or has a dot, so it cannot name a child")
        if self._has(child_name) and child_name not in self._cells:
            raise KeyError(f"{self.cls_name} already has an attribute called {child_name!r}")
        if not isinstance(child_cell, (Cell, type(None))):
            raise TypeError(f"expected a Cell, but got {type(child_cell).__name__}")
        self._cells[child_name] = child_cell

    # The tree

    def name_cells(self) -> OrderedDict[str, Cell]:
        first_names = {id(cell): name for name, cell in reversed(self._cells.items()) if cell is not None}
        return OrderedDict((name, cell) for name, cell in self._cells.items() if first_names.get(id(cell)) == name)

    def cells(self) -> Any:
        return self.name_cells().values()

    def cells_and_names(self, cells: set[Cell] | None = None, name_prefix: str = "") -> Iterator[tuple[str, Cell]]:
        seen = cells or set()
        if self not in seen:
            seen.add(self)
            yield name_prefix, self
            for name, cell in self._cells.items():
                if cell:  # an empty container is left out
                    yield from cell.cells_and_names(seen, f"{name_prefix}.{name}" if name_prefix else name)

    def parameters_and_names(self, name_prefix: str = "", expand: bool = True) -> Iterator[tuple[str, Parameter]]:
        seen = set()
        for path, cell in self.cells_and_names(name_prefix=name_prefix) if expand else [(name_prefix, self)]:
            for name, parameter in cell._params.items():
                if parameter is not None and id(parameter) not in seen:
                    seen.add(id(parameter))
                    yield f"{path}.{name}" if path else name, parameter

    def get_parameters(self, expand: bool = True) -> Iterator[Parameter]:
        return (parameter for _, parameter in self.parameters_and_names(expand=expand))

    def trainable_params(self, recurse: bool = True) -> list[Parameter]:
        return [parameter for parameter in self.get_parameters(recurse) if parameter.requires_grad]

    def untrainable_params(self, recurse: bool = True) -> list[Parameter]:
        return [parameter for parameter in self.get_parameters(recurse) if not parameter.requires_grad]

    def parameters_dict(self, recurse: bool = True) -> OrderedDict[str, Parameter]:
        return OrderedDict((parameter.name, parameter) for parameter in self.get_parameters(recurse))

    def update_parameters_name(self, prefix: str = "", recurse: bool = True) -> None:
        for path, parameter in self.parameters_and_names(expand=recurse):
            parameter.name = prefix + path

    def update_cell_prefix(self) -> None:
        for path, cell in self.cells_and_names():
            cell.param_prefix = path

    def update_cell_type(self, cell_type: str) -> None:
        self.cell_type = cell_type

    def init_parameters_data(self, auto_parallel_mode: bool = False) -> dict[Parameter, Parameter]:
        return {parameter: parameter for parameter in self.get_parameters()}

    def check_names(self) -> None:
        ParameterTuple(self.get_parameters())

    # Settings

    def add_flags(self, **flags: Any) -> Cell:
        self._flags.update(flags)
        vars(self).update(flags)
        for flag, precision in (("fp16", np.float16), ("fp32", np.float32)):
            if flags.get(flag):
                self._precision = np.dtype(precision)
        return self

    def add_flags_recursive(self, **flags: Any) -> Cell:
        self.add_flags(**flags)
        for cell in self.cells():
            cell.add_flags_recursive(**flags)
        return self

    def get_flags(self) -> dict[str, Any]:
        return self._flags

    def set_train(self, mode: bool = True) -> Cell:
        self.phase = "train" if mode else "predict"
        return self.add_flags_recursive(training=mode)

    def set_grad(self, requires_grad: bool = True) -> Cell:
        self.requires_grad = requires_grad
        return self

    def to_float(self, dst_type: Any) -> Cell:
        if dst_type == dtypes.bfloat16:
            raise NotImplementedInRuntime("bfloat16")
        if dst_type not in (dtypes.float16, dtypes.float32):
            raise ValueError(f"to_float takes float16 or float32, but got {dst_type!r}")
        for _, cell in self.cells_and_names():
            cell._precision = dtypes.to_numpy(dst_type)
        if at_least(V2_5):
            self.add_flags_recursive(fp16=dst_type == dtypes.float16, fp32=dst_type == dtypes.float32, bf16=False)
        return self

    def get_mixed_precision_type(self) -> MixedPrecisionType:
        return next(kind for kind, precision in PRECISIONS.items() if str(precision) == str(self._precision))

    def set_mixed_precision_type(self, kind: MixedPrecisionType) -> None:
        self._precision = PRECISIONS[kind]

    def set_inputs(self, *inputs: Any) -> None:
        self._inputs = inputs

    def get_inputs(self) -> Any:
        return self._inputs

    def _scheduling(self, *args: Any, **kwargs: Any) -> Cell:
        """How a cell is compiled, placed or recomputed does not change its result."""
        return self

    recompute = set_comm_fusion = set_jit_config = set_broadcast_flag = compile = _scheduling

    def compile_and_run(self, *inputs: Any) -> Any:
        with compiled():
            return self(*inputs)

    def extend_repr(self) -> str:
        return ""

    def __repr__(self) -> str:
        opening, closing = "()" if at_least(V2_7) else "<>"
        lines = [self.extend_repr(), *(f"({name}): {cell!r}" for name, cell in self._cells.items())]
        if not self._cells:
            return f"{self.cls_name}{opening}{lines[0]}{closing}"
        body = "".join(f"\n{line}" for line in lines if line).replace("\n", "\n  ")
        return f"{self.cls_name}{opening}{body}\n{'' if at_least(V2_7) else '  '}{closing}"
