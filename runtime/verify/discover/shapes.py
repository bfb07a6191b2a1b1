"""Guessing a network's inputs from its first layers and the names of its arguments, and learning from each failure."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

from ..compare.inputs import FixedValue, Input, RandomTensor, TensorTuple, each_tensor, tensors_of
from ..probe.messages import BuiltNetwork, LayerInput, SideFailure
from .names import BATCH, IMAGE, LENGTH, WIDTH

_IMAGE_SIZES = (64, 28, 128, 224, 256)
_LARGEST_IMAGE = 320
_MOST_IDS = 100
_WANTS_INDICES = re.compile(r"ind(ex|ices)\b.*\bint", re.IGNORECASE)
_LARGEST_SAMPLE = 4 * _LARGEST_IMAGE**2
_INDICES = re.compile(
    r"(^|_)(ids?|idx|index|indices|tokens?|words?|positions?|users?|items?)$|(^|_)(ids?|idx|indices)_"
)
_LABELS = re.compile(r"label|target|^(y|gt|t)$")
_VALUES = [
    (re.compile(r"^(is_|use_)|^training$"), False),
    (re.compile(r"size$|shape$"), (IMAGE, IMAGE)),
    (re.compile(r"^(h|w|height|width)$"), 4),
    (re.compile(r"^(axis|dim|scale|factor)$"), 1),
]

Guess = tuple[Input, ...]


def first_guesses(blueprint: BuiltNetwork, grouped: dict[str, int], sizes: Iterable[int]) -> Iterator[Guess]:
    """`grouped`: the lengths of the arguments that are sequences. `sizes`: image sizes that the project mentions."""
    names = blueprint.arguments
    if not names:
        yield ()
        return
    intakes = blueprint.intakes
    shapes = list(dict.fromkeys(_shapes(intakes)))
    vocabulary = _vocabulary(blueprint)
    embeds = bool(intakes) and intakes[0].kind == "embedding"

    def guess(shape: tuple[int, ...], style: int) -> Guess:
        made = [_argument(name, index, shape, style, vocabulary, embeds) for index, name in enumerate(names)]
        for index, (name, item) in enumerate(zip(names, made)):
            if name in grouped and isinstance(item, RandomTensor):
                made[index] = TensorTuple(
                    tuple(_resized(item, 0.5 ** (level * (style == 0))) for level in range(grouped[name]))
                )
        return tuple(made)

    styles = range(4 if len(names) > 1 or grouped else 1)
    yield from (guess(shapes[0], style) for style in styles)
    if not intakes and any(_LABELS.search(name.lower()) for name in names[1:]):
        yield guess((BATCH, WIDTH), 1)  # a classifier's loss: scores, and the index of a class
    yield from (guess(shape, style) for style in styles[:2] for shape in shapes[1:])
    if not intakes:
        yield tuple(RandomTensor((BATCH, WIDTH), "int32", (0, min(vocabulary, _MOST_IDS))) for _ in names)
    if len(shapes[0]) == 4 and intakes:
        for size in dict.fromkeys([*(size for size in sizes if 16 < size <= _LARGEST_IMAGE), *_IMAGE_SIZES]):
            if shapes[0][1] * size**2 <= _LARGEST_SAMPLE:
                yield guess((*shapes[0][:2], size, size), 0)


def _vocabulary(blueprint: BuiltNetwork) -> int:
    """The fewest rows of an embedding, or else of any parameter that may be one."""
    embeddings = [intake.width for intake in blueprint.intakes if intake.kind == "embedding"]
    tables = [w.shape[0] for w in blueprint.weights if len(w.shape) == 2 and w.shape[0] > 1 and not w.layer_kind]
    return min(embeddings or tables or [2 if blueprint.intakes else _MOST_IDS])


def _shapes(intakes: Sequence[LayerInput]) -> Iterator[tuple[int, ...]]:
    if not intakes:
        yield from [(BATCH, WIDTH, LENGTH, LENGTH), (BATCH, WIDTH), (BATCH, LENGTH, WIDTH), (BATCH, 3, IMAGE, IMAGE)]
        return
    # Layers are not always made in the order of their use, but one that takes an image is surely first.
    images = [intake for intake in intakes if intake.kind == "convolution" and intake.width in (1, 3)]
    for kind, rank, _, width in [intakes[0], *images[:1]]:
        if kind == "embedding":
            yield from [(BATCH, LENGTH), (BATCH,), (BATCH, 1), (BATCH, LENGTH, WIDTH)]
        elif kind == "recurrent":
            yield from [(BATCH, LENGTH, width), (LENGTH, BATCH, width)]
        elif rank > 2:
            side = IMAGE if width <= 4 or rank == 3 else LENGTH if width <= 128 else 8
            yield (BATCH, width, *([8, side, side] if rank == 5 else [side] * (rank - 2)))
            yield from [(BATCH, width), (BATCH, width, 1, 1)] if rank == 4 and width > 4 else [(BATCH, LENGTH, width)]
        else:
            yield from [(BATCH, width), (BATCH, LENGTH, width), (BATCH * LENGTH, width), (BATCH, width, 4, 4)]


def _argument(name: str, index: int, shape: tuple[int, ...], style: int, vocabulary: int, embeds: bool) -> Input:
    """The styles are other ways for a later argument to fit the first."""
    name = name.lower()
    for pattern, value in _VALUES if index else ():
        if pattern.search(name):
            return FixedValue(value)
    rows = shape[:2] if len(shape) == 3 or embeds else (shape[0], LENGTH)
    if "mask" in name:
        square = (BATCH, LENGTH, LENGTH)
        form = [rows if embeds else square if len(shape) < 4 else shape, rows, (BATCH, 1, LENGTH, LENGTH), shape][style]
        return RandomTensor(
            form, "int32" if embeds and style == 0 else "float32", (0, 2 if embeds and style == 0 else 1)
        )
    if re.search(r"len(gth)?s?$", name):
        return RandomTensor(shape[:1], "int32", (1, LENGTH))
    if _INDICES.search(name) or (embeds and len(shape) < 3 and (index == 0 or style == 0)):
        return RandomTensor(shape if len(shape) < 3 and embeds else rows, "int32", (0, min(vocabulary, 1000)))
    if index and _LABELS.search(name) and style:
        return [
            RandomTensor(shape[:1], "int32"),
            RandomTensor(shape[:1] + shape[2:], "int32"),
            RandomTensor(shape, span=(0, 1)),
        ][style - 1]
    if re.search(r"^adj", name) and style:
        return RandomTensor(shape[:-1] + shape[-2:-1], span=(0, 1))
    return _resized(RandomTensor(shape), (1, 2, 0.5, 1)[style] ** index)


def _resized(item: RandomTensor, factor: float) -> RandomTensor:
    if len(item.shape) < 4:
        return item
    return item._replace(shape=(*item.shape[:-2], *(max(1, round(size * factor)) for size in item.shape[-2:])))


def corrections(guess: Guess, failure: SideFailure, blueprint: BuiltNetwork) -> list[Guess]:
    """Guesses that may get past the layer that refused its input."""
    if failure.index_limit and narrowed(guess, failure.index_limit) != guess:
        return [narrowed(guess, failure.index_limit)]
    if "not finite" in failure.cause:
        return [_each(guess, lambda item: item._replace(span=item.span or (0, 1)) if "float" in item.dtype else item)]
    if "index out of range" in failure.cause and any(isinstance(i, TensorTuple) and len(i.members) < 6 for i in guess):
        return [
            tuple(
                TensorTuple((*i.members, _resized(i.members[-1], 0.5))) if isinstance(i, TensorTuple) else i
                for i in guess
            )
        ]
    if _WANTS_INDICES.search(failure.cause):
        floats = [i for i, item in enumerate(guess) if isinstance(item, RandomTensor) and "float" in item.dtype]
        indices = RandomTensor((BATCH, LENGTH), "int32", (0, min(_vocabulary(blueprint), 1000)))
        return [(*guess[:i], indices, *guess[i + 1 :]) for i in floats]
    intake, given = failure.intake, failure.given
    if intake is None or not given:
        return _from_message(guess, failure.cause)
    if intake.kind == "embedding":
        return [_each(guess, lambda item: RandomTensor(item.shape[:2], "int32", (0, min(intake.width, 1000))))]
    if len(given) < 2 or given[intake.axis] == intake.width or intake.rank not in (0, len(given)):
        return []
    ratio = intake.width / given[intake.axis]
    tensors = [item for item in tensors_of(guess) if len(item.shape) > 1 and "float" in item.dtype]
    found = []
    is_flattened_image = intake.kind == "dense" and any(len(item.shape) > 3 for item in tensors)
    if is_flattened_image:
        side = max(item.shape[-1] for item in tensors)
        near = sorted((IMAGE, *_IMAGE_SIZES, 96, 112, 227, 299), key=lambda size: abs(size - side * math.sqrt(ratio)))
        for size in dict.fromkeys([near[0], round(side * math.sqrt(ratio)), near[1]]):
            if size <= _LARGEST_IMAGE:
                found.append(_each(guess, lambda item, size=size: _resized(item, size / side)))
    for chosen in [tensors, *([item] for item in reversed(tensors))][: 5 if tensors[1:] else 1]:

        def widened(item: RandomTensor, chosen: list[RandomTensor] = chosen) -> RandomTensor:
            axis = 1 if len(item.shape) > 3 else intake.axis % len(item.shape) if item.shape else 0
            if not any(item is other for other in chosen):
                return item
            width = item.shape[axis] * ratio
            width = width if width == int(width) else item.shape[axis] + intake.width - given[intake.axis]
            return item._replace(shape=(*item.shape[:axis], max(1, int(width)), *item.shape[axis + 1 :]))

        found.append(_each(guess, widened))
    return [
        option for option in found if all(math.prod(item.shape[1:]) <= _LARGEST_SAMPLE for item in tensors_of(option))
    ]


def _from_message(guess: Guess, message: str) -> list[Guess]:
    """If an error names two shapes and a later input has one of them, give it the other."""
    texts = re.findall(r"[(\[](\d+(?:, ?\d+)*),?[)\]]", message)[:2]
    shapes = [tuple(map(int, text.split(","))) for text in texts]
    return [
        (*guess[:index], item._replace(shape=wanted), *guess[index + 1 :])
        for index, item in reversed(list(enumerate(guess)))
        for had, wanted in zip(shapes, reversed(shapes))
        if index
        and isinstance(item, RandomTensor)
        and item.shape == had
        and 0 < math.prod(wanted[1:]) <= _LARGEST_SAMPLE
    ]


def narrowed(guess: Guess, limit: int) -> Guess:
    """With whole numbers below `limit`; or in a narrower range still, if they were, as when an offset is added."""

    def narrow(item: RandomTensor) -> RandomTensor:
        if "int" not in item.dtype:
            return item
        low, high = item.span or (0, 2)
        high = limit if too_high else max(min(high, 2), high // 4)
        return item._replace(span=(low if low < high - 1 else 0, min(high, item.span[1] if item.span else 2)))

    too_high = any("int" in item.dtype and (item.span or (0, 2))[1] > limit for item in tensors_of(guess))
    return _each(guess, narrow)


def _each(guess: Guess, change: Callable[[RandomTensor], RandomTensor]) -> Guess:
    return tuple(each_tensor(guess, change))
