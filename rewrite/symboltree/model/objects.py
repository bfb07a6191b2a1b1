"""Reads live objects, of real MindSpore or of the reference runtime, without importing either."""

from __future__ import annotations

import inspect
import sys
import weakref
from collections.abc import Container, Iterator
from typing import Any

SEQUENTIAL, CELL_LIST, CELL_DICT = "SequentialCell", "CellList", "CellDict"
PRECISION_FLAGS = {"fp16": "float16", "fp32": "float32", "bf16": "bfloat16"}
HOOK_TABLES = ("_forward_pre_hook", "_forward_hook", "_backward_pre_hook", "_backward_hook", "_cell_backward_hook")
# What MindSpore keeps per instance about its compiled graphs; a copy starts afresh.
COMPILED_STATE = frozenset(
    "_create_time compile_cache _compile_cache phase_cache _phase_cache _compile_phase compile_phase _compiled "
    "arguments_key _attr_synced _lazy_construct_sig _construct_inputs_num _construct_inputs_names is_top_cell "
    "_is_check_and_refresh _cell_init_args".split()
)
DERIVED_CLASSES: weakref.WeakSet[type] = weakref.WeakSet()
_LIBRARY_PACKAGES = ("mindspore.", "msrewrite.runtime.")
_PUBLIC_MODULES = ("nn", "ops", "", "numpy", "mint", "mint.nn", "mint.nn.functional", "common.initializer")


def is_library(value: Any) -> bool:
    """Whether a class or function is MindSpore's own."""
    return f"{getattr(value, '__module__', '')}.".startswith(_LIBRARY_PACKAGES)


def library_base(cls: type, name: str) -> Any:
    """MindSpore's class `name` among the bases of `cls`, or None."""
    return next((base for base in cls.__mro__ if base.__name__ == name and is_library(base)), None)


def is_cell(value: Any) -> bool:
    return library_base(type(value), "Cell") is not None


def is_primitive(value: Any) -> bool:
    return library_base(type(value), "Primitive") is not None


def is_parameter(value: Any) -> bool:
    return library_base(type(value), "Parameter") is not None


def lineage(cls: type) -> tuple[str, ...]:
    return tuple(base.__name__ for base in cls.__mro__)


def container_flavour(value: Any) -> str | None:
    for kind in (list, tuple, dict):
        if isinstance(value, kind):
            return kind.__name__ if holds_cells(value) else None
    return next((name for name in (SEQUENTIAL, CELL_LIST, CELL_DICT) if library_base(type(value), name)), None)


def cells_in(value: Any, depth: int = 4) -> Iterator[Any]:
    """The Cells in a nest of lists, tuples and dicts."""
    if isinstance(value, (list, tuple, dict)):
        for item in (value.values() if isinstance(value, dict) else value) if depth else ():
            if item is not None and not isinstance(item, (int, float, str)):
                yield from cells_in(item, depth - 1)
    elif is_cell(value):
        yield value


def holds_cells(value: Any) -> bool:
    return next(cells_in(value), None) is not None


def children(cell: Any) -> dict[str, Any]:
    """The Cells that are registered directly under `cell`. Unlike `name_cells`, one held twice is listed twice."""
    return {name: child for name, child in vars(cell).get("_cells", {}).items() if child is not None}


def members(container: Any) -> dict[Any, Any]:
    if isinstance(container, dict):
        return dict(container)
    if library_base(type(container), CELL_DICT):
        return children(container)
    return dict(enumerate(container if isinstance(container, (list, tuple)) else children(container).values()))


def fields(cell: Any) -> dict[str, Any]:
    """The attributes of a Cell or a primitive, with the registered Cells and Parameters."""
    own = getattr(cell, "__dict__", {})
    found = {name: value for name, value in own.items() if name not in ("_cells", "_params", "_primitives")}
    return {**found, **own.get("_params", {}), **own.get("_cells", {})}


def descendants(cell: Any, path: str = "", seen: set[int] | None = None) -> Iterator[tuple[str, Any]]:
    """`cell` and the Cells below it, each once, with the prefix of its parameters' names."""
    seen = set() if seen is None else seen
    if id(cell) not in seen:
        seen.add(id(cell))
        yield path, cell
        for name, child in children(cell).items():
            yield from descendants(child, f"{path}{name}.", seen)


def reachable_cells(network: Any, closed: Container[int] = ()) -> dict[int, Any]:
    """By id, the Cells that `network` is or holds, also in plain lists. Those in `closed` are not looked into."""
    found: dict[int, Any] = {}
    pending = list(cells_in(network))
    for cell in pending:
        if id(cell) not in found:
            found[id(cell)] = cell
            pending += () if id(cell) in closed else cells_in(vars(cell))
    return found


def named_parameters(cell: Any, once: bool = False) -> Iterator[tuple[str, Any]]:
    """Each Parameter with its path; with `once`, one that is shared only with its first."""
    seen = set()
    for path, owner in descendants(cell) if is_cell(cell) else ():
        for name, parameter in vars(owner).get("_params", {}).items():
            if parameter is not None and not (once and id(parameter) in seen):
                seen.add(id(parameter))
                yield path + name, parameter


def has_parameters(value: Any) -> bool:
    return is_parameter(value) or any(next(named_parameters(cell), None) for cell in cells_in(value))


def precision(cell: Any) -> str | None:
    """The name of the dtype that `to_float` gave the Cell."""
    kind = str(cell.get_mixed_precision_type()) if hasattr(cell, "get_mixed_precision_type") else ""
    flags = (flag for flag in PRECISION_FLAGS if flag.upper() in kind or vars(cell).get(flag))
    return next((PRECISION_FLAGS[flag] for flag in flags), None)


def set_precision(cell: Any, dtype: str) -> None:
    """Like `to_float`, for this Cell alone."""
    cell.add_flags(**{flag: name == dtype for flag, name in PRECISION_FLAGS.items()})


def hooks(cell: Any) -> list[str]:
    """The names of the tables in which the Cell has hooks. On 2.10 they are properties over `_lazy` fields."""
    return [name for name in HOOK_TABLES if vars(cell).get(name) or vars(cell).get(f"_lazy{name}")]


def closure_of(function: Any) -> dict[str, Any]:
    found = {}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or ()):
        try:
            found[name] = cell.cell_contents
        except ValueError:  # never assigned
            continue
    return found


def entry_method(cell: Any) -> str:
    """The name of the method that runs when `cell` is called."""
    chosen = vars(cell).get("construct")
    return chosen.__name__ if inspect.ismethod(chosen) and chosen.__self__ is cell else "construct"


def defining_class(cls: type, method: str) -> type | None:
    return next((base for base in cls.__mro__ if method in vars(base)), None)


def written_class(cls: type) -> type:
    """The class itself, or the one that it was derived from to hold edited methods."""
    return next(base for base in cls.__mro__ if base not in DERIVED_CLASSES)


def public_name(value: Any) -> str | None:
    """The dotted name under which `value` can be imported."""
    name = getattr(value, "__name__", None)
    if name is None and is_library(type(value)) and not (callable(value) or hasattr(value, "shape")):
        dtype = str(value).lower().replace("bool", "bool_")  # a dtype may be a new object each time
        if getattr(sys.modules.get("mindspore"), dtype, None) == value:
            return f"mindspore.{dtype}"
    if name is None or is_library(value):
        for suffix in _PUBLIC_MODULES:
            dotted = f"mindspore.{suffix}".rstrip(".")
            module = sys.modules.get(dotted)
            if module is not None and isinstance(name, str) and getattr(module, name, None) is value:
                return f"{dotted}.{name}"
            same = [key for key, member in getattr(module, "__dict__", {}).items() if member is value]
            if same:
                return f"{dotted}.{same[0]}"
    home = sys.modules.get(getattr(value, "__module__", None) or "")
    if home is not None and isinstance(name, str) and getattr(home, name, None) is value:
        return f"{home.__name__}.{name}"
    return None
