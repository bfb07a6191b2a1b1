"""The safety net: reports each name and keyword that the target lacks and that no rule has ported."""

from __future__ import annotations

import ast
import difflib
from collections.abc import Iterator

from ...releases import MEASURED, V1_10, surface
from ...rewrite.analysis.names import imported_name, is_mindspore, name_of
from ...rewrite.analysis.usage import Call
from ...rewrite.analysis.values import DefinedInstance
from ...rewrite.source.syntax import is_read
from ..api.draft import Draft
from ..api.rule import Rule, manual
from ..api.target import Target, call_problem, signature_of, signature_on
from ..rules.tables.safety_net import MISSING_NAME, REJECTED_ARGUMENTS
from .dispatch import Match
from .rulebook import Rulebook


def missing_api(draft: Draft, book: Rulebook) -> Iterator[Match]:
    target = draft.target
    for node, dotted in _missing_names(draft):
        rule, advice = book.advice(dotted) or (MISSING_NAME, _general_advice(target, dotted))
        yield _report(rule, node, f"`{dotted.removeprefix('mindspore.')}` {_is_absent(target, dotted)}: {advice}")
    for call, problem in draft.changes.rejected_calls:
        if _is_reportable(target, call, problem):
            name = call.name.canonical.removeprefix("mindspore.")
            yield _report(
                REJECTED_ARGUMENTS, call.node, f"on {target}, `{name}` {problem}: {_parameters(target, call)}"
            )


def _is_reportable(target: Target, call: Call, problem: str) -> bool:
    old = signature_on(V1_10, call.name.canonical)
    if call.form == "method" and surface(target.measured[-1]).signature(call.name.dotted) is None:
        # A compiled method takes more forms than are recorded, so only the loss of an old keyword is certain.
        return old is not None and any(f"no parameter `{name}`" in problem for name in old.names)
    # A wrong number of arguments that 1.10 rejected too is no matter of migration.
    return "no parameter" in problem or not call_problem(V1_10, call)


def _report(rule: Rule, node: ast.AST, message: str) -> Match:
    return Match(rule, node, lambda: manual(message, evident=True))


def _missing_names(draft: Draft) -> Iterator[tuple[ast.AST, str]]:
    resolver, target = draft.resolver, draft.target
    lost_classes = set()
    for statement, alias in resolver.imports:
        dotted = imported_name(statement, alias).removesuffix(".*")
        if is_mindspore(dotted) and not target.has(dotted):
            lost_classes.add(name_of(dotted).canonical)
            yield alias, _first_missing(target, dotted, "")
    for node, name, root, imported in draft.usage.references:
        if not target.has(name.dotted, imported):
            # What an import or a variable stands for is reported there; only a star import has no such place.
            if target.has(imported) or not resolver.scopes.bindings(getattr(root, "id", "self")):
                dotted = _first_missing(target, name.dotted, imported)
                if not _is_assigned(draft, dotted):
                    yield node, dotted
    for node, name in draft.changes.members:
        is_said = name.dotted.rpartition(".")[0] in lost_classes
        if not (is_said or target.has(name.dotted) or _is_assigned(draft, name.dotted)):
            yield node, name.canonical if ".layer." not in name.canonical else name.dotted


def _is_assigned(draft: Draft, dotted: str) -> bool:
    """Whether the file itself gives an attribute of that name to something other than its own objects."""
    resolver = draft.resolver
    stores = (node for node in resolver.index.attributes.get(dotted.rpartition(".")[2], ()) if not is_read(node))
    return any(not isinstance(resolver.value(node.value), DefinedInstance) for node in stores)


def _first_missing(target: Target, dotted: str, imported: str) -> str:
    while not target.has(parent := dotted.rpartition(".")[0], imported):
        dotted = parent
    return dotted


def _is_absent(target: Target, dotted: str) -> str:
    if len(target.measured) > 1 and any(surface(release).canonical(dotted) for release in target.measured):
        return f"is in only one of {' and '.join(map(str, target.measured))}, so {target} may lack it"
    if any(surface(release).canonical(dotted) for release in MEASURED if release < target.release):
        return f"is gone in {target}"
    later = [release for release in MEASURED if surface(release).canonical(dotted)]
    return (
        f"is not in {target} yet, only in {later[0]}" if later else f"is not in {target}, and was not in {V1_10} either"
    )


def _general_advice(target: Target, dotted: str) -> str:
    if successor := target.successor(dotted):
        return f"the nearest name there is `{successor}`; check that it does the same, and use it"
    return "replace it, or remove the code that uses it"


def _parameters(target: Target, call: Call) -> str:
    release = next(release for release in target.measured if call_problem(release, call))
    signature = signature_of(release, call.name)
    if signature is None:
        return "change the call"
    unknown = signature.unknown(keyword.arg for keyword in call.node.keywords if keyword.arg)
    if closest := unknown and difflib.get_close_matches(unknown[0], signature.names, n=1):
        return f"the nearest is `{closest[0]}`; check that it means the same, and use it"
    return f"change the call to fit ({', '.join(signature.names)})" if len(signature.names) < 16 else "change the call"
