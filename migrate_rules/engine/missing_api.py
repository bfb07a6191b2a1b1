"""The safety net: reports each name and keyword that the target lacks and that no rule has ported."""

from __future__ import annotations

import ast
import difflib
import itertools
from collections.abc import Iterator

from ...releases import RELEASES, V1_10, Release, ReleaseRange, describe, releases_with, surface
from ...rewrite.analysis.names import imported_name, is_mindspore, name_of
from ...rewrite.analysis.usage import Call
from ...rewrite.analysis.values import DefinedInstance
from ..api.draft import Draft
from ..api.rule import Rule, manual
from ..api.target import Target, call_problem, releases_accepting, signature_of, signature_on
from ..rules.tables.safety_net import MISSING_NAME, REJECTED_ARGUMENTS
from .dispatch import Match
from .rulebook import Rulebook


def missing_api(draft: Draft, book: Rulebook) -> Iterator[Match]:
    target, guards = draft.target, draft.guards
    for node, dotted, imported in _missing_names(draft, book):
        if lacking := list(filter(guards.around(node).admits, target.lacking(dotted, imported))):
            rule, advice = book.advice(dotted) or (MISSING_NAME, _general_advice(target, dotted))
            absence = f"`{dotted.removeprefix('mindspore.')}` {_absence(dotted, lacking)}"
            yield _report(rule, node, f"{absence}: {advice}{_narrower_target(target, book, dotted, lacking)}")
    for call, _ in draft.changes.rejected_calls:
        admitted = filter(guards.around(call.node).admits, target.releases)
        problems = {release: problem for release in admitted if (problem := _certain_problem(release, call))}
        if target.is_hit(problems):
            name, release = call.name.canonical.removeprefix("mindspore."), max(problems)
            message = f"on {describe(problems)}, `{name}` {problems[release]}: {_parameters(release, call)}"
            yield _report(REJECTED_ARGUMENTS, call.node, message)


def _certain_problem(release: Release, call: Call) -> str | None:
    problem = call_problem(release, call)
    if problem and call.form == "method" and surface(release).signature(call.name.dotted) is None:
        # A compiled method takes more forms than are recorded, so only the loss of an old keyword is certain.
        old = signature_on(V1_10, call.name.canonical)
        return problem if old and any(f"no parameter `{name}`" in problem for name in old.names) else None
    # A wrong number of arguments that no release ever took is no matter of migration.
    return problem if problem and ("no parameter" in problem or releases_accepting(call)) else None


def _report(rule: Rule, node: ast.AST, message: str) -> Match:
    return Match(rule, node, lambda: manual(message, evident=True))


def _missing_names(draft: Draft, book: Rulebook) -> Iterator[tuple[ast.AST, str, str]]:
    """Each place, the first missing part of its name, and the part of that which an import gives."""
    resolver, target = draft.resolver, draft.target
    lost_classes = set()
    for statement, alias in resolver.imports:
        dotted = imported_name(statement, alias).removesuffix(".*")
        if is_mindspore(dotted) and not target.has(dotted):
            lost_classes.add(name_of(dotted).canonical)
            yield alias, _first_missing(target, dotted, ""), ""
    for node, name, root, imported in draft.usage.references:
        if not target.has(name.dotted, imported):
            # What an import or a variable stands for is reported there; only a star import has no such place.
            if target.has(imported) or not resolver.scopes.bindings(getattr(root, "id", "self")):
                dotted = _first_missing(target, name.dotted, imported)
                if not _is_assigned(draft, dotted) and not _moves_with_its_module(target, book, name.dotted, imported):
                    yield node, dotted, imported
    for node, name in draft.changes.members:
        is_said = name.dotted.rpartition(".")[0] in lost_classes
        if not (is_said or target.has(name.dotted) or _is_assigned(draft, name.dotted)):
            yield node, name.canonical if ".layer." not in name.canonical else name.dotted, ""


def _moves_with_its_module(target: Target, book: Rulebook, dotted: str, imported: str) -> bool:
    """Whether the port of a neighbour's star import, from which the name comes, brings it back."""
    moves = (move for _, move in book.moves(dotted) if len(move.old) < len(imported))
    return any(target.has(move.new + dotted[len(move.old) :]) for move in moves)


def _is_assigned(draft: Draft, dotted: str) -> bool:
    """Whether the file itself gives an attribute of that name to something other than its own objects."""
    resolver = draft.resolver
    stores = resolver.index.stores(dotted.rpartition(".")[2])
    return any(not isinstance(resolver.value(node.value), DefinedInstance) for node in stores)


def _first_missing(target: Target, dotted: str, imported: str) -> str:
    while not target.has(parent := dotted.rpartition(".")[0], imported):
        dotted = parent
    return dotted


def _absence(dotted: str, lacking: list[Release]) -> str:
    having = releases_with(dotted).difference(lacking)
    if not having:
        return f"is in no release from {RELEASES[0]} to {RELEASES[-1]}"
    if max(having) < lacking[0]:
        return f"is gone from {RELEASES[RELEASES.index(max(having)) + 1]} on"
    return f"is not in {describe(lacking)}, only in {describe(having)}"


def _narrower_target(target: Target, book: Rulebook, dotted: str, lacking: list[Release]) -> str:
    """Where no one spelling serves the whole range, the part of it that the name or its port does serve."""
    kept = [release for release in target.releases if release not in lacking]
    for _, move in book.moves(dotted)[:1]:
        new = move.new + dotted[len(move.old) :]
        if served := [release for release in target.releases if release in releases_with(new)]:
            return f". On {describe(served)} it is `{new.removeprefix('mindspore.')}`: {_to_flag(served)} to port it"
    return f". Or {_to_flag(kept)}, if {describe(kept)} will do" if kept else ""


def _to_flag(releases: list[Release]) -> str:
    runs = itertools.groupby(RELEASES, releases.__contains__)
    last = [list(run) for is_served, run in runs if is_served][-1]
    return f"pass --to {ReleaseRange(last[0], last[-1])}"


def _general_advice(target: Target, dotted: str) -> str:
    if successor := target.successor(dotted):
        return f"the nearest name there is `{successor}`; check that it does the same, and use it"
    return "replace it, or remove the code that uses it"


def _parameters(release: Release, call: Call) -> str:
    signature = signature_of(release, call.name)
    if signature is None:
        return "change the call"
    unknown = signature.unknown(keyword.arg for keyword in call.node.keywords if keyword.arg)
    if closest := unknown and difflib.get_close_matches(unknown[0], signature.names, n=1):
        return f"the nearest is `{closest[0]}`; check that it means the same, and use it"
    return f"change the call to fit ({', '.join(signature.names)})" if len(signature.names) < 16 else "change the call"
