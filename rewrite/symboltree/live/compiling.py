"""Compiles the edited methods of a live Cell into a subclass whose source graph mode can find."""

from __future__ import annotations
import __future__

import itertools
import linecache
import re
from collections.abc import Callable, Mapping
from typing import Any

import libcst as cst

from ...editing.cst.parsing import code_of
from ..emit.methods import MethodWriter, overriding, syntax_of
from ..emit.syntax import filled
from ..model import objects
from ..model.cell import CellModel
from ..model.errors import RewriteError
from ..model.graph import Graph

_numbers = itertools.count(1)


def register_source(label: str, text: str) -> str:
    """A file name under which `inspect` finds `text`, although no such file exists."""
    name = f"<msrewrite {next(_numbers)}: {label}>"
    linecache.cache[name] = len(text), None, [line + "\n" for line in re.split(r"\r\n|\r|\n", text)], name
    return name


def edited_class(model: CellModel, writer: Callable[[Graph], MethodWriter] | None = None) -> type:
    """A `writer` writes every method anew, edited or not."""
    cls = type(model.layer.instance)
    for graph in model.graphs.values():
        if graph.edited or writer:
            cls = _subclass(cls, graph, (writer or MethodWriter)(graph).method())
    return cls


def _subclass(base: type, graph: Graph, method: cst.FunctionDef) -> type:
    """New names come in as closure variables, so the method keeps the very globals that it had."""
    model, owner = graph.model, graph.owner.name
    function = model.function(graph)
    names = {**objects.closure_of(function), "_base": base}
    if names.pop("__class__", None):
        names[owner] = objects.defining_class(type(model.layer.instance), graph.function.name)

    def as_variable(dotted: str, _: str | None) -> cst.Name:
        name = "_" + re.sub(r"\W", "_", dotted)
        names[name] = model.network.lookup(dotted)
        return cst.Name(name)

    method, name = filled(overriding(graph, method), as_variable), f"{model.name}Opt"
    lines = [f"def define({', '.join(names)}):", f"    class {name}(_base):", "        pass", f"    return {name}"]
    (define,) = syntax_of(graph).statements(lines)
    define = define.with_deep_changes(define.body.body[0].body, body=[method])
    try:
        cls = run_code(code_of(define), name, function.__globals__)["define"](**names)
    except Exception as error:
        raise RewriteError(f"{owner}.{graph.function.name} cannot be compiled on its own: {error}") from error
    cls.__qualname__ = name
    objects.DERIVED_CLASSES.add(cls)
    return cls


def run_code(text: str, label: str, namespace: dict[str, Any]) -> Mapping[str, Any]:
    """What `text` defines, with `namespace` for its globals."""
    scope: dict[str, Any] = {}
    flags = __future__.annotations.compiler_flag
    exec(compile(text, register_source(label, text), "exec", flags, dont_inherit=True), namespace, scope)
    return scope
