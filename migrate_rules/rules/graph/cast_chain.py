from __future__ import annotations

import ast
from collections.abc import Iterator

from ....releases import V2_0
from ....rewrite.analysis.dtypes import PossibleDtypes, is_fractional, is_whole
from ....rewrite.analysis.origins import origins
from ....rewrite.analysis.resolver import Resolver
from ....rewrite.analysis.results import dtype_named, operator_call
from ...api.rule import Outcome, Rule, review
from ...api.site import Site
from ._compiled import is_compiled

CAST_CHAIN = Rule(
    "cast-chain",
    V2_0,
    evident=False,
    evidence="ran on 1.10 and 2.0",
    reason="Of two casts in a row, a graph left out the first. So floats that were cast to integers or bools, and then "
    "used as floats, kept their values. Now they are cut, as they always were in PyNative mode.",
    example="""
          class Whole(nn.Cell):
              def construct(self, t):
                  return (t * 0.7).astype(ms.int32).astype(ms.float32)
          ms.set_context(mode=ms.GRAPH_MODE)
          result = Whole()(x)
    """,
)
_WHOLE_DTYPES = "bool_ int8 int16 int32 int64 uint8".split()
_CASTS = ("cast", "astype")
_ROUNDED = frozenset("floor ceil round rint trunc fix floordiv onehot ones oneslike zeros zeroslike".split())
_PROMOTING = frozenset("add tensoradd sub mul div realdiv maximum minimum".split())


def _casts_to_whole(resolver: Resolver) -> Iterator[ast.Call]:
    index = resolver.index
    for name in _WHOLE_DTYPES:
        for dtype in (*index.attributes.get(name, ()), *index.names.get(name, ())):
            if isinstance(call := index.parents[dtype], ast.Call):
                key, inputs = operator_call(call, resolver.value)
                if key in _CASTS and inputs[1:] == [dtype]:
                    yield call


@CAST_CHAIN.on_found(_casts_to_whole)
def report_dropped_cast(site: Site) -> Outcome | None:
    resolver, cast = site.resolver, site.node
    target = resolver.storage.stored_in(cast)
    uses = (resolver.storage.reads(target) if isinstance(target, ast.Name) else None) or [cast]
    if not any(_is_made_float(resolver, use) for use in uses) or not is_compiled(site):
        return None
    source, dtype = operator_call(cast, site.value)[1]
    if not _may_be_fractional(resolver, source) or _is_rounded(resolver, source, dtype):
        return None
    return review(
        f"in graph mode, 1.x left out this cast where its result is used as floats; 2.x does it. If "
        f"`{site.code(source)}` has values that the cast changes, use it without the cast there to keep the old result"
    )


def _is_made_float(resolver: Resolver, use: ast.expr) -> bool:
    """Whether the value is cast again: by a call, or by arithmetic with floats."""
    holder = resolver.view.parent(use)
    holder = resolver.view.call_of(holder) if isinstance(holder, ast.Attribute) else holder
    if isinstance(holder, ast.BinOp):
        key, inputs = "add", [holder.left, holder.right]
    else:
        key, inputs = operator_call(holder, resolver.value) if isinstance(holder, ast.Call) else ("", [])
    if key in _CASTS and len(inputs) == 2:
        return inputs[0] is use and not all(map(is_whole, resolver.ask(PossibleDtypes).named_by(inputs[1])))
    return key in _PROMOTING and any(_may_be_fractional(resolver, other) for other in inputs if other is not use)


def _may_be_fractional(resolver: Resolver, node: ast.expr) -> bool:
    return any(map(is_fractional, resolver.ask(PossibleDtypes).of(node)))


def _is_rounded(resolver: Resolver, source: ast.expr, dtype: ast.expr) -> bool:
    """Whether the floats are whole numbers, which a cast to integers does not change."""

    def is_rounding(node: ast.AST) -> bool:
        if isinstance(node, ast.Call):
            return operator_call(node, resolver.value)[0] in _ROUNDED
        return isinstance(node, ast.BinOp) and isinstance(node.op, ast.FloorDiv)

    is_bool = dtype_named(dtype, resolver.value) == "bool"
    return not is_bool and all(is_rounding(origin.node) for origin in origins(resolver, source))
