"""The operators on Python numbers and tuples that 1.x code calls by name inside `construct`."""

from __future__ import annotations

import math
import operator as python

from ...core import constant

for _name, _function in {
    "scalar_add": python.add,
    "scalar_sub": python.sub,
    "scalar_mul": python.mul,
    "scalar_floordiv": python.floordiv,
    "scalar_mod": python.mod,
    "scalar_usub": python.neg,
    "scalar_eq": python.eq,
    "scalar_lt": python.lt,
    "scalar_le": python.le,
    "scalar_gt": python.gt,
    "scalar_ge": python.ge,
    "bool_not": python.not_,
    "bool_and": python.and_,
    "bool_or": python.or_,
    "shape_mul": math.prod,
}.items():
    constant(f"ops.{_name}", _function)
