"""What the API that a module uses shows of the release that it is written for."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ....releases import RELEASES, V1_10, V2_0, Release, releases_with, surface
from ....rewrite.analysis.names import ROOT, TENSOR, imported_name, is_mindspore, name_of
from ....rewrite.analysis.resolver import Resolver
from ....rewrite.analysis.usage import Call, Usage, usage_in
from ...api.target import attributes_of, releases_accepting, signature_of
from ...api.version_guards import NO_GUARD, VersionGuards
from ..registry import all_rules

# The names of 2.x that fixes write, besides those to which rules move names.
_WRITTEN_BY_FIXES = (
    "ops.ResizeBilinearV2",
    "ops.std_mean",
    "dtype.TensorType",
    "common.dtype.TensorType",
    "dataset.Dataset.padded_batch",
)


class Sign(NamedTuple):
    """A use of API that only the releases from `first` to `last` have."""

    path: str
    api: str
    first: Release
    last: Release
    may_be_ported: bool
    """Whether msrewrite itself writes this, so that it may stand among code that is still of 1.x."""
    is_method: bool
    """Code that was ported from PyTorch often keeps a call of PyTorch's methods in a line that never runs."""


def signs_in(resolver: Resolver) -> list[Sign]:
    """Uses under a version check or a `try` show nothing, and neither do those that no release accepts."""
    guards, signs = VersionGuards(resolver), {}
    for node, api, releases, may_be_ported, is_method in _uses(resolver):
        if V1_10 not in releases and min(releases) < V2_0 <= max(releases):  # it went and came back: nothing is settled
            releases, may_be_ported = frozenset(release for release in releases if release >= V2_0), True
        sign = Sign(resolver.module.path, api, min(releases), max(releases), may_be_ported, is_method)
        if sign not in signs and guards.around(node) == NO_GUARD:
            signs[sign] = None
    return list(signs)


def _uses(resolver: Resolver) -> Iterator[tuple[ast.AST, str, frozenset[Release], bool, bool]]:
    usage = usage_in(resolver, frozenset({ROOT}))
    for node, dotted in _names(usage):
        if _is_telling(releases := releases_with(dotted)):
            yield node, f"`{dotted.removeprefix('mindspore.')}`", releases, _is_written_by_a_port(dotted), False
    for call in (*usage.calls, *_tensor_methods(resolver)):
        releases = releases_accepting(call)
        is_new_method = call.form == "method" and releases == releases_with(call.name.dotted)
        if _is_telling(releases) and (is_new_method or releases != releases_with(call.name.dotted)):
            name = (call.name.dotted if call.form == "method" else call.name.canonical).removeprefix("mindspore.")
            # Telling what a receiver is takes long, so it comes last.
            if call.form != "method" or resolver.mindspore_class(getattr(call.node.func, "value", call.node)) == TENSOR:
                words = f"`{name}`" if is_new_method else f"a form of `{name}`"
                may_be_ported = not is_new_method and _may_be_ported_call(call, min(releases))
                yield call.node, words, releases, may_be_ported, call.form == "method"


def _is_telling(releases: frozenset[Release]) -> bool:
    return bool(releases) and (not releases >= {RELEASES[0], V1_10} or max(releases) < V2_0)


def _names(usage: Usage) -> Iterator[tuple[ast.AST, str]]:
    resolver = usage.resolver
    for statement, alias in resolver.imports:
        if is_mindspore(name := imported_name(statement, alias).removesuffix(".*")):
            yield alias, name
    for node, name, root, imported in usage.references:
        # What is imported counts at its import, where a `try` may guard it.
        is_imported = not isinstance(root, ast.Name) or resolver.scopes.bindings(root.id)
        if not is_imported or (node is not root and releases_with(name.dotted) != releases_with(imported)):
            if V1_10 in releases_with(imported) or not is_imported or _is_imported_plainly(resolver, root):
                yield node, name.dotted


def _is_imported_plainly(resolver: Resolver, root: ast.expr) -> bool:
    bindings = resolver.scopes.reaching(getattr(root, "id", ""), root)
    return all(isinstance(resolver.index.parents[resolver.index.statement(b.node)], ast.Module) for b in bindings)


def _tensor_methods(resolver: Resolver) -> Iterator[Call]:
    """The calls that would be of a Tensor's method, if their receiver is one."""
    index = resolver.index
    for name in sorted(attributes_of(TENSOR).intersection(index.attributes) - _only_of_parameters()):
        if not index.stores(name):  # else the file gives Tensors a method of its own
            calls = filter(None, map(index.call_of, index.attributes[name]))
            yield from (Call(call, name_of(f"{TENSOR}.{name}"), "method") for call in calls)


@cache
def _only_of_parameters() -> frozenset[str]:
    """Such as `clone`, which a Parameter had long before other Tensors got it."""
    has = surface(V1_10).canonical
    return frozenset(it for it in attributes_of(TENSOR) if has(f"{ROOT}.Parameter.{it}") and not has(f"{TENSOR}.{it}"))


def _may_be_ported_call(call: Call, first: Release) -> bool:
    """Ports write the forms of 2.0, and later ones only in place of a parameter that is gone."""
    if first <= V2_0:
        return True
    old, new = (signature_of(release, call.name) for release in (RELEASES[RELEASES.index(first) - 1], first))
    return bool(old and new and new.unknown(old.names))


@cache
def _is_written_by_a_port(dotted: str) -> bool:
    """Whether a port writes the name by any path, something in it, or a module on the way to it."""
    spellings = {f"{surface(release).canonical(dotted)}." for release in releases_with(dotted)} | {f"{dotted}."}
    return any(
        spelling.startswith(written) or written.startswith(spelling)
        for written in _written_by_ports()
        for spelling in spellings
    )


@cache
def _written_by_ports() -> frozenset[str]:
    moves = (move for rule in all_rules().values() for part in rule.parts for move in part.moved)
    names = [*(move.new for move in moves), *(f"{ROOT}.{name}" for name in _WRITTEN_BY_FIXES)]
    names += [surface(release).canonical(name) or name for name in names for release in releases_with(name)]
    return frozenset(f"{name}." for name in names)
