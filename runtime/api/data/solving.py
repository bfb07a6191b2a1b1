"""The iterative solvers of `mindspore.scipy.sparse`."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import Tensor, array, dtypes, function, wrap
from ...core.arguments import typed
from ...kernels import solvers
from ...kernels.arrays import Array, anp, cast, one_of
from .sparse import CSRTensor


def _as_map(matrix: Any) -> solvers.Map:
    if matrix is None:
        return lambda x: x
    if callable(matrix):
        return lambda x: array(matrix(wrap(x)))
    dense = array(matrix.to_dense() if isinstance(matrix, CSRTensor) else matrix)
    return lambda x: anp.dot(dense if dense.dtype.kind == "f" else cast(dense, x.dtype), x)


def _solved(method: Any, *options: Any, A: Any, b: Tensor, x0: Any, M: Any, **limits: Any) -> tuple[Array, Array]:
    if any(limits.get(name) is not None for name in ("callback", "restrt", "callback_type")):
        raise ValueError("MindSpore's solvers take no callback and no 'restrt'")
    if b.shape[1:] not in ((), (1,)) or (isinstance(A, (Tensor, CSRTensor)) and A.shape != (len(b), len(b))):
        raise ValueError(f"'A' must be square, and 'b' a vector of its size, but 'b' has the shape {b.shape}")
    goal = anp.ravel(array(b if b.dtype in dtypes.FLOATS else b.astype(dtypes.float64)))
    start = np.zeros(goal.shape, goal.dtype) if x0 is None else cast(anp.ravel(array(x0)), goal.dtype)
    tolerance = max(limits["atol"], typed("tol", limits["tol"], float) * solvers.length(goal))
    steps = 10 * goal.size if limits["maxiter"] is None else typed("maxiter", limits["maxiter"], int)
    x, failed = method(solvers.Problem(_as_map(A), _as_map(M), goal, tolerance, steps), start, *options)
    return cast(x, goal.dtype), np.array(failed, np.int32)


function("scipy.sparse.cg")(lambda **given: _solved(solvers.conjugate_gradients, **given))
function("scipy.sparse.bicgstab")(lambda **given: _solved(solvers.stabilised_biconjugate_gradients, **given))


@function("scipy.sparse.gmres")
def gmres(restart: int, solve_method: str, **given: Any) -> tuple[Array, Array]:
    stop_early = one_of("solve_method", solve_method, ("batched", "incremental")) == "incremental"
    return _solved(solvers.minimal_residual, min(typed("restart", restart, int), given["b"].size), stop_early, **given)
