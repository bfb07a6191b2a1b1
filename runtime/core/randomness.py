"""Random streams. They follow the seeds, but are NumPy's: the numbers are not real MindSpore's."""

from __future__ import annotations

import numpy as np

from ..state import session


def generator(*seeds: int | None) -> np.random.Generator:
    """A new stream for an operator's own seeds, or the shared one (see `set_seed`) when all are 0 or None."""
    if any(seeds):
        return np.random.default_rng([abs(seed or 0) for seed in seeds])
    state = session()
    if state.generator is None:
        state.generator = np.random.default_rng(state.seed)
    return state.generator
