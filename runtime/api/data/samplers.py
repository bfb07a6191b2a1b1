"""Samplers choose which rows of a source are read, and in which order."""

from __future__ import annotations

import enum
import itertools
import math
from collections.abc import Iterable, Iterator, Sized
from typing import Any

import numpy as np

from ...core import V2_0, at_least, constant, export
from ...core.arguments import typed, whole
from .reading import Reading


class Shuffle(str, enum.Enum):
    GLOBAL, FILES, INFILE = "global", "files", "infile"
    FALSE, PARTIAL, ADAPTIVE = "false", "partial", "adaptive"


constant("dataset.Shuffle", Shuffle)


def shuffles(shuffle: Any) -> bool:
    """Sources are shuffled unless told otherwise."""
    return typed("shuffle", shuffle, bool, Shuffle, type(None)) not in (False, Shuffle.FALSE)


@export("dataset.BuiltinSampler")
class BuiltinSampler:
    """A subclass gives `_choose`. With a child, it chooses among the child's rows."""

    child_sampler: BuiltinSampler | None = None
    num_samples: int | None = None

    def __init__(self, num_samples: int | None = None) -> None:
        self.num_samples = None if num_samples is None else whole("num_samples", num_samples, least=0)

    def add_child(self, sampler: BuiltinSampler) -> None:
        if self.child_sampler is not None:
            raise RuntimeError("this sampler has a child already")
        self.child_sampler = sampler

    def get_child(self) -> BuiltinSampler | None:
        return self.child_sampler

    def get_num_samples(self) -> int | None:
        limits = (self.num_samples, self.child_sampler and self.child_sampler.get_num_samples())
        return min((limit for limit in limits if limit is not None), default=None)

    def is_shuffled(self) -> bool:
        return self.child_sampler is not None and self.child_sampler.is_shuffled()

    def is_sharded(self) -> bool:
        return self.child_sampler is not None and self.child_sampler.is_sharded()

    def _choose(self, size: int, reading: Reading) -> Any:
        raise NotImplementedError

    def _indices(self, size: int, reading: Reading) -> Any:
        """The rows of one epoch, among `size`."""
        offered = self.child_sampler._indices(size, reading.below("child")) if self.child_sampler else None
        chosen = np.asarray(self._choose(size if offered is None else len(offered), reading), np.int64)
        chosen = chosen[: self.num_samples or None]
        return chosen if offered is None else offered[chosen]

    def _count(self, size: int) -> int:
        return len(self._indices(size, Reading()))


@export("dataset.Sampler")
class Sampler(BuiltinSampler):
    """The base of the user's own samplers, which give `__iter__`."""

    dataset_size = 0

    def __iter__(self) -> Iterator[int]:
        raise NotImplementedError

    def reset(self) -> None:
        """Called after each epoch."""

    def _choose(self, size: int, reading: Reading) -> Any:
        self.dataset_size, self.num_samples = size, min(self.num_samples or size, size)
        chosen = list(itertools.islice(self, self.num_samples))
        self.reset()
        return chosen

    def _count(self, size: int) -> int:
        self.dataset_size, self.num_samples = size, min(self.num_samples or size, size)
        return sum(1 for _ in itertools.islice(self, self.num_samples))


@export("dataset.IterSampler")
class IterSampler(BuiltinSampler):
    def __init__(self, sampler: Iterable[int], num_samples: int | None = None) -> None:
        super().__init__(len(sampler) if num_samples is None and isinstance(sampler, Sized) else num_samples)
        self.sampler = sampler

    def _choose(self, size: int, reading: Reading) -> Any:
        return list(itertools.islice(self.sampler, self._limit(size)))

    def _count(self, size: int) -> int:
        """A sampler that knows its length is not asked for an epoch, which could move its state on."""
        return self._limit(size) if isinstance(self.sampler, Sized) else super()._count(size)

    def _limit(self, size: int) -> int:
        wanted = self.num_samples or size
        return wanted if at_least(V2_0) else min(wanted, size)


@export("dataset.SequentialSampler")
class SequentialSampler(BuiltinSampler):
    def __init__(self, start_index: int | None = None, num_samples: int | None = None) -> None:
        super().__init__(num_samples)
        self.start_index = typed("start_index", start_index, int, type(None))

    def _choose(self, size: int, reading: Reading) -> Any:
        if not 0 <= (self.start_index or 0) < max(size, 1):
            raise RuntimeError(f"'start_index' is {self.start_index}, but the source has {size} rows")
        return np.arange(self.start_index or 0, size)


@export("dataset.RandomSampler")
class RandomSampler(BuiltinSampler):
    def __init__(self, replacement: bool = False, num_samples: int | None = None, shuffle: Any = None) -> None:
        super().__init__(num_samples)
        self.replacement, self.reshuffle_each_epoch = typed("replacement", replacement, bool), True

    def is_shuffled(self) -> bool:
        return True

    def _choose(self, size: int, reading: Reading) -> Any:
        draws = (reading if self.reshuffle_each_epoch else Reading()).draws
        return draws.integers(max(size, 1), size=size) if self.replacement else draws.permutation(size)


@export("dataset.SubsetSampler")
class SubsetSampler(BuiltinSampler):
    def __init__(self, indices: Any, num_samples: int | None = None) -> None:
        super().__init__(num_samples)
        listed = itertools.islice(indices, num_samples) if isinstance(indices, Iterable) else [indices]
        self.indices = [typed("an index", index, int, np.integer) for index in listed]

    def _choose(self, size: int, reading: Reading) -> Any:
        if outside := [index for index in self.indices if not -size <= index < size]:
            raise RuntimeError(f"the sampler has the index {outside[0]}, but the source has {size} rows")
        return [index % size for index in self.indices]


@export("dataset.SubsetRandomSampler")
class SubsetRandomSampler(SubsetSampler):
    def is_shuffled(self) -> bool:
        return True

    def _choose(self, size: int, reading: Reading) -> Any:
        return reading.draws.permutation(super()._choose(size, reading))


@export("dataset.WeightedRandomSampler")
class WeightedRandomSampler(BuiltinSampler):
    def __init__(self, weights: Any, num_samples: int | None = None, replacement: bool = True) -> None:
        super().__init__(num_samples)
        self.weights = [typed("a weight", x, int, float) for x in (weights if isinstance(weights, list) else [weights])]
        self.replacement = typed("replacement", replacement, bool)

    def is_shuffled(self) -> bool:
        return True

    def _choose(self, size: int, reading: Reading) -> Any:
        weights, count = np.array(self.weights, float), min(self.num_samples or size, size)
        if len(weights) > size or (weights < 0).any() or not weights.any():
            raise RuntimeError("the weights cannot be negative, all zero, or more than the rows")
        return reading.draws.choice(len(weights), count, self.replacement, weights / weights.sum())


@export("dataset.DistributedSampler")
class DistributedSampler(BuiltinSampler):
    """Rows are dealt to the shards in turn. The first ones are dealt again until all shards are equal."""

    _in_runs = False  # MindDataset at first gave each shard one run of rows instead

    def __init__(self, num_shards: int, shard_id: int, shuffle: bool = True, num_samples: int | None = None) -> None:
        super().__init__(num_samples)
        self.num_shards, self.shard_id = typed("num_shards", num_shards, int), typed("shard_id", shard_id, int)
        self.shuffle = typed("shuffle", shuffle, bool)

    def is_shuffled(self) -> bool:
        return self.shuffle if self.child_sampler is None else super().is_shuffled()

    def is_sharded(self) -> bool:
        return self.num_shards > 1 if self.child_sampler is None else super().is_sharded()

    def _choose(self, size: int, reading: Reading) -> Any:
        if not 0 <= self.shard_id < self.num_shards:
            raise RuntimeError(f"there is no shard {self.shard_id} among {self.num_shards}")
        order, each = reading.draws.permutation(size) if self.shuffle else np.arange(size), size / self.num_shards
        turns = np.arange(math.ceil(each))
        places = turns + self.shard_id * len(turns) if self._in_runs else turns * self.num_shards + self.shard_id
        return order[places % max(size, 1)]


def check_shards(num_shards: int | None, shard_id: int | None) -> None:
    if (num_shards is None) != (shard_id is None):
        raise RuntimeError("'num_shards' and 'shard_id' must be given together")
    if num_shards is not None and whole("shard_id", shard_id, least=0) >= whole("num_shards", num_shards):
        raise ValueError(f"there is no shard {shard_id} among {num_shards}")


def select_sampler(
    sampler: Any, num_samples: int | None, shuffle: Any, num_shards: int | None, shard_id: Any
) -> BuiltinSampler:
    """The sampler that the arguments of a source stand for."""
    check_shards(num_shards, shard_id)
    if sampler is None:
        if num_shards is not None:
            return DistributedSampler(num_shards, shard_id, shuffles(shuffle), num_samples)
        if shuffles(shuffle):
            return RandomSampler(bool(num_samples), num_samples)
        return SequentialSampler(num_samples=num_samples)
    if shuffle is not None or num_shards is not None:
        raise RuntimeError("a source with a 'sampler' takes neither 'shuffle' nor shards")
    if isinstance(sampler, BuiltinSampler):
        if num_samples is not None:
            raise ValueError("a source with a 'sampler' takes no 'num_samples'")
        return sampler
    if isinstance(sampler, (list, tuple, np.ndarray, int)):
        return SubsetSampler(sampler, num_samples)
    if isinstance(sampler, str) or not (isinstance(sampler, Iterable) or hasattr(sampler, "__getitem__")):
        raise TypeError(f"'sampler' must be a sampler or some indices, but got {sampler!r}")
    return IterSampler(sampler, num_samples)
