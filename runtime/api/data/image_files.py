"""Sources of labelled images: folders of files, MNIST and CIFAR."""

from __future__ import annotations

import bisect
import functools
import itertools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from ...core import V2_0, NotImplementedInRuntime, at_least, export
from ...core.arguments import typed
from ...kernels.arrays import one_of
from .rows import Row
from .sources import MappableDataset
from .transforms.opencv import decoded

_MNIST_MAGIC = {"images": 2051, "labels": 2049}
_CIFAR_PIXELS = 3 * 32 * 32


def locate(index: int, sizes: Sequence[int]) -> tuple[int, int]:
    """In which of several files a row is, and where in it."""
    starts = [0, *itertools.accumulate(sizes)]
    number = bisect.bisect_right(starts, index) - 1
    return number, index - starts[number]


def refuse_unsupported(source: str, arguments: dict[str, Any]) -> None:
    """Takes out the arguments that need a cache server or a key."""
    for name in ("cache", "decrypt"):
        if arguments.pop(name, None) is not None:
            raise NotImplementedInRuntime(f"the argument '{name}' of mindspore.{source}")


class _Folder(MappableDataset):
    def __init__(self, dataset_dir: str, columns: Sequence[str], **sampling: Any) -> None:
        if not os.path.isdir(typed("dataset_dir", dataset_dir, str)):
            raise ValueError(f"{dataset_dir}: there is no such folder")
        refuse_unsupported(self._api_name, sampling)
        super().__init__(columns, **sampling)
        self.dataset_dir, self._folder = dataset_dir, Path(dataset_dir).absolute()

    def _found(self, items: list[Any], what: str) -> list[Any]:
        if not items:
            raise RuntimeError(f"{self.dataset_dir}: the folder has no {what}")
        return items


@export("dataset.ImageFolderDataset")
class ImageFolderDataset(_Folder):
    """Each subfolder is a class. Classes are numbered, and their files are read, in the order of their names."""

    def __init__(
        self,
        dataset_dir: str,
        extensions: list[str] | None = None,
        class_indexing: dict[str, int] | None = None,
        decode: bool = False,
        **sampling: Any,
    ) -> None:
        super().__init__(dataset_dir, ["image", "label"], **sampling)
        self.extensions, self.class_indexing = extensions or [], class_indexing or {}
        self.decode = typed("decode", decode, bool)

    @functools.cached_property
    def _labels(self) -> dict[str, int]:
        folders = sorted(path.name for path in self._folder.iterdir() if path.is_dir())
        labels = self.class_indexing or {name: number for number, name in enumerate(folders)}
        return {name: labels[name] for name in folders if name in labels}

    @functools.cached_property
    def _files(self) -> list[tuple[Path, int]]:
        files = [
            (path, label)
            for name, label in self._labels.items()
            for path in sorted((self._folder / name).iterdir())
            if path.is_file() and (not self.extensions or path.suffix in self.extensions)
        ]
        return self._found(files, "subfolders with images")

    def num_classes(self) -> int:
        return len(self.class_indexing or self._labels)

    def get_class_indexing(self) -> dict[str, int]:
        return dict(self.class_indexing or self._labels) if at_least(V2_0) else {}

    def _size(self) -> int:
        return len(self._files)

    def _row(self, index: Any) -> Row:
        path, label = self._files[index]
        content = np.fromfile(path, np.uint8)
        return decoded(content, str(path)) if self.decode else content, np.array(label, np.int32)


def _idx_array(path: Path, kind: str, shape: tuple[int, ...]) -> Any:
    """An IDX file: a mark, the size of each axis, and then the bytes."""
    start = 16 if kind == "images" else 8
    header = np.fromfile(path, ">u4", start // 4).tolist() if path.is_file() else []
    if len(header) < 2 or header[0] != _MNIST_MAGIC[kind] or path.stat().st_size < start + header[1] * np.prod(shape):
        raise RuntimeError(f"{path}: the file of MNIST {kind} is missing, damaged or compressed")
    return np.memmap(path, np.uint8, "r", start, (header[1], *shape))


@export("dataset.MnistDataset", "dataset.FashionMnistDataset", "dataset.KMnistDataset")
class MnistDataset(_Folder):
    _PREFIXES: ClassVar = {"train": ("train",), "test": ("t10k",), "all": ("t10k", "train")}

    def __init__(self, dataset_dir: str, usage: str | None = None, **sampling: Any) -> None:
        super().__init__(dataset_dir, ["image", "label"], **sampling)
        self.usage = one_of("usage", usage or "all", self._PREFIXES)

    @functools.cached_property
    def _parts(self) -> list[tuple[Any, Any]]:
        present = [x for x in self._PREFIXES[self.usage] if (self._folder / f"{x}-images-idx3-ubyte").exists()]
        return [
            (
                _idx_array(self._folder / f"{prefix}-images-idx3-ubyte", "images", (28, 28, 1)),
                _idx_array(self._folder / f"{prefix}-labels-idx1-ubyte", "labels", ()),
            )
            for prefix in self._found(present, "file such as train-images-idx3-ubyte")
        ]

    def _size(self) -> int:
        return sum(len(images) for images, _ in self._parts)

    def _row(self, index: Any) -> Row:
        number, place = locate(index, [len(images) for images, _ in self._parts])
        images, labels = self._parts[number]
        return np.array(images[place]), np.array(labels[place], np.uint32)


class _Cifar(_Folder):
    """A record is a byte for each label, and then the red, green and blue planes of the image."""

    _LABELS: ClassVar[list[str]]
    _FILES: ClassVar[dict[str, tuple[str, ...]]]

    def __init__(self, dataset_dir: str, usage: str | None = None, **sampling: Any) -> None:
        super().__init__(dataset_dir, ["image", *self._LABELS], **sampling)
        self.usage = one_of("usage", usage or "all", self._FILES)

    @functools.cached_property
    def _parts(self) -> list[Any]:
        width = len(self._LABELS) + _CIFAR_PIXELS
        paths = [x for x in sorted(self._folder.glob("*.bin")) if any(y in x.name for y in self._FILES[self.usage])]
        if damaged := [path for path in paths if path.stat().st_size % width or not path.stat().st_size]:
            raise RuntimeError(f"{damaged[0]}: the file does not hold whole CIFAR records")
        return [np.memmap(path, np.uint8, "r").reshape(-1, width) for path in self._found(paths, "CIFAR .bin files")]

    def _size(self) -> int:
        return sum(map(len, self._parts))

    def _row(self, index: Any) -> Row:
        number, place = locate(index, list(map(len, self._parts)))
        labels, pixels = np.split(np.array(self._parts[number][place]), [len(self._LABELS)])
        return pixels.reshape(3, 32, 32).transpose(1, 2, 0).copy(), *(np.array(label, np.uint32) for label in labels)


@export("dataset.Cifar10Dataset")
class Cifar10Dataset(_Cifar):
    _LABELS: ClassVar = ["label"]
    _FILES: ClassVar = {"train": ("data_batch",), "test": ("test_batch",), "all": ("data_batch", "test_batch")}


@export("dataset.Cifar100Dataset")
class Cifar100Dataset(_Cifar):
    _LABELS: ClassVar = ["coarse_label", "fine_label"]
    _FILES: ClassVar = {"train": ("train",), "test": ("test",), "all": ("train", "test")}
