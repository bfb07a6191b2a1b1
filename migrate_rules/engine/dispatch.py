"""Shows each site of a file to the handlers that asked for it."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from ...rewrite.analysis.names import TENSOR, lineage, name_of, owner_class
from ...rewrite.analysis.usage import Call
from ...rewrite.analysis.values import DefinedInstance, Method
from ...rewrite.source.syntax import is_read
from ..api.draft import Draft
from ..api.rule import Handler, Outcome, Rule
from ..api.site import CallSite, Site
from ..api.target import signature_before
from .rulebook import Rulebook


class Match(NamedTuple):
    """A site for a rule. The handler runs only when asked, as it may request imports."""

    rule: Rule
    node: ast.AST
    ask: Callable[[], Outcome | None]
    call: Call | None = None


def named_matches(draft: Draft, book: Rulebook) -> Iterator[Match]:
    """The sites that rules ask for by name. Of several rules for one site, that of the oldest change is first."""
    usage, index = draft.usage, draft.resolver.index
    by_call, by_name, by_value = (book.handlers[kind] for kind in ("call", "name", "value"))
    for call in usage.calls:
        for handler in by_call.get(call.name.canonical, ()):
            yield from _about_call(draft, handler, call)
    for name, handlers in book.handlers["method"].items():
        for call in _method_calls(draft, name) if name.rpartition(".")[2] in index.attributes else ():
            for handler in handlers:
                yield from _about_call(draft, handler, call)
    for reference in usage.references:
        name = reference.name.canonical
        handed_on = by_value[name] if name in by_value and usage.is_handed_on(reference) else ()
        for handler in (*by_name.get(name, ()), *handed_on):
            yield Match(handler.rule, reference.node, partial(handler.function, Site(draft, reference.node, name)))
    for name, handlers in book.handlers["attribute"].items():
        if name in index.attributes:
            yield from _about_nodes(draft, handlers, filter(is_read, index.attributes[name]))


def searched_matches(draft: Draft, book: Rulebook) -> Iterator[Match]:
    """The sites that take a search of the whole file, such as every division."""
    for kind, handlers in book.handlers["node"].items():
        yield from _about_nodes(draft, handlers, draft.resolver.index.nodes(kind))
    for find, handlers in book.handlers["found"].items():
        yield from _about_nodes(draft, handlers, find(draft.resolver))


def _about_nodes(draft: Draft, handlers: list[Handler], nodes: Iterable[ast.AST]) -> Iterator[Match]:
    for node in nodes:
        for handler in handlers:
            yield Match(handler.rule, node, partial(handler.function, Site(draft, node)))


def rejected_call_matches(draft: Draft, book: Rulebook) -> Iterator[Match]:
    for call, _ in draft.changes.rejected_calls:
        for handler in book.handlers["rejected"].get(None, ()):
            yield Match(handler.rule, call.node, partial(handler.function, CallSite(draft, call, None)), call)


def _method_calls(draft: Draft, name: str) -> Iterator[Call]:
    """The calls of a method on an instance of its class, and on values that may be one."""
    resolver = draft.resolver
    cls, _, method = name.rpartition(".")
    for node in resolver.index.attributes.get(method, ()):
        if call := resolver.index.call_of(node):
            receiver = resolver.value(node.value)
            if isinstance(receiver, DefinedInstance) and resolver.storage.attribute_binders(receiver.cls, method):
                continue
            if receiver is None or isinstance(receiver, Method):
                if (cls == TENSOR and draft.target.has(name)) or not _is_own_method(draft, method):
                    yield Call(call, name_of(name), "method")
            elif name_of(cls).canonical in lineage(owner_class(resolver.mindspore_class(node.value) or "", method)):
                yield Call(call, name_of(name), "method")


def _is_own_method(draft: Draft, method: str) -> bool:
    return any(isinstance(scope, ast.ClassDef) for scope in draft.resolver.scopes.bindings(method))


def _about_call(draft: Draft, handler: Handler, call: Call) -> Iterator[Match]:
    """A call that no release before the change would take is not of that time, and so is no site."""
    is_of_then, signature = signature_before(handler.rule.release, call)
    if is_of_then:
        yield Match(handler.rule, call.node, partial(handler.function, CallSite(draft, call, signature)), call)
