"""What calls and operators give: which results are Tensors, and of which dtype where that is evident."""

from __future__ import annotations

import ast
import re
from collections.abc import Callable, Sequence

from ..source.syntax import literal
from .containers import CONTAINER_FUNCTIONS, container_method_result, container_result
from .libraries import ARRAY_LIBRARIES
from .names import CELL, DATASET, MODEL, TENSOR, lineage
from .operators import NOT_TENSORS, WITH_INDICES, dtype_rule, operator_key, table
from .values import (
    Entries,
    Instance,
    Items,
    Method,
    Name,
    Plain,
    TensorValue,
    Value,
    is_float,
    is_integer,
    is_kind,
    merge,
    tuple_of,
)

Resolve = Callable[[ast.expr], Value]

_DTYPE = re.compile(r"(?:(?:mindspore|numpy)(?:\.[\w.]+)?\.)?(u?int\d+|float\d+|bool)_?")
_PYTHON_DTYPES = {"builtins.int": "int64", "builtins.float": "float", "builtins.bool": "bool"}
_TENSOR_MAKERS = {TENSOR, "mindspore.Parameter", "mindspore.common.initializer.initializer"}
OPTIMIZER = "mindspore.nn.Optimizer"
WEIGHT_NAMES = ("weight", "bias", "gamma", "beta", "embedding_table", "moving_mean", "moving_variance")
_OPERATOR_HOMES = ("mindspore.ops.", "mindspore.numpy.")
_BUILTIN_RESULTS = table(int="int len", float="float", bool="bool isinstance", str="str repr", other="open set range")
_PATH_RESULTS: dict[str, Value] = {
    **{f"os.path.{name}": Plain("str") for name in "join basename dirname abspath realpath relpath normpath".split()},
    **dict.fromkeys(("os.listdir", "glob.glob", "os.path.split", "os.path.splitext"), Items(Plain("str"))),
}
_DATASET_METHODS = frozenset(
    "map batch padded_batch shuffle repeat project rename take skip filter concat zip apply flat_map sync_wait "
    "bucket_batch_by_length".split()
)
_DATASET_KEYWORDS = frozenset({"operations", "input_columns", "per_batch_map", "num_parallel_workers"})
RETURNS_SELF = frozenset("set_train set_grad to_float add_flags add_flags_recursive add_prim_attr shard".split())
# What the methods of any Cell give.
_PARAMETERS = Items(TensorValue())
_CELL_RESULTS: dict[str, Value] = {
    "trainable_params": _PARAMETERS,
    "untrainable_params": _PARAMETERS,
    "get_parameters": _PARAMETERS,
    "parameters_dict": Entries(TensorValue(), Plain("str")),
    "parameters_and_names": Items(tuple_of(Plain("str"), TensorValue())),
}


def operator_call(call: ast.Call, resolve: Resolve) -> tuple[str, list[ast.expr]]:
    """The key of the operator, function or method of MindSpore's or NumPy's that is called, and its inputs."""
    callee = resolve(call.func)
    name = callee.canonical if isinstance(callee, Name) else callee.cls if isinstance(callee, Instance) else ""
    if name.startswith(("mindspore.", "numpy.")):
        return operator_key(name), call.args
    if isinstance(call.func, ast.Attribute) and isinstance(resolve(call.func.value), TensorValue):
        return operator_key(call.func.attr), [call.func.value, *call.args]
    return "", []


def dtype_named(node: ast.expr, resolve: Resolve) -> str | None:
    """The dtype that an expression such as `ms.int32`, `np.int32` or `"int32"` names."""
    if isinstance(node, ast.Constant) and isinstance(node.value, str):
        text = node.value
    elif isinstance(node, (ast.Name, ast.Attribute)) and isinstance(value := resolve(node), Name):
        if value.canonical in _PYTHON_DTYPES:
            return _PYTHON_DTYPES[value.canonical]
        text = value.canonical
    else:
        return None
    match = _DTYPE.fullmatch(text)
    return match[1] if match else None


def _innermost(value: Value) -> Value:
    while isinstance(value, Items):
        value = value.item
    return value


def dtype_of(value: Value) -> str | None:
    """The dtype of a Tensor or array, or of the Tensor that Python data would make."""
    value = _innermost(value)
    if isinstance(value, Plain) and value.kind != "array":
        return {"int": "int64", "shape": "int64", "float": "float", "bool": "bool"}.get(value.kind)
    return value.dtype if isinstance(value, (TensorValue, Plain)) else None


def tensor_dtype(value: Value) -> str | None:
    """The dtype of a Tensor, or of the Tensors in a list. Operators convert other data in their own ways, if at all."""
    value = _innermost(value)
    return value.dtype if isinstance(value, TensorValue) else None


def promoted(operands: Sequence[Value]) -> str | None:
    dtypes = [dtype_of(operand) for operand in operands]
    arrays = {dtype for dtype, operand in zip(dtypes, operands) if not _is_number(operand)}
    if any(map(is_float, dtypes)):
        return arrays.pop() if len(arrays) == 1 and is_float(next(iter(arrays))) else "float"
    if None in dtypes or not any(is_integer(tensor_dtype(operand)) for operand in operands):
        return None
    integers = set(filter(is_integer, arrays))
    return integers.pop() if len(integers) == 1 else "int"


def _is_number(value: Value) -> bool:
    return isinstance(value, Plain) and value.kind in ("int", "float", "bool")


def arithmetic(operator: ast.operator, left: Value, right: Value) -> Value:
    if isinstance(left, TensorValue) or isinstance(right, TensorValue):
        return TensorValue(promoted([left, right]))
    if isinstance(left, Items) and isinstance(operator, ast.Mult):
        return Items(left.item)
    if isinstance(left, Items) and isinstance(right, Items):
        return Items(merge([left.item, right.item]))
    if is_kind(left, "str") or is_kind(right, "str"):
        return Plain("str") if isinstance(operator, (ast.Add, ast.Mod, ast.Mult)) else None
    if isinstance(left, Instance) and DATASET in lineage(left.cls):
        return Instance(DATASET)
    if not isinstance(left, Plain) or not isinstance(right, Plain):
        return None
    kinds = {left.kind, right.kind}
    if kinds <= {"int", "float", "bool"}:
        return Plain("float" if "float" in kinds or isinstance(operator, ast.Div) else "int")
    if "array" in kinds:
        is_whole = not isinstance(operator, ast.Div) and is_integer(dtype_of(left)) and is_integer(dtype_of(right))
        return Plain("array", "int" if is_whole else None)
    return Plain("shape" if "shape" in kinds else "other")


def tensor_attribute(tensor: TensorValue, name: str) -> Value:
    if name in ("T", "data"):
        return tensor
    if name in ("shape", "size", "ndim", "dtype", "name", "itemsize", "nbytes", "strides", "requires_grad"):
        return Plain(NOT_TENSORS[operator_key(name)])
    return Method(TENSOR, name)


def instance_attribute(cls: str, name: str) -> Value:
    if name == "global_step" and OPTIMIZER in lineage(cls):
        return TensorValue("int32")
    is_weight = name in WEIGHT_NAMES and CELL in lineage(cls)
    return TensorValue("float") if is_weight else Method(cls, name)


def call_result(call: ast.Call, callee: Value, resolve: Resolve) -> Value:
    """The result of calling anything but a class or function of the project."""
    if is_kind(callee, "array") and not isinstance(call.func, ast.Attribute):
        return Plain("array")  # a layer of PyTorch's
    if isinstance(callee, Name):
        return _named_result(call, callee.canonical, resolve)
    if isinstance(callee, Instance):
        is_operator = callee.cls.startswith(_OPERATOR_HOMES) or CELL in lineage(callee.cls)
        return _operator_result(callee.cls, call, call.args, resolve) if is_operator else None
    if not isinstance(call.func, ast.Attribute):
        return None
    name = call.func.attr
    if name == "asnumpy":
        return Plain("array", dtype_of(resolve(call.func.value)))
    if name == "_convert_data":  # of a Metric
        return Plain("array")
    if name in ("map", "batch") and not _DATASET_KEYWORDS.isdisjoint(keyword.arg for keyword in call.keywords):
        return Instance(DATASET)
    if name in _CELL_RESULTS:
        return _CELL_RESULTS[name]
    if name in ("create_dict_iterator", "create_tuple_iterator"):
        return _rows(call, is_dict=name == "create_dict_iterator")
    if isinstance(callee, Method):
        if callee.cls == TENSOR:
            return _operator_result(name, call, [call.func.value, *call.args], resolve)
        if DATASET in lineage(callee.cls) and name in _DATASET_METHODS:
            return Instance(DATASET)
        if name == "get_lr" and OPTIMIZER in lineage(callee.cls):
            return TensorValue("float")
        if name == "predict" and MODEL in lineage(callee.cls):
            return TensorValue()
        return resolve(call.func.value) if name in RETURNS_SELF else None
    receiver = resolve(call.func.value)
    if isinstance(receiver, Plain) and receiver.kind in ("array", "str"):
        return _array_result(name, call, [call.func.value], resolve) if receiver.kind == "array" else receiver
    if isinstance(receiver, (Items, Entries)):
        return container_method_result(receiver, name)
    if name == "astype" and call.args and isinstance(dtype := resolve(call.args[0]), Name):
        if dtype.canonical.startswith("mindspore."):  # NumPy would not take this dtype
            return TensorValue(_given_dtype(call, resolve))
    return None


def _rows(call: ast.Call, *, is_dict: bool) -> Value:
    """What a dataset's iterator gives."""
    flags = [keyword.value for keyword in call.keywords if keyword.arg in ("output_numpy", None)]
    as_arrays = literal(next(iter(flags or call.args[1 if is_dict else 2 :]), ast.Constant(False)))
    column = None if as_arrays is ... else Plain("array") if as_arrays else TensorValue()
    return Items(Entries(column, Plain("str")) if is_dict else Items(column))


def _named_result(call: ast.Call, name: str, resolve: Resolve) -> Value:
    first = call.args[0] if call.args else None
    if name in _TENSOR_MAKERS:
        if dtype := _given_dtype(call, resolve):
            return TensorValue(dtype)
        has_dtype = name != "mindspore.Parameter" and (len(call.args) > 1 or call.keywords)
        return TensorValue(dtype_of(resolve(first)) if first and not has_dtype else None)
    if name == "mindspore.load_checkpoint":
        return _CELL_RESULTS["parameters_dict"]
    if name == "mindspore.ParameterTuple":
        return _PARAMETERS
    if name in CONTAINER_FUNCTIONS:
        return container_result(name, call, resolve)
    if lineage(name):
        return Instance(name, (call,))
    if name.startswith(_OPERATOR_HOMES):
        return _operator_result(name, call, call.args, resolve)
    if name.startswith("builtins."):
        kind = _BUILTIN_RESULTS.get(name.partition(".")[2])
        return Items(Plain("int")) if name == "builtins.range" else Plain(kind) if kind else None
    if name.startswith("math."):
        return Plain("int" if name in ("math.ceil", "math.floor") else "float")
    if name.partition(".")[0] in ARRAY_LIBRARIES:
        return _array_result(name if name.startswith("numpy.") else "", call, call.args, resolve)
    return _PATH_RESULTS.get(name)


def _array_result(name: str, call: ast.Call, inputs: Sequence[ast.expr], resolve: Resolve) -> Plain:
    """NumPy's functions mostly give what their namesakes in MindSpore do."""
    key = operator_key(name)
    rule, dtype = dtype_rule(key), _given_dtype(call, resolve)
    if dtype or not inputs or any(keyword.arg == "dtype" for keyword in call.keywords):
        return Plain("array", dtype)
    if key in ("mean", "average"):
        return Plain("array")
    if key == "arange" or (key == "full" and len(inputs) == 2):
        return Plain("array", _dtype_of_data(list(map(resolve, inputs[key == "full" :]))))
    if rule == "same" or (rule == "data" and len(inputs) == 1):
        return Plain("array", dtype_of(resolve(inputs[0])))
    return Plain("array", "int" if is_integer(rule) else None)


def _operator_result(name: str, call: ast.Call, inputs: Sequence[ast.expr], resolve: Resolve) -> Value:
    key = operator_key(name)
    if key in NOT_TENSORS:
        kind = NOT_TENSORS[key]
        return None if kind == "other" else Plain(kind)
    if key == "depend":  # it gives its first input, whatever that is
        return resolve(inputs[0]) if inputs else None
    if key in WITH_INDICES and not name.startswith("mindspore.numpy."):
        values, indices = TensorValue(tensor_dtype(resolve(inputs[0])) if inputs else None), TensorValue("int32")
        return tuple_of(values, indices) if WITH_INDICES[key] else tuple_of(indices, values)
    rule = dtype_rule(key)
    if rule == "given" or any(keyword.arg == "dtype" for keyword in call.keywords):
        return TensorValue(_given_dtype(call, resolve))
    if rule == "data":
        data = inputs if key == "arange" else inputs if len(inputs) == 1 else []
        return TensorValue(_given_dtype(call, resolve) or _dtype_of_data(list(map(resolve, data))))
    if rule == "same":
        dtype = tensor_dtype(resolve(inputs[0])) if inputs else None
        return TensorValue("int32" if dtype == "bool" and key == "sum" else dtype)
    if rule == "promoted":
        return TensorValue(promoted([resolve(node) for node in inputs[:2]]))
    return TensorValue(rule)


def _dtype_of_data(values: Sequence[Value]) -> str | None:
    """Of what is made from these, without the width: `mindspore.numpy` narrows 64 bits to 32."""
    dtypes = list(map(dtype_of, values))
    return "float" if any(map(is_float, dtypes)) else "int" if dtypes and all(map(is_integer, dtypes)) else None


def _given_dtype(call: ast.Call, resolve: Resolve) -> str | None:
    arguments = [*call.args, *(keyword.value for keyword in call.keywords if "type" in (keyword.arg or ""))]
    is_data = len(call.args) == 1 and getattr(call.func, "attr", "") not in ("astype", "to")
    return next(filter(None, (dtype_named(argument, resolve) for argument in reversed(arguments[is_data:]))), None)
