"""Compiles the edited methods of a live Cell into a subclass whose source graph mode can find."""

from __future__ import annotations
import __future__

import itertools
import linecache
import re

from .cells import CellModel, closure_of
from .errors import RewriteError
from .graph import Graph
from .language import STRING_OR_COMMENT, edited_span, first_part
from .live import defining_class
from .markers import substitute
from .printer import graph_edits, reindent

_numbers = itertools.count(1)
_PRIVATE_OR_SUPER = re.compile(
    rf"{STRING_OR_COMMENT}|(?P<private>(?<=\.)__(?!\w*__\b)\w+)|(?P<super>\bsuper\(\s*\))", re.DOTALL
)


def register_source(label: str, text: str) -> str:
    """A file name under which `inspect` finds `text`, although no such file exists."""
    name = f"<msrewrite {next(_numbers)}: {label}>"
    linecache.cache[name] = len(text), None, [line + "\n" for line in re.split(r"\r\n|\r|\n", text)], name
    return name


def edited_class(model: CellModel) -> type:
    cls = type(model.layer.instance)
    for graph in model.graphs.values():
        if graph.edited:
            cls = _subclass(cls, graph)
    return cls


def _subclass(base: type, graph: Graph) -> type:
    """New names come in as closure variables, so the method keeps the very globals that it had."""
    model, source, owner = graph.model, graph.module.source, graph.owner.name
    function = model.function(graph)
    names = {**closure_of(function), "_base": base}
    names.pop("__class__", None)

    def as_variable(dotted: str) -> str:
        name = "_" + re.sub(r"\W", "_", dotted)
        names[name] = model.workspace.lookup(dotted)
        return name

    def outside_its_class(match: re.Match[str]) -> str:
        if match["super"]:
            names[owner] = defining_class(type(model.layer.instance), graph.function.name)
            return f"super({owner}, {graph.receiver})"
        return f"_{owner.lstrip('_')}{match[0]}" if match["private"] else match[0]

    start = source.line_start(source.span(first_part(graph.function))[0])
    method = edited_span(source.text, (start, graph.span[1]), graph_edits(graph))
    method = substitute(_PRIVATE_OR_SUPER.sub(outside_its_class, method), as_variable)
    margin = source.indent(graph.function)
    unit = "\t" if "\t" in margin else " "
    method = reindent("\n" + method, margin, unit * 2 + margin)
    name = f"{model.name}Opt"
    text = f"def define({', '.join(names)}):\n{unit}class {name}(_base):{method}\n{unit}return {name}\n"
    scope = {}
    try:
        flags = __future__.annotations.compiler_flag
        exec(compile(text, register_source(name, text), "exec", flags, dont_inherit=True), function.__globals__, scope)
        cls = scope["define"](**names)
    except Exception as error:
        raise RewriteError(f"{owner}.{graph.function.name} cannot be compiled on its own: {error}") from error
    cls.__qualname__ = name
    return cls
