"""Shows each site of a file to the handlers that asked for it."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from functools import lru_cache, partial
from typing import NamedTuple

from ..releases import MEASURED, V1_10, Release
from ..rewrite.names import CELL, DATASET, TENSOR, lineage, name_of
from ..rewrite.syntax import is_read
from ..rewrite.values import DefinedInstance, Instance, Method, Name
from .rule import Handler, Outcome, Rule
from .rulebook import Rulebook
from .site import CallSite, Site
from .target import LAYER_INPUTS, call_problem, signature_on
from .usage import Call
from .workspace import Workspace


class Question(NamedTuple):
    """A site for a rule. The handler runs only when asked, as it may request imports."""

    rule: Rule
    node: ast.AST
    ask: Callable[[], Outcome | None]
    call: Call | None = None


def questions(workspace: Workspace, book: Rulebook) -> Iterator[Question]:
    """Where several rules want one site, the one for the oldest change comes first."""
    usage, index = workspace.usage, workspace.resolver.index
    by_call, by_name, by_value = (book.handlers[kind] for kind in ("call", "name", "value"))
    for call in usage.calls:
        for handler in by_call.get(call.name.canonical, ()):
            yield from _about_call(workspace, handler, call)
    for name, handlers in book.handlers["method"].items():
        for call in _method_calls(workspace, name):
            for handler in handlers:
                yield from _about_call(workspace, handler, call)
    for reference in usage.references:
        name = reference.name.canonical
        handed_on = by_value[name] if name in by_value and usage.is_handed_on(reference) else ()
        for handler in (*by_name.get(name, ()), *handed_on):
            yield Question(
                handler.rule, reference.node, partial(handler.function, Site(workspace, reference.node, name))
            )
    for kind, nodes_of in (
        ("attribute", lambda key: filter(is_read, index.attributes.get(key, ()))),
        ("node", index.nodes),
    ):
        for key, handlers in book.handlers[kind].items():
            for node in nodes_of(key):
                for handler in handlers:
                    yield Question(handler.rule, node, partial(handler.function, Site(workspace, node)))


def rejected_call_questions(workspace: Workspace, book: Rulebook) -> Iterator[Question]:
    for call, _ in rejected_calls(workspace):
        for handler in book.handlers["rejected"].get(None, ()):
            yield Question(handler.rule, call.node, partial(handler.function, CallSite(workspace, call, None)), call)


@lru_cache(maxsize=1)
def rejected_calls(workspace: Workspace) -> list[tuple[Call, str]]:
    """The calls whose arguments the target does not take, each with the reason."""
    calls = [*workspace.usage.calls, *_layer_calls(workspace)]
    for node, name in changed_members(workspace):
        if call := workspace.resolver.index.call_of(node):
            calls.append(Call(call, name, "method"))
    return [(call, problem) for call in calls if (problem := workspace.target.call_problem(call))]


@lru_cache(maxsize=1)
def changed_members(workspace: Workspace) -> list[tuple[ast.Attribute, Name]]:
    """Reads of attributes that an instance of a MindSpore class no longer has, or that have changed."""
    resolver, target = workspace.resolver, workspace.target
    classes = {TENSOR, CELL, DATASET, *(reference.name.canonical for reference in workspace.usage.references)}
    attributes, found = resolver.index.attributes, []
    for name in sorted({name for cls in classes for name in attributes.keys() & target.changed_members(cls)}):
        for node in filter(is_read, attributes[name]):
            value = resolver.value(node)
            if isinstance(value, Method) and name in target.changed_members(value.cls):
                dotted = f"{value.cls}.{name}"
                found.append((node, Name(dotted, name_of(dotted).canonical)))
    return found


def _layer_calls(workspace: Workspace) -> Iterator[Call]:
    """Calls of layers that pass an input by keyword."""
    resolver = workspace.resolver
    for call in dict.fromkeys(resolver.index.parents[keyword] for keyword in resolver.index.nodes(ast.keyword)):
        if isinstance(call, ast.Call) and any(keyword.arg in LAYER_INPUTS for keyword in call.keywords):
            if isinstance(layer := resolver.value(call.func), Instance) and CELL in lineage(layer.cls):
                yield Call(call, name_of(f"{layer.cls}.construct"))


def _method_calls(workspace: Workspace, name: str) -> Iterator[Call]:
    resolver = workspace.resolver
    cls, _, method = name.rpartition(".")
    for node in resolver.index.attributes.get(method, ()):
        if call := resolver.index.call_of(node):
            receiver = resolver.value(node.value)
            if isinstance(receiver, DefinedInstance) and resolver.attribute_binders(receiver.cls, method):
                continue
            if receiver is None and any(isinstance(scope, ast.ClassDef) for scope in resolver.scopes.bindings(method)):
                continue  # the file has a method of that name itself
            if receiver is None or name_of(cls).canonical in lineage(workspace.usage.owner_class(node.value) or ""):
                yield Call(call, name_of(name), "method")


def _about_call(workspace: Workspace, handler: Handler, call: Call) -> Iterator[Question]:
    """A call that the release before the change would not take is not of that release, and so is no site."""
    before = _release_before(handler.rule.release)
    if handler.rule.release == V1_10 or not call_problem(before, call):
        signature = signature_on(before, call.name.dotted) or signature_on(before, call.name.canonical)
        yield Question(handler.rule, call.node, partial(handler.function, CallSite(workspace, call, signature)), call)


def _release_before(release: Release) -> Release:
    return max((measured for measured in MEASURED if measured < release), default=V1_10)
