"""Special functions, and complex numbers."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import Tensor, array, concrete
from ...kernels import special as k
from ...kernels.arrays import Array, anp, cast, require_kind, require_same_dtype
from .arguments import operator
from .unary import register_unary

for _name, _kernel in k.BESSEL.items():
    register_unary(f"bessel_{_name} Bessel{_name.capitalize()} operations.math_ops.Bessel{_name.capitalize()}", _kernel)
register_unary("Lgamma lgamma .lgamma", k.log_gamma)
register_unary("Digamma digamma .digamma", k.digamma)
register_unary("Conj conj .conj", anp.conj)
register_unary("Real real .real", anp.real)
register_unary("Imag imag .imag", anp.imag)
register_unary("Angle angle .angle", anp.angle)


@operator("Complex")
def complex_(real: Tensor, imag: Tensor) -> Array:
    require_kind("Complex", "f", array(real))
    require_same_dtype("Complex", array(real), array(imag))
    return cast(array(real) + 1j * array(imag), np.result_type(array(real).dtype, np.complex64))


@operator("PopulationCount population_count")
def population_count(x: Tensor) -> Array:
    require_kind("PopulationCount", "iu", array(x))
    octets = np.ascontiguousarray(concrete(x)).view(np.uint8).reshape(*x.shape, -1)
    return np.unpackbits(octets, -1).sum(-1, np.uint8)


@operator("HistogramFixedWidth")
def histogram_fixed_width(x: Tensor, limits: Tensor, *, nbins: int, dtype: Any = "int32") -> Array:
    """A value outside the limits counts in the nearest bin."""
    low, high = concrete(limits)
    return np.histogram(np.clip(concrete(x), low, high), nbins, (low, high))[0].astype(np.int32)
