"""Only where a result leaves the graph for Python did it change its type, so the rule looks at those callers."""

from __future__ import annotations

import ast
import os
from collections.abc import Iterator

from ....releases import V2_0
from ....rewrite.analysis.modes import PYNATIVE, Modes
from ....rewrite.analysis.names import COMPILERS, MODEL
from ....rewrite.analysis.origins import origins
from ....rewrite.analysis.resolver import Resolver
from ....rewrite.analysis.results import operator_call
from ....rewrite.source.syntax import literal
from ...api.porting import is_kind
from ...api.rule import Outcome, Rule, fix, review
from ...api.site import Site

RESULTS = Rule(
    "graph-results",
    V2_0,
    evident=False,
    evidence="ran on 1.10 and 2.0",
    reason="A list or a dict that a graph returned reached Python as a tuple, and each None in a result was left out. "
    "Results now arrive as they are.",
    example="""
          class Heads(nn.Cell):
              def construct(self, t):
        -         return [t + 1, t * 2]
        +         return (t + 1, t * 2)
          ms.set_context(mode=ms.GRAPH_MODE)
          result = Heads()(x) + (x,)
    """,
)
LIST, DICT, GAPS = "list", "dict", "tuple with a None"
_KINDS = {ast.List: LIST, ast.ListComp: LIST, ast.Dict: DICT, ast.DictComp: DICT}


def _results(resolver: Resolver) -> Iterator[ast.expr]:
    """What is returned from `construct` or a compiled function, and the items of a tuple that is."""
    for function in resolver.index.nodes(ast.FunctionDef):
        if function.name == "construct" or (function.decorator_list and _is_compiled_alone(resolver, function)):
            for result in resolver.module.results(function):
                if result in resolver.index.parents:
                    yield from (result, *(result.elts if isinstance(result, ast.Tuple) else ()))


def _is_compiled_alone(resolver: Resolver, function: ast.FunctionDef) -> bool:
    return not COMPILERS.isdisjoint(resolver.symbols.decorators(function))


@RESULTS.on_found(_results)
def keep_tuple(site: Site) -> Outcome | None:
    kind, function = _kind(site, site.node), site.index.enclosing(site.node, ast.FunctionDef)
    modes = site.resolver.ask(Modes)
    if kind is None or function is None or not modes.is_in_network(site.node):
        return None
    if modes.modes_at(site.node) == {PYNATIVE}:
        return None
    calls = [call for call, _ in site.resolver.calls.callers(function).invocations]
    inside = [call for call in calls if modes.is_in_network(call)]
    outside = [call for call in calls if call not in inside] + list(_predictions(site, function))
    uses = [use for call in outside for use in _uses(site, call)]
    needed = next((use for use in uses if _needs_old_form(site, kind, use)), None)
    if needed is None and not (site.parent() in function.body and kind == LIST and _is_evaluated(site, function)):
        return None
    others = [*uses, *(use for call in inside for use in _uses(site, call))]
    code = None if any(_needs_own_form(site, kind, use) for use in others) else _old_form(site, kind)
    if code is None or (kind != LIST and (inside or modes.is_likely_eager(site.node))):
        path = os.path.basename(site.resolver.view.module_of(needed).path) if needed else ""
        where = f"line {needed.lineno} of {path or 'this file'}" if needed else "`Model.eval`"
        return review(f"this {kind} may be used as a plain tuple by {where}; if so, convert it there. {RESULTS.reason}")
    return fix(site.replace(site.node, code))


def _kind(site: Site, node: ast.expr) -> str | None:
    if isinstance(node, ast.Tuple):
        return GAPS if any(_may_be_none(site, item) for item in node.elts) else None
    for made in _made(site, node):
        if isinstance(made, ast.List) and any(literal(item) is None for item in made.elts):
            return GAPS
        name = getattr(getattr(made, "func", None), "id", None)
        if kind := _KINDS.get(type(made)) or (name if name in (LIST, DICT) else None):
            return kind
    return None


def _made(site: Site, node: ast.expr) -> list[ast.AST]:
    """What the function itself, or a method that it calls, makes the value from."""

    def is_outside(each: ast.AST) -> bool:
        is_layer_call = isinstance(each, ast.Call) and site.resolver.is_cell(site.value(each.func))
        return isinstance(each, (ast.arg, ast.Subscript, ast.Attribute)) or is_layer_call

    return [origin.node for origin in origins(site.resolver, node, stop=is_outside) if not origin.places]


def _may_be_none(site: Site, node: ast.expr) -> bool:
    return any(literal(made) is None for made in _made(site, node))


def _old_form(site: Site, kind: str) -> str | None:
    node = site.node
    items = node.values if isinstance(node, ast.Dict) and None not in node.keys else getattr(node, "elts", None)
    if items is not None:
        kept = [item for item in items if literal(item) is not None]
        if any(_may_be_none(site, item) for item in kept):
            return None
        return f"({', '.join(map(site.code, kept))}{',' * (len(kept) == 1)})"
    if kind == GAPS or any(_KINDS.get(type(made), kind) != kind or literal(made) is None for made in _made(site, node)):
        return None
    is_always = all(type(made) in _KINDS or isinstance(made, (ast.Name, ast.Call)) for made in _made(site, node))
    code = f"tuple({site.code(node)})" if kind == LIST else f"tuple({site.operand(node)}.values())"
    return code if is_always else None


# The callers


def _models(site: Site, function: ast.FunctionDef) -> Iterator[tuple[ast.Call, str]]:
    """The Models that are given the network, each with the name of that argument."""
    cls, view = site.parent(function), site.resolver.view
    made = site.resolver.calls.constructions(cls).invocations if isinstance(cls, ast.ClassDef) else ()
    for node, _ in site.resolver.calls.uses(call for call, _ in made):
        argument = view.parent(node)
        call = view.parent(argument) if isinstance(argument, ast.keyword) else argument
        if isinstance(call, ast.Call) and site.resolver.canonical(call.func) == MODEL:
            yield call, getattr(argument, "arg", None) or "network"


def _is_evaluated(site: Site, function: ast.FunctionDef) -> bool:
    """`Model.eval` refuses a list."""
    return any(role == "eval_network" for _, role in _models(site, function))


def _predictions(site: Site, function: ast.FunctionDef) -> Iterator[ast.Call]:
    models = [model for model, role in _models(site, function) if role == "network"]
    for node, _ in site.resolver.calls.uses(models):
        method = site.resolver.view.parent(node)
        if getattr(method, "attr", "") == "predict" and (call := site.resolver.view.call_of(method)):
            yield call


def _uses(site: Site, call: ast.Call) -> list[ast.expr]:
    """Where the site's part of a call's result is used, or unpacked."""
    found, whole = _followed(site, call), site.parent()
    if not isinstance(whole, ast.Tuple):
        return found
    place, items = whole.elts.index(site.node), []
    for node in found:
        parent, target = site.resolver.view.parent(node), site.resolver.storage.stored_in(node)
        if isinstance(parent, ast.Subscript) and literal(parent.slice) in (place, place - len(whole.elts)):
            items.append(parent)
        elif isinstance(target, (ast.Tuple, ast.List)) and len(target.elts) == len(whole.elts):
            items += site.resolver.storage.reads(target.elts[place]) or ()
    return [use for item in items for use in _followed(site, item)]


def _followed(site: Site, start: ast.expr) -> list[ast.expr]:
    """The expression, and all that reads the same object from a variable, a parameter or a function's result."""
    resolver, found = site.resolver, [start]
    for node in found:
        parent, target = resolver.view.parent(node), resolver.storage.stored_in(node)
        holders = [target] if target else resolver.calls.parameters_for(node) if node in _args(parent) else []
        later = [read for holder in holders for read in resolver.storage.reads(holder) or ()]
        if isinstance(parent, ast.Return) and isinstance(function := resolver.view.scope_of(node), ast.FunctionDef):
            later += (call for call, _ in resolver.calls.callers(function).invocations)
        found += (each for each in dict.fromkeys(later) if each not in found)
    return found


def _args(node: ast.AST) -> list[ast.expr]:
    return node.args if isinstance(node, ast.Call) else []


def _needs_old_form(site: Site, kind: str, use: ast.expr) -> bool:
    """Whether the use gives something else, or fails, unless it gets the tuple of 1.x."""
    parent, target = site.resolver.view.parent(use), site.resolver.storage.stored_in(use)
    callee = site.resolver.canonical(parent.func) if use in _args(parent) and isinstance(parent, ast.Call) else None
    if callee == "builtins.isinstance":
        classes = {node.id for node in ast.walk(_args(parent)[-1]) if isinstance(node, ast.Name)}
        return "tuple" in classes and (LIST if kind == LIST else DICT) not in classes and kind != GAPS
    if isinstance(parent, (ast.BinOp, ast.AugAssign)) or _is_equality(parent):
        others = [node for node in ast.iter_child_nodes(parent) if isinstance(node, ast.expr) and node is not use]
        is_joined = any(isinstance(made.node, ast.Tuple) for it in others for made in origins(site.resolver, it))
        return kind != LIST or is_joined or any(is_kind(site, other, "str", "shape") for other in others)
    is_run_through = isinstance(parent, ast.Starred) or getattr(parent, "iter", None) is use
    is_run_through = is_run_through or callee in ("builtins.zip", "builtins.enumerate", "builtins.list", "builtins.sum")
    place = literal(parent.slice) if isinstance(parent, ast.Subscript) and parent.value is use else None
    if kind == DICT:
        is_sliced = isinstance(getattr(parent, "slice", None), ast.Slice)
        is_operand = isinstance(parent, ast.Call) and bool(operator_call(parent, site.value)[0])
        return is_run_through or is_operand or is_sliced or type(place) is int or isinstance(target, ast.Tuple)
    if kind == GAPS:
        items = getattr(site.resolver.definition(site.node), "elts", [])
        gaps = [index for index, item in enumerate(items) if _may_be_none(site, item)] or [0]
        if isinstance(target, (ast.Tuple, ast.List)):
            return len(target.elts) < len(items)
        is_shifted = type(place) is int and (place >= gaps[0] if place >= 0 else len(items) + place <= gaps[-1])
        return is_run_through or is_shifted or callee == "builtins.len"
    return False


def _is_equality(node: ast.AST) -> bool:
    return isinstance(node, ast.Compare) and isinstance(node.ops[0], (ast.Eq, ast.NotEq))


def _needs_own_form(site: Site, kind: str, use: ast.expr) -> bool:
    """Whether the use shows that it does get a list, a dict or the None."""
    parent, target = site.resolver.view.parent(use), site.resolver.storage.stored_in(use)
    if kind == GAPS:
        return len(getattr(target, "elts", ())) == len(getattr(site.resolver.definition(site.node), "elts", [None]))
    if isinstance(parent, ast.Subscript) and parent.value is use:
        return not isinstance(parent.ctx, ast.Load) or isinstance(literal(parent.slice), str)
    if isinstance(parent, (ast.BinOp, ast.AugAssign)):
        return not _needs_old_form(site, kind, use)
    return isinstance(parent, ast.Attribute) and parent.attr not in ("index", "count")
