"""`mindspore._checkparam`: private, but used by many networks. 2.0 turned its two classes into module-level names."""

from __future__ import annotations

import enum
import functools
import math
import operator
import re
from collections.abc import Callable, Iterable
from typing import Any, cast

import numpy as np

from ...core import V2_0, constant, dtypes, wrap
from ...core.arguments import per_axis, typed
from ...core.dtypes import TensorType, Type
from ...kernels.arrays import one_of
from . import validation_of_shapes
from .context import get_context

_RELATIONS: dict[str, tuple[str, Callable[..., bool]]] = {
    "EQ": ("= {}", operator.eq),
    "NE": ("!= {}", operator.ne),
    "LT": ("< {}", operator.lt),
    "LE": ("<= {}", operator.le),
    "GT": ("> {}", operator.gt),
    "GE": (">= {}", operator.ge),
    "INC_NEITHER": ("({}, {})", lambda value, low, high: low < value < high),
    "INC_LEFT": ("[{}, {})", lambda value, low, high: low <= value < high),
    "INC_RIGHT": ("({}, {}]", lambda value, low, high: low < value <= high),
    "INC_BOTH": ("[{}, {}]", lambda value, low, high: low <= value <= high),
    "IN": ("in {}", lambda value, choices: value in choices),
    "NOT_IN": ("not in {}", lambda value, choices: value not in choices),
}


class _Relation(enum.Enum):
    @staticmethod
    def get_strs(rel: Any) -> str:
        return _RELATIONS[rel.name][0]

    @staticmethod
    def get_fns(rel: Any) -> Callable[..., bool]:
        return _RELATIONS[rel.name][1]


Rel = cast(Any, _Relation)("Rel", list(_RELATIONS), module=__name__)
_CHECKS: dict[str, Callable[..., Any]] = {}


def _check(fn: Any) -> Any:
    _CHECKS[fn.__name__] = fn
    return fn


def _many(values: Any) -> tuple[Any, ...]:
    return tuple(values) if isinstance(values, Iterable) else (values,)


def _require(value: Any, rel: Any, bounds: tuple[Any, ...], name: Any, owner: Any, error: Any = ValueError) -> Any:
    wording, holds = _RELATIONS[Rel(rel).name]
    if not holds(value, *bounds):
        where = f"for {owner}, " if owner else ""
        raise error(f"{where}'{name or 'the value'}' must be {wording.format(*bounds)}, but got {value}")
    return value


@_check
def check_is_number(arg_value: Any, arg_type: type, arg_name: Any = None, prim_name: Any = None) -> Any:
    if not math.isfinite(typed(arg_name or "the value", arg_value, arg_type)):
        raise ValueError(f"'{arg_name}' must be finite, but got {arg_value}")
    return arg_value


def _add_number_checks(kind: type) -> None:
    def compare(arg_value: Any, value: Any, rel: Any, arg_name: Any = None, prim_name: Any = None) -> Any:
        return _require(check_is_number(arg_value, kind, arg_name), rel, (value,), arg_name, prim_name)

    def within(
        arg_value: Any, lower_limit: Any, upper_limit: Any, rel: Any, arg_name: Any = None, prim_name: Any = None
    ) -> Any:
        typed(arg_name or "the value", arg_value, kind, np.generic, np.ndarray)
        return _require(arg_value, rel, (lower_limit, upper_limit), arg_name, prim_name)

    def signed(rel: Any, arg_value: Any, arg_name: Any = None, prim_name: Any = None) -> Any:
        return compare(arg_value, 0, rel, arg_name, prim_name)

    def all_signed(rel: Any, sequence: Any, arg_name: Any = None, prim_name: Any = None) -> Any:
        for element in sequence:
            signed(rel, element, arg_name, prim_name)
        return sequence

    name = kind.__name__
    _CHECKS[f"check_{name}"], _CHECKS[f"check_{name}_range"] = compare, within
    _CHECKS[f"check_is_{name}"] = lambda arg_value, arg_name=None, prim_name=None: check_is_number(
        arg_value, kind, arg_name
    )
    _CHECKS[f"check_equal_{name}"] = lambda arg_value, value, arg_name=None, prim_name=None: compare(
        arg_value, value, Rel.EQ, arg_name, prim_name
    )
    for sign, rel in {"positive": Rel.GT, "negative": Rel.LT, "non_positive": Rel.LE, "non_negative": Rel.GE}.items():
        _CHECKS[f"check_{sign}_{name}"] = functools.partial(signed, rel)
        _CHECKS[f"check_{sign}_{name}_sequence"] = functools.partial(all_signed, rel)


_add_number_checks(int)
_add_number_checks(float)


@_check
def check(
    arg_name: str,
    arg_value: Any,
    value_name: str,
    value: Any,
    rel: Any = Rel.EQ,
    prim_name: Any = None,
    excp_cls: Any = ValueError,
) -> Any:
    return _require(arg_value, rel, (value,), arg_name, prim_name, excp_cls)


@_check
def check_number(arg_name: str, arg_value: Any, value: Any, rel: Any, prim_name: Any) -> Any:
    return _require(arg_value, rel, (value,), arg_name, prim_name)


@_check
def check_bool(arg_value: Any, arg_name: Any = None, prim_name: Any = None) -> bool:
    return typed(arg_name or "the value", arg_value, bool)


@_check
def check_string(arg_value: Any, valid_values: Any, arg_name: Any = None, prim_name: Any = None) -> str:
    return _require(arg_value, Rel.IN, (valid_values,), arg_name, prim_name)


@_check
def check_str_by_regular(target: str, reg: str | None = None, flag: int = re.ASCII, prim_name: Any = None) -> bool:
    if not re.match(reg or r"\w[\w.]*$", target, flag):
        raise ValueError(f"{target!r} is not a valid name")
    return True


@_check
def check_isinstance(arg_name: str, arg_value: Any, classes: Any) -> Any:
    if not isinstance(arg_value, classes):
        raise ValueError(f"'{arg_name}' must be an instance of {classes}, but got {arg_value!r}")
    return arg_value


@_check
def check_value_type(arg_name: str, arg_value: Any, valid_types: Any, prim_name: Any = None) -> Any:
    return typed(arg_name, arg_value, *_many(valid_types))


@_check
def check_type_name(arg_name: str, arg_type: Any, valid_types: Any, prim_name: Any) -> Any:
    element = arg_type.element_type() if isinstance(arg_type, TensorType) else arg_type
    return _require(element, Rel.IN, (_many(valid_types),), arg_name, prim_name, TypeError)


@_check
def check_subclass(
    arg_name: str, type_: Any, template_types: Any, prim_name: Any, addition_error_info: Any = None
) -> None:
    families = _many(template_types)
    if not any(dtypes.is_subtype(type_, kind) if isinstance(kind, Type) else type_ is kind for kind in families):
        raise TypeError(f"for {prim_name}, the type of '{arg_name}' must be among {families}, but got {type_}")


@_check
def check_types_same_and_valid(args: dict[str, Any], valid_values: Any, prim_name: Any) -> None:
    for name, kind in args.items():
        check_subclass(name, kind, valid_values, prim_name)
        _require(kind, Rel.EQ, (next(iter(args.values())),), name, prim_name, TypeError)


@_check
def check_tensors_dtypes_same_and_valid(args: dict[str, Any], valid_dtypes: Any, prim_name: Any) -> None:
    check_types_same_and_valid(args, [TensorType(dtype) for dtype in _many(valid_dtypes)], prim_name)


@_check
def check_tensor_dtype_valid(arg_name: str, arg_type: Any, valid_dtypes: Any, prim_name: Any) -> None:
    check_tensors_dtypes_same_and_valid({arg_name: arg_type}, valid_dtypes, prim_name)


@_check
def check_scalar_or_tensor_types_same(args: Any, valid_values: Any, prim_name: Any, allow_mix: bool = False) -> None:
    elements = [check_type_name(name, kind, valid_values, prim_name) for name, kind in args.items()]
    if len(set(elements if allow_mix else args.values())) > 1:
        raise TypeError(f"for {prim_name}, the types of {', '.join(args)} must be the same")


@_check
def check_file_name_by_regular(target: str, reg: str | None = None, prim_name: Any = None) -> bool:
    if typed("the file name", target, str).endswith(("/", "\\")):
        raise ValueError(f"{target!r} names a folder")
    return check_str_by_regular(target, reg or r"[-\w.:/\\]+$")


@_check
def check_pad_value_by_mode(pad_mode: str, padding: Any, prim_name: Any) -> Any:
    return padding if pad_mode == "pad" else _require(padding, Rel.EQ, (0,), "padding", prim_name)


@_check
def check_valid_input(arg_name: str, arg_value: Any, prim_name: Any) -> Any:
    if arg_value is None:
        raise ValueError(f"for {prim_name}, '{arg_name}' cannot be None")
    return arg_value


@_check
def check_astype_dtype(dtype: Any) -> Type:
    found = dtype if isinstance(dtype, Type) else dtypes.from_numpy(dtype.lower() if isinstance(dtype, str) else dtype)
    return check_type_name("dtype", found, (dtypes.bool_, *dtypes.NUMBERS), None)


@_check
def check_element_type_of_iterable(arg_name: str, arg_value: Any, valid_types: Any, prim_name: Any = None) -> None:
    if not all(isinstance(item, tuple(valid_types)) for item in typed(arg_name, arg_value, list, tuple)):
        raise TypeError(f"the items of '{arg_name}' must be among {valid_types}, but got {arg_value}")


@_check
def check_element_type_of_dict(
    arg_name: str, arg_value: Any, key_types: Any, value_types: Any, prim_name: Any = None
) -> None:
    check_element_type_of_iterable(arg_name, list(typed(arg_name, arg_value, dict)), key_types)
    check_element_type_of_iterable(arg_name, list(arg_value.values()), value_types)


@_check
def check_size_and_element_type_of_tuple(
    arg_name: str, arg_value: Any, expect_size: int, expect_element_type: type, prim_name: Any = None
) -> None:
    one_of(f"the size of {arg_name}", len(typed(arg_name, arg_value, tuple)), [expect_size])
    check_element_type_of_iterable(arg_name, arg_value, [expect_element_type])


@_check
def check_type_support(dtype: Any, device: str, supported_dtypes: Any) -> bool:
    return get_context("device_target") != device or dtype in supported_dtypes


_CHECKS.update(
    {
        name: fn
        for name, fn in vars(validation_of_shapes).items()
        if getattr(fn, "__module__", None) == validation_of_shapes.__name__ and not name.startswith("_")
    },
    max_=max,
    min_=min,
    tuple_slice=lambda tup, start, end: tup[start:end],
    get_log2_size=lambda size: math.ceil(math.log2(size)),
    empty_compile=lambda dtype, shape: wrap(np.zeros(shape, dtypes.to_numpy(dtype))),
)


def _repeated(count: int, m: Any) -> tuple[int, ...]:
    values = m if isinstance(m, tuple) else (m,) * count
    if len(values) != count:
        raise TypeError(f"expected an integer or a tuple of {count}, but got {m}")
    return tuple(typed("the value", value, int) for value in values)


def _check_3d_int_or_tuple(
    arg_name: str,
    arg_value: Any,
    prim_name: Any,
    allow_five: bool = False,
    ret_five: bool = False,
    greater_zero: bool = True,
) -> tuple[int, ...]:
    five = allow_five and isinstance(arg_value, tuple) and len(arg_value) == 5
    values = per_axis(arg_name, arg_value, 5 if five else 3, least=int(greater_zero))
    return ((1, 1, *values)[-5:]) if ret_five else values[-3:]


_METHODS = {name: staticmethod(fn) for name, fn in _CHECKS.items()}
constant("_checkparam.Validator", type("Validator", (), _METHODS))
constant("_checkparam.Rel", Rel)
constant("_checkparam._check_3d_int_or_tuple", _check_3d_int_or_tuple)
for _count, _name in enumerate(("once", "twice", "triple"), 1):
    constant(f"_checkparam.{_name}", functools.partial(_repeated, _count))
for _name, _value in {**_CHECKS, **{relation.name: relation.value for relation in Rel}}.items():
    constant(f"_checkparam.{_name}", _value, since=V2_0)
constant("_checkparam.check_is_number", check_is_number)


def _check_number_of_a_type(
    arg_value: Any, value: Any, rel: Any, arg_type: type = int, arg_name: Any = None, prim_name: Any = None
) -> Any:
    return _require(check_is_number(arg_value, arg_type, arg_name), rel, (value,), arg_name, prim_name)


constant("_checkparam.check_number", _check_number_of_a_type, before=V2_0)  # not the method of that name
