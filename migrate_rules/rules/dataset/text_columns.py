from __future__ import annotations

import ast
import re
from collections.abc import Iterator
from typing import Union

from ....releases import V2_8
from ....rewrite.analysis.dataset_sources import DatasetSources
from ....rewrite.analysis.dtypes import is_dataset
from ....rewrite.analysis.origins import origins
from ....rewrite.analysis.project import Project
from ....rewrite.analysis.resolver import Resolver
from ....rewrite.analysis.values import is_kind, item_of
from ....rewrite.source.syntax import literal
from ...api.rule import Outcome, Rule, fix, full_name
from ...api.site import Site
from ._records import schemas_in

TEXT_COLUMNS = Rule(
    "text-columns",
    V2_8,
    evidence="ran on 2.7 and 2.8",
    reason="A dataset gave a column of text as a Tensor. It now gives a NumPy array, which has no `asnumpy`.",
    example="""
          data = ms.dataset.NumpySlicesDataset({"name": ["a", "bc"]}, shuffle=False)
          rows = data.create_dict_iterator(num_epochs=1)
        - result = [row["name"].asnumpy().item() for row in rows]
        + result = [Tensor(row["name"]).asnumpy().item() for row in rows]
    """,
)

Key = Union[str, int]
"""The name of a column, or its place in a row."""

# The port is right for a column of numbers too, so where nothing else is known, a name is evidence enough.
_NAMED_AS_TEXT = re.compile(r"name|path|file", re.IGNORECASE)
_MAKE_ARRAYS = ("numpy.array", "numpy.asarray")


@TEXT_COLUMNS.on_attribute("asnumpy")
def convert_first(site: Site) -> Outcome | None:
    resolver, column = site.resolver, site.node.value
    is_known = resolver.project.text(resolver.module.path) is not None
    text_keys = resolver.ask_project(_text_in_project) if is_known else resolver.ask(_text_in_module)
    if not text_keys or text_keys.isdisjoint(_keys_of(resolver, column)):
        return None
    return fix(site.replace(column, f"{site.spell('Tensor')}({site.code(column)})"))


def _keys_of(resolver: Resolver, node: ast.expr) -> Iterator[Key]:
    """The columns of a dataset that the expression may be."""

    def name_in(each: ast.AST) -> str | None:
        key = literal(each.slice) if isinstance(each, ast.Subscript) else None
        return key if isinstance(key, str) else None

    for made, places, _ in origins(resolver, node, stop=lambda each: name_in(each) is not None):
        if isinstance(made, ast.Subscript) and (name := name_in(made)) and not places:
            if any(is_dataset(resolver, rows) for rows, *_ in origins(resolver, made.value)):
                yield name
        elif len(places) == 2 and places[1] is not None and is_dataset(resolver, made):
            yield places[1]


def _text_in_project(project: Project) -> set[Key]:
    """The columns that hold text in some dataset of the project."""
    return {key for module in project.modules for key in _text_in_module(Resolver(module, project))}


def _text_in_module(resolver: Resolver) -> set[Key]:
    fields = (name for schema in schemas_in(resolver.module) for name, kind in schema.items() if kind == "string")
    return {*fields, *_generated_text(resolver), *_text_in_calls(resolver)}


def _generated_text(resolver: Resolver) -> Iterator[Key]:
    sources = resolver.ask(DatasetSources)
    for function, rows in sources.rows():
        columns = (pair for row in rows for pair in enumerate(getattr(row, "elts", [row])))
        places = {place for place, column in columns if _is_text(resolver, column)}
        for call in sources.fed_by(function) if places else ():
            yield from _with_names(resolver, call, places)


def _text_in_calls(resolver: Resolver) -> Iterator[Key]:
    index = resolver.index
    for name in ("TextFileDataset", "NumpySlicesDataset"):
        for call in filter(None, map(index.call_of, [*index.attributes.get(name, ()), *index.names.get(name, ())])):
            if resolver.canonical(call.func) == full_name("dataset.TextFileDataset"):
                yield from ("text", 0)
            elif call.args:
                yield from _sliced_text(resolver, call, resolver.definition(call.args[0]))


def _sliced_text(resolver: Resolver, call: ast.Call, data: ast.expr) -> Iterator[Key]:
    columns = data.values if isinstance(data, ast.Dict) else data.elts if isinstance(data, ast.Tuple) else [data]
    places = {place for place, column in enumerate(columns) if _is_text(resolver, column)}
    yield from _with_names(resolver, call, places)
    if isinstance(data, ast.Dict):
        yield from (literal(key) for place, key in enumerate(data.keys) if place in places and key)


def _with_names(resolver: Resolver, call: ast.Call, places: set[int]) -> list[Key]:
    """The places, and the names that a dataset's `column_names` gives them."""
    given = [*call.args[1:2], *(keyword.value for keyword in call.keywords if keyword.arg == "column_names")]
    names = literal(resolver.definition(given[0]), ()) if given else ()
    names = names if isinstance(names, (list, tuple)) else [names]
    return [*places, *(name for place, name in enumerate(names) if place in places)]


def _is_text(resolver: Resolver, node: ast.expr) -> bool:
    """Whether the expression is a string, or a list or an array of them."""
    made = resolver.definition(node)
    if isinstance(made, ast.Call) and resolver.canonical(made.func) in _MAKE_ARRAYS:
        return len(made.args) == 1 and not made.keywords and _is_text(resolver, made.args[0])
    value = resolver.value(node)
    if value is not None:
        return is_kind(value, "str") or is_kind(item_of(value), "str")
    while isinstance(made, ast.Subscript):
        made = made.value
    names = (getattr(each, "id", None) or getattr(each, "attr", "") for each in (node, made))
    return any(map(_NAMED_AS_TEXT.search, names))
