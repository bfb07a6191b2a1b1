"""Record the API surface of the installed MindSpore in releases/surfaces.tsv.

    ~/.cache/msrewrite-lab/bin/python-2.0 tools/record_surface.py

releases/surface.py describes the format. This script needs MindSpore and nothing of msrewrite.
"""

from __future__ import annotations

import argparse
import ast
import contextlib
import dis
import importlib
import inspect
import io
import re
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import mindspore
from mindspore import context, nn, ops
from surface_history import add_recording

PRELOADED = frozenset(sys.modules)
IS_STAGED = "mindspore._staging" in PRELOADED  # by stage_tagged_source.py
# Compiler internals, generated code and scripts: that they exist is recorded, but not what is in them.
OPAQUE = re.compile(
    r"\._(op_impl|akg|vmap|grad|grad_experimental|mindspore_offline_debug|c_dataengine|c_mindrecord|packfunc)(\.|$)"
    r"|\._extends\.|\.(auto_generate|multitype_ops|functional_overload|ops_generate|bprop_mindir|run_check)(\.|$)"
    r"|\.profiler\.(parser|analysis|common|platform)(\.|$)|\.(cluster|include|lib|bin|config\.op_info|graph)(\.|$)"
    r"|\.(mindrecord\.tools|rewrite\.\w+)\.|_pb2$|__main__$"
)
# Where users are meant to find things, best first. An object's first path among these is its canonical name.
FRONT_DOORS = [
    f"mindspore{suffix}"
    for suffix in ("", ".nn", ".ops", ".dataset", ".dataset.vision", ".dataset.transforms", ".numpy", ".train")
]
# Classes whose methods are listed without signatures.
INTERNAL = re.compile(r"\._(?!checkparam)\w+\.|\.(mint|profiler|rewrite|parallel|hal|experimental)\.")
PRIMITIVE_PLUMBING = re.compile(r"infer_|check_|vm_impl")


def module_names() -> Iterator[str]:
    root = Path(mindspore.__file__).parent
    for file in sorted(root.rglob("*.py")):
        parts = file.relative_to(root.parent).with_suffix("").parts
        if all(part.isidentifier() for part in parts) and parts[-1] != "_staging":
            yield ".".join(parts[:-1] if parts[-1] == "__init__" else parts)
    yield "mindspore._c_expression"
    yield "mindspore._c_expression.typing"


def load_modules() -> dict[str, dict[str, Any] | None]:
    """Each module's namespace, or None for an opaque one."""
    # Importing a submodule may rebind its name in the parent, so what is already there is read first.
    before = {name: dict(vars(sys.modules[name])) for name in PRELOADED if name.split(".")[0] == "mindspore"}
    spaces: dict[str, dict[str, Any] | None] = {}
    for name in module_names():
        if OPAQUE.search(name):
            if not OPAQUE.search(name.rpartition(".")[0]):
                spaces[name] = None
            continue
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                spaces[name] = before.get(name) or dict(vars(importlib.import_module(name)))
        except (Exception, SystemExit):
            spaces[name] = None  # needs a device or an optional package
    return spaces


def is_ours(value: Any) -> bool:
    if isinstance(value, ModuleType):
        return value.__name__.split(".")[0] == "mindspore"
    owner = value if inspect.isclass(value) or inspect.isroutine(value) else type(value)
    return str(getattr(owner, "__module__", "")).split(".")[0] == "mindspore"


def canonical_names(spaces: dict[str, dict[str, Any] | None]) -> dict[int, tuple[str, Any]]:
    best: dict[int, tuple[tuple[Any, ...], str, Any]] = {}
    for module, space in spaces.items():
        for name, value in (space or {}).items():
            if name.startswith("__") or not is_ours(value):
                continue
            if isinstance(value, ModuleType):
                best[id(value)] = ((), value.__name__, value)
                continue
            own_name = str(value).lower() if isinstance(value, mindspore.Type) else name
            if inspect.isclass(value) or inspect.isfunction(value):
                own_name = value.__name__
            listed = name in (space or {}).get("__all__", ())
            intended = listed or str(getattr(value, "__module__", "")).startswith(module)
            rank = (
                FRONT_DOORS.index(module) if module in FRONT_DOORS and intended else len(FRONT_DOORS),
                not listed,
                getattr(value, "__module__", None) != module,
                module.count("."),
                name != own_name,
            )
            if id(value) not in best or rank < best[id(value)][0]:
                best[id(value)] = (rank, f"{module}.{name}", value)
    return {key: (path, value) for key, (_, path, value) in best.items()}


def undecorated(function: Any) -> Any:
    """Strip decorators, including those that hide the signature behind (*args, **kwargs)."""
    function = inspect.unwrap(function)
    while inspect.isfunction(function) and function.__code__.co_flags & inspect.CO_VARARGS:
        wrapped = []
        for cell in function.__closure__ or ():
            with contextlib.suppress(ValueError):
                wrapped += [cell.cell_contents] * inspect.isfunction(cell.cell_contents)
        if len(wrapped) != 1:
            break
        function = inspect.unwrap(wrapped[0])
    return function


class Verbatim(str):
    __repr__ = str.__str__


def default_text(value: Any) -> Verbatim:
    if isinstance(value, mindspore.Type):
        return Verbatim(repr(value) if re.fullmatch(r"[\w.]+", repr(value)) else "...")
    try:
        ast.literal_eval(repr(value))
    except (ValueError, SyntaxError):
        return Verbatim("...")
    return Verbatim(repr(value))


def signature_text(function: Any, bound: bool = False) -> str:
    """The parameters as Python source, without `self`; empty for compiled code."""
    function = undecorated(function)
    if not inspect.isfunction(function):
        return ""
    parameters = list(inspect.signature(function).parameters.values())
    if bound and parameters and parameters[0].kind is not inspect.Parameter.VAR_POSITIONAL:
        del parameters[0]
    plain = [
        p.replace(annotation=p.empty, default=p.empty if p.default is p.empty else default_text(p.default))
        for p in parameters
    ]
    return str(inspect.Signature(plain))


def context_signature(setter: Any) -> str:
    """The context setters take **kwargs and check them later, so each word of their source is tried as a keyword."""
    accepted = []
    for word in sorted(set(re.findall(r"\b[a-z][a-z0-9_]{2,}\b", inspect.getsource(context)))):
        if not isinstance(getattr(context._Context, word, property()), property):
            continue  # the setter would overwrite that member of the context and fail from then on
        try:
            setter(**{word: None})
        except Exception as error:
            if "not recognized" in str(error):
                continue
        accepted.append(f"{word}=...")
    return f"(*, {', '.join(accepted)})"


def attributes(cls: type) -> list[str]:
    """What the class itself defines, and what its methods assign."""
    names = set(vars(cls))
    for member in vars(cls).values():
        if inspect.isfunction(member) and inspect.isfunction(function := undecorated(member)):
            names |= {op.argval for op in dis.get_instructions(function) if op.opname == "STORE_ATTR"}
    if cls is nn.Cell:
        names |= set(vars(cls()))
    return sorted(name for name in names if not name.startswith("__") and name.isidentifier())


def class_rows(path: str, cls: type, canonical: dict[int, tuple[str, Any]]) -> Iterator[list[str]]:
    # A Parameter becomes a Tensor only when it is made.
    ancestors = [*cls.__mro__[1:], *(mindspore.Tensor.__mro__ if cls is mindspore.Parameter else ())]
    named = [canonical[id(base)][0] for base in dict.fromkeys(ancestors) if id(base) in canonical]
    merged = [cls, *(base for base in ancestors if id(base) not in canonical and is_ours(base))]
    members = sorted(
        {name for base in merged for name in attributes(base) if not PRIMITIVE_PLUMBING.match(name)}
        if issubclass(cls, ops.Primitive)
        else {n for base in merged for n in attributes(base)}
    )
    constructor = cls.__init__
    if cls is mindspore.Tensor and not inspect.isfunction(constructor):
        constructor = getattr(sys.modules[cls.__module__], "_init", constructor)
    yield [
        path,
        "class",
        signature_text(constructor, bound=constructor is cls.__init__),
        " ".join(named),
        " ".join(members),
    ]
    for name in [] if INTERNAL.search(path) else [*members, "__call__"]:
        member = vars(cls).get(name)
        function = getattr(member, "__func__", member)
        if inspect.isroutine(function) and (name == "__call__" or not name.startswith("_")):
            yield [f"{path}.{name}", "function", signature_text(function, bound=not isinstance(member, staticmethod))]


def definition_rows(canonical: dict[int, tuple[str, Any]]) -> Iterator[list[str]]:
    for path, value in sorted(canonical.values(), key=lambda entry: entry[0]):
        if OPAQUE.search(path):
            continue
        if inspect.isclass(value):
            yield from class_rows(path, value, canonical)
        elif value is context.set_context or value is context.set_auto_parallel_context:
            yield [path, "function", context_signature(value)]
        elif inspect.isroutine(value):
            yield [path, "function", signature_text(value, bound=inspect.ismethod(value))]
        elif not isinstance(value, ModuleType) and id(type(value)) in canonical:
            yield [path, "instance", "", canonical[id(type(value))][0]]


def module_row(module: str, space: dict[str, Any] | None, canonical: dict[int, tuple[str, Any]]) -> list[str]:
    kind = "module" if module in PRELOADED else "lazy-module"
    if space is None:
        return [module, kind, "?"]
    groups = defaultdict(list)
    exported = space.get("__all__")
    for name, value in sorted(space.items()):
        if (name.startswith("__") and name != "__version__") or name == "_staging":
            continue
        home, _, real_name = canonical.get(id(value), (f"{module}.{name}",))[0].rpartition(".")
        star = name in exported if exported is not None else not name.startswith("_")
        groups[home].append("-" * (not star) + name + f"={real_name}" * (real_name != name))
    return [module, kind, "|".join(f"{home}:{' '.join(names)}" for home, names in sorted(groups.items()))]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--out", type=Path, default=Path(__file__).resolve().parents[1] / "releases")
    out = parser.parse_args().out
    warnings.simplefilter("ignore")
    if not IS_STAGED:
        context.set_context(device_target="CPU")
    spaces = load_modules()
    canonical = canonical_names(spaces)
    rows = [module_row(module, space, canonical) for module, space in sorted(spaces.items())]
    rows += definition_rows(canonical)
    lines = [re.sub(r"(?<![\w.'])mindspore\.", ".", "\t".join(row).rstrip("\t")) for row in rows]
    add_recording(out, mindspore.__version__, "tagged source" if IS_STAGED else "wheel", lines)
    print(f"MindSpore {mindspore.__version__}: {len(spaces)} modules, {len(rows) - len(spaces)} definitions")


if __name__ == "__main__":
    main()
