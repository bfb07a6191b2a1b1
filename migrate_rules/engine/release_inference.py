"""Signs that a file was written for a release after 1.10."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cache

from ...releases import MEASURED, V1_10, V2_0, surface
from ...rewrite.analysis.names import TENSOR, imported_name, is_mindspore
from ..api.draft import Draft
from ..api.target import call_problem, signature_on
from .guards import Guard, Guards


def later_api(draft: Draft) -> str | None:
    """Something that the file uses outside any version guard and that 1.10 does not have yet, in words."""
    guards = Guards(draft)
    return next((words for node, words in _signs(draft) if guards.around(node) is Guard.NONE), None)


def _signs(draft: Draft) -> Iterator[tuple[ast.AST, str]]:
    resolver, usage = draft.resolver, draft.usage
    for statement, alias in resolver.imports:
        if _is_new(name := imported_name(statement, alias).removesuffix(".*")):
            yield alias, f"`{name}`"
    for reference in usage.references:
        # A name that is imported counts at its import, where a `try` may guard it.
        if reference.node is not reference.root or not resolver.scopes.bindings(getattr(reference.root, "id", "")):
            root = reference.imported
            if _is_new(reference.name.dotted) and (reference.node is reference.root or not _is_new(root)):
                yield reference.node, f"`{reference.name.dotted}`"
    for call in usage.calls:
        if not call.node.keywords and call_problem(V1_10, call) and not call_problem(V2_0, call):
            if signature_on(V2_0, call.name.canonical):
                yield call.node, f"this form of `{call.name.canonical.rpartition('.')[2]}`"
        for keyword in call.node.keywords:
            if keyword.arg and _is_new_keyword(call.name.canonical, keyword.arg):
                yield call.node, f"`{call.name.canonical.rpartition('.')[2]}({keyword.arg}=)`"
    for name in filter(_tensor_attributes().__contains__, resolver.index.attributes):
        is_new = _is_new(f"{TENSOR}.{name}") and "torch" not in draft.source.text  # the new methods are PyTorch's
        for node in resolver.index.attributes[name]:
            method_call = resolver.index.call_of(node)
            keywords = [keyword.arg for keyword in method_call.keywords if keyword.arg] if method_call else []
            if method_call and (is_new or any(_is_new_keyword(f"{TENSOR}.{name}", keyword) for keyword in keywords)):
                if resolver.mindspore_class(node.value) == TENSOR:
                    yield node, f"this form of `Tensor.{name}`"


@cache
def _tensor_attributes() -> frozenset[str]:
    """The attributes that a Tensor has in any release."""
    classes = (surface(release).definition(cls) for release in MEASURED for cls in surface(release).lineage(TENSOR))
    return frozenset(name for definition in classes if definition for name in definition.attributes)


@cache
def _is_new(dotted: str) -> bool:
    if not is_mindspore(dotted) or surface(V1_10).canonical(dotted):
        return False
    return any(surface(release).canonical(dotted) for release in MEASURED[1:])


@cache
def _is_new_keyword(dotted: str, keyword: str) -> bool:
    old = signature_on(V1_10, dotted)
    later = (signature_on(release, dotted) for release in MEASURED[1:])
    return bool(old and old.unknown([keyword])) and any(new and keyword in new.names for new in later)
