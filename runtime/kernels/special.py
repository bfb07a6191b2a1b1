"""The functions of scipy.special that few networks use, each with its derivative."""

from __future__ import annotations

import numpy as np

from .arrays import Array, anp, plain
from .elementwise import special, where


def _trigamma(x: Array) -> Array:
    import scipy.special

    return scipy.special.polygamma(1, plain(x)).astype(x.dtype)


def _over(y: Array, x: Array) -> Array:
    """y / x for a Bessel function of order 1, which tends to 1/2 at 0."""
    at_zero = plain(x) == 0
    return where(at_zero, 0.5, y / where(at_zero, 1, x))


digamma = special("digamma", lambda x, _: _trigamma(x))
log_gamma = special("gammaln", lambda x, _: digamma(x))
_SLOPES = {
    "i0": lambda x, y: BESSEL["i1"](x),
    "i1": lambda x, y: BESSEL["i0"](x) - _over(y, x),
    "i0e": lambda x, y: BESSEL["i1e"](x) - np.sign(plain(x)) * y,
    "i1e": lambda x, y: BESSEL["i0e"](x) - np.sign(plain(x)) * y - _over(y, x),
    "j0": lambda x, y: anp.negative(BESSEL["j1"](x)),
    "j1": lambda x, y: BESSEL["j0"](x) - _over(y, x),
    "y0": lambda x, y: anp.negative(BESSEL["y1"](x)),
    "y1": lambda x, y: BESSEL["y0"](x) - y / x,
    "k0": lambda x, y: anp.negative(BESSEL["k1"](x)),
    "k1": lambda x, y: anp.negative(BESSEL["k0"](x)) - y / x,
    "k0e": lambda x, y: y - BESSEL["k1e"](x),
    "k1e": lambda x, y: y - BESSEL["k0e"](x) - y / x,
}
BESSEL = {name: special(name, slope) for name, slope in _SLOPES.items()}
