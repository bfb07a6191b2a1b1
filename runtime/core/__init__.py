"""What the API modules are written with."""

from ...releases import V1_10, V2_0, V2_1, V2_2, V2_3, V2_5, V2_6, V2_7, V2_8, V2_10
from ..errors import NotImplementedInRuntime
from ..state import at_least, by_release, in_graph
from . import dtypes
from .primitive import Primitive, primitive
from .promotion import promote
from .randomness import generator
from .registry import constant, export, function, method, ops
from .tensor import Tensor, array, as_array, concrete, store, wrap

__all__ = [
    "V1_10",
    "V2_0",
    "V2_1",
    "V2_2",
    "V2_3",
    "V2_5",
    "V2_6",
    "V2_7",
    "V2_8",
    "V2_10",
    "NotImplementedInRuntime",
    "Primitive",
    "Tensor",
    "array",
    "as_array",
    "at_least",
    "by_release",
    "concrete",
    "constant",
    "dtypes",
    "export",
    "function",
    "generator",
    "in_graph",
    "method",
    "ops",
    "primitive",
    "promote",
    "store",
    "wrap",
]
