"""The names that NumPy and Pillow had in the versions that go with a release, whichever versions are installed."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable
from contextlib import ExitStack
from importlib.machinery import ModuleSpec, PathFinder
from typing import Any

from ..releases import V2_1, V2_8, Release

_REMOVED_IN_NUMPY_1_24 = {
    **{kind.__name__: kind for kind in (bool, int, float, complex, object, str)},
    "long": int,
    "unicode": str,
}
# Each name that NumPy 2 removed, and the one that means the same.
_RENAMED_IN_NUMPY_2 = {
    **dict.fromkeys(("Inf", "Infinity", "PINF", "infty"), "inf"),
    **dict.fromkeys(("NAN", "NaN"), "nan"),
    **dict.fromkeys(("cfloat", "complex_"), "complex128"),
    **dict.fromkeys(("bytes0", "string_"), "bytes_"),
    **dict.fromkeys(("str0", "unicode_"), "str_"),
    "float_": "float64",
    "longfloat": "longdouble",
    "singlecomplex": "complex64",
    "bool8": "bool_",
    "int0": "intp",
    "uint0": "uintp",
    "object0": "object_",
    "void0": "void",
    "alltrue": "all",
    "sometrue": "any",
    "product": "prod",
    "cumproduct": "cumprod",
    "round_": "round",
    "mat": "asmatrix",
    "trapz": "trapezoid",
    "row_stack": "vstack",
}
_RENAMED_IN_PILLOW_10 = {"ANTIALIAS": "LANCZOS", "LINEAR": "BILINEAR", "CUBIC": "BICUBIC"}


def _numpy_1_names(np: Any) -> dict[str, Any]:
    errors = ("AxisError", "ComplexWarning", "RankWarning", "VisibleDeprecationWarning")
    sized = {"int": (8, 16, 32, 64), "uint": (8, 16, 32, 64), "float": (16, 32, 64), "complex": (64, 128)}
    return {
        **{old: getattr(np, new) for old, new in _RENAMED_IN_NUMPY_2.items()},
        **{name: getattr(np.exceptions, name) for name in errors},
        "NINF": -math.inf,
        "NZERO": -0.0,
        "PZERO": 0.0,
        "math": math,
        "asfarray": lambda a, dtype=float: np.asarray(a, dtype if np.issubdtype(dtype, np.inexact) else float),
        "in1d": lambda ar1, ar2, *args, **kwargs: np.isin(ar1, ar2, *args, **kwargs).ravel(),
        "msort": lambda a: np.sort(a, axis=0),
        "sctypes": {kind: [getattr(np, f"{kind}{bits}") for bits in sizes] for kind, sizes in sized.items()},
    }


def _add(names: dict[str, Any], missing: dict[str, Any], undo: ExitStack) -> None:
    for name in missing.keys() - names.keys():
        names[name] = missing[name]
        undo.callback(names.pop, name, None)


def _adjust_numpy(np: Any, release: Release, undo: ExitStack) -> None:
    if release < V2_8 and not np.__version__.startswith("1."):
        _add(vars(np), _numpy_1_names(np), undo)
        _add(vars(np.lib), {"pad": np.pad}, undo)
    if release < V2_1:
        _add(vars(np), _REMOVED_IN_NUMPY_1_24, undo)
        return
    deprecated = vars(np).get("__deprecated_attrs__", {})  # where NumPy 1.23 keeps them
    undo.callback(deprecated.update, dict(deprecated))
    for name in _REMOVED_IN_NUMPY_1_24:
        deprecated.pop(name, None)


def _adjust_pillow(image: Any, release: Release, undo: ExitStack) -> None:
    if release < V2_1:
        _add(vars(image), {old: getattr(image, new) for old, new in _RENAMED_IN_PILLOW_10.items()}, undo)


_ADJUSTMENTS: dict[str, Callable[[Any, Release, ExitStack], None]] = {
    "numpy": _adjust_numpy,
    "PIL.Image": _adjust_pillow,
}


class LibraryNames:
    """Adjusts each library that is loaded already, or later through `find_spec`, until `restore`."""

    def __init__(self, release: Release) -> None:
        self._release, self._undo = release, ExitStack()
        for name in _ADJUSTMENTS.keys() & sys.modules.keys():
            self._adjust(sys.modules[name])

    def _adjust(self, module: Any) -> None:
        _ADJUSTMENTS[module.__name__](module, self._release, self._undo)

    def find_spec(self, name: str, path: Any = None) -> ModuleSpec | None:
        spec: Any = PathFinder.find_spec(name, path) if name in _ADJUSTMENTS else None
        if spec is not None and spec.loader is not None:
            execute = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (execute(module), self._adjust(module))
        return spec

    def restore(self) -> None:
        self._undo.close()
