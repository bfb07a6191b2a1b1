"""What one iterator remembers about each step of its pipeline, from epoch to epoch."""

from __future__ import annotations

import functools
from collections.abc import Hashable

import numpy as np

from ...state import session
from . import config


class Reading:
    """The state of one step, with that of the steps below it."""

    def __init__(self, kind: str = "") -> None:
        self._kind = kind
        self.epochs = 0  # how many passes over the step have ended
        self._below: dict[Hashable, Reading] = {}

    @functools.cached_property
    def draws(self) -> np.random.Generator:
        """Steps of one kind start from the same seed, as in MindSpore, so no step changes the draws of another."""
        seed = config.seed()
        return np.random.default_rng(None if seed is None else [seed, *self._kind.encode()])

    def below(self, key: Hashable, kind: str = "") -> Reading:
        if (key, kind) not in self._below:
            self._below[key, kind] = Reading(kind)
        return self._below[key, kind]


def eager_reading(kind: str) -> Reading:
    """The state of the transforms of one kind that are called directly. It lasts until the seed is set again."""
    context = session().context
    context["eager_draws"] = context.get("eager_draws") or Reading()
    return context["eager_draws"].below(0, kind)
