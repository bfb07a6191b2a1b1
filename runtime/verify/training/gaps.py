"""Measuring how far apart the two sides are at one pause."""

from __future__ import annotations

import collections
import difflib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..compare.tolerances import GRADIENT_TOLERANCE, KERNEL_TOLERANCE, error, extent, form_mismatch, tolerance
from ..probe.messages import Leaf, SourceLine
from .recorder.events import BATCH, UPDATE, WEIGHTS, Array, Pause, ProgramCall, Readout

INFINITE = float("inf")
# After the very same forward pass no unit lies on the other side of a kink, and only sums are rounded differently.
_EXACT_UPDATE_TOLERANCE = 1e-4
# Decoders and resizing differ by a grey level here and there, from one build of OpenCV to the next.
_IMAGE_TOLERANCE = 2e-2
_SAMPLE_SIZE = 16_384


class Gap(NamedTuple):
    """One thing that is not exactly the same on both sides. It may be rounding."""

    aspect: str
    item: str
    """Which parameter, column or value. With the aspect and the pause, it names the same thing in another run."""
    error: float
    tolerance: float
    message: str = ""
    old: SourceLine | None = None
    new: SourceLine | None = None
    samples: tuple[np.ndarray, ...] = ()
    """Of a parameter's values on each side, where the program has set them."""
    pause: int = 0
    round: int = 0
    step: int = 0


class GapMeter:
    """`same_kernels` if both sides run on the runtime; `same_release` if as one release."""

    def __init__(self, same_kernels: bool, same_release: bool) -> None:
        self._same_kernels, self._same_release = same_kernels, same_release
        self.values: tuple[dict[str, np.ndarray], dict[str, np.ndarray]] = {}, {}
        """The parameters of each side, as they last were."""
        self.sites: tuple[dict[str, SourceLine | None], dict[str, SourceLine | None]] = {}, {}
        self.compared: set[str] = set()
        self.skipped_variance = False
        self._forward_is_exact = True

    def between(self, old: Pause, new: Pause) -> list[Gap]:
        """The gaps between two pauses of one kind, in the order in which things happened."""
        gaps = [*self._readouts(old.readouts, new.readouts), *self._calls(old, new)]
        self._forward_is_exact = self._forward_is_exact and not gaps
        if old.kind == BATCH:
            gaps += self._batch(old, new)
        else:
            gaps += self._parameters(old, new)
        self._forward_is_exact = self._forward_is_exact or old.kind == UPDATE
        return gaps

    def _calls(self, old: Pause, new: Pause) -> Iterator[Gap]:
        """A port may turn a layer into a function, so a call that only one side makes is passed over."""
        names = [[call.name for call in pause.calls] for pause in (old, new)]
        for tag, start, end, first, last in difflib.SequenceMatcher(None, *names, autojunk=False).get_opcodes():
            if tag == "equal" or end - start == last - first:
                for index, after in zip(range(start, end), new.calls[first:last]):
                    is_loss = old.kind == UPDATE and old.loss is not None and _is_loss(old.calls, index)
                    yield from self._call(index, old.calls[index], after, is_loss)

    def _call(self, index: int, old: ProgramCall, new: ProgramCall, is_loss: bool) -> Iterator[Gap]:
        if old.name == new.name:
            inputs = _relabelled(old.inputs), _relabelled(new.inputs)
            yield from self._leaves("inputs", str(index), f"input of {old.name}", *inputs, old.site, new.site)
        aspect, noun = (
            ("loss", "loss" if len(old.outputs) == 1 else "step's result")
            if is_loss
            else ("outputs", f"output of {old.name}")
        )
        self.compared.update(["losses" if is_loss else "outputs"] if old.outputs else [])
        outputs = _relabelled(old.outputs), _relabelled(new.outputs)
        yield from self._leaves(aspect, str(index), noun, *outputs, old.site, new.site)

    def _readouts(self, old: Sequence[Readout], new: Sequence[Readout]) -> Iterator[Gap]:
        """Those of one function are compared if it reads as many on each side."""
        by_function: dict[str, tuple[list[Readout], list[Readout]]] = collections.defaultdict(lambda: ([], []))
        for side, readouts in enumerate((old, new)):
            for readout in readouts:
                by_function[f"{readout.site.path} {readout.function}"][side].append(readout)
        for function, (before, after) in by_function.items():
            for index, (a, b) in enumerate(zip(before, after) if len(before) == len(after) else ()):
                self.compared.add("results")
                noun = "tensor that the program reads"
                yield from self._leaves("results", f"{function} {index}", noun, [a.value], [b.value], a.site, b.site)

    def _leaves(
        self, aspect: str, item: str, noun: str, old: list[Leaf], new: list[Leaf], *sites: SourceLine | None
    ) -> Iterator[Gap]:
        was_at, is_at = sites
        if mismatch := form_mismatch(old, new, noun):
            yield Gap(aspect, item, INFINITE, 0, mismatch, was_at, is_at)
            return
        for a, b in zip(old, new):
            if size := error(a, b, 0.25 if self._same_kernels else 0.5):
                limit = tolerance(a, 0 if self._same_kernels else KERNEL_TOLERANCE)
                if self._same_kernels and aspect == "loss" and not a.shape:
                    limit /= 10  # a mean evens out rounding, and faults too
                yield Gap(aspect, item + a.label, size, limit, f"the {noun}{a.label} {_change(a, b)}", was_at, is_at)

    def _batch(self, old: Pause, new: Pause) -> Iterator[Gap]:
        self.compared.add("batches")
        names = [[column.name for column in pause.arrays] for pause in (old, new)]
        if names[0] != names[1]:
            before, after = (f"{len(side)} columns" if "0" in side else f"the columns {side}" for side in names)
            yield Gap("batch", "", INFINITE, 0, f"a batch had {before}, and has {after}", old.site, new.site)
            return
        for a, b in zip(old.arrays, new.arrays):
            noun = f"column {int(a.name) + 1}" if a.name.isdecimal() else f"column {a.name!r}"
            if measured := self._column(a.values, b.values):
                yield Gap("batch", a.name, *measured[:2], f"{noun} {measured[2]}", old.site, new.site)

    def _column(self, old: np.ndarray, new: np.ndarray) -> tuple[float, float, str] | None:
        if old.dtype.kind in "SU" and new.dtype.kind in "SU":
            is_same = old.shape == new.shape and np.array_equal(_as_bytes(old), _as_bytes(new))
            return None if is_same else (INFINITE, 0, "holds other text")
        a, b = _leaf(old), _leaf(new)
        if (a.dtype, a.shape) != (b.dtype, b.shape):
            return INFINITE, 0, f"was {_form(old)}, and is {_form(new)}"
        if not (size := error(a, b)):
            return None
        is_image = old.ndim > 2 and (old.dtype.kind == "f" or old.dtype == np.uint8)
        if is_image and not self._same_kernels and size < INFINITE:
            spread = float(np.nanstd(old, dtype=np.float64)) or 1.0
            distance = np.sqrt(np.nanmean(np.square(new.astype(np.float64) - old)))
            return float(distance) / spread, _IMAGE_TOLERANCE, _change(a, b)
        return size, tolerance(a), _change(a, b)

    def _parameters(self, old: Pause, new: Pause) -> Iterator[Gap]:
        reported = [{array.name: array for array in pause.arrays} for pause in (old, new)]
        for name in {**reported[0], **reported[1]}:
            sides = [side.get(name) for side in reported]
            before = [values.get(name) for values in self.values]
            now = [known if array is None else array.values for array, known in zip(sides, before)]
            for values, made_at, array in zip(self.values, self.sites, sides):
                if array:
                    values[name], made_at[name] = array.values, array.site
            known, sites = [array for array in sides if array], [made_at.get(name) for made_at in self.sites]
            a, b = now
            if a is None or b is None or (a.dtype, a.shape) != (b.dtype, b.shape):
                # Built-in wrappers keep their counters and scales differently in each release.
                if any(array.optimised for array in known) or not old.has_optimiser:
                    yield Gap("parameters", name, INFINITE, 0, _other_parameter(name, a, b), sites[0], sites[1])
            elif old.kind == WEIGHTS or before[0] is None or before[1] is None:
                self.compared.add("weights")
                if size := error(_leaf(a), _leaf(b)):
                    message, samples = f"{name} {_change(_leaf(a), _leaf(b))}", (_sample(a), _sample(b))
                    yield Gap("weights", name, size, tolerance(_leaf(a)), message, sites[0], sites[1], samples)
            elif not self._same_release and "moving_variance" in name:
                self.skipped_variance = True
            elif gap := self._update(known[0], before[0], a, before[1], b):
                yield gap._replace(old=sites[0], new=sites[1])

    def _update(self, parameter: Array, *values: np.ndarray) -> Gap | None:
        """`values`: the old side's before and after, and then the new side's."""
        self.compared.update(["updates"] if parameter.optimised else [])
        old_before, old_after, new_before, new_after = values
        if np.array_equal(old_after, new_after) and np.array_equal(old_before, new_before):
            return None
        aspect, name = "update" if parameter.optimised else "state", parameter.name
        a, b = _leaf(old_after), _leaf(new_after)
        if old_after.dtype.kind != "f" or not (np.isfinite(old_after).all() and np.isfinite(new_after).all()):
            size = error(a, b)
            return Gap(aspect, name, size, tolerance(a, KERNEL_TOLERANCE), f"{name} {_change(a, b)}") if size else None
        is_exact = self._same_kernels and self._forward_is_exact
        moves = [after.astype(np.float64) - before for before, after in (values[:2], values[2:])]
        # What is stored is rounded to the size of the weight, which may be far larger than its update.
        apart = np.maximum(np.abs(moves[0] - moves[1]) - 2 * np.spacing(np.abs(old_after)), 0).reshape(-1)
        if not is_exact and apart.size >= 32:
            # Adam and its kind move a weight by a full step in whichever direction a gradient of nearly 0 is rounded.
            kept = apart.size - 3 - apart.size // 10_000
            apart = np.partition(apart, kept)[:kept]
        sizes = [float(np.linalg.norm(move.reshape(-1))) for move in moves]
        size = float(np.linalg.norm(apart)) / (sizes[0] or sizes[1] or 1)
        limit = tolerance(a, _EXACT_UPDATE_TOLERANCE if is_exact else GRADIENT_TOLERANCE)
        message = f"{name} moved by {sizes[0]:.3g}, and now moves by {sizes[1]:.3g}; the two are {size:.2%} apart"
        return Gap(aspect, name, size, limit, message) if size else None


def _is_loss(calls: Sequence[ProgramCall], index: int) -> bool:
    """Of the calls of a training step, the last one gives the loss."""
    return index == len(calls) - 1


def _relabelled(leaves: list[Leaf]) -> list[Leaf]:
    """Only the order of tensors counts: compiled code returns a list as a tuple, and a keyword may be renamed."""
    return [leaf._replace(label=f"[{index}]" if len(leaves) > 1 else "") for index, leaf in enumerate(leaves)]


def _leaf(values: np.ndarray) -> Leaf:
    return Leaf("", values.dtype.name, values.shape, values)


def _form(values: np.ndarray) -> str:
    return f"{values.dtype.name}{list(values.shape)}"


def _as_bytes(text: np.ndarray) -> np.ndarray:
    return np.char.encode(text, "utf-8") if text.dtype.kind == "U" else text


def _change(old: Leaf, new: Leaf) -> str:
    assert old.data is not None and new.data is not None
    if old.data.size == 1:
        return f"was {old.data.item():.7g}, and is {new.data.item():.7g}"
    return f"differs {extent(old, new)}"


def _other_parameter(name: str, old: np.ndarray | None, new: np.ndarray | None) -> str:
    if old is None or new is None:
        return f"only the {'new' if old is None else 'old'} program has a parameter called {name}"
    return f"{name} was {_form(old)}, and is {_form(new)}"


def _sample(values: np.ndarray) -> np.ndarray:
    flat = values.reshape(-1)
    return flat[np.arange(_SAMPLE_SIZE) * 1_000_003 % flat.size] if flat.size > _SAMPLE_SIZE else flat.copy()
