from __future__ import annotations

import ast

from ....releases import V2_3
from ....rewrite.analysis.resolver import Resolver
from ....rewrite.analysis.values import Instance
from ...api.rule import Outcome, Rule, fix, full_name, manual
from ...api.site import Site

GATHER_RANGE = Rule(
    "gather-range",
    V2_3,
    evident=False,
    evidence="ran on 2.0 and 2.5; read in v2.3.0 gather_cpu_kernel.cc",
    reason="On the CPU, Gather raises for an index out of range, where it gave zeros. "
    "Only the data can show such an index, so this is ported where `--run` meets one.",
    example="",
)
_GATHER_OR_ZERO = '''
    def $name(params, indices, axis):
        """Gather, with zeros for an index out of range, as the CPU gave them before MindSpore 2.3."""
        size = params.shape[axis]
        inside = ${ops.logical_and}(indices >= -size, indices < size)
        rows = ${ops.gather}(params, indices * inside.astype(indices.dtype), axis)
        trailing = params.ndim - 1 - axis % params.ndim
        return rows * inside.astype(rows.dtype).reshape(inside.shape + (1,) * trailing)
'''
_OPERATORS = {full_name("ops.Gather"), full_name("ops.GatherV2")}


def _out_of_range(resolver: Resolver) -> list[ast.AST]:
    if not resolver.project.observed:
        return []
    nodes = (node for node in resolver.index.parents if isinstance(node, (ast.Call, ast.Subscript)))
    return [node for node in nodes if "index-out-of-range" in getattr(resolver.observation(node), "events", ())]


@GATHER_RANGE.on_found(_out_of_range)
def keep_zeros(site: Site) -> Outcome:
    if arguments := _gather_arguments(site, site.node):
        return fix(site.replace(site.node, f"{site.helper('gather_or_zero', _GATHER_OR_ZERO)}({arguments})"))
    return manual(
        "in the run, an index was out of range here. The CPU gave zeros for it, and from 2.3 it raises. "
        "Clip the indices, and multiply the result by a mask of those that were in range."
    )


def _gather_arguments(site: Site, node: ast.Call | ast.Subscript) -> str | None:
    """The table, the indices and the axis, if the site is a plain Gather."""
    if isinstance(node, ast.Subscript):
        is_plain = not isinstance(node.slice, (ast.Tuple, ast.Slice))
        return f"{site.code(node.value)}, {site.code(node.slice)}, 0" if is_plain else None
    if node.keywords or any(isinstance(argument, ast.Starred) for argument in node.args):
        return None
    callee, arguments = site.value(node.func), node.args
    is_operator = isinstance(callee, Instance) and callee.cls in _OPERATORS
    if not is_operator and site.resolver.canonical(node.func) != full_name("ops.gather"):
        if not (isinstance(node.func, ast.Attribute) and node.func.attr == "gather" and len(arguments) == 2):
            return None
        arguments = [node.func.value, *arguments]
    return ", ".join(map(site.code, arguments)) if len(arguments) == 3 else None
