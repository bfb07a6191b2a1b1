"""Iterative solvers of A x = b. Each gives x, and 0 or else the number of steps that did not suffice."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .arrays import Array, anp, plain

Map = Callable[[Array], Array]


class Problem(NamedTuple):
    apply: Map
    precondition: Map
    b: Array
    tolerance: float  # for the length of the residual
    steps: int


def length(x: Array) -> float:
    return float(np.linalg.norm(plain(x)))


def conjugate_gradients(problem: Problem, x: Array) -> tuple[Array, int]:
    residual, direction, last = problem.b - problem.apply(x), 0, 1
    for _ in range(problem.steps):
        if length(residual) <= problem.tolerance:
            break
        guide = problem.precondition(residual)
        fit = anp.dot(residual, guide)
        direction = guide + fit / last * direction
        image = problem.apply(direction)
        stride, last = fit / anp.dot(direction, image), fit
        x, residual = x + stride * direction, residual - stride * image
    return x, problem.steps * (length(residual) > problem.tolerance)


def stabilised_biconjugate_gradients(problem: Problem, x: Array) -> tuple[Array, int]:
    """-1 stands for a breakdown."""
    residual = shadow = problem.b - problem.apply(x)
    direction = image = 0
    last = stride = damping = 1
    for _ in range(problem.steps):
        fit = anp.dot(shadow, residual)
        if fit == 0 or damping == 0:
            return x, -1
        direction = residual + fit / last * stride / damping * (direction - damping * image)
        guide = problem.precondition(direction)
        image = problem.apply(guide)
        stride, last = fit / anp.dot(shadow, image), fit
        x, residual = x + stride * guide, residual - stride * image
        if length(residual) > problem.tolerance:
            guide = problem.precondition(residual)
            second = problem.apply(guide)
            damping = anp.dot(second, residual) / anp.dot(second, second)
            x, residual = x + damping * guide, residual - damping * second
        if length(residual) <= problem.tolerance:
            return x, 0
    return x, problem.steps


def _krylov_step(apply: Map, residual: Array, size: int, enough: float) -> Array:
    """The combination of up to `size` Krylov vectors that leaves the least of `residual`."""
    basis, images, fresh, step = [], [], residual, 0 * residual
    for _ in range(size):
        basis.append(fresh / anp.linalg.norm(fresh))
        images.append(apply(basis[-1]))
        span, reach = anp.stack(basis), anp.stack(images)
        weights = anp.dot(residual, anp.linalg.pinv(reach))
        step, fresh = anp.dot(weights, span), images[-1] - anp.dot(anp.dot(span, images[-1]), span)
        is_spent = length(fresh) <= 10 * np.finfo(residual.dtype).eps * length(images[-1])
        if is_spent or length(residual - anp.dot(weights, reach)) <= enough:
            break
    return step


def minimal_residual(problem: Problem, x: Array, restart: int, stop_early: bool) -> tuple[Array, int]:
    """GMRES. A step is a whole round of `restart` vectors, unless `stop_early` lets it end at the tolerance."""
    scale = length(problem.precondition(problem.b)) * min(1, problem.tolerance / (length(problem.b) or 1))
    residual = problem.precondition(problem.b - problem.apply(x))
    for _ in range(problem.steps):
        if length(residual) <= problem.tolerance:
            break
        x = x + _krylov_step(lambda v: problem.precondition(problem.apply(v)), residual, restart, scale * stop_early)
        residual = problem.precondition(problem.b - problem.apply(x))
    return x, problem.steps * (length(residual) > problem.tolerance)
