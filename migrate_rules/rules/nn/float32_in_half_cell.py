from __future__ import annotations

import ast

from ....releases import V2_0
from ....rewrite.analysis.flow import reads_of, stored_in
from ....rewrite.analysis.half_precision import HalfPrecision
from ....rewrite.analysis.modes import Modes
from ....rewrite.analysis.resolver import Resolver
from ....rewrite.analysis.results import dtype_named, operator_call
from ...api.rule import Outcome, Rule, review
from ...api.site import Site

FLOAT32_STEP = Rule(
    "float32-in-half-cell",
    V2_0,
    evident=False,
    evidence="ran on 1.10 and 2.0",
    reason="In PyNative mode, a Cell under `to_float(float16)` now casts the inputs of every operator to float16, even "
    "those that its code has cast to float32. Such a step stayed float32, and still does in graph mode.",
    example="""
          class Energy(nn.Cell):
              def construct(self, t):
                  return ops.square(t.astype(ms.float32) * 100)
          ms.set_context(mode=ms.PYNATIVE_MODE)
          result = Energy().to_float(ms.float16)(x)
    """,
)


def _first_steps(resolver: Resolver) -> list[ast.Call]:
    """In each method, the first cast to float32 whose result an operator takes there."""
    index, firsts = resolver.index, {}
    if not index.nodes(ast.ClassDef):
        return []
    for call in index.nodes(ast.Call):
        dtype = call.args[-1] if call.args else None
        if isinstance(dtype, (ast.Name, ast.Attribute)) and len(call.args) <= 2 and _is_cast_to_float32(resolver, call):
            function = index.enclosing(call, ast.FunctionDef)
            if function and _is_computed_with(resolver, call):
                known = firsts.setdefault(function, call)
                firsts[function] = min(known, call, key=lambda node: node.lineno)
    return list(firsts.values())


def _is_cast_to_float32(resolver: Resolver, call: ast.Call) -> bool:
    callee = call.func.func if isinstance(call.func, ast.Call) else call.func
    name = (getattr(callee, "attr", None) or getattr(callee, "id", "")).lower()
    if "cast" not in name and name != "astype":
        return False
    if dtype_named(call.args[-1], resolver.value) != "float32":
        return False
    modes = resolver.ask(Modes)
    is_eager = modes.is_in_network(call) and modes.is_likely_eager(call)
    return is_eager and operator_call(call, resolver.value)[0] in ("cast", "astype")


def _is_computed_with(resolver: Resolver, cast: ast.Call) -> bool:
    """A layer casts its inputs on every release, so only operators count."""
    target = stored_in(resolver, cast)
    for use in (reads_of(resolver, target) or ()) if target else [cast]:
        parent = resolver.index.parents[use]
        call = resolver.index.call_of(parent) or parent
        if isinstance(parent, (ast.BinOp, ast.AugAssign)):
            return True
        if isinstance(call, ast.Call) and not resolver.is_cell(resolver.value(call.func)):
            if operator_call(call, resolver.value)[0]:
                return True
    return False


@FLOAT32_STEP.on_found(_first_steps)
def report_float32_step(site: Site) -> Outcome | None:
    if not site.resolver.ask(HalfPrecision).may_hold_at(site.node):
        return None
    return review(
        "if this Cell runs under `to_float(float16)` in PyNative mode, what follows this cast is now computed in "
        "float16 and may overflow: move it to a Cell of its own with `to_float(float32)`, or compile it with `jit`"
    )
